"""Which rows of a table the log has already, when they have no trial id.

A row is known by all its cells. But two measurements can be equal, as zeros and ones often are. So
a table repeats an earlier one only if their likeness is no coincidence, or if dates or other labels
tell the rows apart. Where it could be a copy or could be new, the user has to say which.
"""

import collections
import functools
import math
import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from combgym.campaigns.log import Entry, Log, Notes
from combgym.campaigns.names import loose

DIGITS = 9  # significant digits that a spreadsheet keeps when it saves a number as displayed
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?(?!\d)")
# Chances of a coincidence, below which a likeness is taken to have a cause.
_UNLIKELY, _REMOTE, _UNHEARD_OF = 1e-2, 1e-6, 1e-12


class _Row(NamedTuple):
    number: int  # a trial, or a place in the table
    well: tuple[int, int]
    values: list[str]  # all that it has had, rounded; "" is a failure
    notes: Notes


class _View(NamedTuple):
    """The columns by which two rows are compared, beside their candidate, level and value."""

    headings: tuple[str, ...]
    spelling: Callable[[str], Hashable]

    def cells(self, row: _Row) -> tuple[Hashable, ...]:
        return tuple(self.spelling(row.notes.get(heading, "")) for heading in self.headings)


def known_rows(entries: Sequence[Entry], log: Log, only_new: bool) -> dict[int, int]:
    """For each place in `entries` that repeats a trial, that trial. `only_new` settles doubts."""
    search = _Search(entries, log)
    doubts = search.run()
    if doubts and not only_new:
        shared, (time, source, _) = len(search.known), log.records[log.trials[doubts[0]].records[0]]
        raise ValueError(
            f"Of {len(entries):,} rows without a trial id, {shared:,} look like some that were "
            f"recorded before (from {source}, on {time[:10]}). If all the rows are new "
            "measurements, use the option again. If those are copies, use the option only_new "
            "(--only-new), after you correct any value that has changed. A column of dates or "
            "run numbers tells rows apart."
        )
    return search.known


class _Search:
    """Compares the table with each earlier table, and then with all that came by other ways."""

    def __init__(self, entries: Sequence[Entry], log: Log) -> None:
        self.rows = [
            _Row(place, (e.arm, e.level), [_rounded(e.value)], e.notes)
            for place, e in enumerate(entries)
        ]
        self.headings = {heading for entry in entries for heading in entry.notes}
        tables: dict[int, list[_Row]] = collections.defaultdict(list)
        for number, trial in log.trials.items():
            if trial.values:
                in_table = trial.sheet is None and log.records[trial.records[0]][2]
                values = [_rounded(value) for value in reversed(trial.values)]
                row = _Row(number, log.well(number), values, log.notes.get(number, {}))
                tables[trial.records[0] if in_table else 0].append(row)
        self.logged = [row for table in tables.values() for row in table]
        self.others, self.tables = tables.pop(0, []), list(tables.values())
        self.tally = collections.Counter(
            key
            for row in self.logged
            for key in (row.values[0], row.well, (row.well, row.values[0]))
        )
        self.known: dict[int, int] = {}
        self._indices: dict[_View, dict[Hashable, list[int]]] = {}

    def run(self) -> list[int]:
        """Fill in `known`, and return a trial of each likeness that is open to doubt."""
        whole, partial = [], []
        for table in self.tables:
            pairs = self.pairs(table, view := self.view(table))
            if all(row.number in pairs or not row.values[0] for row in table) and pairs:
                self.claim(pairs, view)
                whole += [(row, view) for row in table if row.number in pairs]
            else:
                partial.append(table)
        doubts = [] if not whole or self.is_extended(whole) else [whole[0][0].number]
        for table in partial:
            doubts += self.overlap(table)
        return doubts + self.respelt(self.others, _REMOTE)

    def is_extended(self, whole: list[tuple[_Row, _View]]) -> bool:
        """Whether the earlier tables that this one holds in full are surely copied."""
        trials, views = set(self.known.values()), {view for _, view in whole}
        if all(_is_dated(row, view) for row, view in whole):
            return True
        if len(views) == 1:  # labels that no other row has, such as the numbers of samples
            [view] = views
            rest = [row for row in self.rows if row.number not in self.known]
            rest += [row for row in self.logged if row.number not in trials]
            labels, others = {view.cells(row) for row, _ in whole}, set(map(view.cells, rest))
            if all(map(any, labels)) and any(map(any, others)) and labels.isdisjoint(others):
                return True
        places = {trial: place for place, trial in self.known.items()}
        in_order = all(places[row.number] == i for i, (row, _) in enumerate(whole))
        chances = [self.chance(row, None if in_order else view) for row, view in whole]
        level = _UNLIKELY if len(self.known) < len(self.rows) else _REMOTE
        return self.coincidence(chances, len(chances)) < level

    def overlap(self, table: list[_Row]) -> list[int]:
        """Claim the rows shared with a table that is not here in full, unless they are chance."""
        pairs = self.pairs(table, view := self.view(table))
        is_sure = self.is_striking(len(pairs), [self.chance(row, view) for row in table], _UNLIKELY)
        in_place = sum(
            (old.well, view.cells(old)) == (new.well, view.cells(new))
            and new.values[0] in old.values
            and new.number not in self.known
            for old, new in zip(table, self.rows, strict=False)
        )
        aligned = [self.chance(row, None) for row in table[: len(self.rows)]]
        is_labelled = _is_dated(table[0], view) or len(set(map(view.cells, table))) > 1
        is_likely = is_labelled and 2 * len(pairs) >= len(table)
        if not (is_sure or is_likely or self.is_striking(in_place, aligned, _UNLIKELY)):
            return self.respelt(table, _UNHEARD_OF)
        self.claim(pairs, view)
        missing = [row for row in table if row.number not in pairs]
        if is_sure and not self.may_be_edited(missing, view):
            return []
        self.claim(self.pairs(missing, dates := self.dates(table)), dates)  # a note was edited
        return [table[0].number]

    def may_be_edited(self, missing: list[_Row], view: _View) -> bool:
        """Whether a new row could be one of these, with its value or its other cells changed."""
        contexts = {(row.well, view.cells(row)) for row in missing}
        values = {row.values[0] for row in missing if self.chance(row, None) < 0.1}
        new = (row for row in self.rows if row.number not in self.known)
        return any((r.well, view.cells(r)) in contexts or r.values[0] in values for r in new)

    def respelt(self, table: list[_Row], level: float) -> list[int]:
        """Claim rows with the same values, whose other cells a spreadsheet may have rewritten."""
        pairs = self.pairs(table, view := self.dates(table))
        if not self.is_striking(len(pairs), [self.chance(row, view) for row in table], level):
            return []
        self.claim(pairs, view)
        return [min(pairs)]

    def view(self, table: list[_Row]) -> _View:
        """The columns that both tables fill."""
        shared = self.headings.intersection(heading for row in table for heading in row.notes)
        return _View(tuple(sorted(shared)), _cell_key)

    def dates(self, table: list[_Row]) -> _View:
        """Only their dates, in any format."""
        first = table[0].notes if table else {}
        dated = (h for h in sorted(self.headings) if _DATE.match(first.get(h, "")))
        return _View(tuple(dated), _date_key)

    def index(self, view: _View) -> dict[Hashable, list[int]]:
        """The places of the rows that are not yet known, last first, with and without the value."""
        if view not in self._indices:
            index = self._indices[view] = collections.defaultdict(list)
            for row in reversed(self.rows):
                index[context := (row.well, view.cells(row))].append(row.number)
                if row.number not in self.known:
                    index[context, row.values[0]].append(row.number)
        return self._indices[view]

    def pairs(self, table: list[_Row], view: _View) -> dict[int, int]:
        """For each of those trials that has an equal row here, the first such place left."""
        index, pairs, used = self.index(view), {}, collections.Counter[Hashable]()
        for row in table:
            keys = [((row.well, view.cells(row)), value) for value in row.values]
            free = {index[k][-1 - used[k]]: k for k in keys if used[k] < len(index.get(k, ()))}
            if free:
                pairs[row.number] = place = min(free)
                used[free[place]] += 1
        return pairs

    def claim(self, pairs: dict[int, int], view: _View) -> None:
        index = self.index(view)
        for trial, place in pairs.items():
            self.known[place], row = trial, self.rows[place]
            index[(row.well, view.cells(row)), row.values[0]].pop()
        if pairs:
            self._indices = {view: index}

    def chance(self, row: _Row, view: _View | None) -> float:
        """Roughly, that a new measurement equals this one; with a view, that any here does."""
        value, tally = row.values[0], self.tally
        among_own = (tally[row.well, value] - 1) / max(tally[row.well] - 1, 1)
        among_all = (tally[value] - 1) / max(len(self.logged) - 1, 1)
        chance = max(_chance_by_digits(value), among_own, among_all)
        tries = 1 if view is None else len(self.index(view).get((row.well, view.cells(row)), ()))
        return 1 - (1 - chance) ** tries

    def is_striking(self, matches: int, chances: list[float], level: float) -> bool:
        """Whether so many rows match that chance fails to explain it, even if roughly judged."""
        is_much = 2 * matches >= min(len(chances), len(self.rows)) or matches >= 10 * sum(chances)
        return is_much and self.coincidence(chances, matches) < level

    def coincidence(self, chances: list[float], matches: int) -> float:
        """Chernoff's bound on the chance of so many matches, with any of the earlier tables."""
        n, expected = len(chances), max(sum(chances), 1e-300)
        if matches <= expected:
            return 1.0
        surprise = matches * math.log(matches / expected)
        if matches < n:
            surprise += (n - matches) * math.log((n - matches) / (n - expected))
        return max(len(self.tables), 1) * math.exp(-surprise)


def _rounded(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.{DIGITS}g}"


def _chance_by_digits(value: str) -> float:
    """Before there are data to tell: the more digits a value has, the less likely it recurs."""
    if value in ("", "0", "1"):
        return 0.5
    digits = re.sub(r"e.*|\D", "", value).lstrip("0")
    return 0.2 ** max(len(digits.rstrip("0")), min(len(digits), 2))


def _is_dated(row: _Row, view: _View) -> bool:
    return any(_DATE.match(row.notes.get(heading, "")) for heading in view.headings)


@functools.lru_cache(maxsize=2**16)
def _cell_key(cell: str) -> str:
    return loose(cell.removesuffix(" 00:00:00"))


@functools.lru_cache(maxsize=2**16)
def _date_key(cell: str) -> tuple[int, ...]:
    """The same for 2026-03-01 and 1/3/26."""
    return tuple(sorted(filter(None, (int(part[-2:]) for part in re.findall("[0-9]+", cell)))))
