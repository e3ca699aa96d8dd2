"""Which rows of a table the log has already, when they have no trial id.

A row is known by all its cells. But two measurements can be equal, as zeros and ones often are, so
equal rows are copies only if labels such as dates, or the values, rule out a coincidence.

1. A table that holds earlier tables in full extends them.
2. One that holds a part of an earlier table overlaps it, or is an edited copy.
3. One whose values are strikingly like earlier ones, under other notes or rounded, may be a copy.

Whatever stays in doubt is put to the user.
"""

import collections
from collections.abc import Sequence

from combgym.campaigns.recording.coincidence import Frequencies, coincidence
from combgym.campaigns.recording.matching import NewTable, Result, View
from combgym.campaigns.storage.log import Entry, Log

# The chances below which a likeness is no coincidence: of equal rows, if that lets others be added;
# of equal rows, if nothing would be; and of equal values in rows that differ otherwise.
_UNLIKELY, _REMOTE, _UNHEARD_OF = 1e-2, 1e-6, 1e-10


class Copies:
    """`known` and `edited` give the trial that a place in `entries` repeats, or seems to change."""

    def __init__(self, entries: Sequence[Entry], log: Log) -> None:
        rows = [Result(i, (e.arm, e.level), [e.value], e.notes) for i, e in enumerate(entries)]
        self.new, self.log = NewTable(rows), log
        self.known, self.edited = self.new.known, dict[int, int]()
        self.doubtful: list[int] = []  # a trial of each likeness that could be chance
        by_record = collections.defaultdict(list)
        for number, trial in log.trials.items():
            if trial.values:
                in_table = trial.sheet is None and log.records[trial.records[0]][2]
                row = Result(
                    number, log.well(number), trial.values[::-1], log.notes.get(number, {})
                )
                by_record[trial.records[0] if in_table else None].append(row)
        self.logged = [row for table in by_record.values() for row in table]
        self.others, self.tables = by_record.pop(None, []), list(by_record.values())
        self._frequencies: dict[int | None, Frequencies] = {}

    def search(self) -> None:
        """Compare with each earlier table, and then with what came on sheets and in dicts."""
        for table in self._extend():
            if not self._overlap(table):
                self._resemble(table, _UNHEARD_OF)
        self._resemble(self.others, _REMOTE)

    def search_for_a_sheet(self) -> None:
        """Rows with trial ids are new, unless they came before without them."""
        for table in self.tables:
            self._resemble(table, _REMOTE)

    def refusal(self) -> ValueError:
        time, source, _ = self.log.records[self.log.trials[self.doubtful[0]].records[0]]
        remedy = "If those are copies, use the option only_new (--only-new)"
        if edits := len(self.edited):
            remedy = f"If it is a copy with {edits:,} values put right, use the option correct"
        return ValueError(
            f"Of {len(self.new.rows):,} rows, {len(self.known) + edits:,} look like some that were "
            f"recorded before (from {source}, on {time[:10]}), and no trial ids tell. If all are "
            f"new measurements, use the option again. {remedy}. A column of dates, plates or run "
            "numbers tells rows apart."
        )

    def _extend(self) -> list[list[Result]]:
        """Step 1. Returns the earlier tables that are not here in full."""
        held, rest = [], []
        for table in self.tables:
            pairs = self.new.pairs(table, view := self.new.exact_view(table))
            if pairs and all(row.number in pairs or row.values[0] is None for row in table):
                self.new.mark_known(pairs, view)
                held += [(row, view, pairs[row.number]) for row in table if row.number in pairs]
            else:
                rest.append(table)
        if held and not self._are_labelled([row for row, *_ in held], held[-1][1]):
            in_order = all(place == i for i, (*_, place) in enumerate(held))
            chances = [self._chance(row, view, in_order) for row, view, _ in held]
            if not self._is_rare(len(held), chances, _UNLIKELY if self.new.unknown() else _REMOTE):
                self.doubtful.append(held[0][0].number)
        return rest

    def _are_labelled(self, rows: list[Result], view: View) -> bool:
        """Whether dates or other cells set these earlier rows apart from all others, old or new."""
        numbers = {row.number for row in rows}
        rest = self.new.unknown() + [row for row in self.logged if row.number not in numbers]
        labels, others = set(map(view.label, rows)), set(map(view.label, rest))
        dates = View(view.dates(rows[0]))
        varies = any(map(any, others)) or len(set(map(dates.label, rows))) > 1
        return varies and all(map(any, labels)) and labels.isdisjoint(others)

    def _overlap(self, table: list[Result]) -> bool:
        """Step 2. Returns whether the two tables are related."""
        new, view = self.new, self.new.exact_view(table)
        pairs = new.pairs(table, view)
        start = next((i for i, row in enumerate(table) if pairs.get(row.number) == 0), 0)
        chances = [self._chance(row, view) for row in table]
        is_sure = self._is_rare(len(pairs), chances, _UNLIKELY)
        is_excerpt = len(pairs) == len(new.rows) > 2 * sum(chances)
        aligned = self._aligned(table, view) or self._aligned(table[start:], view)
        if aligned and not is_sure:  # among many equal rows, only its place says which is which
            pairs = aligned
        missing = [row for row in table if row.number not in pairs]
        # Rows that have a label to themselves in both tables: samples, or reused wells.
        contexts = collections.Counter(map(view.context, table))
        named = [r for r in table if contexts[view.context(r)] == len(new.alike(r, view)) == 1]
        n_equal, is_dated = sum(row.number in pairs for row in named), bool(view.dates(table[0]))
        has_labels = is_dated or len(set(map(view.label, table))) > 1
        is_named = has_labels and named and (is_dated or n_equal >= max(len(named) - 1, 1))
        if not (is_sure or is_excerpt or aligned or is_named):
            return False
        new.mark_known(pairs, view)
        loose = new.loose_view(table)._replace(decimals=None)
        distinctive = [row for row in missing if self._chance(row, loose) < 0.1]
        new.mark_known(renoted := new.pairs(distinctive, loose), loose)
        if not start:  # otherwise the table has moved on, and rows are missing for that reason
            changed = self._changed(table, missing, view)
            self.edited |= {p: trial for p, trial in changed.items() if p not in new.known}
        is_clean = not renoted and all(p in new.known for r in missing for p in new.alike(r, view))
        if not (is_clean and (is_sure or (is_named and is_dated))):
            self.doubtful.append(table[0].number)
        return True

    def _changed(self, table: list[Result], missing: list[Result], view: View) -> dict[int, int]:
        """For each missing row, the place that stands for it: its own, or the only one like it."""
        places, changed = {row.number: place for place, row in enumerate(table)}, {}
        for row in missing:
            own, alike = places[row.number], self.new.alike(row, view)
            if len(alike) == 1:
                changed[alike[0]] = row.number
            elif own < len(self.new.rows) and view.context(self.new.rows[own]) == view.context(row):
                changed[own] = row.number
        return changed

    def _aligned(self, rows: list[Result], view: View) -> dict[int, int]:
        """The pairs, if the new table starts with nearly these rows in their order."""
        rows = rows[: len(self.new.rows)]
        pairs = {
            old.number: new.number
            for old, new in zip(rows, self.new.rows, strict=False)
            if new.number not in self.known and view.context(old) == view.context(new)
            if view.values(new)[0] in view.values(old)
        }
        chances = [self._chance(row, view, in_place=True) for row in rows]
        return pairs if self._is_rare(len(pairs), chances, _UNLIKELY) else {}

    def _resemble(self, table: list[Result], level: float) -> None:
        """Step 3."""
        pairs = self.new.pairs(table, view := self.new.loose_view(table))
        if pairs and self._is_rare(len(pairs), [self._chance(row, view) for row in table], level):
            self.new.mark_known(pairs, view)
            self.doubtful.append(min(pairs))

    def _chance(self, row: Result, view: View, in_place: bool = False) -> float:
        """That some new row, or the one in its place, equals this earlier one by chance."""
        if view.decimals not in self._frequencies:
            results = ((each.well, view.values(each)[0]) for each in self.logged)
            self._frequencies[view.decimals] = Frequencies(results)
        tries = 1 if in_place else len(self.new.alike(row, view))
        return self._frequencies[view.decimals].chance(row.well, view.values(row)[0], tries)

    def _is_rare(self, matches: int, chances: list[float], level: float) -> bool:
        """Each earlier table is one more opportunity for a coincidence."""
        return coincidence(matches, chances) * max(len(self.tables), 1) < level
