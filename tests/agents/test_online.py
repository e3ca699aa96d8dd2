"""Every bandit agent in a user's own loop."""

import inspect

import numpy as np
import pytest

import agents
from combgym import Problem

MEANS = dict(zip(["a", ("b", 2), 3, "d", "e", "f"], [0.2, 0.9, 0.3, 0.7, 0.1, 0.4], strict=True))


@pytest.fixture
def problem():
    return Problem.from_labels(MEANS, 2, family="gaussian", sigma=0.1, features=np.eye(6))


def assert_knows_the_best(agent):
    best = [("b", 2)] if hasattr(agent, "done") else [("b", 2), "d"]
    assert agent.problem.names(agent.recommend()) == best


def test_a_log_of_actions_never_proposed_is_a_warm_start(bandit, problem):
    agent, rng = bandit(problem, seed=0), np.random.default_rng(0)
    for label in [*MEANS] * 10:  # one at a time, which is not even an action
        agent.observe(problem.observation({label: rng.normal(MEANS[label], 0.1)}))
    assert_knows_the_best(agent)


def test_feedback_may_be_late_shuffled_and_partial(bandit, problem):
    agent, rng = bandit(problem, seed=0), np.random.default_rng(0)
    for _ in range(15):
        batch = [agent.act() for _ in range(5)]
        for place in rng.permutation(5)[:4]:  # one never comes back
            names = problem.names(batch[place])
            assert len(names) == 2
            seen = {x: rng.normal(MEANS[x], 0.1) if rng.random() < 0.8 else None for x in names}
            agent.observe(problem.observation(seen))
    assert_knows_the_best(agent)


@pytest.mark.parametrize("warm", [False, True])
def test_proposals_before_any_feedback_vary(bandit, problem, warm):
    agent = bandit(problem, seed=0)
    if warm:
        agent.observe(problem.observation({x: 0.5 + 0.01 * mean for x, mean in MEANS.items()}))
    plays = np.array([agent.act() for _ in range(12)])
    assert (plays.sum(axis=1) == 2).all()
    assert plays.any(axis=0).sum() >= 5


def test_unavailable_units_are_never_played(bandit, problem):
    agent, rng = bandit(problem, seed=0), np.random.default_rng(0)
    for _ in range(60):
        available = rng.permutation([1, 1, 1, 0, 0, 0])
        action = agent.act(available=available)
        assert action.sum() == action @ available == 2
        agent.observe(problem.observation({x: MEANS[x] for x in problem.names(action)}))
    with pytest.raises(ValueError, match="Make more of them available"):
        agent.act(available=problem.action(["a"]))
    assert agent.act().sum() == 2


def test_a_bad_observation_changes_nothing(bandit, problem):
    agent, twin = bandit(problem, seed=0), bandit(problem, seed=0)
    bad = problem.observation({"a": 1, "d": 1})
    bad["outcomes"][3] = np.nan
    with pytest.raises(ValueError, match="The outcome of 'd' is nan"):
        agent.observe(bad)
    for _ in range(10):
        np.testing.assert_array_equal(action := agent.act(), twin.act())
        for learner in (agent, twin):
            learner.observe(problem.observation({x: MEANS[x] for x in problem.names(action)}))


def test_priors_steer_an_agent_until_the_data_outweigh_them(bandit, problem):
    if "prior_mean" not in inspect.signature(bandit).parameters:
        pytest.skip("It takes no priors.")
    prior = dict.fromkeys(MEANS, 0.0) | {"a": 1.0, "e": 1.0}
    agent = bandit(problem, seed=0, prior_mean=prior, prior_weight=10)
    assert problem.names(agent.act()) == problem.names(agent.recommend()) == ["a", "e"]
    for _ in range(30):
        agent.observe(problem.observation(MEANS))
    assert_knows_the_best(agent)
    assert agent.estimates()["mean"]["a"] == pytest.approx((10 * 1 + 30 * 0.2) / 40, rel=1e-3)


def test_estimates_are_the_textbook_intervals(bandit, problem):
    if bandit is agents.BayesChallenger:
        pytest.skip("It shrinks its estimates, which its own tests check.")
    agent = bandit(problem, seed=0)
    for _ in range(25):
        agent.observe(problem.observation(MEANS))
    table = agent.estimates(level=0.95)
    assert table.index.tolist() == list(MEANS)
    assert (table["count"] == 25).all()
    np.testing.assert_allclose(table["mean"], list(MEANS.values()), rtol=1e-3)
    z = np.sqrt(2 * np.log(2 / 0.05)) if hasattr(agent, "done") else 1.96  # Chernoff's, or Gauss's
    np.testing.assert_allclose(table.high - table.low, 2 * z * 0.1 / 5, rtol=1e-3)
