"""Making and opening a campaign file."""

import contextlib
import dataclasses
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from combgym.campaigns.layout import Screen
from combgym.campaigns.plan import RULES, Plan
from combgym.campaigns.storage import integrity
from combgym.campaigns.storage.database import damaged, too_new, transaction
from combgym.campaigns.storage.log import Log, create_table, tables_of
from combgym.campaigns.storage.upgrade import VERSION, upgrade
from combgym.io.atomic import replacing

APPLICATION_ID = int.from_bytes(b"cgym")
_IN_EVERY_FILE = ("plan", "sheets", "trials", "records", "entries", "checksums")


def create(path: Path, plan: Plan) -> None:
    """The file appears whole or not at all."""
    taken = ValueError(f"{path} exists, and is never overwritten. Choose another name.")
    if os.path.lexists(path):
        raise taken
    if os.path.exists(journal := f"{path}-journal"):  # SQLite would play it into the new file
        raise ValueError(f"{journal} is left from an earlier campaign. Choose another name.")
    try:
        with (
            replacing(path, exist_ok=False) as file,
            transaction(path, write=True, draft=Path(file.name)) as db,
        ):
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {VERSION}")
            for table in _IN_EVERY_FILE:
                create_table(db, table)
            db.execute("CREATE INDEX entries_by_trial ON entries (trial)")
            db.execute("CREATE INDEX trials_by_sheet ON trials (sheet)")
            db.execute("INSERT INTO plan (json) VALUES (?)", [json.dumps(dataclasses.asdict(plan))])
            integrity.add_checksums(db, {})
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise ValueError(f"Cannot create {path}: {error.strerror}. Choose another path.") from None


def read_plan(path: Path) -> Plan:
    if not path.is_file():
        raise ValueError(f"There is no campaign {str(path)!r}. Check the path, or start a new one.")
    with _opened(path, write=False) as db:
        integrity.check_tables(db, path, ["plan"])
        row = db.execute("SELECT json FROM plan ORDER BY id DESC").fetchone()
    try:
        options = dict(json.loads(row[0]))
        known = {field.name for field in dataclasses.fields(Plan)}
        unknown = [f"the option {name!r:.40}" for name in options if name not in known]
        if (rule := options.get("rule", Plan.rule)) not in RULES:
            unknown.append(f"the stopping rule {rule!r:.40}")
        if not unknown:
            screen = options.pop("screen", None)
            return Plan(**options, screen=screen and Screen(**screen))
    except (ValueError, TypeError, KeyError) as error:
        raise damaged(path, error) from None
    raise too_new(path, unknown[0])


def is_current(path: Path, plan: Plan) -> bool:
    with _opened(path, write=False) as db:
        return Log(db, path, plan).last("plan") == plan.revision + 1


@contextlib.contextmanager
def open_log(path: Path, plan: Plan, write: bool = False, check: bool = True) -> Iterator[Log]:
    """One transaction. All that it adds is on the disk when the block ends, or none of it is.

    `check` reads the whole file for damage, which each command has to do once.
    """
    with _opened(path, write) as db:
        checksums, before = integrity.stored_checksums(db, path), db.total_changes
        if check:
            integrity.check_structure(db, path)
            integrity.check_tables(db, path, sorted({*checksums, *tables_of(db)} - {"checksums"}))
        if (log := Log(db, path, plan)).last("plan") != plan.revision + 1:
            raise ValueError(f"Somebody has just changed {path}. Nothing was added. Try again.")
        yield log
        if db.total_changes > before:
            integrity.add_checksums(db, checksums)


@contextlib.contextmanager
def _opened(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """The file in the latest format. To read an earlier one, a copy in memory is upgraded."""
    with transaction(path, write) as db, contextlib.closing(sqlite3.connect(":memory:")) as copy:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ValueError(f"{path} is not a campaign. Give a file that `new` made.")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise too_new(path, f"format version {version}")
        if version < 1 or (version > 1) != ("checksums" in tables_of(db)):
            raise damaged(path, f"its tables are not those of format version {version}")
        if version < VERSION and not write:
            db.backup(copy)
            copy.execute("PRAGMA trusted_schema = OFF")
        latest = db if write or version == VERSION else copy
        if version < VERSION:
            upgrade(latest, path, version)
        yield latest
