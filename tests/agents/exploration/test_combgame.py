"""CombGame's steps against values worked out by hand or by SciPy, and the whole against Uniform."""

import math
from functools import partial

import gymnasium
import numpy as np
import pytest
from scipy import optimize, special

import combgym
from agents import CombGame, Uniform
from agents.exploration.game import LEARNERS
from combgym import Problem
from combgym.families import Bernoulli, Gaussian
from combgym.structures import TopK

SIGMA, MEANS, COUNTS = np.array([1, 2, 0.5]), np.array([1, 0.5, 0]), np.array([8, 2, 4])
UNITS = [[0, 1], [1, 2], [2]]


def plain(family, *arguments):
    """A family that is not compiled, so that agents run without compiling for each pairing."""
    return type("Plain", (family,), {})(*arguments)


def teach(agent, outcomes):
    """Show each arm its list of outcomes, one outcome a round."""
    for arm, values in enumerate(outcomes):
        for value in values:
            agent.observe(agent.problem.observation({arm: value}))
    return agent


def gaussian_game(units=None, **options):
    """A game that has seen MEANS, COUNTS times, in 14 rounds."""
    problem = Problem(TopK(3, 1), family=plain(Gaussian, SIGMA), units=units)
    outcomes = [[mean] * count for mean, count in zip(MEANS, COUNTS, strict=True)]
    return teach(CombGame(problem, seed=0, **options), outcomes)


def bernoulli_game(wins):
    """A game that has seen each arm ten times."""
    problem = Problem(TopK(3, 1), family=plain(Bernoulli))
    return teach(CombGame(problem, seed=0), [[1] * won + [0] * (10 - won) for won in wins])


def kl(p, q):
    return special.rel_entr([p, 1 - p], [q, 1 - q]).sum()


def gaussian_rewards(alternative, counts):
    return (abs(MEANS - alternative) + np.sqrt(2 * SIGMA**2 * math.log(14) / counts)) ** 2 / (
        2 * SIGMA**2
    )


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        # Two arms meet at their mean weighted by w / σ², at a cost of gap² / 2(σ²/w + σ²/w).
        ([0.5, 0.25, 0.25], [17 / 18, 17 / 18, 0]),  # arm 1 costs 1/144, and arm 2 costs 1/6
        ([0.5, 0.499, 0.001], [125 / 126, 0.5, 125 / 126]),  # now they cost 1/80 and 1/504
    ],
)
def test_the_gaussian_best_response_is_to_the_weights(weights, expected):
    """The counts are the same in both cases. A response to them would be [33/34, 33/34, 0]."""
    assert gaussian_game().best_response(np.array(weights)) == pytest.approx(expected)


def test_the_best_response_wins_by_epsilon_and_forgets_the_last_one():
    agent = gaussian_game(epsilon=0.4)
    agent.best_response(np.array([0.5, 0.499, 0.001]))
    # The arms share the distance 0.5 + 0.4 as their σ² / w, which are 2 and 16.
    assert agent.best_response(np.array([0.5, 0.25, 0.25])) == pytest.approx([0.9, 1.3, 0])


@pytest.mark.parametrize(("weights", "rival"), [([0.5, 0.2, 0.3], 1), ([0.5, 0.49, 0.01], 2)])
def test_the_bernoulli_best_response_matches_scipy(weights, rival):
    means = np.array([0.8, 0.6, 0.3])

    def meeting(arm):
        return optimize.minimize_scalar(
            lambda q: weights[0] * kl(means[0], q) + weights[arm] * kl(means[arm], q),
            bounds=(0, 1),
            options={"xatol": 1e-10},
        )

    assert meeting(rival).fun < meeting(3 - rival).fun
    expected = means.copy()
    expected[[0, rival]] = meeting(rival).x
    assert bernoulli_game([8, 6, 3]).best_response(np.array(weights)) == pytest.approx(expected)


def test_gaussian_rewards_match_the_closed_form():
    alternative = np.array([0.7, 0.7, 0])  # below the mean, above it, and at it
    rewards = gaussian_game().optimistic_rewards(alternative)
    assert rewards == pytest.approx(gaussian_rewards(alternative, COUNTS))
    assert rewards[2] == pytest.approx(math.log(14) / 4)


def test_bernoulli_rewards_match_roots_from_scipy():
    radius, means, alternative = math.log(30) / 10, [0.8, 0.6, 0.1], np.array([0.7, 0.7, 0.1])

    def reward(mean, other):
        ends = [
            optimize.brentq(lambda q: kl(mean, q) - radius, mean, bound, xtol=1e-14)
            for bound in (1e-12, 1 - 1e-12)
        ]
        return max(radius, *(kl(end, other) for end in ends))

    expected = list(map(reward, means, alternative))
    assert expected[2] > radius  # KL is not symmetric, so even an arm that stays put earns more
    assert bernoulli_game([8, 6, 1]).optimistic_rewards(alternative) == pytest.approx(expected)


def test_an_infinite_divergence_is_left_out_of_the_reward():
    rewards = bernoulli_game([8, 6, 0]).optimistic_rewards(np.array([0.7, 0.7, 0]))
    assert rewards[2] == pytest.approx(math.log(30) / 10)


def test_an_arm_weighs_as_much_as_its_units_but_is_seen_at_most_once_a_round():
    agent = CombGame(Problem(TopK(3, 2), family=plain(Gaussian, 1.0), units=UNITS), seed=0)
    assert agent.by_arm(np.array([0.9, 0.8, 0.3])) == pytest.approx([0.9, 1, 1])
    assert agent.by_arm(np.array([0.5, 0.2, 0.1])) == pytest.approx([0.5, 0.7, 0.3])


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("units", [None, UNITS], ids=["arms", "units"])
def test_each_round_pays_the_learner_for_the_response_to_its_weights(learner, units):
    agent = gaussian_game(units, learner=learner, shared=True)
    holds = np.array([np.isin(range(3), arms) for arms in units or [0, 1, 2]])
    plays = sum(agent.act() for _ in range(agent.learner.actions.opening_size))
    for _ in range(5):
        precisions = np.maximum(agent.learner.points[0] @ holds, 1e-9) / SIGMA**2
        costs = (MEANS[0] - MEANS[1:]) ** 2 / (1 / precisions[0] + 1 / precisions[1:])
        pair, alternative = [0, 1 + costs.argmin()], MEANS.copy()
        alternative[pair] = np.average(MEANS[pair], weights=precisions[pair])
        # No result comes back, and those that are awaited count as seen.
        rewards = gaussian_rewards(alternative, COUNTS + plays @ holds)
        before = agent.learner.totals[0].copy()
        plays = plays + agent.act()
        assert agent.learner.totals[0] - before == pytest.approx(holds @ rewards)


@pytest.mark.compiles
def test_every_learner_stops_sooner_than_uniform():
    """An independent simulation of this instance took 0.58 to 0.79 of Uniform's rounds.

    Rounds to stop vary by about 80% of their mean, so over 500 seeds such a ratio has a standard
    error near 0.04. A bound of 0.9 is then 2.5 errors both from 0.8 and from no gain at all.
    """
    games = {name: partial(CombGame, learner=name, threshold="heuristic") for name in LEARNERS}
    agents = games | {"uniform": partial(Uniform, threshold="heuristic")}
    final = combgym.identify(gymnasium.make("BestArm-Batch-v0", d=10), agents, seeds=500).final
    assert final.stopped.all()
    rounds = final.groupby("agent").rounds.mean()
    assert (rounds[list(games)] < 0.9 * rounds["uniform"]).all(), rounds
