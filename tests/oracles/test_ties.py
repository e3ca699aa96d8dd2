"""Ties break at random, and totals that differ are never reordered, at any scale."""

import collections
import itertools
from fractions import Fraction
from pathlib import Path as FilePath

import gymnasium
import networkx as nx
import numpy as np
import pytest

import agents
from combgym import Instance, Problem
from combgym.oracles import MaskedOracle, make_oracle
from combgym.rewards import Cascade, Coverage
from combgym.structures import Explicit, Matching, Partition, Path, SpanningTree, TopK

LATTICE = list(nx.grid_2d_graph(3, 3).edges)
# The edges from d to x and y are in no largest matching, since a, b and c need x, y and z.
LOPSIDED = [("d", "x"), ("d", "y"), ("d", "w"), *itertools.product("abc", "xyz")]
STRUCTURES = {
    "top-k": TopK(7, 3),
    "partition": Partition([0, 0, 0, 1, 1, 1, 1], [1, 2]),
    "explicit": Explicit([[0, 1], [1, 2, 3], [4], [0, 4], [2, 5]]),
    "tree": SpanningTree(list(nx.complete_graph(4).edges)),
    "lattice": Path(LATTICE, (0, 0), (2, 2)),
    "cycles": Path(LATTICE, (0, 0), (2, 2), directed=False),
    "matching": Matching(itertools.product("abc", "wxyz")),
    "lopsided": Matching(LOPSIDED),
}


def wild_scores(rng, n):
    """A few sizes from 1e-9 to 1e16, times small whole numbers so that ties are common."""
    sizes = 10.0 ** rng.integers(-9, 16, rng.integers(1, 4))
    return rng.choice(sizes, n) * rng.integers(0, 10, n)


@pytest.mark.parametrize("signs", [(-1,), (1,), (-1, 1)], ids=["costs", "gains", "both"])
@pytest.mark.parametrize("name", STRUCTURES)
def test_the_best_set_is_found_up_to_rounding_in_the_totals(name, signs):
    structure, rng = STRUCTURES[name], np.random.default_rng(0)
    oracle, sets = MaskedOracle(structure, rng), [sorted(units) for units in structure.sets()]
    for trial in range(150):
        scores = wild_scores(rng, structure.n) * rng.choice(signs, structure.n)
        scores = scores if structure.any_sign else -abs(scores)
        available = rng.random(structure.n) < (0.7 if trial % 2 else 1)
        available[sets[rng.integers(len(sets))]] = True
        totals = {tuple(s): sum(map(Fraction, scores[s])) for s in sets if available[s].all()}
        with oracle.only(available):
            chosen = np.sort(oracle.best(scores))
        best = max(totals, key=totals.get)
        rounding = 1e-15 * (abs(scores[chosen]).sum() + abs(scores[list(best)]).sum())
        assert totals[best] - totals[tuple(chosen)] <= (0 if structure.is_matroid else rounding)


@pytest.mark.parametrize("name", STRUCTURES)
def test_ties_among_small_scores_break_at_random_beside_a_huge_one(name):
    structure = STRUCTURES[name]
    scores, oracle = np.full(structure.n, -1e-9), MaskedOracle(structure, np.random.default_rng(0))
    scores[2 if name == "explicit" else 0] = -1e16
    totals = {tuple(sorted(units)): scores[list(units)].sum() for units in structure.sets()}
    tied = {units for units, total in totals.items() if total > 1.01 * max(totals.values())}
    assert {tuple(np.sort(oracle.best(scores))) for _ in range(400)} == tied


def test_a_huge_edge_that_fits_no_matching_hides_nothing():
    structure, rng = STRUCTURES["lopsided"], np.random.default_rng(0)
    small = Matching(LOPSIDED[3:])
    for _ in range(30):
        scores = rng.random(structure.n)
        scores[:2] = 1e16
        assert structure.best(scores)[3:].tolist() == small.best(scores[3:]).tolist()
    corner = Matching([("a", "x"), ("a", "y"), ("a", "z"), ("b", "x"), ("b", "y"), ("b", "z")])
    with (oracle := MaskedOracle(corner, rng)).only([1, 1, 1, 1, 0, 0]):  # b needs x
        for better in (1, 2):
            scores = np.array([1e16, 0.1, 0.1, 0, 0, 0]) + 0.1 * np.eye(6)[better]
            assert sorted(oracle.best(scores)) == [better, 3]


def test_neighbouring_floats_are_told_apart_and_equal_ones_are_not():
    oracle, above = make_oracle(Problem(TopK(4, 1), family="gaussian")), np.nextafter(1e16, 2e16)
    assert {oracle([1e16, above, 1e16, 0]).argmax() for _ in range(50)} == {1}
    picks = collections.Counter(oracle([1e16, 1e16, 1, 1e16]).argmax() for _ in range(900))
    assert all(abs(picks[arm] - 300) < 4 * 14.2 for arm in (0, 1, 3))  # 4 standard errors


def test_a_closed_road_does_not_hide_the_shortest_route():
    graph = FilePath(__file__).with_name("closed_road.csv")
    env = gymnasium.make("Routing-v0", graph=graph, source="s", target="t")
    assert env.unwrapped.instance.best.value == -20


def test_cucb_recommends_the_cheapest_beside_a_huge_cost():
    problem = Problem.from_labels("abcdef", family="gaussian", sense="min")
    agent = agents.CUCB(problem, seed=0)
    agent.observe(problem.observation(dict(zip("abcdef", [3, 1, 4, 2, 5, 1e15], strict=True))))
    assert problem.names(agent.recommend()) == ["b"]


@pytest.mark.parametrize("masked", [False, True])
def test_a_ranked_list_keeps_tiny_and_close_means_in_order(masked):
    problem, rng = Cascade.problem(range(5), 3), np.random.default_rng(0)
    oracle = make_oracle(problem)
    for means in ([1e-15, 4e-15, 2e-15, 5e-15, 3e-15], 0.5 + np.array([1, 4, 2, 5, 3]) * 1e-13):
        with oracle.masked.only(1 - masked * problem.action([(0, rng.integers(1, 4))])):
            assert problem.names(oracle(means)) == [(3, 1), (1, 2), (4, 3)]


def test_local_search_does_not_depend_on_the_scale_of_the_weights():
    instance = gymnasium.make("PMC-LowerBound-v0").unwrapped.instance
    reward = Coverage(instance.problem.reward.targets, weights=1e-9)
    tiny = Instance(Problem(TopK(4, 2), reward, units=instance.problem.units), instance.means)
    assert make_oracle(tiny.problem, "local-search")(tiny.means).tolist() == [1, 0, 0, 1]
