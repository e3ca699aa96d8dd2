"""Graphs that come as a row for each edge, in a file or in a table."""

import os
import re
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from combgym.io.files import SAMPLE
from combgym.io.network import Network, network_of_table
from combgym.io.numerals import INFINITE, is_number
from combgym.io.preambles import without_counts
from combgym.io.rows import Grid, key, split_text
from combgym.io.table import Table, read_grids, read_table, table_of_grids

ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("tail", "head"),
    ("src", "dst"),
    ("origin", "destination"),
    ("u", "v"),
    ("node1", "node2"),
    ("init_node", "term_node"),
    ("FromNodeId", "ToNodeId"),
    ("left", "right"),
]
_WEIGHT_NAMES = {"weight", "length", "cost", "time", "distance", "delay", "latency", "probability"}
_SERIAL_NAMES = {"id", "no", "nr", "number", "index", "row", "fid"} | {
    noun + ending for noun in ("link", "edge", "arc") for ending in ("", "id", "no")
}


def read_edge_list(
    data: Any, ends: Sequence[str | int] | None, decimal: str | None, text: str | None = None
) -> Network:
    """Directed edges from the columns `ends`, from a pair in `ENDS`, or from the first two.

    `text` is the content of the file `data`, if that has been read.
    """
    if isinstance(ends, str):
        ends = ends.split(",")
    if ends is not None and not (isinstance(ends, Sequence) and len(ends) == 2):
        raise ValueError(f"ends is {ends!r:.60}. Name the two columns that hold an edge's ends.")
    expected = set(map(key, ends or [name for pair in ENDS for name in pair]))
    grid = n_nodes = None
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        [grid] = (
            read_grids(path, expected, None, None).values()
            if text is None
            else [split_text(path, text, expected, None)]
        )
        grid, n_nodes = without_counts(path, _with_spaces_for_tabs(grid), ends is not None)
        table = replace(table_of_grids(path, {"": grid}, expected), decimal=decimal)
    else:
        table = read_table(data, decimal=decimal, allow_empty=True)
    if len(table.header) < 2:
        raise ValueError(f"{table.name} has one column. Give the two ends of an edge in each row.")
    named = (pair for pair in ENDS if all(table.find(name) is not None for name in pair))
    familiar = next(named, None)
    has_header = familiar is not None and not _names_nodes(table, familiar)
    if ends is None and has_header:
        ends = familiar
    if ends is None:
        if grid is not None and table.above:
            # A row with nodes named like headings may have passed for the header, and the edges
            # above it for titles. Look again without expecting any names.
            table = replace(table_of_grids(path, {"": grid}, set()), decimal=decimal)
        table = _with_ends_first(table)
    elif not has_header and table.by_position(*ends) and lacks_header(table, None, ends):
        table = table.without_header()
    tail, head = (table.column(end) for end in ends or (0, 1))
    if tail == head:
        raise ValueError(f"ends is {ends!r:.60}, which is one column twice. Name two.")
    network = network_of_table(table, tail, head)
    guesses = [f"ends {table.title(tail)}, {table.title(head)}"]
    if not any(table.header):
        guesses.insert(0, "no header")
    if n_nodes is not None:
        guesses.insert(0, "counts in the first row")
        network = network.with_numbered_nodes(n_nodes, first=int("0" not in network.nodes))
    return replace(network, guesses=tuple(guesses))


def _with_spaces_for_tabs(grid: Grid) -> Grid:
    """Split the rows of a tabbed list in which somebody typed a space."""
    if grid.separator != "\t" or not grid.rows:
        return grid
    width = statistics.mode(len(cells) for _, cells in grid.rows[-SAMPLE:][::-1])
    rows, below_top = [], False
    for number, cells in grid.rows:
        if len(cells) < width and len(words := " ".join(cells).split()) == width:
            is_edge = below_top and len(cells) == 1 and words[0][0] not in "#%"
            cells = tuple(words) if is_edge or all(map(is_number, words)) else cells
        below_top |= len(cells) == width
        rows.append((number, cells))
    return grid._replace(rows=rows)


def _with_ends_first(table: Table) -> Table:
    """The table, if nothing speaks against taking its first two columns for the ends."""
    if len(table.header) < 2 or _is_matrix(table):
        raise ValueError(
            f"{table.name} looks like a matrix. Give a row for each edge, with the columns "
            "'source' and 'target'; for a matching, you can set matrix=True."
        )
    is_bare = not table.header_row and table.header[0] == "0"  # an array or a list of tuples
    if lacks_header(table, "head them 'source' and 'target', or set ends"):
        table = table.without_header()
    for column in (0, 1) if len(table.header) > 2 else ():
        if key(table.header[column]) in _WEIGHT_NAMES:
            raise ValueError(
                f"Which columns of {table.name} hold the nodes? {table.header[column]!r} seems "
                f"to be a weight. Set ends to two of {', '.join(map(repr, table.header[:15]))}."
            )
    if not is_bare and _starts_with_serials(table):
        first, second, third = map(table.title, range(3))
        raise ValueError(
            f"Which columns of {table.name} hold the nodes? {first!r} may only name the links. "
            f"Set ends to '{second},{third}' or to '{first},{second}'."
        )
    return table


def _starts_with_serials(table: Table) -> bool:
    """Whether the first column never repeats, while the next two look like nodes."""
    if len(table.header) < 3 or len(set(first := table.text(0))) < len(first):
        return False
    second, third = set(table.text(1)), set(table.text(2))
    if key(table.header[0]) in _SERIAL_NAMES:
        return bool(second & third) or len(table.header) > 3
    counts_up = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
    if not any(map(is_number, third)) or not second & set(first):
        return 2 * len(second & third) >= len(third) > 1
    return len(table.header) > 3 and counts_up and 2 * len(second & third) >= len(third) > 1


def _is_matrix(table: Table) -> bool:
    """Whether a table seems a matrix: a square array, an empty corner, or a node such as 0.5."""
    cells = table.text(1)[:SAMPLE]
    fractions = all(map(is_number, cells)) and any(
        re.search(r"^-?0[.,]\d*[1-9]", cell) for cell in cells
    )
    square = len(table) > 2 and table.header == [str(row) for row in range(len(table))]
    return square or not table.header[0] or fractions


def _names_nodes(table: Table, ends: Sequence[str | int]) -> bool:
    """Whether the supposed headings are nodes: one recurs below, or their row holds a number."""
    columns = [table.column(end) for end in ends]
    return bool(table.header_row) and (
        any(is_number(cell) or cell.lower() in INFINITE for cell in table.header)
        or any(table.header[top] in table.columns[end] for top in columns for end in columns)
    )


def lacks_header(table: Table, remedy: str | None, ends: Sequence[str | int] = (0, 1)) -> bool:
    """Whether a file's first row, which has no familiar names, is an edge and not a header.

    A row that could be either is refused with `remedy`. With none, it is a header, with a warning.
    """
    if not table.header_row:
        return False
    if _names_nodes(table, ends):
        return True
    if any(any(map(is_number, cells[:SAMPLE])) for cells in table.columns):
        return False
    if table.separator == " ":
        return True
    doubt = f"{table.name}, row {table.header_row} could be a header or an edge."
    if remedy is not None:
        raise ValueError(f"{doubt} To say which columns hold the nodes, {remedy}.")
    warnings.warn(f"{doubt} It was taken for a header. If it is not, add one.", stacklevel=2)
    return False
