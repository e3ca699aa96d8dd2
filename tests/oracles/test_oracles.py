"""Oracles and the coverage reward against brute force on dense matrices."""

import collections
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from combgym import Instance, Problem
from combgym.oracles import make_oracle
from combgym.rewards import Coverage
from combgym.structures import TopK

PROBABILITIES = [0, 0.1, 0.25, 0.5, 0.9, 1]


@st.composite
def coverage(draw, values=PROBABILITIES):
    n, targets = draw(st.integers(1, 6)), draw(st.integers(1, 4))
    edges = draw(arrays(bool, (n, targets)))
    edges[0, 0] = True
    matrix = edges * draw(arrays(float, (n, targets), elements=st.sampled_from(values)))
    weights = draw(arrays(float, targets, elements=st.sampled_from([0, 1, 2.5])))
    owners, ends = np.nonzero(edges)
    units = [np.flatnonzero(owners == unit) for unit in range(n)]
    problem = Problem(TopK(n, draw(st.integers(1, n))), Coverage(ends, weights), units=units)

    def value(units):
        return weights @ (1 - np.prod(1 - matrix[list(units)], axis=0))

    return problem, matrix[edges], value


def every_set(problem):
    return itertools.combinations(range(problem.n_units), problem.structure.k)


@given(coverage())
def test_value_and_exact_oracle(case):
    problem, means, value = case
    instance = Instance(problem, means)
    for units in every_set(problem):
        assert instance.value(problem.action(units)) == pytest.approx(value(units))
    assert instance.best.value == pytest.approx(max(map(value, every_set(problem))))
    assert instance.greedy.value >= (1 - 1 / np.e) * instance.best.value - 1e-12


@given(st.one_of(coverage(), coverage([-0.7, 0, 0.3, 0.8, 1.9])))
def test_each_greedy_step_takes_a_largest_gain_even_outside_the_unit_interval(case):
    problem, means, value = case
    order = make_oracle(problem, "greedy").solve(means).tolist()
    assert len(set(order)) == problem.structure.k
    for step in range(len(order)):
        others = set(range(problem.n_units)) - set(order[:step])
        best = max(value([*order[:step], unit]) for unit in others)
        assert value(order[: step + 1]) == pytest.approx(best)


@given(st.one_of(coverage(), coverage([-0.7, 0, 0.3, 0.8, 1.9])))
def test_no_swap_improves_on_local_search(case):
    problem, means, value = case
    found = set(np.flatnonzero(make_oracle(problem, "local-search")(means)))
    neighbours = [units for units in every_set(problem) if len(found - set(units)) <= 1]
    assert value(found) == pytest.approx(max(map(value, neighbours)))


@given(st.lists(st.integers(-3, 3), min_size=6, max_size=6), st.sampled_from(["max", "min"]))
def test_linear_oracle_on_units_of_several_arms(means, sense):
    units = [[0, 1], [2], [3, 4, 5], [1, 5]]
    problem = Problem(TopK(4, 2), family="gaussian", units=units, sense=sense)
    totals = sorted(problem.sign * sum(means[arm] for arm in unit) for unit in units)
    assert Instance(problem, means).best.value == sum(totals[-2:])


@pytest.mark.parametrize("name", ["exact", "greedy", "local-search"])
@pytest.mark.parametrize("reward", [None, Coverage([0, 1, 2, 3])])
def test_ties_break_evenly(name, reward):
    oracle = make_oracle(Problem(TopK(4, 2), reward), name)
    picks = collections.Counter(oracle([0.5] * 4).tobytes() for _ in range(1200))
    assert len(picks) == 6
    assert all(abs(count - 200) < 4 * 12.9 for count in picks.values())  # 4 standard errors


@pytest.mark.parametrize("name", ["exact", "greedy", "local-search"])
@pytest.mark.parametrize("reward", [None, Coverage([0, 1, 2, 3])])
def test_unavailable_units_are_passed_over(name, reward):
    oracle = make_oracle(Problem(TopK(4, 2), reward), name)
    with oracle.masked.only([0, 1, 1, 1]):
        assert oracle([0.9, 0.1, 0.5, 0.3]).tolist() == [0, 0, 1, 1]
    assert oracle([0.9, 0.1, 0.5, 0.3]).tolist() == [1, 0, 1, 0]


def test_large_problems_are_not_listed_and_their_best_is_not_called_optimal():
    problem = Problem(TopK(60, 10), Coverage(np.arange(60) % 7))
    with pytest.raises(ValueError, match="more than 200,000 sets"):
        make_oracle(problem, "exact")
    assert not Instance(problem, np.linspace(0, 1, 60)).best.optimal


@pytest.mark.parametrize(("result", "message"), [([1, 1, 1], "exactly 2"), ([0, 2], "shape")])
def test_a_function_that_returns_no_action_is_told_so(result, message):
    with pytest.raises(ValueError, match=message):
        make_oracle(Problem(TopK(3, 2)), lambda means: result)([0, 0, 0])
