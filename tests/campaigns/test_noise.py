"""What a stated σ means, with bounds and without."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from combgym import Campaign
from combgym.campaigns.planners import planner_for
from combgym.campaigns.results import Results
from combgym.campaigns.stopping import procedure_of
from combgym.totals import Totals
from tests.campaigns.test_stopping import plan_of

HITS = {"sigma": 0.157, "delta": 0.001}
COLUMNS = {"label": "variable", "value": "value"}


def status_of(folder, values, **options):
    campaign = Campaign.new(folder / "c", list(values), 2, **options)
    rows = [(name, value) for name, column in values.items() for value in column]
    campaign.record(pd.DataFrame(rows, columns=["candidate", "value"]))
    return campaign.status()


def test_one_hit_and_one_miss_settle_nothing(tmp_path):
    state = status_of(tmp_path, {"A": [1], "B": [0]}, low=0, high=1, **HITS)
    assert (state.may_stop, state.warnings) == (False, [])
    assert "standard deviation is at most 0.157" in state.assumption
    stored = shutil.copy(Path(__file__).with_name("fixtures") / "v1-hits.campaign", tmp_path)
    assert Campaign(stored).status().assumption == state.assumption
    assert Campaign(stored).status().rows[0]["low"] == pytest.approx(1.032e-4, rel=1e-3)
    assert not Campaign(stored).status().may_stop


@pytest.mark.compiles
@pytest.mark.parametrize("name", ["betting", "joint"])
def test_the_error_rate_holds_for_rare_hits(name):
    """The exact chance of ever naming the worse arm, looking after each of 60 rounds."""
    plan, rates, most = plan_of(2, k=2, rule=name, **HITS), (0.02, 0.025), 10
    hits, error = np.arange(most), 0.0
    steps = [binom.pmf(hits[:, None] - hits, 1, rate) for rate in rates]
    going = np.zeros((most, most))  # the chance of each pair of hit counts, and no error so far
    going[0, 0] = 1
    for rounds in range(1, 61):
        going = steps[0] @ going @ steps[1].T
        for worse, better in np.argwhere(np.tril(going, -1) > 0):
            means = np.array([worse, better]) / rounds
            rule = procedure_of(
                plan, Totals.from_means(np.full(2, rounds), means, means * (1 - means))
            )
            if rule.is_settled():
                error, going[worse, better] = error + going[worse, better], 0
    assert going.sum() + error > 1 - 1e-5  # hardly any run has more hits than are counted
    assert 0 < error <= plan.delta - 1e-5


def test_with_bounds_a_doubtful_sigma_is_set_aside(tmp_path):
    values = {"A": [0.2, 1] * 4, "B": [0, 0.4] * 4}
    state = status_of(tmp_path, values, low=0, high=1, sigma=0.01)
    assert not state.may_stop
    assert "only the bounds are relied on" in state.warnings[0]
    Campaign(tmp_path / "c").record(pd.DataFrame(values).melt().loc[[*range(16)] * 20], **COLUMNS)
    assert Campaign(tmp_path / "c").status().may_stop


@pytest.mark.parametrize(
    "values", [{"A": [1], "B": [0]}, {"A": [0.0] * 19 + [0.5], "B": [0.0] * 20}]
)
def test_with_sigma_alone_rare_hits_withhold_stopping(tmp_path, values):
    state = status_of(tmp_path, values, **HITS)
    assert "sub-Gaussian" in state.assumption
    assert "not for rare hits" in state.assumption
    assert ["look like rare hits" in text for text in state.warnings] == [True]
    assert not state.may_stop


def test_with_sigma_alone_heavy_tails_withhold_stopping(tmp_path):
    """The standard deviation of A is as stated, but its hits are six times that."""
    state = status_of(tmp_path, {"A": [1] * 50 + [0] * 1950, "B": [0] * 2000}, sigma=0.157)
    assert not state.may_stop
    assert "such as 1 for A" in state.warnings[0]


@pytest.mark.parametrize("size", [4, 40, 4000])
@pytest.mark.parametrize("noise", ["gaussian", "coin"])
def test_sub_gaussian_noise_is_not_contradicted(size, noise):
    """Of 50 samples, a contradiction is due in 0.01 at most, and a withheld stop in 0.5."""
    rng, arms = np.random.default_rng(0), np.arange(size) % 2
    plan, warned = plan_of(2, low=None, high=None, sigma=0.5), 0
    for _ in range(50):
        values = rng.normal(0, 0.5, size) if noise == "gaussian" else rng.integers(2, size=size)
        state = planner_for(
            plan, Results(arms, values + 10.0 * arms, 0 * arms, 0 * arms, {})
        ).assess()
        assert not any("contradicts" in text for text in state.warnings)
        warned += not state.may_stop
    assert warned <= 2
