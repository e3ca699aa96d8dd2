"""Planning many rounds ahead, and what else a campaign asks of an agent."""

import numpy as np
import pytest

import agents
from agents.exploration import planning
from agents.saving.state import state_of
from combgym import Problem
from combgym.families import Gaussian
from combgym.structures import Matching, TopK

MATCHING = Matching([(row, 3 + column) for row in range(3) for column in range(3)])


def informed(cls, structure, counts=10, **options):
    agent = cls(Problem(structure, family=Gaussian(1.0)), seed=0, **options)
    agent.observe_totals(counts, counts * np.linspace(1, 0, structure.n) ** 2)
    return agent


@pytest.mark.parametrize("cls", ["SoftChallenger", "CombGame", "Uniform", "CLUCB", "CSAR"])
@pytest.mark.parametrize("structure", [TopK(9, 2), MATCHING])
def test_planning_leaves_the_agent_as_it_was(cls, structure):
    problem = Problem(structure, family=Gaussian(1.0))
    planner, twin = (getattr(agents, cls)(problem, seed=0, answers="best-action") for _ in range(2))
    for agent in 3 * [planner, twin]:
        agent.update(dict(enumerate(np.linspace(1, 0, 9) ** 2)))
    for _ in range(3):
        np.testing.assert_array_equal(planner.act(), twin.act())
        sets = planner.plan(15, available=np.arange(9) != 4)
        assert len(sets) == 15
        assert all(structure.allows(units) and 4 not in units for units in sets)
        if isinstance(planner, agents.IdentificationAgent):
            planner.hardest_rival()
        np.testing.assert_equal(state_of(planner), state_of(twin))
        np.testing.assert_equal(state_of(planner._failures), state_of(twin._failures))


def test_a_plan_evens_out_two_arms_around_the_pending_trials():
    """For two arms of equal noise, equal counts are best."""
    agent = informed(agents.SoftChallenger, TopK(2, 1))
    assert np.bincount(np.concatenate(agent.plan(30, pending=[20, 0]))).tolist() == [5, 25]
    assert np.bincount(np.concatenate(agent.plan(30, pending={1: 10}))).tolist() == [20, 10]
    proposed = sum(agent.act() for _ in range(3))
    assert agent.plan(1)[0].tolist() == [proposed.argmin()]


def test_repeating_a_set_keeps_the_allocation(monkeypatch):
    agent = informed(agents.SoftChallenger, TopK(6, 1), counts=200)
    quick = np.concatenate(agent.plan(1000))
    monkeypatch.setattr(planning, "_STEADY", 0)
    exact = np.concatenate(agent.plan(1000))
    assert np.count_nonzero(np.diff(exact)) > 4 * np.count_nonzero(np.diff(quick))
    np.testing.assert_allclose(*(np.bincount(x, minlength=6) for x in (quick, exact)), atol=14)


def test_a_wide_choice_is_cut_into_sets_that_cover_the_unseen_arms(monkeypatch):
    monkeypatch.setattr(planning, "_EFFORT", 70)  # for four sets at a time
    agent = agents.SoftChallenger(Problem(TopK(30, 3), family=Gaussian(1.0)), seed=0)
    assert np.sort(agent.plan(8, np.arange(30) >= 6), axis=None).tolist() == list(range(6, 30))
    assert agent.act().sum() == 3


def test_the_hardest_rival_is_the_least_refuted_and_not_the_runner_up():
    agent = agents.SoftChallenger(Problem(TopK(3, 1), family=Gaussian(1.0)))
    agent.observe_totals([900, 900, 0], [900, 720, 0])
    assert (agent.n_unseen, agent.hardest_rival()) == (1, None)
    agent.observe_totals([0, 0, 1], [0, 0, 0.5])
    assert (agent.n_unseen, agent.hardest_rival().tolist()) == (0, [0, 0, 1])


@pytest.mark.parametrize("bad", [{"rounds": -1}, {"pending": [1, -1]}, {"available": [1]}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        informed(agents.SoftChallenger, TopK(2, 1)).plan(**{"rounds": 1} | bad)
