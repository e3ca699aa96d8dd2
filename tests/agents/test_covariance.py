"""OLSUCB and CTS(covariance=...), against the papers' matrices written out in NumPy."""

import itertools

import numpy as np
import pandas as pd
import pytest

import agents
from agents.regret.ols_ucb import nonnegative_bound
from combgym import Problem
from combgym.families import Gaussian
from combgym.structures import TopK

both = pytest.mark.parametrize("kind", ["CTS", "OLSUCB"])
MIXED = np.array([[4.0, 1.2, -0.9], [1.2, 1.0, -0.2], [-0.9, -0.2, 0.5]])


def sums_of(agent):
    return (agent.posterior if isinstance(agent, agents.CTS) else agent).sum_covariance


def top_k(n, k, **options):
    return Problem(TopK(n, k), family=options.pop("family", "gaussian"), **options)


def feed(agent, rounds, seed=0):
    """Show random actions, and return which arms each round showed and their outcomes."""
    problem, rng = agent.problem, np.random.default_rng(seed)
    shown = np.zeros((rounds, problem.n_arms))
    outcomes = rng.normal(size=shown.shape)
    for row, values in zip(shown, outcomes, strict=True):
        action = problem.structure.best(rng.random(problem.n_units))
        row[problem.units.arms_in(action)] = 1
        agent.observe({"played": action, "observed": row.astype(np.int8), "outcomes": row * values})
    return shown, shown * outcomes


def papers_index(gamma, shown, outcomes, m, lam, sign=1):
    """The index as a function of how often an action holds each arm."""
    t, d = len(shown) + 1, np.diag(shown.sum(axis=0))
    f = np.log(t) + (m + 2) * np.log(np.log(t)) + m / 2 * np.log(1 + np.e / lam)
    inner = lam * np.diag(np.diag(gamma)) @ d + sum(np.diag(a) @ gamma @ np.diag(a) for a in shown)
    inverse = np.linalg.inv(d)
    means, ellipse = inverse @ outcomes.sum(axis=0), inverse @ inner @ inverse
    return lambda a: sign * a @ means + np.sqrt(2 * f * a @ ellipse @ a)


@pytest.mark.parametrize(("sense", "sign"), [("max", 1), ("min", -1)])
@pytest.mark.parametrize("units", [None, [[0, 1], [1, 2], [3], [4, 5], [5], [0]]])
def test_ols_ucb_maximises_the_papers_index(sense, sign, units):
    loadings = np.random.default_rng(1).random((6, 3))
    gamma, problem = loadings @ loadings.T, top_k(6, 3, sense=sense, units=units)
    holds = np.array([np.isin(range(6), arms) for arms in units or range(6)], float)
    agent = agents.OLSUCB(problem, covariance=gamma, regularisation=0.3, seed=0)
    index = papers_index(gamma, *feed(agent, 25), 6 if units else 3, 0.3, sign)
    action = agent.act()
    sets = [np.array(chosen) for chosen in itertools.combinations(range(6), 3)]
    expected = [index(holds[chosen].sum(axis=0)) for chosen in sets]
    assert [agent.index.value(chosen, agent.scores) for chosen in sets] == pytest.approx(expected)
    assert index(action @ holds) == pytest.approx(max(expected))


@pytest.mark.parametrize("seed", range(5))
def test_greedy_ols_ucb_adds_the_arm_that_raises_the_index_most(seed):
    loadings = np.random.default_rng(seed).random((9, 3)) ** 3
    gamma = loadings @ loadings.T
    agent = agents.OLSUCB(top_k(9, 4), covariance=gamma, oracle="greedy", seed=0)
    index, held = papers_index(gamma, *feed(agent, 30, seed), 4, 1.0), np.zeros(9)
    for _ in range(4):
        held = max((held + arm for arm in np.eye(9)[held == 0]), key=index)
    assert agent.act().tolist() == held.tolist()
    gains = []
    agent.index.clear()
    for arm in np.flatnonzero(held):
        gains.append(agent.index.gain(arm, agent.scores))
        agent.index.add(arm, agent.scores)
    assert sum(gains) == pytest.approx(index(held))


def test_gamma_bounds_a_covariance_with_negative_entries():
    angles = np.arange(8) * np.pi / 4
    covariance = np.cos(angles - angles[:, None])
    assert np.linalg.eigvalsh(np.maximum(covariance, 0))[0] < -0.1
    gamma = nonnegative_bound(covariance)
    assert (gamma >= np.maximum(covariance, 0)).all()
    assert np.linalg.eigvalsh(gamma)[0] == pytest.approx(0, abs=1e-9)
    assert nonnegative_bound(MIXED) == pytest.approx(np.maximum(MIXED, 0))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (Gaussian([1, 2], 0.5), [[1, 1], [1, 4]]),
        (Gaussian([1, 2]), [[1, 0], [0, 4]]),
        ("bernoulli", [[0.25, 0], [0, 0.25]]),
    ],
)
def test_the_default_of_ols_ucb(family, expected):
    assert agents.OLSUCB(top_k(2, 1, family=family)).sum_covariance.one_round.tolist() == expected


@pytest.mark.parametrize(
    ("covariance", "k", "discount"),
    [(MIXED, 2, 1.0), (MIXED, 2, 0.8), (np.outer([1.0, -2.0, 3.0], [1.0, -2.0, 3.0]), 3, 1.0)],
)
def test_cts_draws_from_the_correlated_prior(covariance, k, discount):
    agent = agents.CTS(top_k(3, k), covariance=covariance, discount=discount, seed=0)
    shown, outcomes = feed(agent, 12)
    weights = discount ** np.arange(12)[::-1]
    pairs, counts = shown.T * weights @ shown, weights @ shown
    expected = covariance * pairs / np.outer(counts, counts)
    n = 5000  # means and covariances within four standard errors
    draws = np.array([agent.posterior.sample(np.zeros(3), 0.0).copy() for _ in range(n)])
    variances = np.diag(expected)
    assert (abs(draws.mean(0) - weights @ outcomes / counts) < 4 * np.sqrt(variances / n)).all()
    errors = np.sqrt((np.outer(variances, variances) + expected**2) / n)
    assert (abs(np.cov(draws.T) - expected) < 4 * errors).all()


def test_the_factor_of_a_nearly_singular_matrix_stays_accurate():
    points = np.linspace(0, 1, 30)
    covariance = np.exp(-((points - points[:, None]) ** 2)).astype(np.float32)
    agent = agents.CTS(top_k(30, 30), covariance=covariance, seed=0)
    feed(agent, 1)
    agent.act()
    factor = agent.posterior.factor
    assert factor @ factor.T == pytest.approx(covariance, abs=1e-5)


@both
def test_a_prior_and_a_forgotten_arm_keep_the_counts_in_step(kind):
    problem, covariance = top_k(3, 2), np.abs(MIXED)
    agent = getattr(agents, kind)(problem, covariance=covariance, discount=0.1, prior_mean=0.0)
    agent.observe(problem.observation({0: 1.0, 1: 1.0}))
    pairs = np.array([[1.1, 1, 0], [1, 1.1, 0], [0, 0, 0.1]])
    assert sums_of(agent).matrix == pytest.approx(covariance * pairs)
    for _ in range(12):
        agent.observe(problem.observation({1: 1.0, 2: 1.0}))
    assert not sums_of(agent).matrix[0].any()


@both
def test_a_constant_arm_a_mask_and_late_feedback(kind):
    problem = top_k(4, 2)
    agent = getattr(agents, kind)(problem, covariance=np.diag([0.0, 1, 1, 1]), seed=0)
    actions = [agent.act(available=[1, 1, 1, 0]) for _ in range(3)]
    for _ in range(30):
        played = actions.pop(0)
        agent.observe(problem.observation({arm: 9.0 * (arm == 0) for arm in played.nonzero()[0]}))
        actions.append(agent.act(available=[1, 1, 1, 0]))
    assert [(action[0], action[3]) for action in actions] == [(1, 0)] * 3


@both
@pytest.mark.parametrize("covariance", ["known", MIXED, MIXED.tolist(), pd.DataFrame(MIXED)])
def test_a_saved_agent_continues_exactly(kind, covariance, tmp_path):
    family = Gaussian([1, 2, 3], [[1, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]])
    agent = getattr(agents, kind)(top_k(3, 2, family=family), covariance=covariance, seed=0)
    feed(agent, 9)
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent")
    assert twin.problem.family.covariance().tolist() == family.covariance().tolist()
    assert sums_of(twin).matrix.tolist() == sums_of(agent).matrix.tolist()
    for seed in range(10):
        assert twin.act().tolist() == agent.act().tolist()
        feed(agent, 1, seed), feed(twin, 1, seed)


@both
@pytest.mark.parametrize(("cell", "value"), [((0, 1), np.nan), ((0, 1), 1e3), ((0, 0), 1e3)])
def test_a_file_with_an_impossible_covariance_is_refused(kind, cell, value, tmp_path):
    agent = getattr(agents, kind)(top_k(3, 2), covariance=MIXED)
    feed(agent, 9)
    sums_of(agent).matrix[cell] = sums_of(agent).matrix[cell[::-1]] = value
    agent.save(tmp_path / "agent")
    with pytest.raises(ValueError, match="covariance of the sums"):
        agents.load(tmp_path / "agent")


@both
@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        (np.eye(2), r"shape \(2, 2\).*3 × 3"),
        (np.eye(3) - 0.6 * (1 - np.eye(3)), "not positive semi-definite"),
        (np.triu(MIXED), "not symmetric"),
        (np.full((3, 3), np.nan), r"covariance\[0, 0\] is nan"),
        (pd.DataFrame(MIXED, [2, 1, 7], [2, 1, 7]), "no entry named 7"),
        ("known", "state none"),
        ("know", "Did you mean 'known'"),
    ],
)
def test_a_bad_covariance_is_refused(kind, covariance, message):
    with pytest.raises(ValueError, match=message):
        getattr(agents, kind)(top_k(3, 2), covariance=covariance)


@both
def test_the_limit_on_arms_and_adding_arms(kind):
    with pytest.raises(ValueError, match="limit of 1,000"):
        getattr(agents, kind)(top_k(100_000, 1), covariance="independent")
    with pytest.raises(ValueError, match="says nothing of new arms"):
        getattr(agents, kind)(top_k(3, 2), covariance=MIXED).add_arms(["new"])
    agent = getattr(agents, kind)(top_k(3, 2), covariance="independent", seed=0)
    feed(agent, 9)
    agent.add_arms(["new"])
    assert agent.act()[3] == 1


@pytest.mark.parametrize(
    "option", [{"sigma": 1}, {"sampler": "lazy"}, {"prior": "learned"}, {"posterior": "beta"}]
)
def test_options_for_independent_draws_are_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}.* out"):
        agents.CTS(top_k(3, 2), covariance=MIXED, **option)
