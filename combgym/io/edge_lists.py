"""Graphs that come as a row for each edge, in a file or in a table."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from combgym.io.comments import without_trailing_comments
from combgym.io.ends import ENDS, familiar_ends, lacks_header, unfamiliar_ends
from combgym.io.files import SAMPLE
from combgym.io.network import Network, network_of_table
from combgym.io.numerals import is_number
from combgym.io.preambles import without_counts
from combgym.io.rows import Grid, key, split_text
from combgym.io.table import read_grids, read_table, table_of_grids
from combgym.io.tabs import Tabs


def read_edge_list(
    data: Any,
    ends: Sequence[str | int] | None,
    decimal: str | None,
    text: str | None = None,
    tab: Tabs = None,
) -> Network:
    """Directed edges from the columns `ends`, or from the only two that can be the ends.

    `text` is the content of the file `data`, unless that is a workbook.
    """
    if isinstance(ends, str):
        ends = ends.split(",")
    if ends is not None and not (isinstance(ends, Sequence) and len(ends) == 2):
        raise ValueError(f"ends is {ends!r:.60}. Name the two columns that hold an edge's ends.")
    expected = set(map(key, ends or [name for pair in ENDS for name in pair]))
    grids = n_nodes = None
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        if text is None:
            grids = read_grids(path, expected, None, tab)
        else:
            text = without_trailing_comments(path, text, expected)
            grids = {"": _with_spaces_for_tabs(split_text(path, text, expected, None))}
        if len(grids) == 1:
            grid, n_nodes = without_counts(path, next(iter(grids.values())), ends is not None)
            grids = {"": grid}
        table = replace(table_of_grids(path, grids, expected), decimal=decimal)
    else:
        table = read_table(data, decimal=decimal, allow_empty=True)
    if len(table.header) < 2:
        raise ValueError(f"{table.name} has one column. Give the two ends of an edge in each row.")
    if ends is None and (ends := familiar_ends(table)) is None:
        if grids is not None and table.above:
            # A row with nodes named like headings may have passed for the header, and the edges
            # above it for titles. Look again without expecting any names.
            table = replace(table_of_grids(path, grids, set()), decimal=decimal)
        table, ends = unfamiliar_ends(table)
    elif table.by_position(*ends) and lacks_header(table, "ends", ends):
        table = table.without_header()
    tail, head = (table.column(end) for end in ends)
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
