"""Campaigns with a budget, factors, levels to average across, and blocks."""

import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import agents
from combgym import Campaign, Problem
from combgym.campaigns.planners.confounding import is_confounded
from combgym.campaigns.storage import file as store
from combgym.families import Bounded

LIGANDS, BASES = {"L1": 0, "L2": 20, "<b>$x$": 5}, {"0.10": 0, "B": 10}
SUBSTRATES = {"chloride": 10, "bromide": 30, "iodide": 50}
FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    factors, across = {"ligand": LIGANDS, "base": BASES}, {"substrate": SUBSTRATES}
    return Campaign.new("c", factors=factors, across=across, k=12, budget=30, seed=0)


def measured(sheet):
    means = sheet.ligand.map(LIGANDS).fillna(40) + sheet.base.map(BASES)
    noise = np.random.default_rng(len(sheet)).normal(0, 1, len(sheet))
    return sheet.assign(value=means + sheet.substrate.map(SUBSTRATES) + noise)


def spend(campaign):
    while campaign.status().budget_left:
        campaign.record(measured(campaign.next().frame()))
    return campaign.status()


def test_it_finds_the_best_average_within_the_budget(screen):
    sheet = screen.next().frame()
    assert list(sheet) == ["trial", "round", "ligand", "base", "substrate", "value"]
    assert (len(sheet), set(sheet.ligand)) == (12, set(LIGANDS))
    assert screen.status().leader == []
    state = spend(screen)
    assert (state.measured, state.leader, state.shortlist) == (30, ["L2 / B"], ["L2 / B"])
    assert state.estimates["mean"].iloc[0] == pytest.approx(20 + 10 + 30, abs=3)
    assert state.estimates.chance.sum() == pytest.approx(1)
    assert state.effects["mean"]["base", "B"] == pytest.approx(5, abs=2)
    assert not state.may_stop
    assert "it chooses the substrate" in state.assumption
    with pytest.raises(ValueError, match="budget of 30 is spent"):
        screen.next()
    screen.set_budget(35)
    assert len(Campaign("c").next(wells=24).trials) == 5


def test_its_beliefs_are_the_agents(screen):
    state, log = spend(screen), screen.log()
    problem = Problem.from_labels(screen.names, family=Bounded(-1000, 1000))
    agent = agents.BayesChallenger(problem, factors=[*itertools.product(LIGANDS, BASES)], levels=3)
    levels = log.substrate.map(list(SUBSTRATES).index)
    agent.record(log.candidate.map(screen.names.index), log.value.to_numpy(), levels)
    np.testing.assert_allclose(state.estimates["mean"][screen.names], agent.fit.mean)


def test_a_sheet_survives_a_spreadsheet(screen):
    screen.next(sheet="s.csv")
    sheet = measured(pd.read_csv("s.csv", dtype=str))
    sheet.replace({"0.10": "0,1"}).rename(columns=str.upper).to_csv("s.csv", sep=";", index=False)
    assert screen.record("s.csv").measured == 12
    screen.next(sheet="s.csv")
    with pytest.raises(ValueError, match="is on"):
        screen.record(sheet.assign(substrate=sheet.substrate[::-1].to_numpy()))
    extra = pd.DataFrame({"ligand": ["L1"], "base": "B", "substrate": "iodide", "value": 7.0})
    assert (
        screen.record(extra).measured == screen.record(extra.replace("iodide", "bromide")).measured
    )
    assert screen.log().substrate.tolist()[-2:] == ["iodide", "bromide"]
    with pytest.raises(ValueError, match="neither a trial nor a substrate"):
        screen.record(extra.drop(columns="substrate"))


def test_factors_come_from_a_tables_columns(tmp_path):
    table = pd.DataFrame({"L": list("aabb"), "B": list("xyxx"), "S": list("pqpq")})
    campaign = Campaign.new(tmp_path / "c", table, factors=["L", "B"], across="S", k=24)
    assert campaign.names == ["a / x", "a / y", "b / x"]
    assert set(campaign.next().frame().S) == {"p", "q"}


def test_levels_come_and_go(screen):
    other = Campaign("c")
    spend(screen)
    screen.add(ligand="L4")
    screen.retire(base="0.1")
    screen.retire(substrate="chloride")
    screen.set_budget(54)
    assert other.names == ["L1 / B", "L2 / B", "<b>$x$ / B", "L4 / B"]
    state, later = spend(other), other.log()[30:]
    assert (state.leader, state.measured, len(state.retired)) == (["L4 / B"], 54, 4)
    assert state.estimates["mean"].iloc[0] == pytest.approx(40 + 10 + 40, abs=4)
    assert (set(later.base), set(later.substrate)) == ({"B"}, {"bromide", "iodide"})
    screen.add(base="0.10")
    assert len(screen.names) == 8


def two_plates(share):
    """B is worse by 5, but this share of it is on a plate that adds 30."""
    on_good = np.r_[np.arange(200) >= 200 * share, np.arange(200) < 200 * share]
    values = np.repeat([40, 35], 200) + 30 * on_good + np.random.default_rng(0).normal(0, 3, 400)
    return pd.DataFrame({"name": np.repeat(["A", "B"], 200), "plate": on_good + 1, "value": values})


@pytest.mark.parametrize("share", [0.5, 0.9, 1])
def test_a_better_plate_does_not_confirm_a_worse_candidate(tmp_path, share):
    campaign = Campaign.new(tmp_path / "c", ["A", "B"], blocks="plate", low=0, high=100)
    campaign.record(two_plates(share))
    state = campaign.status()
    assert not state.may_stop
    assert any("plate is confounded" in text for text in state.warnings) == (share > 0.5)
    assert share == 1 or state.leader == ["A"]


def test_random_blocks_are_not_called_confounded():
    rng = np.random.default_rng(0)
    assert not any(is_confounded(*rng.integers(0, [[100], [4]], (2, 96))) for _ in range(50))


def test_blocks_are_required_and_can_be_corrected(tmp_path):
    campaign = Campaign.new(tmp_path / "c", ["A", "B"], 2, blocks=["day"], low=0, high=1)
    sheet = campaign.next().frame().assign(value=0.5)
    with pytest.raises(ValueError, match="a value but no day"):
        campaign.record(sheet)
    campaign.record(sheet.assign(day="Mon"))
    with pytest.raises(ValueError, match="recorded with Mon"):
        campaign.record(sheet.assign(day="Tue"))
    assert campaign.record(sheet.assign(day="Tue"), correct=True).corrected == 2
    assert campaign.log().day.tolist() == ["Tue", "Tue"]


def test_the_proven_rule_speaks_where_it_holds_and_pays_for_changes(tmp_path):
    campaign = Campaign.new(tmp_path / "c", list("abc"), budget=500, low=0, high=1)
    campaign.add("d")
    assert store.read_plan(campaign.path).in_contention().delta == pytest.approx(0.045)
    campaign.record(pd.DataFrame({"name": list("abcd") * 6, "value": [1, 0, 0, 0] * 6}))
    assert campaign.status().may_stop
    campaign.retire("d")
    assert store.read_plan(campaign.path).in_contention().delta == pytest.approx(0.005 / 1.5 / 4**2)
    assert not campaign.status().may_stop
    campaign.record(pd.DataFrame({"name": list("abc") * 9, "value": [1, 0, 0] * 9}))
    assert campaign.status().guarantee == "With 95% confidence, the leader is the best."


def test_a_version_1_campaign_can_change(tmp_path):
    campaign = Campaign(shutil.copy(FIXTURES / "v1-candidates.campaign", tmp_path))
    log, first = campaign.log(), campaign.names[0]
    campaign.add("new")
    campaign.retire(first)
    assert Campaign(campaign.path).log().equals(log)
    names = campaign.next(wells=7).names
    assert (len(names), "new" in names, first in names) == (7, True, False)
    assert first not in campaign.status().estimates.index


def test_a_stored_screen_opens(tmp_path):
    campaign = Campaign(shutil.copy(FIXTURES / "v2-factors.campaign", tmp_path))
    state = campaign.status()
    assert (state.leader, state.measured, state.budget_left) == (["L2 / B"], 24, 24)
    assert (state.retired, set(campaign.log().plate)) == (["L1 / A", "L1 / B"], {"1", "2"})


def test_a_stored_campaign_with_notes_and_changes_opens(tmp_path):
    campaign = Campaign(shutil.copy(FIXTURES / "v3-notes.campaign", tmp_path))
    state, log = campaign.status(), campaign.log()
    assert (state.leader, state.set_aside, state.budget_left) == (["b"], ["c"], 21)
    assert log.state.value_counts().to_dict() == {"measured": 4, "failed": 5, "cancelled": 2}
    assert (log.plate.dropna().tolist(), log.who[0]) == (list("1122"), "=Ann")
    assert "plate has no effect" in state.assumption


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": {"value": [1, 2]}}, "further column 'value'"),
        ({"factors": {"a": [1, 1]}}, "each level once"),
        ({"factors": ["a"]}, "without its levels"),
        ({"factors": dict.fromkeys("abcd", range(1000))}, "at most 5,000"),
        ({"factors": {"a": [1, 2]}, "candidates": ["x", "y"]}, "Leave out candidates"),
        ({"candidates": ["x", "y"], "budget": 0}, "budget is 0"),
        ({"candidates": ["x", "y"], "budget": 9, "goal": "earn"}, "goal 'identify'"),
    ],
)
def test_bad_layouts_are_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        Campaign.new(tmp_path / "c", **options)


def test_the_command_line_and_the_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    factors = ["--factor", f"ligand={','.join(LIGANDS)}", "--factor", "base=0.10,B"]
    cli("campaign", "new", "c", *factors, "--across", "substrate=chloride,iodide", "--budget", 9)
    assert "substrate" in cli("campaign", "next", "c", "--wells", 8, "--sheet", "s.csv")[1]
    measured(pd.read_csv("s.csv", dtype=str)).to_csv("s.csv", index=False)
    assert cli("campaign", "record", "c", "s.csv")[0] == 0
    assert "8 candidates" in cli("campaign", "add", "c", "--factor", "ligand=L4")[1]
    assert "7 candidates" in cli("campaign", "retire", "c", "L4 / B")[1]
    assert "Did you mean" in cli("campaign", "retire", "c", "--factor", "ligand=L22")[1]
    cli("campaign", "budget", "c", 20)
    assert json.loads(cli("campaign", "status", "c", "--json")[1])["budget_left"] == 12
    assert re.search("chance.*Effects.*Shortlist.*beliefs", cli("campaign", "status", "c")[1], re.S)
    assert cli("campaign", "report", "c", "out")[0] == 0
    page = Path("out/report.html").read_text("utf-8")
    assert (page.count("<img"), "<b>" in page, "&lt;b&gt;$x$" in page) == (4, False, True)


def test_a_report_overwrites_only_a_report(screen):
    with pytest.raises(ValueError, match="new folder"):
        screen.report(".")


def test_equal_values_give_no_interval_and_like_days_stay_apart(tmp_path):
    campaign = Campaign.new(tmp_path / "c", ["A", "B"], blocks="day", low=0, high=1)
    campaign.record(pd.DataFrame({"name": ["A", "B"], "day": ["1.1", "1.10"], "value": 0}))
    assert (state := campaign.status()).estimates.high.isna().all()
    assert "the day has no effect" in state.assumption
