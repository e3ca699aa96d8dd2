import numpy as np
import pytest
from scipy import optimize, special

from combgym import Problem
from combgym.families import Bounded, Gaussian
from combgym.identification import ask
from combgym.identification.choice import make_glr
from combgym.structures import TopK

SIGMA = np.array([0.1, 0.5, 1.0, 2.0, 0.3])


def coin(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


# Each has its divergence, and a map from the real line onto its means.
FAMILIES = {
    "gaussian": (Gaussian(SIGMA), lambda m, q: ((m - q) / SIGMA[: len(m)]) ** 2 / 2, np.positive),
    "bernoulli": ("bernoulli", coin, special.expit),
    "bounded": (
        Bounded(-1, 3),
        lambda m, q: coin((m + 1) / 4, (q + 1) / 4),
        lambda x: 4 * special.expit(x) - 1,
    ),
    "poisson": ("poisson", special.kl_div, np.exp),
    "exponential": ("exponential", lambda m, q: m / q - 1 - np.log(m / q), np.exp),
}


def measure(family, means, counts, gains, epsilon=0.0):
    evidence = make_glr(ask(Problem(TopK(5, 1), family=family), epsilon=epsilon))
    arms, gains = np.arange(len(means), dtype=np.uint32), np.array(gains, float)
    evidence.means[arms] = means
    evidence.weigh(np.resize(counts, 5).astype(float))
    value = evidence.measure(arms, gains)
    evidence.respond(arms, gains)
    return value, evidence.alternative[arms]


def minimum(kl, link, means, counts, gains, epsilon):
    """The least of several runs of SLSQP, since the exponential case has local minima."""
    beats = {"type": "ineq", "fun": lambda x: gains @ link(x) - epsilon}
    runs = [
        optimize.minimize(
            lambda x: np.average(kl(means, link(x)), weights=counts),
            start,
            method="SLSQP",
            bounds=[(-20, 20)] * len(means),
            constraints=beats,
            tol=1e-12,
        )
        for start in [0 * gains, gains / 2, *np.diag(3 * gains)[gains > 0]]
    ]
    return counts.sum() * min(run.fun for run in runs if beats["fun"](run.x) > -1e-8)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_statistic_matches_a_numerical_minimisation(name):
    (family, kl, link), rng, positive = FAMILIES[name], np.random.default_rng(0), 0
    for case in range(24):
        size, epsilon = 2 + case % 4, 0.1 * (case % 3 == 0)
        gains = np.array([1, -1, *rng.choice([1, -1, -2], size - 2)], float)
        means, counts = link(rng.normal(size=size) - gains / 2), rng.integers(1, 40, size)
        value, alternative = measure(family, means, counts, gains, epsilon)
        expected = minimum(kl, link, means, counts, gains, epsilon)
        assert value == pytest.approx(expected, rel=1e-5, abs=1e-7)
        assert counts @ kl(means, alternative) == pytest.approx(value, rel=1e-6, abs=1e-9)
        assert gains @ alternative >= epsilon - 1e-7
        positive += value > 0.1
    assert positive >= 15


@pytest.mark.parametrize(
    ("name", "means"),
    [("bernoulli", [0, 1, 0]), ("bernoulli", [0, 1, 0.5]), ("poisson", [0, 3, 0])],
)
def test_means_at_the_bounds(name, means):
    family, kl, link = FAMILIES[name]
    means, counts, gains = np.array(means, float), np.array([3, 20, 8]), np.array([1.0, -1, 1])
    value, alternative = measure(family, means, counts, gains)
    assert value == pytest.approx(minimum(kl, link, means, counts, gains, 0), rel=1e-5)
    assert gains @ alternative == pytest.approx(0, abs=1e-7)


def test_one_exponential_arm_takes_a_large_gap_alone():
    _, alternative = measure("exponential", [1, 1, 30], [5, 6, 500], [1, 1, -1])
    assert alternative[0] > 20 > 2 > alternative[1]


def test_a_rival_that_cannot_win_by_epsilon_has_infinite_evidence():
    assert measure("bernoulli", [0.2, 0.6], [5, 5], [1, -1], epsilon=1.0)[0] == np.inf
