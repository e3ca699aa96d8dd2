import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import norm

from combgym.campaigns.stopping.betting.bets import FixedShifts, TightBennett
from combgym.campaigns.stopping.intervals import CapitalProcess, Intervals
from combgym.identification import Bennett, Betting
from combgym.totals import Totals

# Stored campaigns rely on these numbers, so they are written out and not imported.
BETS, IDLE = 0.95 * 0.65 ** np.arange(24), 0.02
SHARES = (1 - IDLE) * np.sqrt(BETS) / np.sqrt(BETS).sum()
ONE = np.array([0])


def process_of(sample, low, high, sigma, bennett=TightBennett):
    if math.isinf(high - low):
        rule = FixedShifts(sigma)
    else:
        rule = Betting(low, high) if sigma is None else bennett(low, high, sigma)
    return CapitalProcess(rule, sample, (low, high), sigma, 1)


def capital_of(values, low=0.0, high=1.0, sigma=None):
    return process_of(
        Totals.of(np.zeros(len(values), int), np.array(values, float), 1), low, high, sigma
    )


def log_capital(values, null, **noise):
    return capital_of(values, **noise).log_capital(ONE, np.array([null]))[0, 0]


def log_capital_by_playing(values, null):
    """Waudby-Smith and Ramdas's capital Π (1 + λ (x - μ)), averaged over the bets λ = f / μ."""
    capitals = [math.prod(1 + f / null * (x - null) for x in values) for f in BETS]
    return math.log(capitals @ SHARES + 1 - SHARES.sum())


@given(st.lists(st.floats(0, 1), max_size=30), st.floats(0.001, 1))
def test_the_bound_never_exceeds_the_real_capital(values, null):
    assert log_capital(values, null) <= log_capital_by_playing(values, null) + 1e-9


@given(st.lists(st.sampled_from([0, 0.7]), max_size=30), st.floats(0.001, 1))
def test_the_bound_is_exact_for_coin_flips(values, null):
    assert log_capital(values, null) == pytest.approx(
        log_capital_by_playing(values, null), abs=1e-9
    )


def test_with_sigma_the_capital_is_a_mixture_of_likelihood_ratios():
    values, null, sigma = np.array([1.3, 2.9, 2.2, 0.4]), 0.5, 1.5
    shifts = sigma * 4 * BETS
    ratios = [
        np.prod(norm.pdf(values, null + s, sigma) / norm.pdf(values, null, sigma)) for s in shifts
    ]
    expected = math.log(ratios @ SHARES + IDLE)
    assert log_capital(values, null, low=-math.inf, high=math.inf, sigma=sigma) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("middle", [0.3, 1])
def test_the_game_is_at_best_fair_at_the_true_mean(middle):
    support, chances = np.array([0, middle, 1]), np.array([0.2, 0.5, 0.3])
    expectation = sum(
        chances[list(draws)].prod() * math.exp(log_capital(support[list(draws)], support @ chances))
        for draws in itertools.product(range(3), repeat=6)
    )
    assert expectation == pytest.approx(1) if middle == 1 else expectation < 1


@pytest.mark.parametrize("bennett", [Bennett, TightBennett])
@pytest.mark.parametrize("sign", [1, -1])
@given(st.lists(st.tuples(st.floats(-2, 3), st.floats(0.001, 1)), min_size=3, max_size=3))
def test_with_bounds_and_sigma_each_capital_has_expectation_at_most_one(bennett, sign, atoms):
    support, weights = np.array(atoms).T
    chances = weights / weights.sum()
    mean = support @ chances
    sigma = math.sqrt((support - mean) ** 2 @ chances) + 1e-6
    draws = np.array(list(itertools.product(range(3), repeat=4)))
    arms = np.arange(len(draws))
    capital = process_of(
        Totals.of(arms.repeat(4), support[draws].ravel(), 81), -2, 3, sigma, bennett
    )
    capital = capital if sign == 1 else capital.negated()
    capitals = np.exp(capital.log_capital(arms, np.array([sign * mean]))[:, 0])
    assert chances[draws].prod(axis=1) @ capitals <= 1 + 1e-6


@pytest.mark.parametrize(("null", "sigma"), [(0.02, 0.14), (0.01, 0.3), (0.5, 0.1), (0.9, 0.2)])
def test_bennetts_bets_allow_for_exactly_the_worst_distribution(null, sigma):
    """A linear programme finds the largest expected capital over distributions on a grid."""
    grid = np.linspace(0, 1, 1001)
    rule = TightBennett(0, 1, sigma)
    for bet in (2, 4, 8):
        growth = rule.bets[bet] * (grid - null) - rule.log_mgf(bet, null, 1.0)
        moments = [(grid - null) ** 2], [sigma**2], [grid**0, grid], [1, null]
        assert -linprog(-np.exp(growth), *moments).fun == pytest.approx(1, abs=1e-4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.001, 2))
def test_sigma_costs_at_most_half_the_capital_and_keeps_it_falling(values, sigma):
    nulls = np.linspace(0, 1, 200)
    both = capital_of(values, sigma=sigma).log_capital(ONE, nulls)[0]
    assert (both >= capital_of(values).log_capital(ONE, nulls)[0] - math.log(2) - 1e-9).all()
    assert (np.diff(both) <= 1e-9).all()


@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0.001, 0.5), st.sampled_from([-1.0, 1.0]))
def test_bennetts_capital_is_convex_in_the_null(count, mean, sigma, side):
    rule, variance = Bennett(0, 1, sigma), min(sigma**2, mean * (1 - mean))
    nulls = np.linspace(0.001, 0.999, 60)
    logs = np.array([rule.log_capital(0, 1.0 * count, mean, variance, x, side) for x in nulls])
    assert (side * np.diff(logs) <= 1e-7).all()
    assert (np.diff(logs, 2) >= -1e-7).all()


def test_samples_join_as_their_outcomes_do():
    arms, values = np.array([0, 0, 1, 0, 0, 2, 0]), np.array([3.0, 1, 4, 1, 5, 9, 2])
    joined = Totals.of(arms[:3], values[:3], 4)
    joined.merge(Totals.of(arms[3:], values[3:], 4))
    for name in ("counts", "means", "variances"):
        expected = getattr(Totals.of(arms, values, 4), name)
        assert getattr(joined, name) == pytest.approx(expected)


def test_sigma_narrows_the_intervals_under_loose_bounds():
    values = np.random.default_rng(0).normal(10, 2, 100)
    alone, both = (Intervals.of(capital_of(values, 0, 1000, sigma), 5) for sigma in (None, 2))
    assert both.upper[0] - 10 < (alone.upper[0] - 10) / 10


def running_intervals(values, level, low=0.0, high=1.0, sigma=None):
    """The interval after each value of each row."""
    counts = np.broadcast_to(np.arange(1, values.shape[1] + 1), values.shape)
    means = values.cumsum(axis=1) / counts
    variances = np.maximum((values**2).cumsum(axis=1) / counts - means**2, 0)
    sample = Totals.from_means(counts.ravel(), means.ravel(), variances.ravel())
    limits = Intervals.of(process_of(sample, low, high, sigma), level)
    return limits.lower.reshape(values.shape), limits.upper.reshape(values.shape)


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("draw", "mean", "noise"),
    [
        (lambda rng, size: 1.0 * (rng.random(size) < 0.05), 0.05, {}),
        (lambda rng, size: rng.beta(0.5, 2, size), 0.2, {}),
        (
            lambda rng, size: rng.normal(3, 2, size),
            3,
            {"low": -math.inf, "high": math.inf, "sigma": 2},
        ),
    ],
    ids=["rare", "skewed", "gaussian"],
)
def test_intervals_hold_at_all_times(draw, mean, noise):
    """200 runs, each looked at 60 times. Each side may fail in 20%, and fails in far fewer."""
    lower, upper = running_intervals(
        draw(np.random.default_rng(0), (200, 60)), math.log(5), **noise
    )
    misses = [(lower > mean).any(axis=1).mean(), (upper < mean).any(axis=1).mean()]
    assert 0 < max(misses) <= 0.2


def test_intervals_adapt_to_the_variance():
    def width(values, sigma=None):
        bounds = (0, 1) if sigma is None else (-math.inf, math.inf)
        limits = Intervals.of(capital_of(values, *bounds, sigma), 5)
        return limits.upper[0] - limits.lower[0]

    quiet = np.random.default_rng(0).normal(0.5, 0.05, 10_000)
    assert width(quiet) < width(quiet, sigma=0.5) / 7
    assert width(quiet) < 1.3 * width(quiet, sigma=0.05)


@pytest.mark.parametrize("value", [-5.0, 0.0, 20.0])
def test_constant_outcomes_even_at_a_bound(value):
    limits = Intervals.of(capital_of([value] * 100, -5, 20), 5)
    assert -5 <= limits.lower[0] <= value <= limits.upper[0] <= 20
    # An outcome that is never seen in 100 draws can still have a chance of a few percent.
    assert 1 < limits.upper[0] - limits.lower[0] < 3
