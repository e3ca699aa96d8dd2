import math

import numpy as np
import pytest
from scipy import optimize, stats

from combgym.families import Bernoulli, Bounded, Exponential, Family, Gaussian, Poisson

LAWS = {
    "bernoulli": (Bernoulli(), stats.bernoulli),
    "poisson": (Poisson(), stats.poisson),
    "exponential": (Exponential(), lambda mean: stats.expon(scale=mean)),
    "gaussian": (Gaussian([0.3]), lambda mean: stats.norm(mean, 0.3)),
}


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize(("mean", "other"), [(0.2, 0.7), (0.9, 0.1), (0.5, 0.5), (0.01, 0.02)])
def test_kl_is_the_expected_log_ratio(name, mean, other):
    family, law = LAWS[name]
    p, q = law(mean), law(other)
    if hasattr(p, "pmf"):
        outcomes = np.arange(2 if name == "bernoulli" else 40)
        expected = stats.entropy(p.pmf(outcomes), q.pmf(outcomes))
    else:
        expected = p.expect(lambda x: p.logpdf(x) - q.logpdf(x))
    assert family.kl(0, mean, other) == pytest.approx(expected, abs=1e-8)
    assert family.variance(0, mean) == pytest.approx(p.var())


@pytest.mark.parametrize("mean", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("other", [0.0, 0.3, 1.0])
def test_kl_at_the_bounds(mean, other):
    coin = stats.entropy([mean, 1 - mean], [other, 1 - other])
    assert Bernoulli().kl(0, mean, other) == pytest.approx(coin)
    assert Bounded(-2, 6).kl(0, 8 * mean - 2, 8 * other - 2) == pytest.approx(coin)
    counts = [stats.poisson(rate).pmf(np.arange(40)) for rate in (mean, other)]
    assert Poisson().kl(0, mean, other) == pytest.approx(stats.entropy(*counts))
    if mean * other == 0:
        assert Exponential().kl(0, mean, other) == (0 if mean == other else math.inf)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("count", [1, 7, 10**6])
@pytest.mark.parametrize("mean", [1e-3, 0.4, 0.97])
def test_intervals_end_where_the_divergence_meets_the_level(name, count, mean):
    family = LAWS[name][0]
    for end, bound in zip(
        family.interval(0, mean, count, 3), (family.low, family.high), strict=True
    ):
        far = np.clip(bound, -1e6, 1e6)
        root = optimize.bisect(
            lambda q: min(count * family.kl(0, mean, q), 1e9) - 3, mean, far, xtol=1e-14
        )
        assert end == pytest.approx(root, rel=1e-6, abs=1e-12)


def test_intervals_at_the_bounds():
    assert Bernoulli().interval(0, 0, 10, 3) == pytest.approx((0, 1 - math.exp(-0.3)))
    assert Bernoulli().interval(0, 1, 10, 3) == pytest.approx((math.exp(-0.3), 1))
    assert Poisson().interval(0, 0, 10, 3) == pytest.approx((0, 0.3))
    assert Exponential().interval(0, 0, 10, 3) == (0, 0)
    assert Poisson().interval(0, 0, 0, 3) == (0, math.inf)


def test_chernoff_intervals_hold_the_exact_binomial_ones():
    for wins in range(13):
        low, high = Bernoulli().interval(0, wins / 12, 12, math.log(40))
        exact = stats.binomtest(wins, 12).proportion_ci(0.95)
        assert low <= exact.low + 1e-9 <= exact.high <= high + 1e-9


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("slope", [-30.0, -0.5, 0.0, 0.2, 0.6])
def test_tilt_is_where_the_divergence_has_that_slope(name, slope):
    family = LAWS[name][0]
    other = family.tilt(0, 0.4, slope)
    rise = family.kl(0, 0.4, other + 1e-7) - family.kl(0, 0.4, other - 1e-7)
    assert rise / 2e-7 == pytest.approx(slope, abs=1e-5)
    assert Family.tilt(family, 0, 0.4, slope) == pytest.approx(other)


def test_tilt_leaves_a_bound_only_under_a_strong_pull():
    assert [Bernoulli().tilt(0, 0.0, s) for s in (-3.0, 0.5, 4.0)] == pytest.approx([0, 0, 0.75])
    assert [Bernoulli().tilt(0, 1.0, s) for s in (3.0, -0.5, -4.0)] == pytest.approx([1, 1, 0.25])
    assert [Poisson().tilt(0, 0.0, s) for s in (0.5, 1.0)] == [0, math.inf]
