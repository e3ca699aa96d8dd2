"""A user's table with a row for each round and a column for each arm."""

import logging
import math
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from combgym.checks import is_pandas
from combgym.io.headings import words
from combgym.io.numerals import MISSING, is_number
from combgym.io.rows import key
from combgym.io.table import Table, read_table
from combgym.io.tabs import Tabs
from combgym.io.totals import sum_of_others, without_totals

_ROW_NAMES = (
    *("round", "t", "time", "timestamp", "step", "period", "date", "datetime"),
    *("hour", "day", "week", "month", "year", "index", "row", "id", "unnamed:0"),
)
_OUTCOME_AS_TEXT = re.compile(
    r"(?i)true|false|yes|no|[-+<>~]?[$€£¥]\s?-?[\d.,]+|[-+<>~]?\d[\d.,]*\s?[%$€£¥]"
    r"|-?\d[\d.,]*\s?(ms|s|min|[kmµ]?[gm]|eur|usd)"
)


def read_arms(
    data: Any,
    columns: Any,
    header: bool | None,
    decimal: str | None,
    tab: Tabs,
    low: float = -math.inf,
    high: float = math.inf,
) -> tuple[list[Hashable], np.ndarray]:
    """The arms' labels, and rounds × arms of outcomes from `low` to `high`."""
    if header not in (True, False, None):
        raise ValueError(f"header is {header!r:.60}. Give True or False.")
    names = column_names("columns", columns)
    if columns is not None and not names:
        raise ValueError(f"columns is {columns!r:.60}. Give a list of the table's columns.")
    data = data if names else without_index(data)
    table = read_table(data, names or _ROW_NAMES, decimal=decimal, tab=tab, tab_column=False)
    if table.header_row and not (
        _has_header(table, names, low, high) if header is None else header
    ):
        table = table.without_header()
    if names:
        arms = named_columns(table, "columns", columns)
    else:
        arms = arm_columns(table, "set columns to those that are arms")
    rows, labels = table.matrix(arms), arm_labels(table, arms)
    if len(rows) > 3 and sum_of_others(rows.T) == len(rows) - 1:
        raise ValueError(
            f"{table.where(len(rows) - 1)} is the sum of the rows above it. "
            "Delete it, or move it up if it is data."
        )
    for row, arm in np.argwhere((rows < low) | (rows > high))[:1]:
        raise ValueError(
            f"{table.where(row, arms[arm])} is {rows[row, arm]:g}, outside the bounds "
            f"[{low:g}, {high:g}]. Set bounds; or columns, if that is not an arm"
            f"{'' if row or any(table.header) else '; or header=True, if that row names the arms'}."
        )
    if table.separator or table.header_row:
        shape = f"{len(rows):,} rows of {len(arms):,} arms, from {labels[0]!r} to {labels[-1]!r}"
        logging.getLogger("combgym").info("Read %s: %s", table.name, shape)
    return labels, rows


def column_names(role: str, option: Any) -> list[str]:
    """The names in a list, or in text that separates them by commas."""
    if isinstance(option, str) or not isinstance(option, Iterable):
        return [] if option is None else str(option).split(",")
    if getattr(option, "ndim", 1) > 1:
        raise ValueError(f"With `data`, {role} names its columns. For arrays, leave `data` out.")
    return [str(name) for name in option]


def named_columns(table: Table, role: str, option: Any) -> list[int]:
    """The positions of the columns that an option names."""
    if isinstance(option, str) and table.find(option) is not None:  # its name may hold a comma
        return [table.column(option)]
    columns = [table.column(name) for name in column_names(role, option)]
    if len(set(columns)) < len(columns):
        raise ValueError(f"{role} is {option!r:.60}, which repeats a column. Name each once.")
    return columns


def arm_labels(table: Table, arms: list[int]) -> list[Hashable]:
    """The headings, or the columns' numbers if the table has no others."""
    titles: list[Hashable] = [table.title(arm) for arm in arms]
    is_numbered = not any(table.header) or titles == [str(arm) for arm in arms]
    return list(arms) if is_numbered else titles


def arm_columns(table: Table, remedy: str) -> list[int]:
    """The columns of numbers, less totals and leading ones that name the rows. In doubt, raise."""
    arms = _columns_of_numbers(table)
    while arms and (_names_rows(table.header[arms[0]]) or is_index(table, arms[0])):
        del arms[0]
    if not arms:
        raise ValueError(f"{table.name} has no column of outcomes. Add some, or {remedy}.")
    for arm in arms:
        if _names_rows(table.header[arm]) and len(table.header[arm]) > 1:  # T may follow A to S
            raise ValueError(
                f"In {table.name}, the column {table.title(arm)!r} may name the rows. "
                f"Delete it, or {remedy}."
            )
    first = table.text(arms[0])
    if len(first) > 3 and all(map(str.isdecimal, first)):
        steps = np.diff(table.numbers(arms[0]))
        if (steps > 0).all() or (steps < 0).all():
            raise ValueError(
                f"In {table.name}, the column {table.title(arms[0])!r} holds whole numbers in "
                f"order, so it may count the rows. Delete it, or {remedy}."
            )
    for column in sorted(set(range(len(table.header))) - set(arms)):
        cells = [cell for cell in table.text(column) if cell.casefold() not in MISSING]
        if not _names_rows(table.header[column]) and all(
            map(_OUTCOME_AS_TEXT.fullmatch, cells or [""])
        ):
            raise ValueError(
                f"In {table.name}, the column {table.title(column)!r} holds text such as "
                f"{cells[0]!r}, which may be outcomes. Write them as plain numbers, or {remedy}."
            )
    titles = [table.title(arm) for arm in arms]
    kept = without_totals(table.name, "column", titles, table.matrix(arms, missing=True), remedy)
    return [arms[i] for i in kept]


def without_index(data: Any) -> Any:
    """A DataFrame's index names its rounds, whatever it is called, and is never an arm."""
    is_named = is_pandas(data) and any(name is not None for name in data.index.names)
    return data.reset_index(drop=True) if is_named else data


def is_index(table: Table, column: int) -> bool:
    """Whether this is an index without a name, as pandas writes it or reads it back."""
    return column == 0 and any(table.header) and key(table.header[0]) in ("", "unnamed:0")


def _names_rows(heading: str) -> bool:
    return key(heading) in _ROW_NAMES or words(heading)[1:][-1:] == ["id"]


def _columns_of_numbers(table: Table) -> list[int]:
    return [column for column in range(len(table.header)) if not _is_text(table, column)]


def _is_text(table: Table, column: int) -> bool:
    if table.columns[column].dtype != object:
        return False
    cells = [cell for cell in table.text(column) if cell.casefold() not in MISSING]
    return bool(cells) and not any(map(is_number, cells))


def _has_header(table: Table, names: list[str], low: float, high: float) -> bool:
    """Whether a file's first row names or numbers the columns. In doubt, the user must say."""
    columns = _columns_of_numbers(table)
    top = [table.header[column] for column in columns]
    if not table.by_position(*names) or _names_rows(table.header[0]):
        return True
    if not any(map(is_number, top)):
        return True
    if not table.header[0] and _counts(table.header[1:]):  # as pandas writes, with its index
        return True
    if all(map(is_number, top)):
        if not all(map(str.isdecimal, top)) or len(set(top)) < len(top):
            return False
        least, most = min(map(float, top)), max(map(float, top))
        is_possible = low <= least and most <= high
        if names and not _counts(top):
            return False
        below = table.matrix(columns, missing=True)
        is_usual = not (below % 1 > 0).any() and (below <= least).any() and (below >= most).any()
        if _counts(top):
            if not is_possible or (top[0] == "0" and len(top) > 2 and not is_usual):
                return True
        elif is_usual or (is_possible and high <= 1):
            return False
    raise ValueError(
        f"{table.name}, row {table.header_row} is {table.header!r:.60}, which could name the "
        "arms or hold outcomes. Set header to True or False."
    )


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
