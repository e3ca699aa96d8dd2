import math
from fractions import Fraction

import gymnasium
import networkx as nx
import numpy as np
import pytest

import combgym
from agents import CSAR
from combgym.structures import Explicit, Matching, Partition, Path, SpanningTree, TopK

DIAMOND = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]
ANSWERS = [
    TopK(6, 1),
    TopK(6, 3),
    Partition([0, 0, 1, 1, 1]),
    SpanningTree(DIAMOND),
    Path(DIAMOND, 0, 3),
    Path(DIAMOND, 0, 3, directed=False),
    Matching([(left, right) for left in "abc" for right in "xyz"]),
    Explicit([[0], [1, 2], [0, 3, 4], [2, 4]], 5),
]


def papers_phases(sets, weights, budget, decided):
    """The paper's loop over a list of sets, which yields each phase's pulls and possible verdicts.

    Gaps can tie, so it goes on from the verdict that the caller has put in `decided`.
    """
    n = len(weights)
    harmonic = sum(Fraction(1, i) for i in range(1, n + 1))
    for t in range(1, n + 1):
        pulls = math.ceil((budget - n) / (harmonic * (n - t + 1)))
        means = weights[:, :pulls].mean(axis=1)
        left = [s for s in sets if all((e in s) == taken for e, taken in decided.items())]
        value = {s: sum(means[e] for e in s) for s in left}
        best = max(left, key=value.get)
        gaps = {
            e: value[best] - max([value[s] for s in left if (e in s) != (e in best)] or [-math.inf])
            for e in range(n)
            if e not in decided
        }
        yield pulls, {(e, e in best) for e in gaps if gaps[e] >= max(gaps.values()) - 1e-7}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("answers", ANSWERS, ids=repr)
def test_with_one_arm_a_round_it_is_the_papers_algorithm(answers, seed):
    n, budget, rng = answers.n, 131, np.random.default_rng(seed)
    sense = "max" if answers.any_sign and seed else "min"
    outcomes = rng.normal(rng.random((n, 1)), 1.0, (n, budget))
    problem = combgym.Problem.from_labels(range(n), 1, family="gaussian", sigma=1.0, sense=sense)
    agent = CSAR(problem, seed=seed, budget=budget, answers=answers)
    counts, phases, end_phase = np.zeros(n, int), [], agent.end_phase

    def record_phase():
        before = agent.verdicts.copy()
        end_phase()
        [unit] = np.flatnonzero(before != agent.verdicts)
        phases.append((unit, agent.verdicts[unit] == 1, set(counts[before == 0])))

    agent.end_phase = record_phase
    while not agent.done:
        [arm] = np.flatnonzero(agent.act())
        counts[arm] += 1
        agent.observe(problem.observation({int(arm): outcomes[arm, counts[arm] - 1]}))
    sets, decided = [frozenset(s) for s in answers.sets()], {}
    expected = papers_phases(sets, problem.sign * outcomes, budget, decided)
    for (unit, taken, pulled), (pulls, allowed) in zip(phases, expected, strict=True):
        assert pulled == {pulls}
        assert (unit, taken) in allowed
        decided[unit] = taken
    assert counts.sum() <= budget
    assert set(np.flatnonzero(agent.recommend())) == {e for e in decided if decided[e]}


def test_a_batch_is_filled_with_the_arms_that_are_still_active():
    problem = combgym.Problem.from_labels(range(6), 2, family="gaussian", sigma=1.0)
    agent = CSAR(problem, seed=0, budget=400)
    while (agent.verdicts == 0).sum() > 1:
        agent.observe(problem.observation({arm: arm for arm in problem.names(agent.act())}))
    # The quota is ⌈394 / (2.45 m)⌉ with m arms active. An odd number of them leaves a spare place.
    extra = agent.estimates()["count"].to_numpy() - [27, 33, 41, 54, 81, 81]
    assert set(extra) <= {0, 1}


@pytest.mark.parametrize("env_id", ["Routing-v0", "Matching-v0", "SpanningTree-v0"])
def test_it_finds_the_best_action_when_outcomes_are_exact(env_id):
    instance = gymnasium.make(env_id).unwrapped.instance
    problem = instance.problem
    agent = CSAR(problem, seed=0, budget=6 * problem.n_arms, answers="best-action")
    while not agent.done:
        arms = problem.units.arms_in(agent.act())
        agent.observe(problem.observation({problem.arm_labels[a]: instance.means[a] for a in arms}))
    assert instance.evaluator.value(np.flatnonzero(agent.recommend())) == pytest.approx(
        instance.best.value
    )


def test_ties_favour_no_arm():
    problem = combgym.Problem.from_labels(range(3), 1)
    assert {CSAR(problem, seed=seed).recommend().argmax() for seed in range(20)} == {0, 1, 2}


def test_what_it_cannot_solve_is_refused():
    with pytest.raises(ValueError, match="at most 1,000"):
        CSAR(combgym.Problem.from_labels(range(1001), 1))
    routes = Path(list(nx.complete_graph(9).edges), 0, 8, directed=False)
    with pytest.raises(ValueError, match="NP-hard"):
        CSAR(combgym.Problem(routes, sense="min"), answers="best-action")
