"""Bringing a file of an earlier format up to date. Like any other change, this only adds rows."""

import json
import sqlite3
from pathlib import Path

from combgym.campaigns.storage import integrity
from combgym.campaigns.storage.database import damaged
from combgym.campaigns.storage.log import create_table, tables_of

VERSION = 3


def upgrade(db: sqlite3.Connection, path: Path, version: int) -> None:
    integrity.check_structure(db, path)
    try:
        if version == 1:
            _add_checksums(db, path)
        checksums = integrity.stored_checksums(db, path)
        integrity.check_tables(db, path, checksums)
        _make_blocks_notes(db)
    except (json.JSONDecodeError, TypeError, KeyError, AttributeError) as error:
        raise damaged(path, error) from None
    integrity.add_checksums(db, checksums)
    db.execute(f"PRAGMA user_version = {VERSION}")


def _add_checksums(db: sqlite3.Connection, path: Path) -> None:
    """Version 1 has none. All that can be known is that no id is skipped, and no text zeroed."""
    for table in tables_of(db):
        count, last = db.execute(f"SELECT count(*), coalesce(max(id), 0) FROM {table}").fetchone()
        if count != last:
            raise damaged(path, f"its table {table} has lost a row")
    if any("\0" in str(request) for (request,) in db.execute("SELECT request FROM sheets")):
        raise damaged(path, "part of its table sheets is blank")
    create_table(db, "checksums")
    integrity.add_checksums(db, {})


def _make_blocks_notes(db: sqlite3.Connection) -> None:
    """Version 2 names the blocks within the plan's screen, and lists their cells in that order."""
    plan = json.loads(db.execute("SELECT json FROM plan ORDER BY id DESC").fetchone()[0])
    if not plan.get("screen"):
        return
    plan |= {"blocks": plan["screen"].pop("blocks"), "revision": plan["revision"] + 1}
    db.execute("INSERT INTO plan (json) VALUES (?)", [json.dumps(plan)])
    if "blocks" in tables_of(db):
        create_table(db, "notes")
        for trial, cells in db.execute("SELECT trial, json FROM blocks ORDER BY id").fetchall():
            notes = json.dumps(dict(zip(plan["blocks"], json.loads(cells), strict=True)))
            db.execute("INSERT INTO notes (trial, json) VALUES (?, ?)", [trial, notes])
