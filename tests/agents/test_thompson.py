from functools import partial

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import combgym
from agents import CTS, CUCB, CTSGreedy
from combgym import Problem
from combgym.families import Bounded, Gaussian


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("posterior", "plays", "regret"),
    [("gaussian", (5651, 53), (187.3, 1.6)), ("beta", (1802, 47), (60.2, 1.4))],
)
def test_the_lower_bound_instance_matches_an_independent_simulation(posterior, plays, regret):
    agents = {"cts": partial(CTSGreedy, posterior=posterior)}
    results = combgym.simulate(gymnasium.make("PMC-LowerBound-v0"), agents, 10**5, seeds=60)
    ours = results.plays["cts"][:, 2], results.final.greedy_regret
    for values, (mean, error) in zip(ours, (plays, regret), strict=True):
        assert np.mean(values) == pytest.approx(mean, abs=4 * np.hypot(error, stats.sem(values)))


@pytest.mark.compiles
def test_greedy_settles_on_its_own_answer_and_local_search_on_the_optimum():
    env = gymnasium.make("PMC-LowerBound-v0")
    agents = {"greedy": CTSGreedy, "swaps": partial(CTS, oracle="local-search")}
    curves = combgym.simulate(env, agents, 10**6, seeds=3).curves
    regret = curves.groupby(["round", "agent"]).regret.median()
    earned = 0.97 - (regret[10**6] - regret[10**5]) / 900_000
    assert earned.to_dict() == pytest.approx({"greedy": 0.892, "swaps": 0.97}, abs=0.005)


@pytest.mark.parametrize(
    ("family", "outcomes", "law"),
    [
        ("bernoulli", [], stats.uniform()),
        ("bernoulli", [1, 1], stats.beta(3, 1)),
        ("bernoulli", [0] * 40 + [1] * 9, stats.beta(10, 41)),
        (Bounded(-2, 8), [8, -2, -2], stats.beta(2, 3, loc=-2, scale=10)),
        (Gaussian(1), [1, -4, 0, 1], stats.norm(-0.5, 0.5)),
        (Gaussian(3), [1, -4, 0, 1], stats.norm(-0.5, 1.5)),
        ("poisson", [3, 0, 4], stats.gamma(8, scale=1 / 3)),
        ("exponential", [0.5, 2, 3.5], stats.invgamma(4, scale=6)),
    ],
)
def test_posteriors_match_scipy(family, outcomes, law):
    problem = Problem.from_labels(["a"], family=family)
    agent = CTS(problem, seed=0)
    for outcome in outcomes:
        agent.observe(problem.observation({"a": outcome}))
    assert stats.kstest([agent.posterior.draw(0) for _ in range(20_000)], law.cdf).pvalue > 1e-3
    expected = [len(outcomes), law.mean(), *law.interval(0.9)]
    assert agent.estimates(0.9).loc["a"].tolist() == pytest.approx(expected)


def test_a_fractional_outcome_is_a_win_with_that_probability():
    problem = Problem.from_labels(["a"])
    agent, observation = CTS(problem, seed=0), problem.observation({"a": 0.3})
    for _ in range(2000):
        agent.observe(observation)
    wins = agent.statistics.sums[0]
    assert wins % 1 == 0
    assert wins == pytest.approx(600, abs=4 * 20.5)  # 4 standard errors


@pytest.mark.parametrize("n", [11, 400])
def test_a_gaussian_posterior_first_sees_every_arm_once(n):
    env = gymnasium.make("TopK-v0", means=np.linspace(0, 1, n), k=3)
    agent = CTS(env, posterior="gaussian", seed=0)
    env.reset(seed=0)
    for _ in range(-(-n // 3)):
        agent.observe(env.step(agent.act())[0])
    assert agent.estimates()["count"].min() == 1


@pytest.mark.parametrize(("sense", "side"), [("max", 1), ("min", -1)])
def test_cucb_index_with_discounted_counts(sense, side):
    problem = Problem.from_labels("ab", sense=sense)
    agent = CUCB(problem, discount=0.5)
    for outcomes in ({"a": 1, "b": 1}, {"a": 0}):
        agent.observe(problem.observation(outcomes))
    radii = np.sqrt(1.5 * np.log(1.5 + 1) / np.array([1.5, 0.5]))
    assert agent.bounds() == pytest.approx(np.array([1 / 3, 1]) + side * radii)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outcomes": [1, np.nan]}, "outcome of 'b' is nan"),
        ({"outcomes": [1, 7]}, "outcome of 'b' is 7"),
        ({"observed": [1, 0.5]}, "holds 0.5"),
        ({"observed": [1]}, "shape"),
    ],
)
def test_a_bad_observation_teaches_nothing(change, message):
    problem = Problem.from_labels("ab", k=2)
    agent = CTS(problem)
    with pytest.raises(ValueError, match=message):
        agent.observe(problem.observation({"a": 1, "b": 0}) | change)
    assert agent.estimates()["count"].sum() == 0


@pytest.mark.parametrize("sense", ["max", "min"])
def test_a_recommendation_prefers_any_measured_arm_to_an_unseen_one(sense):
    problem = Problem.from_labels("abcdef", 2, family="gaussian", sense=sense)
    agent = CTS(problem, seed=0)
    agent.observe(problem.observation({"a": 9, "b": -8}))
    assert problem.names(agent.recommend()) == ["a", "b"]


def test_estimates_use_the_measurements_and_not_their_rounding():
    problem = Problem.from_labels("ab", family=Bounded(0, 100))
    agent = CTS(problem, seed=0)
    for _ in range(10):
        agent.observe(problem.observation({"a": 60, "b": 50}))
    law = stats.beta(7, 5, scale=100)
    assert agent.estimates().loc["a"].tolist() == pytest.approx([10, 700 / 12, *law.interval(0.95)])


def test_a_series_goes_by_its_labels():
    problem, series = Problem.from_labels("abc"), pd.Series({"c": 1, "b": 0, "a": 0})
    agent = CTS(problem, prior_mean=series, prior_weight=pd.Series({"c": 8}))
    assert agent.estimates()["count"].tolist() == [1, 1, 8]
    assert problem.names(agent.recommend()) == ["c"]
    assert gymnasium.make("TopK-v0", means=series).unwrapped.problem.arm_labels == ["c", "b", "a"]
    assert problem.names(CTS(problem).act(available=series)) == ["c"]


def test_steadily_late_feedback_does_not_repeat_one_action():
    problem = Problem.from_labels(range(12), family="gaussian")
    agent, played = CUCB(problem, seed=0, prior_mean=0), []
    agent.observe(problem.observation(dict.fromkeys(range(12), 0)))
    for step in range(120):
        played += problem.names(agent.act())
        if step >= 8:
            agent.observe(problem.observation({played[step - 8]: 0}))
    assert min(len(set(played[start : start + 6])) for start in range(114)) >= 5
