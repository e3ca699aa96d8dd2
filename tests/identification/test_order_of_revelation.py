"""The proof in docs/stopping-rule.md, where outcomes decide which others are seen."""

import itertools
import math

import numpy as np
import pytest

import agents
from combgym import Instance, Problem, identify, make_env
from combgym.families import Gaussian
from combgym.identification import Betting
from combgym.outcomes import Replay, Rows
from combgym.rewards import Cascade, Influence
from combgym.structures import TopK

RANKING = Cascade.problem("abc", 3)
# The edges are 0→1, 0→2, 1→2 and 2→0, so the order of the last two depends on the first two.
NETWORK = Problem(TopK(3, 1), Influence([1, 2, 2, 0]), units=[[0, 1], [2], [3]])


def flips(n):
    return np.array(list(itertools.product([0.0, 1.0], repeat=n)))


def seen_in_each_row(problem, action):
    """What the environment shows of each possible row of outcomes."""
    env = make_env(Instance(problem, Rows(flips(problem.n_arms), order="in-order")))
    env.reset(seed=0)
    return np.array([env.step(action)[0]["observed"] for _ in flips(problem.n_arms)])


def expected_growth(seen, means, sides, counts=0, sums=0):
    """E[M(μ) after a round] / M(μ) before it, summed exactly over the rows of outcomes."""
    rule, rows = Betting(0, 1), flips(len(means))

    def capital(counts, sums):
        averages = sums / np.maximum(counts, 1)
        arms = zip(counts, averages, averages * (1 - averages), means, sides, strict=True)
        return math.exp(sum(rule.log_capital(0, *arm) for arm in arms))

    counts, sums = counts + np.zeros(len(means)), sums + np.zeros(len(means))
    after = [capital(counts + s, sums + s * row) for s, row in zip(seen, rows, strict=True)]
    return np.where(rows, means, 1 - means).prod(axis=1) @ after / capital(counts, sums)


@pytest.mark.parametrize(
    ("problem", "labels"),
    [
        (RANKING, [("a", 1), ("b", 2), ("c", 3)]),
        (RANKING, [("c", 1), ("a", 2), ("b", 3)]),
        (NETWORK, [0]),
        (NETWORK, [1]),
    ],
)
def test_a_round_of_a_cascade_or_of_influence_is_a_fair_bet(problem, labels):
    seen, rng = seen_in_each_row(problem, problem.action(labels)), np.random.default_rng(0)
    assert len(np.unique(seen, axis=0)) > 2
    for sides in 2 * flips(problem.n_arms) - 1:
        means, counts = rng.uniform(0.1, 0.9, len(sides)), rng.integers(0, 9, len(sides))
        growth = expected_growth(seen, means, sides, counts, rng.integers(0, counts + 1))
        assert growth == pytest.approx(1, abs=1e-9)


def test_it_is_not_enough_that_being_seen_ignores_an_arms_own_outcome():
    first, second = flips(2).T
    seen, rule = np.column_stack([second == 0, first == 1]), Betting(0, 1)
    fraction = np.exp(rule.log_weights) @ rule.fractions
    assert expected_growth(seen, np.full(2, 0.5), [1, -1]) == pytest.approx(1 + fraction**2 / 4)


def wrong_answers(outcomes, runs, rounds):
    env = make_env(Instance(RANKING, outcomes))
    wrong, action = 0, RANKING.action([("a", 1), ("b", 2), ("c", 3)])
    for seed in range(runs):
        agent = agents.Uniform(RANKING, delta=0.02)
        env.reset(seed=seed)
        for _ in range(rounds):
            agent.observe(env.step(action)[0])
            if agent.done:
                wrong += agent.recommend().argmax() != np.argmax(env.instance.means)
                break
    return wrong


def test_the_error_rate_on_a_cascade_needs_independent_clicks_and_then_holds():
    """At δ = 0.02, more than 4 errors in 40 runs have a chance of 0.001."""
    assert wrong_answers([0.3, 0.3 + 1e-6, 0.01], 40, 150) <= 4
    # c is liked least, but by all who like neither a nor b, and only they get to see it.
    users = [[1, 1, 0]] * 2 + [[1, 0, 0], [0, 0, 1]]
    assert wrong_answers(Replay.rows(users), 20, 150) > 4


def test_identify_refuses_a_cascade_of_correlated_clicks():
    env = make_env(Instance(RANKING, Replay.rows([[1, 1, 0], [0, 0, 1]])))
    with pytest.raises(ValueError, match="draws a round's outcomes together"):
        identify(env, {"uniform": agents.Uniform}, seeds=1, max_rounds=10)


@pytest.mark.parametrize("correlation", [-0.9, [[1, -0.9], [-0.9, 1]]])
@pytest.mark.parametrize("k", [1, 2])
def test_a_stated_correlation_counts_as_the_variance_that_it_adds_to_a_difference(correlation, k):
    def evidence(family):
        rule = agents.StoppingRule(Problem(TopK(2, k), family=family))
        return rule.standing([50, 50], [0, 50]).evidence

    equivalent = Gaussian(math.sqrt(1.9) if k == 2 else 1)
    assert evidence(Gaussian(1, correlation)) == pytest.approx(evidence(equivalent))
