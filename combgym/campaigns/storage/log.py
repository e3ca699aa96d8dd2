"""The tables of a campaign file: reading its trials, and adding to them."""

import collections
import dataclasses
import functools
import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from combgym.campaigns.names import block_key
from combgym.campaigns.plan import SHEET, Plan
from combgym.campaigns.results import Results, Well
from combgym.campaigns.storage.database import damaged

_NOW = "TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))"
# A table is made with its first row.
TABLES = {
    "plan": "json TEXT NOT NULL",
    "sheets": f"time {_NOW}, request TEXT NOT NULL, last_record INTEGER NOT NULL",
    "trials": "arm INTEGER NOT NULL, sheet INTEGER REFERENCES sheets, round INTEGER",
    "records": f"time {_NOW}, source TEXT NOT NULL, digest TEXT",
    "entries": "record INTEGER NOT NULL REFERENCES records, "
    "trial INTEGER NOT NULL REFERENCES trials, value REAL",
    "levels": "trial INTEGER NOT NULL REFERENCES trials, level INTEGER NOT NULL",
    "blocks": "trial INTEGER NOT NULL REFERENCES trials, json TEXT NOT NULL",  # only version 2 adds
    "notes": "trial INTEGER NOT NULL REFERENCES trials, json TEXT NOT NULL",
    "cancelled": "trial INTEGER NOT NULL REFERENCES trials",
    "checksums": "json TEXT NOT NULL, crc INTEGER NOT NULL",
}

Notes = Mapping[str, str]  # a trial's further cells, by heading
NO_NOTES: Notes = MappingProxyType({})


class Entry(NamedTuple):
    """A value, or None for a failure. `level` counts only for a new trial."""

    trial: int | None
    arm: int
    value: float | None
    level: int = 0
    notes: Notes = NO_NOTES


class Trial(NamedTuple):
    """A measurement that was proposed or reported, with every value it has had, the latest last."""

    arm: int
    sheet: int | None
    round: int | None
    values: list[float | None]
    records: list[int]


def tables_of(db: sqlite3.Connection) -> list[str]:
    found = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return [table for table in TABLES if table in found]


def create_table(db: sqlite3.Connection, table: str) -> None:
    db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {TABLES[table]})")
    for change in ("update", "delete"):
        db.execute(
            f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'a campaign is only added to'); END"
        )


class Log:
    """One transaction's view. What it has read once, it does not read again after adding to it."""

    def __init__(self, db: sqlite3.Connection, path: Path, plan: Plan) -> None:
        self._db, self._path, self._plan = db, path, plan
        self._present = set(tables_of(db))

    @functools.cached_property
    def trials(self) -> dict[int, Trial]:
        rows = self._rows("trials", "id, arm, sheet, round")
        trials = {n: Trial(self._arm(arm), sheet, round_, [], []) for n, arm, sheet, round_ in rows}
        low, high = self._plan.accepted
        for number, value, record in self._rows("entries", "trial, value, record"):
            if value is not None and not (type(value) is float and low <= value <= high):
                raise damaged(self._path, "it holds a value out of range")
            if number not in trials:
                raise damaged(self._path, "it holds a value of no trial")
            trials[number].values.append(value)
            trials[number].records.append(record)
        return trials

    @functools.cached_property
    def levels(self) -> dict[int, int]:
        """The level of each trial, where that is not the first."""
        return dict(self._rows("levels", "trial, level"))

    @functools.cached_property
    def note_history(self) -> dict[int, list[Notes]]:
        """For each trial, the further cells that it was given each time."""
        history: dict[int, list[Notes]] = collections.defaultdict(list)
        for trial, text in self._rows("notes", "trial, json"):
            history[trial].append(json.loads(text))
        return dict(history)

    @functools.cached_property
    def notes(self) -> dict[int, Notes]:
        """The latest further cells of each trial that has some."""
        return {
            trial: {heading: cell for notes in history for heading, cell in notes.items()}
            for trial, history in self.note_history.items()
        }

    @functools.cached_property
    def headings(self) -> list[str]:
        """Those of the blocks' columns and of all notes."""
        noted = (heading for notes in self.notes.values() for heading in notes)
        return list(dict.fromkeys([*self._plan.block_columns, *noted]))

    @functools.cached_property
    def cancelled(self) -> set[int]:
        return {trial for (trial,) in self._rows("cancelled", "trial")}

    @functools.cached_property
    def records(self) -> dict[int, tuple[str, str, bool]]:
        """Each record's time and source, and whether it was a table with rows that had no trial."""
        rows = self._rows("records", "id, time, source, digest")
        return {n: (time, source, digest is not None) for n, time, source, digest in rows}

    def results(self) -> Results:
        """The latest value of each trial that has an entry."""
        numbers = [number for number, trial in self.trials.items() if trial.values]
        numbers.sort(key=lambda number: self.trials[number].records[-1])
        trials = [self.trials[number] for number in numbers]
        columns = {SHEET: [str(t.sheet or f"record {t.records[0]}") for t in trials]}
        notes = [self.notes.get(number, {}) for number in numbers]
        columns |= {h: [block_key(each.get(h, "")) for each in notes] for h in self.headings}
        return Results(
            arms=np.array([trial.arm for trial in trials], np.int64),
            values=np.array([trial.values[-1] for trial in trials], np.float64),
            levels=np.array([self.levels.get(number, 0) for number in numbers], np.int64),
            records=np.array([trial.records[-1] for trial in trials], np.int64),
            columns={heading: np.array(cells, object) for heading, cells in columns.items()},
        )

    def afresh(self) -> "Log":
        """A view that has what this one has added."""
        return Log(self._db, self._path, self._plan)

    def pending(self) -> list[int]:
        """The trials whose results are still to come, from the latest sheet back."""
        waiting = [n for n, t in self.trials.items() if not t.values and n not in self.cancelled]
        return sorted(waiting, key=lambda number: -(self.trials[number].sheet or 0))

    def well(self, trial: int) -> Well:
        return self.trials[trial].arm, self.levels.get(trial, 0)

    def last(self, table: str) -> int:
        """The id of a table's latest row; 0 if it has none."""
        if table not in self._present:
            return 0
        return int(self._all(f"SELECT coalesce(max(id), 0) FROM {table}")[0][0])

    def standing_sheet(self, request: str) -> int | None:
        """The latest sheet, if it answered this request and nothing has been recorded since."""
        query = "SELECT id FROM sheets WHERE id = ? AND request = ? AND last_record = ?"
        rows = self._all(query, self.last("sheets"), request, self.last("records"))
        return rows[0][0] if rows else None

    def sheet(self, number: int) -> list[tuple[int, int, int]]:
        """The trial, round and arm of each row."""
        rows = self._all("SELECT id, round, arm FROM trials WHERE sheet = ? ORDER BY id", number)
        return [(trial, round_, self._arm(arm)) for trial, round_, arm in rows]

    def add_sheet(self, request: str, last_record: int, rounds: Iterable[list[Well]]) -> int:
        number = self._add("sheets", request=request, last_record=last_record)
        for round_, wells in enumerate(rounds, 1):
            for well in wells:
                self._add_trial(*well, sheet=number, round=round_)
        return number

    def add_record(self, source: str, entries: Sequence[Entry], is_table: bool = False) -> None:
        """An entry without a trial gets a new one. `is_table` if such entries came in a table."""
        record = self._add("records", source=source, digest="table" if is_table else None)
        for entry in entries:
            trial = entry.trial or self._add_trial(entry.arm, entry.level)
            self._add("entries", record=record, trial=trial, value=entry.value)
            self.add_notes(trial, entry.notes)

    def add_notes(self, trial: int, notes: Notes) -> None:
        if notes:
            self._add("notes", trial=trial, json=json.dumps(notes))

    def cancel(self, trials: Iterable[int]) -> None:
        self.add_record("cancellation", [])  # so that `next` gives a new sheet
        for trial in trials:
            self._add("cancelled", trial=trial)

    def add_plan(self, plan: Plan) -> None:
        self._add("plan", json=json.dumps(dataclasses.asdict(plan)))

    def _add_trial(self, arm: int, level: int, **place: int) -> int:
        trial = self._add("trials", arm=arm, **place)
        if level:
            self._add("levels", trial=trial, level=level)
            self.levels[trial] = level
        return trial

    def _rows(self, table: str, columns: str) -> list[Any]:
        query = f"SELECT {columns} FROM {table} ORDER BY id"
        return self._all(query) if table in self._present else []

    def _add(self, table: str, **row: Any) -> int:
        if table not in self._present:
            create_table(self._db, table)
            self._present.add(table)
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self._db.execute(query, list(row.values())).lastrowid or 0

    def _all(self, query: str, *parameters: Any) -> list[Any]:
        return self._db.execute(query, parameters).fetchall()

    def _arm(self, arm: Any) -> int:
        if type(arm) is not int or not 0 <= arm < len(self._plan.names):
            raise damaged(self._path, f"a trial has the unknown arm {arm!r:.20}")
        return arm
