import math

import numpy as np
import pytest

import agents
from combgym import Instance, Problem, make_env
from combgym.families import Bernoulli, Gaussian
from combgym.identification import StoppingRule, ask, choice, make_rivals
from combgym.identification.near_swaps import NearSwaps
from combgym.structures import Partition, TopK

STRUCTURES = [TopK(9, 4), Partition(list("abababababcc"), [2, 3, 2])]


def plain(family, *arguments):
    return type("Plain", (family,), {})(*arguments)


@pytest.fixture
def near(monkeypatch):
    """From here on, even small problems keep only their near swaps."""
    monkeypatch.setattr(choice, "MOST_IN_FULL", 0)


def test_only_large_problems_shorten_their_table():
    problem = Problem(TopK(20_000, 1))
    assert len(make_rivals(ask(problem, "top-50")).values) == 20_002
    assert not isinstance(make_rivals(ask(problem, "best-arm")), NearSwaps)
    assert len(make_rivals(ask(Problem(TopK(100, 1)), "top-50")).values) == 2_500


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("sense", ["max", "min"])
def test_the_search_finds_the_closest_swap_even_outside_the_table(near, structure, sense):
    problem = Problem(structure, family=plain(Gaussian, 1.0), sense=sense)
    rivals, rng, outside = make_rivals(ask(problem, "best-action")), np.random.default_rng(0), 0
    for case in range(60):
        means, counts = rng.normal(size=structure.n), 1000 ** rng.random(structure.n)
        if case % 2:  # across a wide gap, the closest swap is that of the two least known arms
            means[structure.solve(problem.sign * means)] += 5 * problem.sign
        rivals.glr.means[:] = means
        rivals.follow()
        rivals.glr.weigh(counts)
        others = [np.setxor1d(units, rivals.leader()) for units in structure.sets()]
        values = {
            tuple(pair): np.ptp(means[pair]) ** 2 / (2 * (1 / counts[pair]).sum())
            for pair in others
            if len(pair) == 2
        }
        least, listed = min(values.values()), rivals.refresh(1.0)
        assert least * (1 - 1e-9) <= listed <= 2 * least
        assert rivals.closest(math.inf, 0) == pytest.approx(least)
        pair = np.setxor1d(rivals.answer(rivals.nearest), rivals.leader())
        assert values[tuple(pair)] == pytest.approx(least)
        assert rivals.closest(least * 0.9999, 0) > least * 0.9999
        outside += listed > least * 1.01
    assert outside


def test_a_sampler_is_shown_the_closest_rows_only():
    problem = Problem(TopK(1000, 1), family=plain(Gaussian, 1.0))
    rivals, means = make_rivals(ask(problem, "top-20")), np.linspace(0, 1, 1000)
    rivals.glr.means[:] = means
    rivals.follow()
    rivals.glr.weigh(np.full(1000, 100.0))
    rivals.refresh(1.0)
    exact = 25 * np.ptp(means[rivals.pairs[: rivals.count]], axis=1) ** 2
    shown = np.isfinite(rivals.values[: rivals.count])
    assert rivals.values[: rivals.count][shown] == pytest.approx(exact[shown])
    assert exact[shown].max() < exact[~shown].min()
    assert rivals.focus <= shown.sum() < 1.2 * rivals.focus


@pytest.mark.parametrize("threshold", ["proven", "paper"])
@pytest.mark.parametrize("family", [(Gaussian, 0.5), (Bernoulli,)])
def test_it_stops_exactly_when_the_full_table_does(monkeypatch, family, threshold):
    """The arms at the border are well known, so the last swap to block is not in the table."""
    problem = Problem(TopK(6, 3), family=plain(*family))
    means, shares = np.array([0.9, 0.6, 0.59, 0.41, 0.4, 0.1]), np.array([9, 1, 90, 90, 1, 9])
    full = StoppingRule(problem, answers="top-3", threshold=threshold)
    monkeypatch.setattr(choice, "MOST_IN_FULL", 0)
    short = StoppingRule(problem, answers="top-3", threshold=threshold)
    decisions, hidden = [], 0
    for scale in np.geomspace(30, 3000, 25).round():
        for rule in (full, short):
            totals = rule.totals
            totals.counts[:], totals.sums[:] = scale * shares, scale * shares * means
            totals.deviations[:] = scale * shares * means * (1 - means)
            decisions.append(rule.update(90 * scale, 200 * scale))
        hidden += not decisions[-1] and short.blocker == short.rivals.listed
    assert decisions[::2] == decisions[1::2]
    assert hidden
    assert decisions[-1]


def test_a_saved_agent_continues_exactly(near, tmp_path):
    problem = Problem(TopK(9, 2), family=Gaussian(0.3))
    env = make_env(Instance(problem, np.linspace(0, 1, 9)))
    env.reset(seed=0)
    agent = agents.SoftChallenger(env, answers="top-4", seed=0)
    for _ in range(60):
        agent.observe(env.step(agent.act())[0])
    agent.rule.blocker = 19  # a file written with the full table can name any of the 20 swaps
    agent.save(tmp_path / "agent")
    copy = agents.load(tmp_path / "agent")
    assert isinstance(copy.rule.rivals, NearSwaps)
    for _ in range(100):
        action = agent.act()
        assert np.array_equal(action, copy.act())
        observation = env.step(action)[0]
        agent.observe(observation)
        copy.observe(observation)
