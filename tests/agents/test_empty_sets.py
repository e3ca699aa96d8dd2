"""Agents on structures that allow the empty set, and have a unit that no set holds.

Each is a plain subclass, so that no pairing with an agent has to be compiled.
"""

import functools

import numpy as np
import pytest

import agents
import combgym
from combgym.families import Gaussian
from combgym.structures import Constraints, Knapsack, Partition
from combgym.theory import complexity

ARGUMENTS = {
    Knapsack: ([2, 3, 4, 99], 6),
    Partition: (list("aabc"), [1, 1, 0], True),
    Constraints: ([2, 3, 4, 99], None, 6),
}
CASES = [([1, -1, 2, 9], [1, 0, 1, 0]), ([-1, -1, -2, 9], [0, 0, 0, 0])]
IDENTIFIERS = ["SoftChallenger", "CombGame", "CLUCB", "CSAR", "BayesChallenger"]


@functools.cache
def plain(kind):
    return type("Plain", (kind,), {})(*ARGUMENTS[kind])


def world(kind, means):
    problem = combgym.Problem(plain(kind), family=Gaussian(0.1))
    return combgym.make_env(combgym.Instance(problem, means))


@pytest.mark.parametrize(("means", "best"), CASES)
@pytest.mark.parametrize("agent", [agents.CTS, agents.CUCB])
@pytest.mark.parametrize("kind", ARGUMENTS)
def test_regret_agents_settle_and_obey_masks(kind, agent, means, best):
    env = world(kind, means)
    player, _ = agent(env, seed=0), env.reset(seed=0)
    for _ in range(5):
        player.observe(env.step(player.act())[0])
    assert player.act().tolist() == player.recommend().tolist() == best
    assert player.act(available=[1, 1, 0, 1]).tolist() == [best[0], 0, 0, 0]
    assert not player.act(available=[0, 0, 0, 0]).any()


@pytest.mark.parametrize(("means", "best"), CASES)
@pytest.mark.parametrize("name", IDENTIFIERS)
def test_the_best_action_is_named_and_a_budget_is_spent(name, means, best):
    factory = functools.partial(getattr(agents, name), answers="best-action")
    env = world(Knapsack, means)
    [run] = combgym.identify(env, {name: factory}, 1, max_rounds=40, budget=30).runs
    assert run.recommendation.tolist() == best
    assert run.final["rounds"] < 40  # it did not go on playing nothing


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_agents_are_saved_with_the_structure(kind, tmp_path):
    structure = kind(*ARGUMENTS[kind])
    agents.CUCB(combgym.Problem(structure)).save(tmp_path / "agent")
    assert agents.load(tmp_path / "agent").problem.structure == structure


def test_limits_are_not_taken_for_quotas():
    assert Partition([0, 0]).definition() == {"groups": [0, 0], "quotas": [1]}
    assert Partition([0, 0]) != Partition([0, 0], at_most=True)
    problem = combgym.Problem(Partition([0] * 2, at_most=True), family="gaussian")
    with pytest.raises(ValueError, match="at_most"):
        agents.CTS(problem, sampler="lazy")
    # Each arm must be told from 0: with half the rounds each, the evidence is 1/4 a round.
    answers = type("Plain", (Partition,), {})([0, 0], at_most=True)
    hardness = complexity(combgym.Instance(problem, -np.ones(2)), answers=answers)
    assert hardness.time == pytest.approx(4, rel=1e-2)
    with pytest.raises(ValueError, match="allows nothing"):
        Partition([0, 1], 0, at_most=True)
