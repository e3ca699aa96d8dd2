"""Every registered agent does as well in any units, and from any origin, or refuses in words."""

import functools

import numpy as np
import pytest

import agents
from combgym import Problem
from combgym.families import Bounded, Gaussian

MEANS, SIGMA, ROUNDS = np.array([0.3, 0.2, 0.8, 0.4]), 0.1, 150
# The means are linear in the first feature, and no feature is constant.
FEATURES = np.column_stack([MEANS, [1, -1, 0, 2]])
UNITS = {"millionths": (1e-6, 0), "millions": (1e6, 0), "offset": (1, 1e6), "below": (1, -1e6)}
KINDS = ["stated", "unstated", "bounded"]


def problem_in(kind, scale, origin, **options):
    family = {
        "stated": Gaussian(SIGMA * scale),
        "unstated": Gaussian(),
        "bounded": Bounded(origin, origin + scale),
    }.get(kind, kind)
    return Problem.from_labels(range(4), family=family, features=FEATURES, **options)


@functools.cache
def run(cls, kind, scale=1, origin=0, context_shape=None, **options):
    """The regret at scale 1, the first round in which it was done, and whether it ends right."""
    problem = problem_in(kind, scale, origin, context_shape=context_shape)
    agent, rng = cls(problem, seed=0, **options), np.random.default_rng(0)
    regret, done, shown = 0.0, ROUNDS, {}
    for t in range(40 if cls is agents.BayesChallenger else ROUNDS):
        means = MEANS
        if context_shape:
            shown = {"context": rng.uniform(-1, 1, context_shape)}
            means = MEANS + 0.3 * (shown["context"] * [1, -1, -1, 1]).ravel()[:4]
        [arm] = agent.select(**shown)
        outcome = np.clip(rng.normal(means[arm], SIGMA), 0, 1)
        if kind == "exponential":
            outcome = rng.exponential(means[arm])
        agent.update({arm: origin + scale * outcome}, **shown)
        regret += means.max() - means[arm]
        done = min(done, t) if getattr(agent, "done", False) else done
    return regret, done, problem.names(agent.recommend()) == [2]


def assert_alike(moved, plain):
    # The seeds are the same, so only rounding can part the two runs. Random play loses 56.
    assert moved[0] < 1.2 * plain[0] + 2
    assert moved[1] == pytest.approx(plain[1], rel=0.2, abs=2)
    assert moved[2] == plain[2]


def has_error_rate(cls):
    return issubclass(cls, agents.IdentificationAgent | agents.CLUCB)


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("kind", KINDS)
def test_units_and_origin_do_not_matter(bandit, kind, units):
    if kind == "unstated" and has_error_rate(bandit):
        with pytest.raises(ValueError, match="sigma="):
            bandit(problem_in(kind, *UNITS[units]))
        return
    assert run(bandit, kind)[2]
    assert_alike(run(bandit, kind, *UNITS[units]), run(bandit, kind))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_unit_of_waiting_times_does_not_matter(bandit, scale):
    if bandit is agents.CLUCB:
        with pytest.raises(ValueError, match="Gaussian or bounded"):
            bandit(problem_in("exponential", scale, 0))
        return
    assert_alike(run(bandit, "exponential", scale), run(bandit, "exponential"))


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (agents.CTS, {"posterior": "gaussian", "sampler": "lazy"}),
        (agents.CTS, {"posterior": "gaussian", "prior": "learned"}),
        (agents.CTS, {"covariance": "independent"}),
        (agents.CTS, {"discount": 0.98}),
        (agents.LinTS, {"discount": 0.98}),
        (agents.LinTS, {"context_shape": (1,)}),
        (agents.LinUCB, {"context_shape": (1,)}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or "-".join(value),
)
def test_nor_do_they_under_options(cls, options, kind, units):
    plain = run(cls, kind, **options)
    assert plain[0] < 0.5 * ROUNDS * (MEANS.max() - MEANS.mean())  # half that of random play
    assert_alike(run(cls, kind, *UNITS[units], **options), plain)
