"""Noticing damage to a campaign: SQLite's own checks, and a checksum of each table.

Each transaction that adds rows also adds one to `checksums`, with the last id and the CRC-32 of
every other table. A CRC can be continued, so a write reads only its new rows, and cannot pass off
earlier damage as sound.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path

from combgym.campaigns.storage.database import damaged, too_new
from combgym.campaigns.storage.log import TABLES, tables_of

Checksums = dict[str, list[int]]  # for each table, its last id and its CRC


def check_structure(db: sqlite3.Connection, path: Path) -> None:
    """Unlike `quick_check`, this also compares each index with its table."""
    (finding,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if finding != "ok":
        raise damaged(path, finding.removeprefix("*** in database main ***"))


def stored_checksums(db: sqlite3.Connection, path: Path) -> Checksums:
    row = db.execute("SELECT json, crc FROM checksums ORDER BY id DESC LIMIT 1").fetchone()
    if row is None or zlib.crc32(str(row[0]).encode()) != row[1]:
        raise damaged(path, "its checksums are unreadable")
    if unknown := (checksums := json.loads(row[0])).keys() - TABLES.keys():
        raise too_new(path, f"the table {min(unknown)!r:.40}")
    return checksums


def check_tables(db: sqlite3.Connection, path: Path, tables: Iterable[str]) -> None:
    stored = stored_checksums(db, path)
    for table in tables:
        if _checksum(db, table) != stored.get(table):
            raise damaged(path, f"its table {table} does not match its checksum")


def add_checksums(db: sqlite3.Connection, earlier: Checksums) -> None:
    """Continue the `earlier` checksums over the rows that have been added since."""
    tables = [table for table in tables_of(db) if table != "checksums"]
    text = json.dumps(earlier | {t: _checksum(db, t, earlier.get(t)) for t in tables})
    db.execute("INSERT INTO checksums (json, crc) VALUES (?, ?)", [text, zlib.crc32(text.encode())])


def _checksum(db: sqlite3.Connection, table: str, earlier: list[int] | None = None) -> list[int]:
    """The last id, and the CRC of the table's definition and then of each row as JSON."""
    if earlier is None:
        query = "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ?"
        definition = "".join(str(sql) for (sql,) in db.execute(query, [table]))
        last, crc = 0, zlib.crc32(definition.encode())
        cursor = db.execute(f"SELECT * FROM {table} ORDER BY id")
    else:
        last, crc = earlier
        cursor = db.execute(f"SELECT * FROM {table} WHERE id > ? ORDER BY id", [last])
    while rows := cursor.fetchmany(1000):
        # Damage can turn a cell into bytes, which JSON lacks.
        text = json.dumps(rows, separators=(",", ":"), default=repr)
        last, crc = rows[-1][0], zlib.crc32(f"{text[1:-1]},".encode(), crc)
    return [last, crc]
