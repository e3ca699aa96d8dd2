"""Road networks in the format of Transportation Networks for Research."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from combgym.io.files import read_text
from combgym.io.network import Network, network_of_table
from combgym.io.table import Table

_LINK_FIELDS = ["capacity", "length", "free_flow_time", "b", "power", "speed", "toll", "link_type"]


def read_tntp(path: Path) -> Network:
    """A road network's links, or its flows with the zones of the `_net` file beside them."""
    text = read_text(path)
    lines = text.splitlines()
    rows = [i for i, line in enumerate(lines) if re.match(r"\s*\d+([\s:;]|$)", line)]
    cells = _cells([lines[row] for row in rows])
    width = len(cells[0]) if rows else 0
    for row, found in zip(rows, cells, strict=True):
        if len(found) != width:
            raise ValueError(f"{path}, row {row + 1} does not have {width} fields. Complete it.")
    if width < 4:
        raise ValueError(f"{path} lists no links. Give a TNTP file of the kind _net or _flow.")
    stated = _metadata(text, "NUMBER OF LINKS")
    if stated is not None and stated != len(rows):
        raise ValueError(f"{path} states {stated:,} links but has {len(rows):,}. Is it complete?")
    is_flow = width == 4
    header = ["from", "to", *(["volume", "cost"] if is_flow else _LINK_FIELDS)][:width]
    for line in lines[: rows[0]]:
        if sorted(named := line.strip("~; \t").lower().split()[2:]) == sorted(header[2:]):
            header[2:] = named  # the file's own order
    columns = list(np.array(cells, dtype=object).T[: len(header)])
    network = network_of_table(Table(str(path), header, columns, np.array(rows) + 1), 0, 1)

    links = path.with_name(re.sub("(?i)_flow", "_net", path.name))
    first = _metadata(text, "FIRST THRU NODE")
    if first is None and links.exists():
        first = _metadata(read_text(links), "FIRST THRU NODE")
    if first is None and (is_flow or _metadata(text, "NUMBER OF ZONES")):
        remedy = "Add" if links.exists() else f"Put {links.name} in its folder, or add"
        raise ValueError(
            f"{path} does not say which nodes are zones, which routes may not pass through. "
            f"{remedy} a first line such as '<FIRST THRU NODE> 1', which says that none are."
        )
    zones = {str(number) for number in range(min(first or 0, 2 * len(rows) + 1))}
    return replace(
        network,
        usual_weight="cost" if is_flow else "free_flow_time",
        zones=frozenset(i for i, node in enumerate(network.nodes) if node in zones),
        listed=False,
    )


def _metadata(text: str, tag: str) -> int | None:
    found = re.search(rf"<{tag}>\s*(\d{{1,18}})", text, re.IGNORECASE)
    return int(found[1]) if found else None


def _cells(lines: list[str]) -> list[list[str]]:
    """Each line's cells. Only tabs can show an empty one, but some files align with several."""
    spaced = [re.sub("[:;]", " ", line).split() for line in lines]
    bare = (line.lstrip().partition(";")[0].rstrip(" ").removesuffix("\t") for line in lines)
    tabbed = [[cell.strip() for cell in line.split("\t")] for line in bare]
    widths = {len(cells) for cells in tabbed}
    agree = all([*filter(None, a)] == b for a, b in zip(tabbed, spaced, strict=True))
    is_regular = len(widths) == 1 and widths <= {2 + len(_LINK_FIELDS), *map(len, spaced)}
    return tabbed if agree and is_regular else spaced
