"""Slates against brute force and SciPy, and the way between actions and names."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import combgym
from combgym.structures.slates import Slates


@pytest.mark.parametrize(("n", "k"), [(1, 1), (4, 1), (3, 3), (5, 3)])
def test_the_oracle_and_the_sets_match_brute_force(n, k):
    slates, rng = Slates(n, k), np.random.default_rng(0)
    every = [np.add(order, n * np.arange(k)) for order in itertools.permutations(range(n), k)]
    assert sorted(slates.enumerate().tolist()) == sorted(units.tolist() for units in every)
    for scores in [*rng.normal(size=(10, n * k)), *rng.integers(-2, 2, (10, n * k))]:
        action = slates.best(scores)
        assert slates.why_not(action) is None
        assert action @ scores == pytest.approx(max(scores[units].sum() for units in every))


def test_a_large_case_matches_scipy():
    scores = np.random.default_rng(0).normal(size=(12, 40))
    _, items = linear_sum_assignment(scores, maximize=True)
    slates = Slates(40, 12)
    assert slates.names(slates.best(scores.ravel())) == items.tolist()


def test_only_full_slates_of_different_items_are_allowed():
    slates = Slates(["x", "y", "z"], 2)
    for action in itertools.product((0, 1), repeat=6):
        wanted = sum(action[:3]) == sum(action[3:]) == 1 and action[:3] != action[3:]
        assert slates.allows(np.flatnonzero(action)) == (slates.why_not(action) is None) == wanted
    assert "'y' more than once" in slates.why_not([0, 1, 0, 0, 1, 0])
    assert "0 items in position 2" in slates.why_not([0, 1, 0, 0, 0, 0])


def test_slates_and_clicks_go_by_name_and_in_order():
    slates = Slates(["x", "y", "z"], 2)
    problem = combgym.Problem(slates)
    action = slates.action(["z", "x"])
    assert slates.names(action) == ["z", "x"]
    assert problem.names(action) == [("z", 1), ("x", 2)]
    observation = problem.observation(slates.clicks(["z", "x"], clicked=["x"]))
    assert observation["played"].tolist() == observation["observed"].tolist() == action.tolist()
    assert observation["outcomes"].tolist() == [0, 0, 0, 1, 0, 0]


def test_the_definition_holds_the_names_and_the_effects():
    slates = Slates(["x", "y", "z"], 2, [1, 0.5])
    assert Slates(**slates.definition()) == slates != Slates(["x", "y", "z"], 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Slates(2, 3), "k is 3"),
        (lambda: Slates([], 1), "empty"),
        (lambda: Slates("xyz", 1), "list of the items' names"),
        (lambda: Slates(["x", "x"], 1), "'x' 2 times"),
        (lambda: Slates(3, 2, [1, 0]), r"position_effects\[1\] is 0"),
        (lambda: Slates(3, 2, [1, 0.5, 0.2]), "2 numbers"),
        (lambda: Slates(2000, 1000), "1,000,000 pairs"),
        (lambda: Slates(3, 2).action([0]), "each of 2 positions"),
        (lambda: Slates(3, 2).action([0, 7]), "no item named 7"),
        (lambda: Slates(3, 2).clicks([0, 1], [2]), "2 was clicked, but not shown"),
    ],
)
def test_bad_input_is_refused_in_words(call, words):
    with pytest.raises(ValueError, match=words):
        call()
