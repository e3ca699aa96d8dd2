"""The campaign file: its versions, damage to it, and full disks."""

import contextlib
import json
import shutil
import sqlite3
import struct
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from combgym import Campaign
from combgym.campaigns.storage import file as store
from combgym.campaigns.storage.log import TABLES

FIXTURES = Path(__file__).with_name("fixtures")


def copy_of(name, folder):
    return Path(shutil.copy(FIXTURES / f"{name}.campaign", folder))


def edit(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


def contents(path):
    """All that the commands read, through the tables and through both indices."""
    plan = store.read_plan(path)
    with store.open_log(path, plan) as log:
        sheets = [log.sheet(number) for number in range(1, 8)]
        standing = log.standing_sheet(json.dumps({"rounds": 1, "without": [*range(20, 300)]}))
        found = log.trials, log.notes, log.pending(), log.records
        return plan, sheets, standing, found


def count_refusals(path, damaged_copies):
    """Each copy must read as the intact file does, or be refused with advice."""
    intact, messages = contents(path), []
    for place, content in damaged_copies:
        path.write_bytes(content)
        try:
            assert contents(path) == intact, f"unnoticed damage at byte {place}"
        except ValueError as error:
            messages.append(str(error))
    assert all(text.startswith((str(path), f"Cannot use {path}")) for text in messages)
    return len(messages)


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_opens_whole_and_is_upgraded_when_written(tmp_path, version):
    campaign = Campaign(path := copy_of(f"v{version}-screen", tmp_path))
    state = campaign.status()
    assert (state.measured, state.failed, state.pending) == (600, 1, 10)
    assert campaign.log().value.sum() == pytest.approx(31537.39)
    assert campaign.next(without=campaign.names[20:]).repeated
    assert query(path, "PRAGMA user_version") == [(version,)]
    campaign.record(campaign.next().frame().assign(value=1))
    assert Campaign(path).status().measured == 610
    assert query(path, "PRAGMA user_version") == [(3,)]


def test_a_new_file_names_its_stopping_rule(campaign):
    assert json.loads(query(campaign.path, "SELECT json FROM plan")[0][0])["rule"] == "joint"


@pytest.mark.parametrize("version", [1, 2])
def test_zeroing_any_sector_is_harmless_or_refused(tmp_path, version):
    whole = (path := copy_of(f"v{version}-screen", tmp_path)).read_bytes()
    starts = range(0, len(whole), 512)
    copies = ((i, whole[:i] + bytes(512) + whole[i + 512 :]) for i in starts)
    assert count_refusals(path, copies) > len(starts) / 2


def test_flipping_a_bit_is_harmless_or_refused(tmp_path):
    whole = (path := copy_of("v2-screen", tmp_path)).read_bytes()
    rng = np.random.default_rng(0)
    places = [*range(100), *rng.choice(np.flatnonzero(list(whole)), 300)]
    copies = (
        (i, whole[:i] + bytes([whole[i] ^ 1 << rng.integers(8)]) + whole[i + 1 :]) for i in places
    )
    assert count_refusals(path, copies) > 250


COMMANDS = {
    "status": Campaign.status,
    "next": Campaign.next,
    "record": lambda campaign: campaign.record({"007": 1}),
    "export": lambda campaign: campaign.export("log.csv"),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_notices_a_flipped_bit_in_a_value(campaign, command):
    campaign.record({"007": 61.3})
    old, whole = struct.pack(">d", 61.3), campaign.path.read_bytes()
    campaign.path.write_bytes(damaged := whole.replace(old, old[:7] + bytes([old[7] ^ 1])))
    with pytest.raises(ValueError, match=r"damaged.*entries does not match its checksum"):
        COMMANDS[command](campaign)
    assert campaign.path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("version", "table", "row"),
    [(1, "entries", 5), (2, "entries", 5), (2, "entries", 603), (2, "checksums", 17)],
)
def test_a_lost_row_is_noticed(tmp_path, version, table, row):
    path = copy_of(f"v{version}-screen", tmp_path)
    edit(path, f"DROP TRIGGER no_delete_{table}; DELETE FROM {table} WHERE id = {row}")
    with pytest.raises(ValueError, match="damaged"):
        Campaign(path).status()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("INSERT INTO trials (arm) VALUES (300)", "unknown arm 300"),
        ("INSERT INTO entries VALUES (NULL, 1, 1, 'x')", "damaged"),
        ("INSERT INTO entries VALUES (NULL, 1, 1, 101)", "out of range"),
    ],
)
def test_impossible_rows_are_noticed_without_checksums(tmp_path, statement, message):
    edit(path := copy_of("v1-screen", tmp_path), statement)
    with pytest.raises(ValueError, match=message):
        Campaign(path).status()


def test_a_table_can_be_added_and_an_earlier_reader_asks_for_an_upgrade(campaign, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(TABLES, "photos", "text TEXT")
        with campaign._log(campaign._plan, write=True) as log:
            assert log.last("photos") == 0
            log._add("photos", text="cloudy")
        assert campaign.record({"007": 1}).measured == 1
        edit(campaign.path, "INSERT INTO photos (text) VALUES ('unchecked')")
        with pytest.raises(ValueError, match="photos does not match"):
            campaign.status()
    with pytest.raises(ValueError, match=r"table 'photos'.*Upgrade"):
        campaign.status()


@pytest.mark.parametrize("later", [{"rule": "unheard of"}, {"colour": "red"}])
def test_an_unknown_rule_or_option_asks_for_an_upgrade(tmp_path, monkeypatch, later):
    as_dict = store.dataclasses.asdict
    monkeypatch.setattr(store.dataclasses, "asdict", lambda plan: as_dict(plan) | later)
    with pytest.raises(ValueError, match="Upgrade"):
        Campaign.new(tmp_path / "c", ["a", "b"], sigma=1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("limit", [10, 3000])
@pytest.mark.parametrize(
    "command",
    [
        "new other --candidates a,b --sigma 1",
        "next lab.campaign --rounds 100 --sheet sheet.csv",
        "next lab.campaign --rounds 100 --sheet sheet.xlsx",
        "export lab.campaign log.csv --replace",
        "export lab.campaign log.xlsx --replace",
    ],
)
def test_a_full_disk_changes_nothing_and_the_retry_works(campaign, cli, command, limit):
    campaign.next(100)
    campaign.export("log.csv")
    campaign.export("log.xlsx")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    full = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    code = f"{full}; from combgym.cli import main; main()"
    arguments = [sys.executable, "-B", "-c", code, "campaign", *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert cli("campaign", *command.split())[0] == 0


def test_new_does_not_adopt_the_journal_of_a_deleted_campaign(tmp_path):
    (tmp_path / "c-journal").write_bytes(b"half a change")
    with pytest.raises(ValueError, match="earlier campaign"):
        Campaign.new(tmp_path / "c", ["a", "b"], sigma=1)


def test_connections_suit_python_3_15_and_macos(campaign, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **keywords: connect(path, **keywords))
    with campaign._log(campaign._plan, write=True) as log:
        assert log._all("PRAGMA fullfsync") == [(1,)]


@pytest.mark.skipif(sys.platform == "win32", reason="makes up a share from a POSIX path")
def test_sqlite_accepts_the_address_of_a_windows_share(tmp_path):
    from combgym.campaigns.storage.database import address

    path = Campaign.new(tmp_path / "50% é?#.campaign", ["a", "b"], sigma=1).path
    share = PureWindowsPath(f"/{path}")
    assert share.drive.startswith("\\\\")
    with contextlib.closing(sqlite3.connect(address(share), uri=True)) as db:
        assert db.execute("SELECT count(*) FROM plan").fetchone() == (1,)
    assert address(PureWindowsPath(r"C:\my lab\c")) == "file:///C:/my%20lab/c?mode=rw"
