"""Candidates that come, go or keep failing; the budget; and one δ through all of that."""

import dataclasses
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from combgym import Campaign
from combgym.campaigns.storage.file import read_plan

TRUTH = {"ash": np.nan, "elm": 10, "fir": 20, "oak": 90}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def play(campaign, truth, sheets, rounds=1):
    for _ in range(sheets):
        sheet = campaign.next(rounds)
        campaign.record(sheet.frame().assign(value=[truth[name] for name in sheet.names]))
    return campaign.status()


@pytest.mark.parametrize(
    "options", [{}, {"k": 2}, {"k": 4}, {"best": 2}, {"goal": "earn"}, {"budget": 900, "k": 3}]
)
def test_a_candidate_that_always_fails_is_set_aside(options):
    campaign = Campaign.new("c", list(TRUTH), low=0, high=100, seed=0, **options)
    state = play(campaign, TRUTH, 20, 2)
    assert (state.leader[0], state.set_aside) == ("oak", ["ash"])
    assert state.estimates.failed["ash"] == state.failed
    assert "ash" not in campaign.next(5).names
    campaign.add("ash")
    assert campaign.status().set_aside == []
    assert "ash" in campaign.next(5).names


@pytest.mark.parametrize("names", [["ash", "oak"], list(TRUTH)])
def test_the_stop_names_what_it_leaves_aside(names):
    campaign = Campaign.new("c", names, sigma=5)
    state = play(campaign, TRUTH, 20)
    assert (state.may_stop, state.leader) == (True, ["oak"])
    assert state.guarantee.endswith(", leaving aside ash.")
    assert "ash" not in campaign.next().names
    campaign.record({"ash": 95})
    assert campaign.status().leader == ["ash"]


@pytest.mark.parametrize(
    ("options", "leader"),
    [
        ({}, ["0 -- 2", "2 -- 3"]),
        ({"goal": "earn"}, ["0 -- 2", "2 -- 3"]),
        ({"find": "worst-link"}, ["0 -- 3"]),
    ],
)
@pytest.mark.parametrize("direct", [True, False])
def test_a_link_that_always_fails_is_set_aside(options, leader, direct):
    truth = {"0 -- 1": np.nan, "1 -- 3": 1, "0 -- 2": 5, "2 -- 3": 10, "0 -- 3": 50}
    graph = nx.Graph([(0, 1), (0, 2), (1, 3), (2, 3), (0, 3)][: 4 + direct])
    truth |= {" -- ".join(name.split(" -- ")[::-1]): value for name, value in truth.items()}
    campaign = Campaign.new("c", graph=graph, source=0, target=3, sigma=1, seed=0, **options)
    state = play(campaign, truth, 25)
    expected = ["2 -- 3"] if "find" in options and not direct else leader
    assert (state.may_stop, state.leader, state.set_aside) == (True, expected, ["0 -- 1"])


def test_bad_luck_and_a_lost_plate_set_nothing_aside():
    campaign, rng = Campaign.new("c", list("abcd"), low=0, high=1), np.random.default_rng(0)
    for sheet in range(30):
        frame = campaign.next(12).frame()
        values = np.where((rng.random(12) < 0.3) | (sheet in (0, 9)), np.nan, frame.candidate < "c")
        campaign.record(frame.assign(value=values))
        assert campaign.status().set_aside == []


def test_pending_trials_count_against_the_budget_until_cancelled(cli):
    campaign = Campaign.new("c", factors={"salt": list("abcd"), "acid": list("wx")}, k=8, budget=20)
    first = campaign.next()
    assert (len(campaign.next(wells=16).trials), campaign.status().budget_left) == (12, 0)
    campaign.record(first.frame().assign(value=range(8)))
    with pytest.raises(ValueError, match=r"12 trials are pending.*cancel"):
        campaign.next()
    assert "Cancelled 12" in cli("campaign", "cancel", "c", 2)[1]
    assert len(campaign.next(wells=16).trials) == 12
    assert campaign.log().state.value_counts().to_dict() == {
        "cancelled": 12,
        "pending": 12,
        "measured": 8,
    }
    with pytest.raises(ValueError, match=r"Sheet 1 has no pending trials. Name one of 3"):
        campaign.cancel(1)


def test_numeric_levels_are_numbers():
    campaign = Campaign.new("c", factors={"molar": np.arange(0.1, 0.45, 0.1)}, k=4, budget=12)
    assert campaign.names == ["0.1", "0.2", "0.3", "0.4"]
    campaign.add(molar=["0.30", "5e-1", 0.5])
    campaign.retire(molar=0.1 * 3)
    assert campaign.names == ["0.1", "0.2", "0.4", "5e-1"]
    table = pd.DataFrame({"celsius": ["25", "25.0", "60", "1000000000000001", "1000000000000002"]})
    assert len(Campaign.new("d", table, factors=["celsius"]).names) == 4
    with pytest.raises(ValueError, match="each level once"):
        Campaign.new("e", factors={"celsius": ["25", "25.0", "60"]})
    with pytest.raises(ValueError, match="row 1, column 'b' is empty"):
        Campaign.new("f", pd.DataFrame({"a": [1, 2], "b": ["x", None]}), factors=["a", "b"])


def test_add_takes_names_as_new_does(cli):
    campaign = Campaign.new("c", ["Co", "7"], sigma=1)
    campaign.add("CO", ["007", " Cu "], pd.DataFrame({"Candidate": ["Fe"], "price": 3}))
    assert "one name or several" in cli("campaign", "add", "c", "Ag,Au")[1]
    cli("campaign", "add", "c", "Zn", "--candidates", "Ag,Au", "--candidates", '"1,2-diol"')
    assert campaign.names == ["Co", "7", "CO", "007", "Cu", "Fe", "Zn", "Ag", "Au", "1,2-diol"]
    screen = Campaign.new("d", factors={"metal": ["Co", "Ni"], "solvent": list("xy")})
    screen.add(metal="CO", solvent="z")
    assert set(screen.names) == {f"{m} / {s}" for m in ("Co", "Ni", "CO") for s in "xyz"}


@pytest.mark.parametrize("founders", [2, 5, 40])
def test_all_that_a_campaign_can_ever_claim_shares_one_delta(founders):
    """Each pair is charged the largest δ that the rule ever has while both are entered."""
    campaign = Campaign.new("c", range(founders), sigma=1)
    spent = read_plan(campaign.path).in_contention().delta
    campaign.record({"0": 1})
    campaign.add("late")
    plan = read_plan(campaign.path)
    for n in range(founders, 1000):
        later = dataclasses.replace(plan, names=list(map(str, range(n))))
        spent += later.in_contention().delta * (math.comb(n, 2) if n == founders else n - 1)
    assert 0.045 < spent <= 0.05


def test_a_sheet_that_is_half_filled_in_sets_nothing_aside():
    campaign = Campaign.new("c", ["A", "B"], sigma=1)
    sheet = campaign.next(12).frame()
    campaign.record(sheet.assign(value=sheet.candidate.map({"A": 5})))
    assert (campaign.status().may_stop, campaign.status().set_aside) == (False, [])


def test_what_has_never_worked_is_no_leader():
    campaign = Campaign.new("c", list("abc"), 2, goal="earn", sigma=1, seed=0)
    assert play(campaign, {"a": 3, "b": np.nan, "c": np.nan}, 15).leader == ["a"]
    assert campaign.next().names == ["a"]
