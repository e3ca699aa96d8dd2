import itertools
import re

import numpy as np
import pytest

from combgym.compiled.warmup import compile_now
from combgym.structures import Knapsack

ALL = np.array(list(itertools.product([0, 1], repeat=12)), float)


def test_real_costs_and_awkward_scores_match_brute_force():
    for rng in map(np.random.default_rng, range(40)):
        costs = rng.random(12) * (rng.random(12) > 0.1)
        budget = max(costs.sum() * rng.random(), costs.min())
        knapsack, allowed = Knapsack(costs, budget), ALL[ALL @ costs <= budget]
        noise = 1e-9 * rng.random(12)
        pushed = rng.random(12) + 1e9 * rng.integers(-1, 2, 12)
        extremes = [rng.normal(size=12) * size for size in (1e-305, 1e305)]
        for scores in [1 - noise, costs + noise, costs, costs + 0.1, pushed, *extremes]:
            action = knapsack.best(scores)
            assert action @ costs <= budget
            assert (allowed @ scores).max() - action @ scores <= 1e-13 * abs(scores).max()


@pytest.mark.parametrize("spread", [0, 1, 100])
def test_many_units_match_the_textbook_table(spread):
    rng = np.random.default_rng(0)
    cents = rng.integers(1, 500, 200)
    scores, table = cents + 50 + spread * rng.normal(size=200), np.zeros(12_346)
    for cost, score in zip(cents, scores, strict=True):
        table[cost:] = np.maximum(table[cost:], table[:-cost] + score)
    action = Knapsack(cents / 100, 123.45).best(scores)
    assert action @ cents <= 12_345
    assert action @ scores == pytest.approx(table[-1], rel=1e-13)


def test_rounding_is_forgiven_and_no_more():
    assert Knapsack([0.1, 0.2], 0.3).best(1).all()
    assert Knapsack([2 / 3] * 3, 2).best(1).all()
    assert Knapsack([0.1 + 0.2], 0.3).best(1).all()
    assert Knapsack([0.1, 0.2 + 1e-11], 0.3).best([1, 2]).tolist() == [0, 1]
    assert Knapsack([10**11, 1], 10**11).best([2, 1]).tolist() == [1, 0]
    assert Knapsack([1e300, 1e-300, 0], 1e-300).best(1).tolist() == [0, 1, 1]
    assert "costs 7, and the budget is 5" in Knapsack([3, 4], 5).why_not([1, 1])


@pytest.mark.compiles
def test_a_search_past_its_limits_is_refused_and_leaves_no_trace():
    costs = np.random.default_rng(0).uniform(1, 10, 100)
    knapsack = Knapsack(costs, 140)
    with compile_now(), pytest.raises(ValueError, match="Round the costs"):
        knapsack.best(costs)
    assert knapsack.best(1).sum() == (np.sort(costs).cumsum() <= 140).sum()
    assert Knapsack(costs.round(2), 140).best(costs.round(2)) @ costs.round(2) == pytest.approx(140)


@pytest.mark.parametrize(
    ("costs", "budget", "message"),
    [
        ([3, 4], 2.5, "A budget of 2.5 allows nothing: the cheapest unit costs 3"),
        ([3, 4], 0, "allows nothing"),
        ([3, -4], 5, "costs[1] is -4"),
        ([3, np.nan], 5, "costs[1] is nan"),
        ([], 5, "costs has shape (0,)"),
        ([3], np.inf, "budget is inf"),
    ],
)
def test_refusals(costs, budget, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Knapsack(costs, budget)
