"""What a sheet adds to the log: each measurement once, and no silent change to an earlier one."""

import collections
import math
from dataclasses import dataclass

from combgym.campaigns.names import block_key, loose
from combgym.campaigns.plan import Plan
from combgym.campaigns.recording.copies import Copies
from combgym.campaigns.recording.matching import DIGITS
from combgym.campaigns.recording.rows import Row
from combgym.campaigns.storage.log import Entry, Log, Notes
from combgym.io.rows import key


@dataclass(frozen=True)
class Receipt:
    """How many rows were new values, new failures, corrections, or already in the log.

    `noted` counts those of the last that brought a new note, and `unrun` rows that were never run.
    """

    measured: int = 0
    failed: int = 0
    corrected: int = 0
    repeated: int = 0
    noted: int = 0
    unrun: int = 0


class Recording:
    """Compares rows with the log. Nothing is added before `commit`."""

    def __init__(self, log: Log, plan: Plan, source: str) -> None:
        self.log, self.plan, self.source = log, plan, source
        self.entries: list[Entry] = []
        self.notes: dict[int, Notes] = {}  # for trials whose value stays as it is
        self._is_table, self._void = False, set[int]()
        self._headings = {key(heading): heading for heading in log.headings}
        self._counts: collections.Counter[str] = collections.Counter()

    def commit(self) -> Receipt:
        if self.entries:
            self.log.add_record(self.source, self.entries, self._is_table)
        if void := self._void - self.log.cancelled:
            self.log.cancel(sorted(void))
        for trial, notes in self.notes.items():
            self.log.add_notes(trial, notes)
        return Receipt(**self._counts)

    def take_table(
        self, rows: list[Row], correct: bool = False, again: bool = False, only_new: bool = False
    ) -> None:
        """Take a table's rows. A repeat is recognised by its trial id, or else by its cells."""
        trials: dict[int, Row] = {}
        extra = []
        for row in rows:
            if row.trial and (first := trials.setdefault(row.trial, row)) is not row:
                raise ValueError(
                    f"{row.where} repeats the trial of {first.where}. Delete one of the two, or "
                    "clear the trial of one that is an extra measurement."
                )
            if not row.was_run or (row.value is None and row.trial in self.log.cancelled):
                self._counts["unrun"] += 1
            elif row.trial is not None:
                self._take_trial(row.trial, row, correct)
            else:
                arm = self.plan.directory.find(row.label, row.where)
                extra.append(Entry(None, arm, row.value, self._level(row), self._notes(row, {})))
        if not again:
            self._skip_what_came_without_ids(only_new)
        known, edited = ({}, {}) if again or not extra else self._copies(extra, correct, only_new)
        for place, entry in enumerate(extra):
            if place in known:
                self._repeat(known[place], entry.notes, correct)
            elif correct and place in edited:
                self.entries.append(entry._replace(trial=edited[place]))
                self._counts["corrected"] += 1
            else:
                self._is_table = True
                self._add(entry)

    def _copies(
        self, entries: list[Entry], correct: bool, only_new: bool
    ) -> tuple[dict[int, int], dict[int, int]]:
        (copies := Copies(entries, self.log)).search()
        if copies.doubtful and not (correct if copies.edited else only_new):
            raise copies.refusal()
        return copies.known, copies.edited

    def _skip_what_came_without_ids(self, only_new: bool) -> None:
        """A sheet may have been recorded before without its trial ids. Its trials are then void."""
        fresh = [e for e in self.entries if e.trial and not self.log.trials[e.trial].values]
        fresh = [e._replace(level=self.log.well(e.trial or 0)[1]) for e in fresh]
        if not (fresh and any(is_table for *_, is_table in self.log.records.values())):
            return
        (copies := Copies(fresh, self.log)).search_for_a_sheet()
        if copies.doubtful and not only_new:
            raise copies.refusal()
        self._void = {fresh[place].trial or 0 for place in copies.known}
        self.entries = [entry for entry in self.entries if entry.trial not in self._void]
        self._counts.subtract(
            "failed" if fresh[p].value is None else "measured" for p in copies.known
        )
        self._counts["repeated"] += len(self._void)

    def take_names(self, rows: list[Row]) -> None:
        """Values by name are always new, and go to the pending trials first."""
        waiting: dict[int, collections.deque[int]] = collections.defaultdict(collections.deque)
        for trial in self.log.pending():
            waiting[self.log.trials[trial].arm].append(trial)
        for row in rows:
            arm = self.plan.directory.find(row.label, row.where)
            if waiting[arm] or row.was_run:
                self._add(Entry(waiting[arm].popleft() if waiting[arm] else None, arm, row.value))
            else:
                self._counts["unrun"] += 1

    def _level(self, row: Row) -> int:
        if (screen := self.plan.screen) is None or not screen.across:
            return 0
        if row.level is None:
            raise ValueError(f"{row.where} has neither a trial nor a {screen.across[0]}. Give one.")
        return self.plan.level_directory.find(row.level, row.where)

    def _notes(self, row: Row, stored: Notes, is_new: bool = True) -> Notes:
        """The row's further cells, under the headings as the log spells them."""
        notes = {self._headings.setdefault(key(h), h): cell for h, cell in row.notes.items()}
        for heading in self.plan.block_columns if is_new and row.value is not None else ():
            if heading not in notes and heading not in stored:
                raise ValueError(f"{row.where} has a value but no {heading}. Fill that in a sheet.")
        return notes

    def _take_trial(self, number: int, row: Row, correct: bool) -> None:
        name, stored = self.plan.trial_id(number), self.log.notes.get(number, {})
        self._check_identity(number, row)
        arm, values = self.log.trials[number].arm, self.log.trials[number].values
        new, had_value = row.value, any(old is not None for old in values)
        notes = self._notes(row, stored, is_new=not had_value)
        moved = [
            heading
            for heading in self.plan.block_columns
            if had_value and heading in notes and heading in stored
            if block_key(notes[heading]) != block_key(stored[heading])
        ]
        if moved and not correct:
            raise ValueError(
                f"{row.where} has {notes[moved[0]]}, but the trial {name} was recorded with "
                f"{stored[moved[0]]}. If the sheet is right, use the option correct."
            )
        # An old copy of a sheet holds replaced values and empty cells, so these count as repeats.
        # Only a correction is compared with the latest value alone.
        known_values = values[-1:] if correct else [*values, None]
        if values and not moved and any(_agree(old, new) for old in known_values):
            self._repeat(number, notes, correct)
        elif not had_value:
            self._add(Entry(number, arm, new, 0, notes))
        elif correct:
            self.entries.append(Entry(number, arm, new, 0, notes))
            self._counts["corrected"] += 1
        else:
            old = "failed" if values[-1] is None else f"{values[-1]:.10g}"
            raise ValueError(
                f"{row.where} has {new:.10g}, but the trial {name} was recorded as {old}. "
                "If the new value is right, record the sheet with the option correct."
            )

    def _check_identity(self, number: int, row: Row) -> None:
        """The row must name the candidate and the level that its trial was proposed with."""
        plan, name = self.plan, self.plan.trial_id(number)
        if number not in self.log.trials:
            raise ValueError(
                f"{row.where} has the trial {name}, which was never proposed. Check it."
            )
        arm, level = self.log.well(number)
        if row.label is not None and arm not in plan.directory.matches(row.label):
            other = plan.names[plan.directory.find(row.label, row.where)]
            raise ValueError(
                f"{row.where} names {other!r}, but the trial {name} is of {plan.names[arm]!r}. "
                "Put the name back, or clear the trial if you measured the other instead."
            )
        if row.level is not None and level not in plan.level_directory.matches(row.level):
            raise ValueError(
                f"{row.where} has {row.level!r:.60}, but the trial {name} is on "
                f"{plan.level_directory.names[level]!r}. Put that back, or clear the trial."
            )

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._counts["failed" if entry.value is None else "measured"] += 1

    def _repeat(self, trial: int, notes: Notes, correct: bool) -> None:
        """As with values, an old copy undoes no later note."""
        latest = [self.log.notes.get(trial, {})]
        earlier = latest if correct else self.log.note_history.get(trial, [])
        seen = {(heading, _note_key(cell)) for old in earlier for heading, cell in old.items()}
        self._counts["repeated"] += 1
        if new := {h: cell for h, cell in notes.items() if (h, _note_key(cell)) not in seen}:
            self.notes[trial] = new
            self._counts["noted"] += 1


def _agree(old: float | None, new: float | None) -> bool:
    if old is None or new is None:
        return old is new
    return math.isclose(old, new, rel_tol=10.0**-DIGITS)


def _note_key(cell: str) -> str:
    return loose(block_key(cell))
