"""KLCUCB, ESCB, BGCTS and LinTS against their formulas, and at work."""

import itertools
import math
from functools import partial

import gymnasium
import numpy as np
import pytest
from scipy import optimize, special, stats

import combgym
from agents import BGCTS, CTS, ESCB, KLCUCB, LinTS, Random
from combgym import Problem
from combgym.families import Gaussian
from combgym.rewards import Cascade
from combgym.structures import Explicit, Path, TopK

RIVALS = [KLCUCB, ESCB, BGCTS, LinTS]


def teach(agent, rounds):
    """An empty dict is a round whose outcomes were lost: with no action, it is a reset."""
    for outcomes in rounds:
        lost = {} if outcomes else {"played": np.eye(agent.problem.n_units)[0]}
        agent.observe(agent.problem.observation(outcomes) | lost)
    agent.bring_back(0)  # or the arm that was lost so often would be avoided
    return agent


def play(agent, env, rounds):
    env.reset(seed=0)
    for _ in range(rounds):
        agent.observe(env.step(agent.act())[0])
    return agent


@pytest.mark.parametrize(
    ("problem", "level"),
    [
        (lambda: Problem(TopK(2, 1)), math.log(11)),
        (lambda: Problem(TopK(2, 1), sense="min"), math.log(11)),
        (lambda: Cascade.problem([0, 1], 1), math.log(11) + 3 * math.log(math.log(11))),
    ],
)
def test_kl_bounds_match_a_root_from_scipy(problem, level):
    agent = teach(KLCUCB(problem()), [{0: 1, 1: 0}] * 3 + [{0: 0}] * 7)
    end = 1 - 1e-12 if agent.sign > 0 else 1e-12
    root = optimize.brentq(
        lambda q: 10 * special.rel_entr([0.3, 0.7], [q, 1 - q]).sum() - level, 0.3, end
    )
    assert agent.bounds() == pytest.approx([root, max(agent.sign, 0) * (1 - math.exp(-level / 3))])


@pytest.mark.parametrize("sense", ["max", "min"])
def test_escb_plays_the_action_with_the_largest_index(sense):
    rng, problem = np.random.default_rng(0), Problem(TopK(6, 3), sense=sense)
    for _ in range(30):
        means, counts = rng.random(6), rng.integers(1, 30, 6)
        agent = teach(ESCB(problem, prior_mean=means, prior_weight=counts), [{}] * 99)
        index = {
            arms: problem.sign * means[[*arms]].sum()
            + math.sqrt(math.log(100) / 2 * (1 / counts[[*arms]]).sum())
            for arms in itertools.combinations(range(6), 3)
        }
        assert tuple(problem.names(agent.act())) == max(index, key=index.get)


def test_greedy_escb_adds_the_arm_that_raises_the_index_most():
    # With ln t / 2 = 2.30, arm 0 goes first. Alone, arm 1 has the index 0.86 and arm 2 has 0.65.
    # Beside arm 0, whose bonus is large already, they add 0.28 and 0.51.
    prior = {"prior_mean": [0.5, 0.1, 0.5], "prior_weight": [1, 4, 100]}
    agent = teach(ESCB(Problem(TopK(3, 2)), oracle="greedy", **prior), [{}] * 99)
    assert agent.act().tolist() == [1, 0, 1]


def test_escb_takes_a_heuristic_where_it_cannot_list_the_actions():
    env = gymnasium.make("TopK-v0", means=[0.9] * 10 + [0.1] * 30, k=10)
    with pytest.raises(ValueError, match="Set oracle='greedy'"):
        ESCB(env)
    agent = play(ESCB(env, oracle="greedy", seed=0), env, 300)
    assert agent.estimates()["count"][:10].sum() > 0.8 * 3000


def test_bg_cts_draws_with_the_boosted_variance():
    agent = teach(BGCTS(Problem(TopK(3, 2)), seed=0), [{0: 1}] * 25 + [{0: 0}] * 74)
    draws = [agent.sample()[0] for _ in range(5000)]
    boost = (math.log(100) + 4 * math.log(math.log(100))) / math.log(100)
    assert stats.kstest(draws, stats.norm(25 / 99, math.sqrt(2 * boost / 4 / 99)).cdf).pvalue > 1e-3


def test_the_boost_of_bg_cts_by_hand():
    """Agents with one seed draw the same noise, so the ratio of their spreads is exact."""
    one, two = (
        teach(BGCTS(Problem(TopK(3, k)), seed=0), [{0: 0}] * 99).sample()[0] for k in (1, 2)
    )
    ratio = math.log(math.log(100)) / math.log(100)
    assert (two / one) ** 2 == pytest.approx((1 + 4 * ratio) / (1 + 3 * ratio))


@pytest.mark.compiles
def test_bg_cts_escapes_the_trap_that_holds_beta_posteriors():
    problem = Problem(Explicit([range(25), range(25, 50)]))
    env = combgym.make_env(combgym.Instance(problem, [0.7] * 25 + [0.9] * 25))
    runs = combgym.simulate(env, {"beta": CTS, "boosted": BGCTS}, rounds=1000, seeds=100).final
    worst = runs.groupby("agent").regret.max()
    assert worst["boosted"] < 500
    assert worst["beta"] > 4500  # of 5,000 for never playing the better action


@pytest.mark.parametrize("discount", [1, 0.9])
def test_lin_ts_matches_bayesian_regression(discount):
    rng, sigma = np.random.default_rng(0), np.array([0.5, 1, 2, 1, 1])
    features = rng.normal(size=(5, 3)) * [1, 100, 0.01]
    problem = Problem(TopK(5, 1), None, Gaussian(sigma), features=features)
    arms, outcomes = np.append(4, rng.integers(0, 3, 20)), rng.normal(size=21)
    prior = {"prior_mean": {4: outcomes[0]}, "prior_scale": 2, "intercept": False}
    agent = LinTS(problem, seed=0, discount=discount, **prior)
    teach(agent, ({arm: outcome} for arm, outcome in zip(arms[1:], outcomes[1:], strict=True)))

    weighted = features[arms].T * discount ** np.arange(20, -1, -1) / sigma[arms] ** 2
    inverse = np.linalg.inv(np.diag((features**2).mean(axis=0) / 4) + weighted @ features[arms])
    means, covariance = features @ inverse @ weighted @ outcomes, features @ inverse @ features.T
    spreads, table = np.sqrt(covariance.diagonal()), agent.estimates(0.9)
    assert table["mean"].to_numpy() == pytest.approx(means)
    assert table["high"].to_numpy() == pytest.approx(stats.norm.ppf(0.95, means, spreads))
    draws = np.array([agent.posterior.sample(agent.context, agent.scores) for _ in range(5000)])
    # In units of the spreads, four standard errors are 0.057 for a mean and 0.08 for a covariance.
    assert (abs(draws.mean(axis=0) - means) < 0.057 * spreads).all()
    assert (abs(np.cov(draws.T) - covariance) < 0.08 * np.outer(spreads, spreads)).all()


def test_the_intercept_makes_it_least_squares_with_a_constant():
    rng = np.random.default_rng(0)
    features, outcomes = rng.normal(2020, 1, (8, 2)), rng.normal(1e6, 1, 8)
    agent = LinTS(Problem(TopK(8, 1), None, Gaussian(1), features=features))
    teach(agent, ({arm: outcome} for arm, outcome in enumerate(outcomes)))
    design = np.column_stack([np.ones(8), features - 2020])
    fitted = design @ np.linalg.lstsq(design, outcomes - 1e6, rcond=None)[0]
    assert agent.estimates()["mean"].to_numpy() - 1e6 == pytest.approx(fitted, abs=1e-4)


def test_lin_ts_finds_the_best_of_more_arms_than_it_has_rounds():
    features = np.random.default_rng(0).normal(size=(1000, 3))
    features[:, 0] = 1
    env = gymnasium.make(
        "TopK-v0", means=features @ [500, 3, -2], k=1, family="gaussian", features=features
    )
    for seed in range(3):
        agent = play(LinTS(env, seed=seed), env, 100)
        instance = env.unwrapped.instance
        assert instance.value(agent.recommend()) >= np.sort(instance.means)[-3]


@pytest.mark.parametrize("rival", RIVALS)
def test_costs_on_a_graph_with_cycles_are_learnt(rival):
    edges = [("s", "a"), ("a", "t"), ("s", "b"), ("b", "t"), ("a", "b")]
    path = Path(edges, "s", "t", directed=False)
    problem = Problem(path, None, Gaussian(0.5), sense="min", features=np.eye(5))
    env = combgym.make_env(combgym.Instance(problem, [1, 4, 4, 1, 0]))
    for seed in range(3):
        agent = play(rival(env, seed=seed), env, 300)
        assert agent.recommend().tolist() == [1, 0, 0, 1, 1]
        assert agent.estimates()["count"][[1, 2]].sum() < 30  # random play would give about 300


@pytest.mark.parametrize("rival", RIVALS)
def test_rivals_beat_random_play_respect_availability_and_vary_their_proposals(rival):
    env = gymnasium.make("TopK-v0", means=[0.9, 0.8, 0.3, 0.2, 0.1], features=np.eye(5))
    agents = {"rival": rival, "forgetful": partial(rival, discount=0.999), "random": Random}
    regret = combgym.simulate(env, agents, rounds=1000, seeds=3).final.groupby("agent").regret
    assert regret.max()[["rival", "forgetful"]].max() < 0.2 * regret.min()["random"]

    agent = rival(env, seed=0, prior_mean=[0.5, 0.49, 0.48, 0.47, 0.46], prior_weight=3)
    teach(agent, [{}] * 10)
    assert np.sum([agent.act() for _ in range(30)], axis=0).all()
    assert all(agent.act(available=[0, 1, 0, 0, 1]).tolist() == [0, 1, 0, 0, 1] for _ in range(5))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LinTS(Problem(TopK(2, 1))), "needs features"),
        (lambda: LinTS(Problem(TopK(2, 1), features=np.ones((2, 2001)))), "at most 2,000"),
        (lambda: LinTS(Problem(TopK(2, 1), features=np.eye(2)), prior_scale=0), "prior_scale is 0"),
        (lambda: ESCB(gymnasium.make("PMC-LowerBound-v0")), "needs a linear reward"),
        (lambda: ESCB(Problem(TopK(2, 1)), oracle=max), "Unknown oracle"),
        (lambda: KLCUCB(Problem(TopK(2, 1)), exploration=-1), "exploration is -1"),
        (lambda: BGCTS(Problem(TopK(2, 1)), sigma=0), "sigma is 0"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
