import contextlib
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from combgym import Campaign

ROOT = Path(__file__).parents[2]
BOUNDS = {"low": 0, "high": 1}
RING = {"graph": nx.Graph(map(tuple, ["AB", "BC", "AD", "CD", "BD"])), "source": "A", "target": "C"}


def run(campaign, means, rounds, sheets, sigma=0.05):
    rng = np.random.default_rng(0)
    for _ in range(sheets):
        frame = campaign.next(rounds).frame()
        frame["value"] = rng.normal(frame.iloc[:, 2].map(means), sigma)
        campaign.record(frame)
    return campaign.status()


def edit(path, *statements):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for statement in statements:
            db.execute(statement)


def test_next_stands_until_something_is_recorded(campaign):
    first = campaign.next()
    again = Campaign(campaign.path).next()
    assert (again.trials, again.repeated, first.repeated) == (first.trials, True, False)
    further = campaign.next(another=True)
    assert {*first.names, *further.names} == set(campaign.names)
    assert campaign.next().trials == further.trials
    assert "007" not in campaign.next(without="007").names
    campaign.record(first.frame().assign(value=1))  # an earlier sheet can still come in
    assert campaign.next(without="007").number == 4
    assert [len(set(names)) for names in campaign.next(5).sets] == [3] * 5
    with pytest.raises(ValueError, match="No set of 3 candidates is left"):
        campaign.next(without=["007", "=A1"])


def test_next_never_writes_over_what_is_not_recorded(campaign):
    frame = campaign.next(sheet="sheet.csv").frame()
    campaign.next(sheet="sheet.csv")
    frame.assign(value=5).to_csv("sheet.csv", index=False)
    frame.assign(notes="cloudy").to_csv("notes.csv", index=False)
    Path("thesis.csv").write_text("a,b\n1,2\n")
    for name in ("sheet.csv", "notes.csv", "thesis.csv", "lab.campaign", "no/sheet.csv"):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        with pytest.raises(ValueError, match=r"Record it first|ends in .csv|no folder"):
            campaign.next(sheet=name, another=True)
        assert before == {path: path.read_bytes() for path in Path().iterdir()}
    campaign.record("sheet.csv")
    assert campaign.next(sheet="sheet.csv").trials == pd.read_csv("sheet.csv").trial.tolist()


def test_new_never_overwrites(campaign):
    before = campaign.path.read_bytes()
    with pytest.raises(ValueError, match="never overwritten"):
        Campaign.new(campaign.path, ["a", "b"], sigma=1)
    assert campaign.path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"high": None}, "Give low and high"),
        ({"low": 1}, "low below the high"),
        ({"sigma": 0}, "sigma is 0"),
        ({"delta": 1}, "delta is 1"),
        ({"epsilon": 1}, "epsilon is 1"),
        ({"k": 4}, "k is 4"),
        ({"k": 3, "goal": "earn"}, "k is 3"),
        ({"best": 3}, "best is 3"),
        ({"goal": "ern"}, "Did you mean 'earn'"),
        ({"candidates": ["a"]}, "cannot compare 1"),
        ({"candidates": ["a", "b", " a"]}, "'a' appears 2 times"),
        ({"candidates": ["a", "\x1b[0m"]}, "cannot be a name"),
        ({"candidates": pd.DataFrame({"x": [1, 2]})}, "set column to one of 'x'"),
        ({"candidates": None}, "Give either"),
        ({"source": "A"}, "source has no meaning"),
        ({"candidates": None, **RING, "k": 2}, "k has no meaning"),
        ({"candidates": None, **RING, "target": "Z"}, "no node 'Z'"),
        ({"candidates": None, **RING, "target": None}, "two ends"),
        ({"candidates": None, **RING, "sense": "max"}, "NP-hard"),
        ({"candidates": None, **RING, "graph": nx.path_graph("ABC")}, "Only one route"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_no_file(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        Campaign.new(tmp_path / "c", **{"candidates": list("abc"), **BOUNDS} | options)
    assert not list(tmp_path.iterdir())


def test_identifying_names_the_best_and_its_assumption(tmp_path):
    means = {"a": 0.3, "b": 0.6, "c": 0.5}
    campaign = Campaign.new(tmp_path / "c", means, 2, **BOUNDS)
    early, late = run(campaign, means, 10, 2), run(campaign, means, 50, 3)
    assert (early.may_stop, late.may_stop, late.rounds_left) == (False, True, 0)
    assert (early.guarantee, late.guarantee) == ("", "With 95% confidence, the leader is the best.")
    assert early.rounds_left > 10
    assert (late.leader, late.rival) == (["b"], ["c"])
    assert late.lead == pytest.approx(0.1, abs=0.02)
    assert "between 0 and 1" in late.assumption
    assert all(row["low"] < means[row["name"]] < row["high"] for row in late.rows)


@pytest.mark.parametrize("noise", [BOUNDS, {"sigma": 0.05}])
def test_earning_settles_on_the_best_set_and_repeats_under_a_seed(tmp_path, noise):
    means = dict(zip("abcdef", [0.3, 0.7, 0.4, 0.6, 0.3, 0.45], strict=True))
    logs = []
    for name in "xy":
        campaign = Campaign.new(tmp_path / name, means, 2, goal="earn", seed=1, **noise)
        assert run(campaign, means, 3, 20).leader == ["b", "d"]
        logs.append(campaign.log().candidate)
    assert logs[0].equals(logs[1])
    assert logs[0][-60:].isin(["b", "d"]).mean() > 0.8  # random play has a third
    assert "b" not in campaign.next(20, without=["b"]).names


@pytest.mark.parametrize("goal", ["identify", "earn"])
def test_routes(tmp_path, goal):
    campaign = Campaign.new(tmp_path / "c", **RING, goal=goal, sigma=0.05)
    means = {"A -- B": 0.5, "B -- C": 0.5, "A -- D": 0.4, "C -- D": 0.2, "B -- D": 0.9}
    state = run(campaign, means, 2, 12)
    assert state.leader == ["A -- D", "C -- D"] != state.rival
    assert "not negative" in state.assumption
    assert state.may_stop or goal == "earn"
    assert campaign.next().names == state.leader or goal == "identify"
    assert campaign.next(without=[("D", "A"), "B -- D"]).names == ["A -- B", "B -- C"]
    assert campaign.record({("B", "A"): 0.5, "b--c": 0.5}).measured == 2
    with pytest.raises(ValueError, match="No route is left"):
        campaign.next(without=["A -- B", "A -- D"])


def test_the_closest_route_is_the_runner_up(tmp_path):
    campaign = Campaign.new(tmp_path / "c", **RING, low=0, high=10)
    delays = {"A -- B": 2, "B -- C": 3, "A -- D": 3, "C -- D": 3}
    campaign.record(pd.DataFrame([*delays.items()] * 200, columns=["link", "value"]))
    campaign.record({"B -- D": 2.5})
    state = campaign.status()
    assert (state.leader, state.leader_total) == (["A -- B", "B -- C"], 5)
    assert (state.rival, state.rival_total, state.lead) == (["A -- D", "C -- D"], 6, 1)
    assert state.hardest_rival == ["A -- B", "B -- D", "C -- D"]


@pytest.mark.parametrize(
    ("noise", "warning"), [(0.1, None), (0.2, "contradicts the stated sigma"), (0.01, "far less")]
)
def test_a_stated_sigma_is_checked(tmp_path, noise, warning):
    campaign = Campaign.new(tmp_path / "c", ["a", "b"], 2, sigma=0.1)
    state = run(campaign, {"a": 0, "b": 1}, 40, 1, noise)
    assert "sigma at most 0.1" in state.assumption
    assert [warning in text for text in state.warnings] == [True] * bool(warning)
    assert state.may_stop == (noise <= 0.1)


def test_a_candidate_that_keeps_failing_is_pointed_out(campaign):
    for _ in range(3):
        campaign.record({"007": None})
    assert "of 007 have failed" in campaign.status().warnings[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "There is no campaign"),
        (lambda path: path.write_bytes(b""), "is not a campaign"),
        (lambda path: path.write_text("trial,value\n" * 50), "is not a campaign"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: edit(path, "PRAGMA user_version = 4"), "version 4, newer.*Upgrade"),
        (lambda path: edit(path, "INSERT INTO plan VALUES (0, '[')"), "damaged"),
        (lambda path: edit(path, "PRAGMA user_version = 1"), "damaged"),
        (lambda path: edit(path, "INSERT INTO trials (arm) VALUES (0)"), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(campaign, damage, message):
    campaign.next()
    damage(campaign.path)
    with pytest.raises(ValueError, match=message):
        Campaign(campaign.path).status()


def test_the_log_cannot_be_rewritten(campaign):
    campaign.record({"007": 1})
    for statement in ("UPDATE entries SET value = 2", "DELETE FROM entries"):
        with pytest.raises(sqlite3.IntegrityError, match="only added to"):
            edit(campaign.path, statement)


def test_version_1_files_still_open(tmp_path):
    shutil.copytree(Path(__file__).with_name("fixtures"), tmp_path, dirs_exist_ok=True)
    candidates, routes = (Campaign(tmp_path / f"v1-{x}.campaign") for x in ("candidates", "routes"))
    history = candidates.log(history=True)
    assert history.state.tolist() == ["replaced", "measured", "failed", "pending", "pending"]
    assert history.value[:2].tolist() == [6.2, 62]
    assert candidates.next().trials == history.trial[-2:].tolist()
    assert candidates.record(tmp_path / "v1-sheet.csv").repeated == 2
    assert routes.status().estimates["mean"].dropna().to_dict() == {"A -- B": 3, "B -- C": 4}
    assert routes.next().names == ["A -- D", "C -- D"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_kills_and_races_lose_nothing():
    script = [sys.executable, ROOT / "benchmarks" / "campaign_crashes.py", "--kills", "12"]
    result = subprocess.run(script, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "12 kills" in result.stdout
    assert "two writers" in result.stdout


def test_a_campaign_names_the_best_ligand(tmp_path, data_folder):
    data = data_folder / "batch" / "buchwald-hartwig.csv"
    campaign = Campaign.new(tmp_path / "c", data, 2, column="ligand", low=0, high=100)
    yields = {name: rows.to_numpy() for name, rows in pd.read_csv(data).groupby("ligand")["yield"]}
    rng = np.random.default_rng(0)
    while not (state := campaign.status()).may_stop:
        frame = campaign.next(192).frame()
        campaign.record(frame.assign(value=[rng.choice(yields[name]) for name in frame.candidate]))
    assert state.leader == [max(yields, key=lambda name: yields[name].mean())] == ["t-BuXPhos"]
