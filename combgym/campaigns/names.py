"""The names of candidates and links: where they come from, and how a sheet may spell them."""

import collections
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from combgym.checks import nearest
from combgym.io.export import restored
from combgym.io.graphs import read_graph
from combgym.io.labels import tidy
from combgym.io.table import Table, read_table
from combgym.io.tabs import Tabs

LABEL_COLUMNS = ("candidate", "link", "candidates", "name", "label", "arm")
END_COLUMNS = (("source", "target"), ("from", "to"), ("u", "v"))  # a link, as two columns
JOINT = " / "  # between the parts of a candidate's name
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def numeric(name: str) -> str:
    """A key shared by the spellings of one number, to a spreadsheet's 15 digits; or the name."""
    if not _NUMBER.fullmatch(name):
        return name
    if name.isdigit():  # a barcode may have more digits
        return name.lstrip("0") or "0"
    return f"{float(name) + 0.0:.15g}"


def loose(name: str) -> str:
    """A key shared by the spellings that a spreadsheet makes of a name, such as 7 for 007."""
    if JOINT in name:
        return "/".join(map(loose, name.split(JOINT)))
    if _NUMBER.fullmatch(number := name.replace(",", ".")):
        return numeric(number)
    return unicodedata.normalize("NFKC", name).casefold().replace(" ", "").replace("→", "->")


def block_key(name: str) -> str:
    """Plates 1 and 1.0 are the same, but days 1.1 and 1.10 are not."""
    return name.casefold().removesuffix(".0").removesuffix(" 00:00:00")


class Directory:
    """Finds an arm by its name; failing that, by a spelling that fits no other."""

    def __init__(self, names: Sequence[str], route: Mapping[str, Any] | None) -> None:
        self.names, self._exact = names, {name: arm for arm, name in enumerate(names)}
        self._arrow = "->" if route is None or route["directed"] else "--"
        self._has_links = route is not None
        self._alike = collections.defaultdict(set)
        for arm, name in enumerate(names):
            self._alike[loose(name)].add(arm)
            if route is not None and not route["directed"]:
                u, v = route["edges"][arm]
                self._alike[loose(f"{v} -- {u}")].add(arm)

    def matches(self, label: Any) -> set[int]:
        """Every arm that the label could stand for. A link may be given as (u, v)."""
        name = self._spelt(label)
        exact = {self._exact[name]} if name in self._exact else set()
        return exact | self._alike.get(loose(name), set())

    def find(self, label: Any, where: str = "") -> int:
        name = self._spelt(label)
        if name in self._exact:
            return self._exact[name]
        if len(arms := self.matches(label)) == 1:
            return min(arms)
        hint = nearest(name, [self.names[arm] for arm in arms] or self.names)
        if self._has_links:
            hint += " A campaign for the worst link has only those that a route crosses."
        opening = f"{where} names {name!r:.80}, which is" if where else f"{name!r:.80} is"
        raise ValueError(f"{opening} not in this campaign. {hint}")

    def joined(self, cells: Sequence[str]) -> str:
        """The name that one or several cells of a row make up; empty if they all are."""
        parts = [tidy(restored(cell)) for cell in cells]
        if len(cells) == 1 or not any(parts):
            return cells[0]
        if not self._has_links:
            return JOINT.join(parts)
        return _link((*parts[:2], *filter(None, parts[2:])), self._arrow)

    def _spelt(self, label: Any) -> str:
        if isinstance(label, tuple) and len(label) in (2, 3) and tidy(label) not in self._exact:
            return _link(label, self._arrow)
        return tidy(restored(str(label)))


def is_table(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(given, "columns")


def name_column(table: Table, noun: str, option: str) -> int | None:
    """The column of names. The campaign's own heading goes before its synonyms."""
    own = table.find(noun)
    return table.one_of("the name", LABEL_COLUMNS, option) if own is None else own


def read_candidates(
    candidates: Any, column: str | Sequence[str] | None = None, tab: Tabs = None
) -> list[str]:
    """The names in a list, or the distinct ones in one or several columns of a table."""
    if not is_table(candidates):
        if not isinstance(candidates, Iterable):
            raise ValueError(f"candidates is {candidates!r:.60}. Give a list of names or a table.")
        return [tidy(label) for label in candidates]
    columns: list[Any] = [] if column is None else [*column] if np.ndim(column) else [column]
    table = read_table(candidates, columns or LABEL_COLUMNS, tab=tab)
    positions = [table.column(each) for each in columns]
    if not columns and (usual := name_column(table, "candidate", "column")) is not None:
        positions = [usual]
    if not positions:
        raise ValueError(
            f"{table.name} has no column 'candidate'. Put that heading above the names, or set "
            f"column to one of {', '.join(map(repr, table.header[:20]))}."
        )
    cells = zip(*map(table.text, positions), strict=True)
    filled = table.select(np.array([any(row) for row in cells]))
    parts = ([tidy(restored(name)) for name in filled.labels(p)] for p in dict.fromkeys(positions))
    return [JOINT.join(row) for row in dict.fromkeys(zip(*parts, strict=True))]


def read_route(
    graph: Any,
    source: Any,
    target: Any,
    directed: bool | None,
    only_crossed: bool = False,
    **reading: Any,
) -> tuple[list[str], dict[str, Any]]:
    """The names of a graph's links, and the arguments of its Path.

    `only_crossed` leaves out the links that no route measures. `reading` goes to `read_graph`.
    """
    from combgym.envs.builders.routes import restricted

    if source is None or target is None:
        raise ValueError("A route needs two ends. Give both source and target.")
    network = read_graph(graph, directed, **reading)
    start, goal = network.node(source), network.node(target)
    nodes = [tidy(node) for node in network.nodes]
    check_distinct(nodes)
    network = network.select(network.ends[:, 0] != network.ends[:, 1])
    network, routes = restricted(network, start, goal, "all", 1)
    if only_crossed:
        network = network.select(np.unique(np.concatenate(routes.cover())))
    names = [_link(label, "->" if network.directed else "--") for label in network.edge_labels]
    edges = [[nodes[u], nodes[v]] for u, v in network.ends.tolist()]
    ends = {"source": nodes[start], "target": nodes[goal], "directed": bool(network.directed)}
    return names, {"edges": edges, **ends}


def check_distinct(names: Sequence[str]) -> None:
    for name, times in collections.Counter(names).items():
        if times > 1:
            raise ValueError(f"The name {name!r:.60} appears {times} times. Make each one unique.")


def _link(label: tuple[Any, ...], arrow: str) -> str:
    u, v, *copy = label
    return tidy(f"{u} {arrow} {v}" + "".join(f" ({number})" for number in copy))
