import itertools
import math

import networkx as nx
import numpy as np
import pytest

from combgym import Problem
from combgym.families import Bernoulli, Exponential, Gaussian, Poisson
from combgym.identification import ask, make_rivals
from combgym.structures import Explicit, Knapsack, Matching, Partition, Path, SpanningTree, TopK

LATTICE = list(nx.grid_2d_graph(3, 3).edges)
STRUCTURES = {
    "top-k": TopK(6, 3),
    "partition": Partition(list("aabbbcc"), [1, 2, 1]),
    "tree": SpanningTree([*nx.complete_graph(4).edges, (0, 1), (3, 4), (2, 2)]),
    "lattice": Path(LATTICE, (0, 0), (2, 2)),
    "shortcuts": Path(nx.complete_graph(5).edges, 0, 4),
    "cycles": Path(LATTICE, (0, 0), (2, 2), directed=False),
    "matching": Matching(itertools.product("abc", "wxyz")),
    "nested": Explicit([[0], [0, 1], [0, 1, 2], [1, 3], [0, 1, 3], [2], [2, 3, 4]]),
    "knapsack": Knapsack([2, 3, 4, 1, 9, 2], 6),
    "at-most": Partition(list("aabbb"), [1, 2], at_most=True),
}


def plain(family, *arguments):
    """A family that is not compiled, so that the search runs without compiling for each pairing."""
    return type("Plain", (family,), {})(*arguments)


def check(problem, epsilon, means, counts):
    """The closest rival, and the certificate either side of it, against a list of all answers."""
    question = ask(problem, "best-action", epsilon)
    vectors = np.array(
        [
            np.bincount(np.array(arms, int), minlength=len(means))
            for units in problem.structure.sets()
            for arms in [[arm for unit in units for arm in problem.units.of(unit)]]
        ]
    )

    def fresh():
        rivals = make_rivals(question)
        rivals.glr.means[:] = means
        rivals.follow()
        rivals.glr.weigh(counts)
        return rivals

    rivals = fresh()
    leader = [sorted(units) for units in problem.structure.sets()].index(list(rivals.leader()))
    totals = problem.sign * vectors @ means
    assert totals[leader] == pytest.approx(totals.max())
    values = []
    for gains in problem.sign * (np.delete(vectors, leader, 0) - vectors[leader]):
        arms = np.flatnonzero(gains).astype(np.uint32)
        values.append(rivals.glr.measure(arms, gains[arms]))
    least = min(values)
    assert rivals.closest(math.inf, 10**6) == pytest.approx(least, rel=1e-6, abs=1e-12)
    assert rivals.certain
    assert rivals.measure(rivals.glr, rivals.nearest) == pytest.approx(least, rel=1e-6, abs=1e-12)
    assert problem.structure.allows(rivals.answer(rivals.nearest))
    if 1e-9 < least < math.inf:  # no outcomes of at least 0 can cost less than nothing
        assert fresh().closest(least * 0.9999, 10**6) > least * 0.9999
        assert fresh().closest(least * 1.0001, 10**6) <= least * 1.0001


@pytest.mark.parametrize("family", [Gaussian, Bernoulli, Poisson, Exponential])
@pytest.mark.parametrize("name", STRUCTURES)
def test_the_certificate_agrees_with_brute_force(name, family):
    structure, rng = STRUCTURES[name], np.random.default_rng(1)
    for case in range(6):
        sense = "max" if case % 2 and structure.any_sign else "min"
        sigma = [rng.uniform(0.1, 1, structure.n)] if family is Gaussian else []
        problem = Problem(structure, family=plain(family, *sigma), sense=sense)
        means, counts = rng.uniform(0.05, 1, structure.n), np.ceil(300 ** rng.random(structure.n))
        if case >= 4:  # ties, and means at the bounds
            means = np.round(4 * means) / 4
        if family is Gaussian and structure.any_sign:
            means -= 0.4
        check(problem, 0.05 * (case % 3 == 2), means, counts)


@pytest.mark.parametrize("lone", [0.01, -0.01])
@pytest.mark.parametrize("name", ["knapsack", "at-most"])
def test_the_empty_set_is_a_rival_and_a_leader_like_any_other(name, lone):
    structure = STRUCTURES[name]
    means = np.append(lone, -np.ones(structure.n - 1))
    check(Problem(structure, family=plain(Gaussian, 1)), 0, means, np.full(structure.n, 50.0))


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.parametrize("units", [[[0, 1], [2], [3, 4, 5], [6]], [[0, 1], [1, 2], [2, 3, 0], [4]]])
def test_units_of_several_arms_shared_or_not(units, epsilon):
    problem = Problem(TopK(4, 2), family=plain(Gaussian, 1), units=units)
    for rng in map(np.random.default_rng, range(8)):
        check(problem, epsilon, rng.normal(size=problem.n_arms), rng.uniform(1, 99, problem.n_arms))


def test_a_large_lattice_needs_few_branches_and_too_few_certify_nothing():
    structure = Path(nx.grid_2d_graph(7, 7).edges, (0, 0), (6, 6))
    problem, rng = Problem(structure, family=plain(Gaussian, 1)), np.random.default_rng(0)
    means, counts = rng.normal(size=structure.n), rng.uniform(20, 200, structure.n)
    rivals = make_rivals(ask(problem, "best-action"))
    rivals.glr.means[:] = means
    rivals.follow()
    rivals.glr.weigh(counts)
    rivals.closest(math.inf, 3)
    assert not rivals.certain
    masks = np.eye(structure.n)[structure.enumerate()].sum(axis=1)
    gains = np.delete(masks - masks[(masks @ means).argmax()], (masks @ means).argmax(), 0)
    expected = ((gains @ means) ** 2 / (2 * gains**2 @ (1 / counts))).min()
    assert rivals.closest(math.inf, len(masks) // 10) == pytest.approx(expected)
    assert rivals.certain
