import itertools
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse

import agents
from combgym import Problem
from combgym.structures import Constraints, constraints
from combgym.structures.milp import milp

ALL = np.array(list(itertools.product([0, 1], repeat=10)), float)


@pytest.mark.parametrize("seed", range(4))
def test_tiny_huge_and_nearly_tied_scores_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    matrix, noise = rng.random((2, 10)), 1e-9 * rng.random(10)
    structure, allowed = Constraints(matrix, high=2), ALL[(ALL @ matrix.T <= 2).all(axis=1)]
    pushed = rng.random(10) - 1e9 * (rng.random(10) < 0.3)
    for scores in [1 - noise, pushed, rng.normal(size=10) * 1e-200, rng.normal(size=10) * 1e200]:
        action = structure.best(scores)
        assert (matrix @ action <= 2).all()
        assert (allowed @ scores).max() - action @ scores <= 1e-13 * abs(scores).max()


def test_a_sparse_assignment_matches_scipy():
    ones, scores = np.ones((1, 12)), np.random.default_rng(0).normal(size=(12, 12))
    matrix = sparse.vstack([sparse.kron(np.eye(12), ones), sparse.kron(ones, np.eye(12))])
    structure = Constraints(matrix, 1, 1)
    assert structure == Constraints(matrix.toarray().tolist(), [1] * 24, 1)
    best = scores[optimize.linear_sum_assignment(scores, maximize=True)].sum()
    assert structure.best(scores.ravel()) @ scores.ravel() == pytest.approx(best)


def test_rounding_is_forgiven_but_not_the_solvers_tolerance():
    assert Constraints([0.1, 0.2], high=0.3).best(1).all()
    assert Constraints([0.1, 0.2 + 1e-9], high=0.3).best([1, 2]).tolist() == [0, 1]


def test_why_not_names_the_row_and_the_bound():
    structure = Constraints([[1, 1, 0], [0, 2, 3]], low=[1, None], high=[np.inf, 4])
    assert re.search(r"row 0 .* total of 0\..* at least 1", structure.why_not([0, 0, 1]))
    assert re.search(r"row 1 .* total of 5\..* at most 4", structure.why_not([0, 1, 1]))


def test_sets_that_are_too_hard_to_list_count_as_many(monkeypatch):
    monkeypatch.setattr(constraints, "_MOST_LISTING_WORK", 0)
    structure = Constraints([1, 1], high=1)
    assert structure.count(10) == 11
    with pytest.raises(ValueError, match="too hard to list"):
        structure.enumerate()


def test_the_solver_prints_nothing():
    """On these, the solver of SciPy 1.17 prints into a C buffer, which is flushed at exit."""
    program = """
import numpy as np
from combgym.structures import Constraints
for rng in map(np.random.default_rng, (47, 101, 237)):
    matrix = rng.integers(0, 100, (2, 20))
    Constraints(matrix, high=matrix.sum(axis=1) / 3).best(rng.random(20))
print("end")
"""
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment)
    assert done.stdout.split() == [b"end"]


def test_other_output_during_a_solve_is_kept(monkeypatch, capfd):
    printed = b"HighsMipSolverData::x\nmine\n"
    monkeypatch.setattr(optimize, "milp", lambda costs, constraints: os.write(1, printed))
    milp([1])
    assert capfd.readouterr().out == "mine\n"


def test_the_solver_gets_the_int32_indices_that_scipy_1_13_needs(monkeypatch, tmp_path):
    solve, kinds = optimize.milp, set()

    def spy(costs, constraints, **options):
        for rule in constraints:
            kinds.update([rule.A.indices.dtype.name, rule.A.indptr.dtype.name])
        return solve(costs, constraints=constraints, **options)

    monkeypatch.setattr(optimize, "milp", spy)
    wide = sparse.csr_array(([1.0, 1.0, 1.0], np.arange(3), np.array([0, 3])))
    agents.CTS(Problem(Constraints(wide, high=2)), seed=0).save(tmp_path / "a.agent")
    assert agents.load(tmp_path / "a.agent").act().sum() == 2
    assert kinds == {"int32"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([2, 2], 3, 3), "No set of units meets all the constraints"),
        (([2, 2], None, 1), "allow nothing but the empty set"),
        (([1, 1], 2, 1), "Row 0 has low 2 above high 1"),
        (([1, 1],), "both None"),
        (([[1, 1], [1]], 0, 1), "rows of equal length"),
        (([[[1]]], 0, 1), "rows of equal length"),
        (([1, np.nan], 0, 1), "A[0, 1] is nan"),
        (([], 0, 1), "A has shape (1, 0)"),
        (([1, 1], [0, 0], 1), "low has shape (2,)"),
        (([1, 1], 0, np.nan), "high is nan"),
        (([1, 1], np.inf), "low is inf"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Constraints(*arguments)


ROWS = {"spend": {"c": 5, "a": 1, "b": 2}, "count": {"b": 1, "c": 1, "a": 1}}
TABLE = pd.DataFrame(ROWS).T


@pytest.mark.parametrize("matrix", [ROWS, TABLE], ids=["dict", "DataFrame"])
@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_units_and_bounds_are_matched_by_label(matrix, kind, tmp_path):
    rules = Constraints(
        matrix, kind({"count": 1, "spend": -np.inf}), kind({"count": 2, "spend": 3})
    )
    assert Problem(rules).unit_labels == ["c", "a", "b"]
    problem = Problem(rules, unit_labels=list("abc"))
    agents.CTS(problem, seed=0).save(tmp_path / "a.agent")
    for structure in (problem.structure, agents.load(tmp_path / "a.agent").problem.structure):
        assert sorted(structure.sets()) == [[0], [0, 1], [1]]
        assert structure.best(pd.Series({"c": 9, "b": 1, "a": -1})).tolist() == [0, 1, 0]
        assert structure.why_not({"b": 1, "c": 0, "a": 1}) is None


@pytest.mark.parametrize(
    "matrix",
    [
        pd.Series({2: 5, 0: 1, 1: 2}),
        {2: 5, 0: 1, 1: 2},
        [pd.Series({2: 5, 0: 1, 1: 2}), {1: 2, 2: 5, 0: 1}],
        {"spend": [1, 2, 5]},
        pd.DataFrame([[1, 2, 5]]),
        sparse.dok_array(np.array([[1.0, 2, 5]])),
    ],
)
def test_every_form_of_a_row_gives_each_unit_its_own_coefficient(matrix):
    problem = Problem(Constraints(matrix, high=3), unit_labels=range(3))
    assert problem.structure.A.toarray()[-1].tolist() == [1, 2, 5]


@pytest.mark.parametrize(
    ("matrix", "high", "message"),
    [
        ([[1, 1], [5, 5]], pd.Series({"spend": 10, "count": 1}), "no entry named 'spend'"),
        (TABLE, {"spend": 3}, "high leaves out 'count'"),
        ([{"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 1}], 1, "Row 1 of A leaves out 'c'"),
        (TABLE.rename(columns={"c": "d"}), 3, "no entry named 'd'"),
        (TABLE.rename(columns={"c": "a"}), 3, "names 'a' twice"),
    ],
)
def test_labels_that_do_not_match_are_refused(matrix, high, message):
    with pytest.raises(ValueError, match=message):
        Problem(Constraints(matrix, high=high), unit_labels=list("abc"))


def test_numbered_bounds_follow_their_rows():
    for high in (pd.Series([np.inf, 5]), pd.Series({1: 5, 0: np.inf})):
        assert Constraints([[1, 1], [5, 5]], high=high).high.tolist() == [np.inf, 5]
