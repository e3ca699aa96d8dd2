"""Transactions on a campaign's SQLite file, with SQLite's errors put into words."""

import contextlib
import os
import sqlite3
import urllib.parse
from collections.abc import Iterator
from pathlib import Path, PurePath

_PATIENCE = 120  # seconds to wait for another process


@contextlib.contextmanager
def transaction(path: Path, write: bool, draft: Path | None = None) -> Iterator[sqlite3.Connection]:
    """One transaction on `path`, or on the `draft` that is to become it."""
    # The default rollback journal keeps a campaign in one file, which can be copied or mailed.
    uri = address((draft or path).absolute())
    try:
        connection = sqlite3.connect(uri, timeout=_PATIENCE, isolation_level=None, uri=True)
        with contextlib.closing(connection) as db:
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("PRAGMA cell_size_check = ON")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db
            db.execute("COMMIT")
    except sqlite3.OperationalError as error:
        # A missing table or column has the generic code, and undecodable text has none.
        if getattr(error, "sqlite_errorname", "SQLITE_ERROR") == "SQLITE_ERROR":
            raise damaged(path, error) from None
        raise ValueError(
            f"Cannot use {path}: {error}. Nothing was changed. Check the file and its disk, "
            "and try again."
        ) from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise damaged(path, error) from None


def address(path: PurePath) -> str:
    """The URI that opens an absolute path without creating it.

    SQLite refuses a host in a URI, so the server of a Windows share has to stay in the path.
    """
    quoted = urllib.parse.quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{quoted.removeprefix('/')}?mode=rw"


def damaged(path: Path, reason: object) -> ValueError:
    reason = " ".join(str(reason).split())[:200].removesuffix(".")
    return ValueError(f"{path} is damaged or is not a campaign: {reason}. Give an intact copy.")


def too_new(path: Path, feature: str) -> ValueError:
    return ValueError(f"{path} has {feature}, newer than this combgym reads. Upgrade combgym.")
