"""A column that may be a block holds up a verdict that depends on it, and no other does."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from combgym import Campaign
from combgym.campaigns.blocks import _fit


@pytest.fixture
def lab(tmp_path):
    return Campaign.new(tmp_path / "c", ["A", "B"], low=0, high=100)


def plates(effect=20, seed=0, heading="Lot no."):
    """B is better by 5, but the first plate adds `effect` and holds mostly A."""
    names, plate = ["A"] * 90 + ["B"] * 100 + ["A"] * 10, np.repeat([1, 2], 100)
    truth = 30 + 5 * (np.array(names) == "B") + effect * (plate == 1)
    values = np.random.default_rng(seed).normal(truth, 3).round(2)
    return pd.DataFrame({"candidate": names, heading: plate, "value": values})


def test_the_fit_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    wells, groups = rng.integers([[5], [7]], size=(2, 80))
    values = wells + 0.2 * groups + rng.normal(size=80)
    both = np.hstack([np.eye(5)[wells], np.eye(7)[groups]])
    fits = [np.linalg.lstsq(x, values, rcond=None)[0] for x in (both[:, :5], both)]
    before, after = (((values - both[:, : len(fit)] @ fit) ** 2).sum() for fit in fits)
    effects, p_value = _fit(wells, groups, values)
    assert p_value == pytest.approx(stats.f.sf((before - after) / 6 / (after / 69), 6, 69))
    assert np.ptp(effects - fits[1][5:][groups]) < 1e-6


@pytest.mark.parametrize("effect", [14, 18, 22, 50])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_plate_that_nobody_declared_withholds_the_verdict(tmp_path, effect, shuffled):
    for seed in range(5):
        lab = Campaign.new(tmp_path / f"{seed}", ["A", "B"], low=0, high=100)
        table = plates(effect, seed)
        lab.record(table.sample(frac=1, random_state=0) if shuffled else table)
        state = lab.status()
        assert (state.may_stop, state.guarantee) == (False, "")
        assert "adjusted for 'Lot no.', B leads" in state.warnings[0]


def test_both_ways_on(lab, cli):
    lab.record(plates())
    assert "declare(blocks='Lot no.')" in lab.status().warnings[0]
    lab.declare(notes="lot NO.")
    assert (lab.status().may_stop, lab.status().leader) == (True, ["A"])
    assert cli("campaign", "declare", lab.path, "--block", "Lot no.")[0] == 0
    state = json.loads(cli("campaign", "status", lab.path, "--json")[1])
    assert (state["may_stop"], state["leader"]) == (False, ["B"])
    assert state["lead"] == pytest.approx(5, abs=2)
    assert "Lot no." in lab.next().frame()
    with pytest.raises(ValueError, match="No trial has a 'lot'"):
        lab.declare(blocks="lot")


def test_the_sheet_may_be_the_block(lab):
    for _, plate in plates().groupby("Lot no."):
        lab.record(plate.drop(columns="Lot no."))
    assert not lab.status().may_stop
    lab.declare(blocks="sheet")
    assert lab.status().leader == ["B"]
    assert list(lab.next().frame()) == ["trial", "round", "candidate", "value"]


@pytest.mark.parametrize("options", [{}, {"budget": 900}])
@pytest.mark.parametrize("plates_each", [1, 3])
def test_candidates_that_never_shared_a_plate_are_not_compared(tmp_path, options, plates_each):
    lab, arms = Campaign.new(tmp_path / "c", range(4), sigma=1, **options), np.arange(240) % 4
    plate = arms // 2 * plates_each + np.arange(240) // 4 % plates_each
    values = np.random.default_rng(0).normal(np.array([6, 4, 0, 3])[arms])
    lab.record(pd.DataFrame({"candidate": arms, "PlateID": plate, "value": values}))
    assert "'PlateID', the lead is not proven" in lab.status().warnings[0]


def test_a_drift_is_found_in_any_order_of_the_rows(tmp_path):
    rng, stage = np.random.default_rng(0), np.repeat(np.arange(8), 50)
    is_a = rng.random(400) < (stage + 0.5) / 8
    values = rng.normal(0.6 * stage - 0.3 * is_a, 0.5)
    table = pd.DataFrame({"candidate": np.where(is_a, "A", "B"), "stage": stage, "value": values})
    lab = Campaign.new(tmp_path / "c", ["A", "B"], sigma=2)
    lab.record(table.sample(frac=1, random_state=0))
    assert "'stage', B leads" in lab.status().warnings[0]


COLUMNS = {
    "raw": lambda t, rng: 1000 * t.value + rng.normal(0, 500, len(t)),
    "counts": lambda t, rng: (t.value + rng.normal(0, 2, len(t))).round(),
    "run time": lambda t, rng: 60 * t.value.round(),
    "rounded": lambda t, rng: t.value.round(),
    "call": lambda t, rng: np.where(t.value > 48, "hit", "miss"),
    "grade": lambda t, rng: pd.cut(t.value, [0, 35, 50, 65, 100]).astype(str),
    "supplier": lambda t, rng: t.candidate.map({"A": "Acme", "B": "Best"}),
    "operator": lambda t, rng: rng.choice(["x", "y", "z"], len(t)),
    "sample": lambda t, rng: range(len(t)),
    "comment": lambda t, rng: np.where(rng.random(len(t)) < 0.03, "cloudy", ""),
}


@pytest.mark.parametrize("heading", COLUMNS)
def test_other_columns_hold_nothing_up(lab, heading):
    rng, names = np.random.default_rng(0), np.resize(["A", "B"], 120)
    table = pd.DataFrame({"candidate": names, "value": rng.normal(40 + 20 * (names == "A"), 8)})
    lab.record(table.assign(**{heading: COLUMNS[heading](table, rng)}))
    assert lab.status().may_stop


def test_a_real_effect_in_a_balanced_design_holds_nothing_up(lab):
    rng, names, plate = np.random.default_rng(0), np.resize(["A", "B"], 120), np.arange(120) // 30
    values = rng.normal(30 + 20 * (names == "A") + 5 * plate, 4)
    lab.record(pd.DataFrame({"candidate": names, "plate": plate, "value": values}))
    assert lab.status().may_stop


def test_a_screen_withholds_its_chance(tmp_path):
    screen = Campaign.new(tmp_path / "c", ["A", "B"], budget=300)
    screen.record(plates())
    assert screen.status().shortlist_chance is None


def test_routes_are_adjusted_too(tmp_path):
    lab = Campaign.new(tmp_path / "c", graph=nx.cycle_graph(3), source=0, target=2, sigma=12)
    table = plates().replace({"A": "0 -- 2", "B": "0 -- 1"})
    last_link = table.assign(candidate="1 -- 2", value=table["Lot no."] % 2 * 20 - 10)
    lab.record(pd.concat([table, last_link]))
    assert (lab.status().may_stop, lab.status().leader) == (False, ["0 -- 1", "1 -- 2"])
    assert "0 -- 2 leads" in lab.status().warnings[0]
    lab.declare(blocks="Lot no.")
    means = lab.status().estimates["mean"]
    assert means["0 -- 1"] - means["0 -- 2"] == pytest.approx(5, abs=2)
    assert "Lot no." in lab.next().frame()
