"""Pairing the rows of a new table with equal rows of an earlier one."""

import collections
import functools
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from combgym.campaigns.names import loose
from combgym.campaigns.results import Well
from combgym.campaigns.storage.log import Notes

DIGITS = 9  # significant digits that a spreadsheet keeps when it saves a number as displayed
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?(?!\d)|\d\d?[- ][A-Z][a-z]{2}\b"
)


class Result(NamedTuple):
    number: int  # its trial, or its place in the new table
    well: Well
    values: list[float | None]  # all that it has had, the latest first
    notes: Notes


class View(NamedTuple):
    """What two rows must share to be equal, beside their candidate and level."""

    headings: tuple[str, ...]
    decimals: int | None = None  # of the values, if fewer than they have

    def label(self, row: Result) -> tuple[str, ...]:
        return tuple(_cell_key(row.notes.get(heading, "")) for heading in self.headings)

    def context(self, row: Result) -> Hashable:
        return row.well, self.label(row)

    def values(self, row: Result) -> list[str]:
        places = 400 if self.decimals is None else self.decimals
        return ["" if x is None else f"{round(x, places) + 0.0:.{DIGITS}g}" for x in row.values]

    def dates(self, row: Result) -> tuple[str, ...]:
        return tuple(h for h in self.headings if _DATE.match(row.notes.get(h, "")))


class NewTable:
    """The rows that are being recorded. `known` has the trial that each place is a copy of."""

    def __init__(self, rows: Sequence[Result]) -> None:
        self.rows, self.known = rows, dict[int, int]()
        self._examples, self._decimals = _examples(rows), _decimals(rows)
        self._indices: dict[View, dict[Hashable, list[int]]] = {}

    def exact_view(self, earlier: Sequence[Result]) -> View:
        """The columns that both tables fill, but for dates that a spreadsheet has rewritten."""
        ours, theirs = self._examples, _examples(earlier)
        shared = sorted(ours.keys() & theirs.keys())
        return View(tuple(h for h in shared if _date_format(ours[h]) == _date_format(theirs[h])))

    def loose_view(self, earlier: Sequence[Result]) -> View:
        """Only those dates, and values to the decimals of the coarser table."""
        shared = self.exact_view(earlier).headings
        dates = tuple(heading for heading in shared if _DATE.match(self._examples[heading]))
        return View(dates, min(self._decimals, _decimals(earlier)))

    def unknown(self) -> list[Result]:
        return [row for row in self.rows if row.number not in self.known]

    def alike(self, row: Result, view: View) -> list[int]:
        """The places of the rows that equal this one in all but perhaps the value."""
        return self._index(view).get(view.context(row), [])

    def pairs(self, earlier: Sequence[Result], view: View) -> dict[int, int]:
        """For each earlier trial that has an equal row here, the first such place that is left."""
        index, pairs, used = self._index(view), {}, collections.Counter[Hashable]()
        for row in earlier:
            keys = [(view.context(row), value) for value in view.values(row)]
            free = {index[k][-1 - used[k]]: k for k in keys if used[k] < len(index.get(k, ()))}
            if free:
                pairs[row.number] = place = min(free)
                used[free[place]] += 1
        return pairs

    def mark_known(self, pairs: dict[int, int], view: View) -> None:
        index = self._index(view)
        for trial, place in pairs.items():
            self.known[place], row = trial, self.rows[place]
            places = index[view.context(row), view.values(row)[0]]
            del places[-1 if places[-1] == place else places.index(place)]
        if pairs:
            self._indices = {view: index}  # the others still list those rows

    def _index(self, view: View) -> dict[Hashable, list[int]]:
        """Places, the last first: of all rows by context, and of unknown ones with the value."""
        if view not in self._indices:
            index = self._indices[view] = collections.defaultdict(list)
            for row in reversed(self.rows):
                index[view.context(row)].append(row.number)
                if row.number not in self.known:
                    index[view.context(row), view.values(row)[0]].append(row.number)
        return self._indices[view]


def _examples(rows: Sequence[Result]) -> dict[str, str]:
    """A cell of each column."""
    return {heading: cell for row in rows for heading, cell in row.notes.items()}


def _decimals(rows: Sequence[Result]) -> int:
    values = (f"{row.values[0] or 0:.{DIGITS}f}".rstrip("0") for row in rows)
    return max((len(value.partition(".")[2]) for value in values), default=0)


def _date_format(cell: str) -> str | None:
    if not _DATE.match(cell):
        return None
    return re.sub(r"\d\d?", "9", re.sub("[A-Za-z]+", "a", cell.removesuffix(" 00:00:00")))


@functools.lru_cache(maxsize=2**16)
def _cell_key(cell: str) -> str:
    return loose(cell.removesuffix(" 00:00:00"))
