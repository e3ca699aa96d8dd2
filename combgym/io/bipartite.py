"""Edges between two kinds of node, from a matrix, from rows, or from a graph."""

import logging
import numbers
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from combgym.checks import one_of, real
from combgym.io.edge_lists import read_edge_list
from combgym.io.ends import has_fractions, lacks_header
from combgym.io.files import SAMPLE, read_bytes, read_text
from combgym.io.headings import is_identifier, is_measure, words
from combgym.io.labels import numbered
from combgym.io.matrix_market import read_matrix
from combgym.io.network import Network
from combgym.io.numerals import MISSING, is_number
from combgym.io.table import BY_POSITION, Table, read_table, refuse_tab
from combgym.io.tabs import Tabs
from combgym.io.totals import without_totals

_ROLES = ("unit", "target", "value")
_PEOPLE = {"user", "users", "userid", "customer", "viewer", "visitor", "reader", "rater"}
_log = logging.getLogger("combgym")


class Pairs(NamedTuple):
    """Edge `e` joins `left[ends[e, 0]]` to `right[ends[e, 1]]`; `where(e)` is its source."""

    left: list[Any]
    right: list[Any]
    ends: np.ndarray
    values: np.ndarray
    where: Callable[[Any], str]

    @property
    def labels(self) -> list[tuple[Hashable, Hashable]]:
        return [(self.left[u], self.right[v]) for u, v in zip(*self.ends.T.tolist(), strict=True)]

    def transposed(self) -> "Pairs":
        return self._replace(left=self.right, right=self.left, ends=self.ends[:, ::-1])


def pairs_of_network(network: Network, values: np.ndarray) -> Pairs:
    """The left side is where the attribute `bipartite` is 0, or else where the edges start."""
    ends = network.ends
    if network.sides is not None:
        ends = np.where(network.sides[ends[:, :1]], ends[:, ::-1], ends)
    for node in np.intersect1d(*ends.T)[:1]:
        raise ValueError(
            f"In {network.name}, the node {network.nodes[node]!r} is on both sides. Give a "
            "bipartite graph, with the attribute bipartite=0 on each unit and 1 on each target."
        )
    (left, tails), (right, heads) = (np.unique(side, return_inverse=True) for side in ends.T)
    return Pairs(
        [network.nodes[node] for node in left],
        [network.nodes[node] for node in right],
        np.column_stack([tails, heads]),
        values,
        lambda edge: f"{network.name}, edge {network.edges[edge]}",
    )


def pairs_of_table(
    data: Any,
    unit: str | None,
    target: str | None,
    value: str | float | None,
    layout: str | None,
    decimal: str | None,
    tab: Tabs = None,
    transpose: bool = False,
) -> Pairs:
    """From a row for each edge, or from a matrix in which 0 or an empty cell is no edge."""
    if (entries := _matrix_market(data, tab)) is not None:
        return _from_rows(entries, unit or "row", target or "column", value, transpose)
    given = (unit, target, value)
    names = [role if name is None else name for role, name in zip(_ROLES, given, strict=True)]
    expect = [name for name in names if isinstance(name, str)]
    table = read_table(data, expect, decimal=decimal, tab=tab, tab_column=False)
    named = given != (None, None, None)
    if layout is None:
        layout = "rows" if named else _layout(table)
    if one_of("layout", layout, ("matrix", "rows")) == "rows":
        return _from_rows(table, unit, target, value, transpose)
    if named:
        raise ValueError("unit, target and value do not apply to a matrix. Leave them out.")
    pairs = _from_matrix(table)
    return pairs.transposed() if transpose else pairs


def network_of_matrix(data: Any, decimal: str | None, tab: Tabs = None) -> Network:
    """An edge from a row to a column for each cell that holds a number, even 0."""
    if (entries := _matrix_market(data, tab)) is not None:
        return read_edge_list(dict(zip(entries.header, entries.columns, strict=True)), (0, 1), None)
    table = read_table(data, decimal=decimal, tab=tab, tab_column=False)
    pairs = _from_matrix(table, keep_zeros=True)
    tails, heads = np.array(pairs.labels, dtype=object).T
    edges = {"source": tails, "target": heads, "weight": pairs.values}
    return replace(read_edge_list(edges, None, None), name=table.name)


def _matrix_market(data: Any, tab: Tabs) -> Table | None:
    """The entries of a MatrixMarket file, if `data` is one."""
    if not isinstance(data, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(data))
    if b"%matrixmarket" not in read_bytes(path)[:60].replace(b"\0", b"").lower():
        return None
    refuse_tab(path, tab)
    return read_matrix(path, read_text(path))[0]


def _layout(table: Table) -> str:
    """Whether a table is a matrix or has a row for each edge, where that is beyond doubt."""
    first, width = table.text(0), len(table.header)
    if not table.header[0]:
        return "matrix"
    if table.find("unit") is not None or any(_is_text(table, i) for i in range(1, width)):
        return "rows"
    if table.index and _is_bare(table):
        is_array = table.header[0] == "0"
        if is_array or not all(map(str.isdecimal, table.index + first)):
            return "matrix"
    elif table.separator == "::":
        return "rows"
    elif not (table.header_row and all(map(is_number, table.header))):
        if len(set(first)) < len(first):
            return "rows"
        if width > 3 or not all(map(str.isdecimal, table.text(min(1, width - 1)))):
            return "matrix"
    raise ValueError(
        f"{table.name} could be a matrix, or have a row for each edge. "
        "Set layout to 'matrix' or 'rows'."
    )


def _is_text(table: Table, column: int) -> bool:
    if table.columns[column].dtype != object:
        return False
    cells = [cell for cell in table.columns[column][:SAMPLE] if cell.casefold() not in MISSING]
    return 2 * sum(map(is_number, cells)) < len(cells)


def _is_bare(table: Table) -> bool:
    """Whether a DataFrame's first column holds values, so that its index names the rows."""
    return table.columns[0].dtype != object and not table.header[0].startswith("Unnamed")


def _from_rows(table: Table, unit: Any, target: Any, value: Any, transpose: bool) -> Pairs:
    if table.has_numbers_for_header():
        table = table.without_header()
    constant = isinstance(value, numbers.Real)
    given = dict(zip(_ROLES, (unit, target) if constant else (unit, target, value), strict=False))
    columns = {
        role: table.find(role) if name is None else table.column(name)
        for role, name in given.items()
    }
    open_roles = [role for role, column in columns.items() if column is None]
    free = [column for column in range(len(table.header)) if column not in columns.values()]
    if open_roles and len(free) != len(open_roles):
        options = ", ".join(open_roles)
        found = f"the columns {', '.join(map(repr, table.header[:15]))}"
        if not any(table.header) or (table.header_row and any(map(is_number, table.header))):
            found = f"{len(table.header)} columns and seems to have no header. {BY_POSITION}"
        raise ValueError(
            f"{table.name} has {found}. Say which to use by setting {options}"
            f"{'; value may also be one number for all' * ('value' in open_roles)}."
        )
    if "value" in open_roles:  # it is the last, unless another alone holds quantities
        quantities = [column for column in free if _is_quantity(table, column)]
        free.sort(key=lambda column: quantities == [column])
    chosen = {role: free.pop(0) if column is None else column for role, column in columns.items()}
    if len(set(chosen.values())) < len(chosen):
        raise ValueError("Two of unit, target and value are the same column. Name all three.")
    ends = (chosen["unit"], chosen["target"])
    stated = [given[role] for role in given if role not in open_roles]
    if table.by_position(*stated) and lacks_header(table, "unit and target", ends):
        table = table.without_header()
    _check_roles(table, {role: chosen[role] for role in open_roles}, transpose)
    if (table.header_row and open_roles) or not any(table.header):
        roles = "; ".join(f"{role} {table.title(column)}" for role, column in chosen.items())
        header = "" if table.header_row else "no header; "
        _log.info("Read %s: %s rows; %s%s", table.name, f"{len(table):,}", header, roles)
    left, tails = numbered(table.labels(chosen["unit"]), table.name)
    right, heads = numbered(table.labels(chosen["target"]), table.name)
    values = (
        np.full(len(table), real("value", value)) if constant else table.numbers(chosen["value"])
    )
    pairs = Pairs(left, right, np.column_stack([tails, heads]), values, table.where)
    return pairs.transposed() if transpose else pairs


def _is_quantity(table: Table, column: int) -> bool:
    return is_measure(table.header[column]) or has_fractions(table, column)


def _check_roles(table: Table, placed: dict[str, int], transpose: bool) -> None:
    """Refuse a column that got its role by position, if its heading speaks against that."""
    people = [r for r, c in placed.items() if _PEOPLE.intersection(words(table.header[c]))]
    if {"unit", "target"} <= set(placed) and people == ["target" if transpose else "unit"]:
        raise ValueError(
            f"In {table.name}, the column {table.title(placed[people[0]])!r} would hold the units "
            "to choose from, but people are usually the targets. Set unit and target to their "
            "columns."
        )
    if "value" in placed and is_identifier(table.header[placed["value"]]):
        raise ValueError(
            f"In {table.name}, the column {table.title(placed['value'])!r} seems to be an id or a "
            "code. Set value to the column of values, or to one number for all."
        )


def _from_matrix(table: Table, keep_zeros: bool = False) -> Pairs:
    columns = list(range(len(table.header)))
    left: list[Any]
    if table.header_row and all(map(is_number, table.header)):
        table = table.without_header()
        left, right = list(map(str, range(len(table)))), list(map(str, columns))
    elif table.index and _is_bare(table):
        left, right = table.index, table.header
    else:
        left, right = table.labels(columns.pop(0)), table.header[1:]
        if table.header[0] and all(map(is_number, left)) and not all(map(str.isdecimal, left)):
            raise ValueError(f"The first column of {table.name} holds values. Put names before it.")
    _check_names(table, "row", left)
    _check_names(table, "column", right)
    if keep_zeros:  # in a matrix of costs, inf is the usual way to forbid a pair
        table = table.without_infinities(columns)
    values = table.matrix(columns, missing=True) if columns else np.zeros((0, 0))
    # Costs may happen to add up, and an array has no headings to tell by.
    if values.size and right != list(map(str, range(len(right)))):
        remedy = "give a row for each edge"
        kept = without_totals(table.name, "column", right, values, remedy)
        values, right, columns = (
            values[:, kept],
            [right[i] for i in kept],
            [columns[i] for i in kept],
        )
        kept = without_totals(table.name, "row", left, values.T, remedy)
        values, left = values[kept], [left[i] for i in kept]
        table = table.select(np.isin(np.arange(len(table)), kept))
    present = ~np.isnan(values) & (keep_zeros | (values != 0))
    ends = np.argwhere(present)
    if not len(ends):
        raise ValueError(f"{table.name} has no value other than 0. Give at least one edge.")

    if table.separator or table.header_row:
        shape = f"{len(left):,} rows and {len(right):,} columns, with {len(ends):,} edges"
        _log.info("Read %s: a matrix of %s", table.name, shape)

    def where(edge: int) -> str:
        return table.where(ends[edge, 0], columns[ends[edge, 1]])

    return Pairs(left, right, ends, values[present], where)


def _check_names(table: Table, kind: str, names: Iterable[str]) -> None:
    counts = Counter(names)
    for name, times in counts.items():
        if not name or times > 1:
            fault = f"{times} {kind}s named {name!r}" if name else f"a {kind} without a name"
            raise ValueError(f"{table.name} has {fault}. Give each {kind} a name of its own.")
