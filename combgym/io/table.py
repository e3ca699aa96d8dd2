"""One reader for every table: a text file, a workbook, a DataFrame or an array."""

import itertools
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from combgym.checks import nearest, one_of, real
from combgym.io.files import SAMPLE, check_cells, read_text
from combgym.io.headings import is_total
from combgym.io.instruments import refuse_sections
from combgym.io.numerals import INFINITE, is_number, parse_numbers
from combgym.io.rows import (
    Grid,
    check_format,
    find_header,
    is_comment,
    is_text_file,
    key,
    split_text,
)
from combgym.io.tabs import Tabs, read_tabs, starts_with_data
from combgym.io.workbooks import Row

BY_POSITION = "Name its columns by position, as 'column 1', 'column 2' and so on"
_POSITION = re.compile(r"column([0-9]{1,9})")
_ERROR = re.compile(r"#(N/A|NV|(DIV/0|VALUE|WERT|REF|BEZUG|NUM|NULL|SPILL|CALC)!|NAME\?)|Err:\d+")


@dataclass(frozen=True)
class Table:
    """Named columns whose cells stay text until they are asked for as numbers.

    A column is given by its name, in which case, spaces and underscores do not count, by its
    index from 0, or as "column 1", "column 2" and so on, counted in the file.
    `rows` holds each row's number in the file, as a spreadsheet shows it.
    """

    name: str
    header: list[str]
    columns: list[np.ndarray] = field(repr=False)
    rows: np.ndarray = field(repr=False)
    decimal: str | None = None
    separator: str = ""
    header_row: int = 0  # 0 for a DataFrame or an array
    above: tuple[Row, ...] = ()  # the titles that were passed over
    index: list[str] | None = field(default=None, repr=False)  # a DataFrame's, if it has no name
    places: tuple[int, ...] = field(default=(), repr=False, kw_only=True)  # in the file, from 1
    # The row and the value of each cell that a workbook shows as a percentage.
    percentages: frozenset[tuple[int, float]] = field(default=frozenset(), repr=False, kw_only=True)
    tabs: np.ndarray | None = field(default=None, repr=False, kw_only=True)  # by row, if several

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        keys = [key(name) for name in self.header]
        for name in names:
            found = [i for i, other in enumerate(keys) if other == key(name)]
            if len(found) > 1:
                found = [i for i in found if self.header[i] == name] or found
            if len(found) > 1:
                raise ValueError(f"{self.name} has {len(found)} columns {name!r}. Rename one.")
            if found:
                return found[0]
            if position := _POSITION.fullmatch(key(name)):
                for column in range(len(self.header)):
                    if self.place(column) == int(position[1]):
                        return column
        return None

    def one_of(self, what: str, names: Iterable[str], option: str) -> int | None:
        """The position of the only one of these synonyms that the table has, or None.

        Several are refused: each could be `what`, and `option` is how the user says which.
        """
        found = sorted({column for name in names if (column := self.find(name)) is not None})
        if len(found) > 1:
            titles = [repr(self.title(column)) for column in found]
            raise ValueError(
                f"In {self.name}, {what} could be the column {' or '.join(titles)}. "
                f"Say which, as in {option.rstrip('=')}={titles[0]}."
            )
        return found[0] if found else None

    def place(self, column: int) -> int:
        """Where a column stands in the file, from 1, counting the empty ones that were left out."""
        return self.places[column] if self.places else column + 1

    def title(self, column: int) -> str:
        """A column's heading, or its position if it has none."""
        return self.header[column] or f"column {self.place(column)}"

    def by_position(self, *columns: Any) -> bool:
        """Whether these columns are given by position, which leaves open if there is a header."""
        headings = set(map(key, self.header))
        return all(
            isinstance(c, int) or (_POSITION.fullmatch(key(c)) and key(c) not in headings)
            for c in columns
        )

    def has_numbers_for_header(self) -> bool:
        """Whether a file's first row is all numbers, other than the 0, 1, 2 that pandas writes."""
        counted = self.header == [str(i) for i in range(len(self.header))]
        return bool(self.header_row) and all(map(is_number, self.header)) and not counted

    def column(self, column: str | int) -> int:
        """The position of a column that must exist."""
        if isinstance(column, int) and 0 <= column < len(self.header):
            return column
        if (found := self.find(str(column))) is None:
            hint = nearest(column, self.header)
            if not any(self.header) or self.has_numbers_for_header():
                hint = f"It has {len(self.header)} columns and no header. {BY_POSITION}."
            raise ValueError(f"{self.name} has no column {column!r}. {hint}")
        return found

    def where(self, row: int, column: str | int | None = None) -> str:
        """The place of the row at position `row`, or of one of its cells, for a message."""
        tab = "" if self.tabs is None else f", tab {self.tabs[row]!r}"
        place = f"{self.name}{tab}, row {self.rows[row]}"
        if column is None:
            return place
        position = self.column(column)
        return f"{place}, column {self.header[position] or self.place(position)!r}"

    def text(self, column: str | int) -> list[str]:
        """A column as it is spelt, without the spaces around each cell."""
        cells = self.columns[self.column(column)]
        return cells.tolist() if cells.dtype == object else [_spelt(x) for x in cells.tolist()]

    def labels(self, column: str | int) -> list[str]:
        """A column of names. An empty cell or a spreadsheet's error is refused."""
        cells = self.text(column)
        for cell in dict.fromkeys(cells):
            if not cell or _ERROR.fullmatch(cell):
                raise ValueError(
                    f"{self.where(cells.index(cell), column)} "
                    f"{f'holds the error {cell!r}' if cell else 'is empty'}. "
                    "Give it a name or delete the row."
                )
        return cells

    def numbers(
        self,
        column: str | int,
        missing: bool = False,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> np.ndarray:
        """A column of finite numbers. With `missing`, an empty cell or NA gives NaN."""
        return self.matrix([column], missing, low, high)[:, 0]

    def matrix(
        self,
        columns: Sequence[str | int],
        missing: bool = False,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> np.ndarray:
        """Several columns of numbers, which share one decimal mark, as rows × columns."""

        def where(cell: int) -> str:
            return self.where(cell % len(self), columns[cell // len(self)])

        chosen = [self.columns[self.column(column)] for column in columns]
        if any(cells.dtype == object for cells in chosen):
            cells = [cell for column in columns for cell in self.text(column)]
            # Locales that separate by semicolons write 1.234 for 1,234, so there no decimal mark
            # is assumed.
            usual = None if self.separator == ";" else "."
            values = parse_numbers(cells, self.decimal, usual, where)
        else:
            values = np.concatenate(chosen, dtype=np.float64)
        absent = np.isnan(values)
        if not missing and absent.any():
            raise ValueError(
                f"{where(int(absent.argmax()))} has no number. Fill it in or delete the row."
            )
        for cell in np.flatnonzero((values < low) | (values > high) | np.isinf(values))[:1]:
            real(where(cell), values[cell], low, high)
        for column in range(len(columns)) if self.percentages else ():
            self._refuse_percentages(values[column * len(self) :][: len(self)], high)
        return values.reshape(len(columns), len(self)).T

    def _refuse_percentages(self, values: np.ndarray, high: float) -> None:
        """A workbook holds 62% as 0.62, which is wrong beside a plain 58, or on a scale of 100."""
        cells = zip(self.rows.tolist(), values.tolist(), strict=True)
        shown = np.array([cell in self.percentages for cell in cells], bool)
        if not (2 < high < math.inf or (values[~shown] > 2).any()):
            return
        # A whole number may only happen to equal a percentage in another column of its row.
        for row in np.flatnonzero(shown & (values % 1 > 0))[:1]:
            raise ValueError(
                f"{self.where(row)} shows {100 * values[row]:g}%, which the workbook holds as "
                f"{values[row]:g}. Format the column as a number, and type the one that you mean."
            )

    def select(self, keep: np.ndarray) -> "Table":
        """The rows where the mask `keep` is true."""
        columns = [cells[keep] for cells in self.columns]
        index = self.index and np.array(self.index, dtype=object)[keep].tolist()
        tabs = None if self.tabs is None else self.tabs[keep]
        return replace(self, columns=columns, rows=self.rows[keep], index=index, tabs=tabs)

    def without_infinities(self, columns: Iterable[str | int]) -> "Table":
        """The table with each inf in these columns made an empty cell."""
        cleaned = list(self.columns)
        for column in map(self.column, columns):
            cells = cleaned[column]
            if cells.dtype == object:
                cleaned[column] = np.where([cell.lower() in INFINITE for cell in cells], "", cells)
            else:
                cleaned[column] = np.where(np.isinf(cells), np.nan, cells)
        return replace(self, columns=cleaned)

    def without_header(self) -> "Table":
        """The same file with its header taken as the first row of data."""
        for number, cells in self.above:
            if any(cells[1:]):
                raise ValueError(
                    f"{self.name}, row {number} has fewer cells than the rows below it. "
                    "Complete it, or start it with # if it is a title."
                )
        columns = [np.insert(c, 0, top) for c, top in zip(self.columns, self.header, strict=True)]
        rows = np.insert(self.rows, 0, self.header_row)
        tabs = None if self.tabs is None else np.insert(self.tabs, 0, self.tabs[0])
        header = [""] * len(columns)
        return replace(self, header=header, columns=columns, rows=rows, header_row=0, tabs=tabs)


def read_table(
    data: Any,
    expect: Iterable[object] = (),
    *,
    decimal: str | None = None,
    separator: str | None = None,
    allow_empty: bool = False,
    tab: Tabs = None,
    tab_column: bool = True,
) -> Table:
    """Read a path (delimited text or xlsx), a DataFrame, a dict of columns or a 2-D array.

    `expect` lists column names that may occur; they tell the header from the titles above it and
    pick the tab of a workbook. `decimal` is "." or ",", and is needed only where every number
    could be read both ways, as 1,234 can. `allow_empty` accepts a header with no rows below it.

    A workbook with the same columns in several tabs needs `tab`: a name, a list of names, or "all".
    Several tabs are read one below the other. Unless `tab_column` is false, or they have such a
    column, a last column "tab" then names the tab of each row.
    """
    check_decimal(decimal)
    if isinstance(data, str | os.PathLike):
        expected = {key(name) for name in expect if name is not None}
        path = Path(os.path.expanduser(data))
        table = table_of_grids(path, read_grids(path, expected, separator, tab), expected)
        if tab_column and table.tabs is not None and table.find("tab") is None:
            table = replace(
                table,
                header=[*table.header, "tab"],
                columns=[*table.columns, table.tabs],
                places=(*table.places, max(table.places) + 1),
            )
    else:
        refuse_tab("the table", tab)
        table = _from_memory(data)
    if not table.columns or not (len(table) or allow_empty):
        raise ValueError(f"{table.name} has no rows of data. Give a header and at least one row.")
    return replace(table, decimal=decimal)


def check_decimal(decimal: str | None) -> None:
    if decimal is not None:
        one_of("decimal mark", decimal, ".,")


def refuse_tab(name: object, tab: Tabs) -> None:
    """For what is no workbook. "all" is let through, so that one call serves any file."""
    if tab is not None and not (isinstance(tab, str) and tab == "all"):
        raise ValueError(f"tab is {tab!r:.60}, but {name} is no workbook. Leave tab out.")


def read_grids(path: Path, expected: set[str], separator: str | None, tab: Tabs) -> dict[str, Grid]:
    """The rows of each chosen tab of a workbook, or under the name "" those of a text file."""
    check_format(path)
    if not is_text_file(path):
        return read_tabs(path, expected, tab)
    refuse_tab(path, tab)
    return {"": split_text(path, read_text(path), expected, separator)}


def table_of_grids(path: Path, grids: dict[str, Grid], expected: set[str]) -> Table:
    """One table from the tabs. Columns are matched by heading, and are empty in a tab without."""
    if len(grids) == 1:
        return _table_of_rows(str(path), next(iter(grids.values())), expected)
    tables = [_table_of_rows(f"{path}, tab {n!r}", grid, expected) for n, grid in grids.items()]
    first = tables[0]
    headings = [_headings(table) for table in tables]
    if any(set(each) != set(headings[0]) for each in headings) and all(
        _starts_with_data(table, expected) for table in tables
    ):
        tables[1:] = [table.without_header() for table in tables[1:]]
        headings = [[("", place) for place in table.places] for table in tables]
    titles: dict[tuple[str, int], str] = {}
    for table, each in zip(tables, headings, strict=True):
        titles |= {h: title for h, title in zip(each, table.header, strict=True) if h not in titles}
    check_cells(path, len(titles) * sum(map(len, tables)))
    blocks = []
    for table, each in zip(tables, headings, strict=True):
        own, empty = dict(zip(each, table.columns, strict=True)), np.full(len(table), "", object)
        blocks.append([own.get(heading, empty) for heading in titles])
    added = range(len(titles) - len(first.places))
    return replace(
        first,
        name=str(path),
        header=list(titles.values()),
        columns=[np.concatenate(parts) for parts in zip(*blocks, strict=True)],
        rows=np.concatenate([table.rows for table in tables]),
        places=(*first.places, *(first.places[-1] + 1 + i for i in added)),
        percentages=frozenset().union(*(table.percentages for table in tables)),
        tabs=np.repeat(np.array(list(grids), dtype=object), [len(table) for table in tables]),
    )


def _headings(table: Table) -> list[tuple[str, int]]:
    """Each column's key, and how many columns before it have the same."""
    seen: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)
    return [(name, next(seen[name])) for name in map(key, table.header)]


def _starts_with_data(table: Table, expected: set[str]) -> bool:
    below = {cell for cells in table.columns for cell in cells[:SAMPLE]}
    return starts_with_data(table.header, below, expected)


def _table_of_rows(path: str, grid: Grid, expected: set[str]) -> Table:
    """The table below the header. `expected` holds the keys of names that it may have."""
    rows, separator, percentages = grid
    if not rows:
        raise ValueError(f"{path} is empty. Give a file with a header and at least one row.")
    start = find_header(rows, expected)
    header_row, header = rows[start]
    body = [row for row in rows[start + 1 :] if any(row[1][1:]) or not is_comment(row[1])]
    # In text, a row longer than the header means a wrong separator. In a workbook it is normal.
    width = len(header) if separator else max(len(cells) for _, cells in rows[start:])
    check_cells(path, width * len(body))
    too_long = next((number for number, cells in body if any(cells[width:])), None)
    if too_long or expected:
        refuse_sections(path, rows, start, too_long)
    flat: list[str] = []
    for number, cells in body:
        if len(cells) != width:
            if any(cells[width:]):
                raise ValueError(
                    f"{path}, row {number} has {len(cells)} cells, but row {header_row} has "
                    f"{width}. Put quotation marks around a cell that holds {separator!r}."
                )
            cells = (cells + ("",) * width)[:width]
        flat += cells
    if body and is_total(label := next(filter(None, body[-1][1]))):
        raise ValueError(
            f"{path}, row {body[-1][0]} is {label!r}, which looks like a row of totals. "
            "Delete it, or move it up if it is data."
        )
    block = np.array(flat, dtype=object).reshape(len(body), width)
    names = header + ("",) * (width - len(header))
    used = [i for i in range(width) if names[i] or any(block[:, i])]
    return Table(
        name=path,
        header=[names[i] for i in used],
        columns=[block[:, i] for i in used],
        rows=np.array([number for number, _ in body], dtype=np.int64),
        separator=separator,
        header_row=header_row,
        above=tuple(row for row in rows[:start] if not is_comment(row[1])),
        places=tuple(i + 1 for i in used),
        percentages=percentages,
    )


def _from_memory(data: Any) -> Table:
    import pandas as pd

    try:
        frame = pd.DataFrame(data)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            f"The data is a {type(data).__name__} that is not a table. "
            "Give a path, a DataFrame or an array of rows and columns."
        ) from None
    check_cells("The table", frame.size)
    index = None
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    else:
        index = [_spelt(label) for label in frame.index]
    columns = [
        column.to_numpy()
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
        else np.array([_spelt(x) for x in column.astype(object).where(column.notna(), "")], object)
        for _, column in frame.items()
    ]
    header = [_spelt(name) for name in frame.columns]
    return Table("The table", header, columns, np.arange(len(frame)), index=index)


def _spelt(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return str(value).strip()
