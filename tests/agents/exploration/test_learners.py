import numpy as np
import pytest
from scipy import special

from agents.exploration.game import LEARNERS
from agents.exploration.game.tracking import Tracking
from combgym.oracles.masked import MaskedOracle
from combgym.structures import TopK


def make(name, structure, rounds, copies=1):
    learner = LEARNERS[name](MaskedOracle(structure, np.random.default_rng(0)), copies)
    learner.reserve(rounds)
    return learner


def weights_of(learner):
    return learner.mixture.shares[: learner.actions.size] * learner.mixture.scale


def best_pair(scores):
    return scores >= np.sort(scores)[-2]


@pytest.mark.compiles
@pytest.mark.parametrize("name", LEARNERS)
def test_regret_is_sublinear(name):
    """Ten times the rounds must cost under 10^0.85 times the regret; OFW promises 10^0.75."""
    rounds = 1_000_000  # LLOO's small steps take some 100,000 rounds to reach a vertex
    rng = np.random.default_rng(len(name))
    rewards = rng.random((rounds, 4)) * [0.9, 0.3, 0.8, 0.4]
    rewards[::2] += [0, 0.3, 0, 0]  # the best pair of one round is not that of the next
    learner, earned = make(name, TopK(4, 2), rounds), np.zeros(rounds)
    for t, reward in enumerate(rewards):
        earned[t] = learner.points[0] @ reward
        learner.feed(reward)
    regret = np.sort(rewards.cumsum(axis=0))[:, 2:].sum(axis=1) - earned.cumsum()
    assert regret[-1] < 10**0.85 * regret[rounds // 10]
    assert regret[-1] < 0.1 * rounds * 0.175  # a tenth of what uniform weights lose


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("kind", ["c", "d"])
def test_tracking_plays_what_a_scan_of_all_actions_would(name, kind):
    rng, learner = np.random.default_rng(0), make(name, TopK(7, 2), 2500, copies=2)
    tracking = Tracking(learner.mixture, learner.masked_oracle, kind)
    tracking.reserve(2500)
    sums, plays = np.zeros((2, 21))
    while (row := tracking.next_of_opening()) >= 0:
        sums[row] = plays[row] = 1
    for t in range(2500):
        if t % 700 == 99:
            learner.switch_to(1 - learner.active)
        if t == 99:
            learner.clear()
        weights = np.pad(weights_of(learner), (0, 21 - learner.actions.size))
        sums += weights
        ratios = (sums if kind == "c" else weights) / np.maximum(plays, 1e-100)
        row = tracking.track()
        assert ratios[row] == pytest.approx(ratios.max(), rel=1e-7)
        plays[row] += 1
        learner.feed(rng.random(7))
    members = learner.actions.members[: learner.actions.size]
    assert len(set(map(frozenset, members.tolist()))) == len(members)
    assert weights_of(learner).sum() == pytest.approx(1)
    assert np.bincount(members.ravel(), weights_of(learner).repeat(2)) == pytest.approx(
        learner.points[learner.active]
    )


def test_the_reduce_step_takes_from_the_worst_actions():
    rng, learner = np.random.default_rng(0), make("lloo", TopK(7, 2), 200)
    for _ in range(200):
        learner.feed(rng.random(7))
    members = learner.actions.members[: learner.actions.size]
    for mass in (0.01, 0.3, 0.9):
        learner.descent[:], before = rng.normal(size=7), weights_of(learner)
        order = learner.descent[members].sum(axis=1).argsort()
        learner.reduce(mass, 0.1)
        expected = 0.1 * np.diff(np.minimum(before[order].cumsum(), mass), prepend=0)
        assert (before - weights_of(learner))[order] == pytest.approx(expected, abs=1e-11)


def test_catching_up_is_the_best_away_step():
    rng, learner = np.random.default_rng(0), make("lloo", TopK(7, 2), 200)
    for _ in range(200):
        learner.feed(rng.random(7))
    vertices = np.eye(7)[learner.actions.members[: learner.actions.size]].sum(axis=1)
    for mass, size in ((0.1, 0.01), (0.6, 0.01), (0.6, 10)):  # the last reaches the largest share
        descent, before = size * rng.normal(size=7), weights_of(learner)
        order, worst = (vertices @ descent).argsort(), np.zeros(len(before))
        worst[order] = np.diff(np.minimum(before[order].cumsum(), mass), prepend=0)
        shares = np.linspace(0, 0.5, 50_001)[:, None]
        trials = (before - shares * worst) / (1 - shares * mass)
        moves = (trials - before) @ vertices
        best = trials[((moves**2).sum(axis=1) - moves @ descent).argmin()]
        learner.descent[:] = descent
        learner.catch_up(mass, 0.5)
        assert np.abs(best - before).max() > 1e-4
        assert weights_of(learner) == pytest.approx(best, abs=1e-5)
        assert learner.points[0] == pytest.approx(weights_of(learner) @ vertices)


def test_lloo_doubles_its_horizon():
    learner, horizons = make("lloo", TopK(4, 2), 2100), []
    for _ in range(2100):
        learner.feed(np.arange(4.0))
        horizons.append(int(learner.horizons[0]))
    assert horizons == [200] * 200 + [523] * 523 + [1370] * 1370 + [3588] * 7


def test_ofw_matches_its_recursion():
    rng, learner = np.random.default_rng(0), make("ofw", TopK(4, 2), 200)
    point, totals, stiffness = np.full(4, 0.5), np.zeros(4), 0.0
    for t, reward in enumerate(rng.random((200, 4)), 3):  # the opening is two actions
        totals, stiffness = totals + reward, stiffness + t**-0.25 / 2  # the diameter is 2
        vertex = best_pair(totals - 2 * stiffness * (point - 0.5))
        point += t**-0.25 * (vertex - point)
        learner.feed(reward)
        assert learner.points[0] == pytest.approx(point)


def test_lloo_matches_its_recursion():
    """With d = 4 and D = 2, γ is 1/48. M is 1 for the first horizon, and 0.70 for the second."""
    rng, learner = np.random.default_rng(0), make("lloo", TopK(4, 2), 723)
    members = learner.actions.members[:2]
    weights = {tuple(np.isin(range(4), units)): 0.5 for units in members}
    point = np.full(4, 0.5)
    for horizon in (200, 523):
        anchor, totals, norm = point, np.zeros(4), 0.0
        mass = min((16 + 1 / 18) / np.sqrt(horizon), 1)
        for reward in rng.random((horizon, 4)) * [3, 1, 2, 1]:
            totals, norm = totals + reward, max(norm, np.linalg.norm(reward))
            descent = totals / (18 * norm * np.sqrt(4 * horizon)) - 2 * (point - anchor)
            left = mass
            for action in sorted(weights, key=descent.dot):
                taken = min(weights[action], left)
                weights[action], left = weights[action] - taken / 48, left - taken
            best = tuple(best_pair(descent))
            weights[best] = weights.get(best, 0) + mass / 48
            point = np.array(list(weights.values())) @ np.array(list(weights))
            learner.feed(reward)
            assert learner.points[0] == pytest.approx(point)


def test_hedge_matches_the_published_rate():
    rng, learner = np.random.default_rng(0), make("hedge", TopK(4, 1), 100)
    weights, totals, spread, variance, by_range = np.full(4, 0.25), np.zeros(4), 0.0, 0.0, set()
    for reward in 3 * rng.random((100, 4)):
        totals, spread = totals + reward, max(spread, np.ptp(reward))
        variance += weights @ (reward - weights @ reward) ** 2
        rates = 2 ** -np.ceil(np.log2(spread)), 1.0739392507 * np.sqrt(np.log(4) / variance)
        by_range.add(rates[0] < rates[1])
        weights = special.softmax(min(rates) * totals)
        learner.feed(reward)
        assert learner.points[0] == pytest.approx(weights)
    assert by_range == {True, False}  # each of the two terms has set the rate


def test_adahedge_matches_the_published_recursion():
    rng, learner = np.random.default_rng(0), make("adahedge", TopK(4, 1), 50)
    weights, totals, gap = np.full(4, 0.25), np.zeros(4), 0.0
    for reward in rng.random((50, 4)):
        rate = np.log(4) / gap if gap else None
        mixed = np.log(weights @ np.exp(rate * reward)) / rate if gap else reward.max()
        gap, totals = gap + mixed - weights @ reward, totals + reward
        weights = np.exp(np.log(4) / gap * totals)
        weights /= weights.sum()
        learner.feed(reward)
        assert learner.points[learner.active] == pytest.approx(weights)


@pytest.mark.parametrize("name", ["hedge", "adahedge"])
def test_exponential_weights_refuse_huge_sets(name):
    with pytest.raises(ValueError, match=r"more than 50,000\. Use learner='lloo'"):
        make(name, TopK(200, 10), 1)
