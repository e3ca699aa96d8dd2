"""New campaigns: the agents' stopping rule, the worst link, and names in several columns."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import combgym
from combgym import Campaign
from combgym.envs.env import BanditEnv
from tests.campaigns.test_campaign import RING, run

DELAYS = {"A -- B": 0.5, "B -- C": 0.5, "A -- D": 0.4, "C -- D": 0.2, "B -- D": 0.9}
BOUNDS, LIST = {"low": 0, "high": 1}, {"candidates": list("abcde"), "k": 2}


@pytest.mark.parametrize(
    "options",
    [
        LIST | BOUNDS,
        LIST | {"sigma": 0.2, "best": 2, "epsilon": 0.02, "sense": "min"},
        LIST | BOUNDS | {"sigma": 0.1},
        RING | BOUNDS,
    ],
)
def test_a_campaign_stops_in_the_round_in_which_its_agent_does(tmp_path, options):
    campaign, rng = Campaign.new(tmp_path / "c", **options), np.random.default_rng(0)
    means = dict(zip(campaign.names, [0.5, 0.3, 0.6, 0.8, 0.15], strict=True))
    agent, rows = campaign.agent_factory(campaign.problem, seed=0), []
    while not agent.done:
        names = np.array(campaign.names)[agent.act() == 1]
        rows.append({name: means[name] + rng.uniform(-0.1, 0.1) for name in names})
        agent.observe(campaign.problem.observation(rows[-1]))
    earlier = [pair for row in rows[:-1] for pair in row.items()]
    campaign.record(pd.DataFrame(earlier, columns=["name", "value"]))
    assert not campaign.status().may_stop
    campaign.record(rows[-1])
    assert (state := campaign.status()).may_stop
    assert set(state.leader) == set(np.array(campaign.names)[agent.recommend() == 1])


def test_identify_measures_a_campaign(tmp_path):
    campaign = Campaign.new(tmp_path / "c", **LIST, **BOUNDS)
    env = BanditEnv(combgym.Instance(campaign.problem, [0.5, 0.3, 0.6, 0.9, 0.1]))
    final = combgym.identify(env, {"lab": campaign.agent_factory}, 3, out=tmp_path / "out").final
    assert (final.stopped & final.correct).all()
    stored = shutil.copy(Path(__file__).with_name("fixtures") / "v2-screen.campaign", tmp_path)
    with pytest.raises(ValueError, match="the rule 'betting'"):
        _ = Campaign(stored).agent_factory


def test_the_log_decides_the_sheet_and_the_forecast(tmp_path):
    results = []
    for name in "xy":
        campaign = Campaign.new(tmp_path / name, **LIST, **BOUNDS)
        state = run(campaign, dict(zip("abcde", [0.5, 0.5, 0.6, 0.4, 0.3], strict=True)), 10, 2)
        results.append((campaign.next(30).names, state))
    assert results[0] == results[1]
    assert 0 < state.rounds_left_low <= state.rounds_left <= state.rounds_left_high


@pytest.mark.parametrize(("sense", "worst"), [("min", "B -- D"), ("max", "C -- D")])
def test_the_worst_link(tmp_path, sense, worst):
    graph = RING["graph"].copy()
    graph.add_edge("B", "dead end")
    options = RING | BOUNDS | {"graph": graph, "find": "worst-link", "sense": sense}
    campaign = Campaign.new(tmp_path / "c", **options)
    assert set(campaign.names) == set(DELAYS)
    state = run(campaign, {name: 0.8 * x + 0.1 for name, x in DELAYS.items()}, 60, 4, 0.02)
    assert (state.leader, state.rows[0]["name"], state.leader_total) == ([worst], worst, None)
    assert state.guarantee == "With 95% confidence, the leader is the worst link."
    assert all(row["low"] < row["mean"] < row["high"] for row in state.rows)
    with pytest.raises(ValueError, match="give a graph"):
        Campaign.new(tmp_path / "d", **LIST, **BOUNDS, find="worst-link")


def test_a_name_can_span_columns(tmp_path, cli):
    links = Campaign.new(tmp_path / "c", **RING, **BOUNDS)
    links.record(pd.DataFrame({"From": ["B", "A"], "To": ["A", "D"], "value": [0.1, 0.2]}))
    (sheet := tmp_path / "pings.csv").write_text("a,b,value\nD,C,0.3\n")
    assert cli("campaign", "record", links.path, sheet, "--label", "a", "--label", "b")[0] == 0
    assert links.log().link.tolist() == ["A -- B", "A -- D", "C -- D"]
    with pytest.raises(ValueError, match="'A -- C', which is not in this campaign"):
        links.record(pd.DataFrame({"u": ["A"], "v": ["C"], "value": [0.1]}))
    table = pd.DataFrame({"ligand": ["X", "X"], "base": ["P", "Q"], "value": [0.1, 0.2]})
    screen = Campaign.new(tmp_path / "d", table, column=["ligand", "base"], **BOUNDS)
    screen.record(table, label=["ligand", "base"])
    assert screen.log().candidate.tolist() == ["X / P", "X / Q"]


def test_a_first_sheet_leaves_out_what_is_unavailable(tmp_path):
    campaign = Campaign.new(tmp_path / "c", range(101), 2, **BOUNDS)
    sheet = campaign.next(50, without=[7])
    assert [len(names) for names in sheet.sets] == [2] * 50
    assert set(sheet.names) == set(campaign.names) - {"7"}


def test_too_many_pairs_fall_back_to_the_rule_betting(tmp_path):
    campaign = Campaign.new(tmp_path / "c", range(5000), 3, best=2500, **BOUNDS)
    assert len(set(campaign.next(2).names)) == 6
    campaign.record(pd.DataFrame({"name": range(5000), "value": np.linspace(0, 1, 5000)}))
    assert set(campaign.next(2).names) == set(map(str, range(2497, 2503)))


def test_a_large_offset_changes_nothing(tmp_path):
    rows = pd.DataFrame({"name": list("ab") * 60, "value": [0.62, 0.42, 0.58, 0.38] * 30})
    campaign = Campaign.new(tmp_path / "c", ["a", "b"], low=1e9, high=1e9 + 1)
    campaign.record(rows.assign(value=rows.value + 1e9))
    assert campaign.status().may_stop


def test_outcomes_that_have_not_varied_yet_leave_a_range(tmp_path):
    campaign = Campaign.new(tmp_path / "c", list("abc"), **BOUNDS)
    campaign.record(pd.DataFrame({"name": list("abc") * 2, "value": [1, 0, 0] * 2}))
    assert (state := campaign.status()).rounds_left_low != state.rounds_left_high


def test_a_first_sheet_is_spread_over_a_long_list(tmp_path):
    names = [f"{ligand}{number}" for ligand in "abcd" for number in range(50)]
    sheet = Campaign.new(tmp_path / "c", names, 24, **BOUNDS, seed=0).next()
    assert {name[0] for name in sheet.names} == set("abcd")
