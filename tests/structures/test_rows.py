"""`Structure.best` and the oracles, given a row for each run."""

import numpy as np
import pandas as pd
import pytest

import combgym
from combgym.experiments.fingerprints import fingerprint
from combgym.oracles import make_oracle
from combgym.structures import Path, Structure, TopK

SCORES = np.random.default_rng(0).random((6, 5))
TOP_TWO = np.sort(SCORES)[:, [-2]] <= SCORES


class Largest(Structure):
    def best(self, scores):
        return np.ravel(scores) >= np.sort(scores, axis=None)[-2]


def top_two(means):
    return means >= np.sort(means)[-2]


SOLVERS = {
    "built-in": lambda: TopK(5, 2).best,
    "own": lambda: Largest(5, 2).best,
    "oracle": lambda: make_oracle(combgym.Problem(TopK(5, 2))),
    "oracle on own": lambda: make_oracle(combgym.Problem(Largest(5, 2))),
    "function": lambda: make_oracle(combgym.Problem(TopK(5, 2)), top_two),
}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.ndarray.tolist, pd.DataFrame])
def test_each_row_gets_its_best_set(solver, form):
    solve = SOLVERS[solver]()
    assert np.array_equal(solve(form(SCORES)), TOP_TWO)
    assert np.array_equal(solve(form(SCORES[:1])), TOP_TWO[:1])
    assert np.array_equal(solve(SCORES[3]), TOP_TWO[3])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.where(np.arange(30).reshape(6, 5) == 13, np.nan, 0), r"s\[2\]\[3\] is nan"),
        (SCORES[:, :4], r"s\[0\] has shape \(4,\)"),
        ([[1, 2, 3, 4, 5], [1, 2]], r"s\[1\] has shape \(2,\)"),
        ([[1, 2, 3, 4, 5], 1], r"s\[1\] has shape \(1,\)"),
        (np.zeros((2, 3, 5)), r"s\[0\] has shape \(3, 5\)"),
    ],
)
def test_a_bad_row_is_named(solver, rows, message):
    with pytest.raises(ValueError, match=message):
        SOLVERS[solver]()(rows)


def test_one_row_is_still_checked():
    with pytest.raises(ValueError, match=r"scores\[1\] is inf"):
        TopK(3, 1).best(np.array([0, np.inf, 1]))


def test_a_path_checks_the_signs_of_each_row():
    path = Path([(0, 1), (0, 2), (1, 2), (2, 1), (1, 3), (2, 3)], 0, 3)
    scores = -np.random.default_rng(1).random((8, 6))
    assert np.array_equal(path.best(scores), [path.best(row) for row in scores])
    scores[5, 0] = 1
    with pytest.raises(ValueError, match="Row 5: The edge"):
        path.best(scores)


def test_resuming_sees_an_edit_of_best():
    def structure(best):
        return type("Own", (Structure,), {"best": best})(3)

    positive, again, negative = lambda _, s: s > 0, lambda _, s: s > 0, lambda _, s: s < 0
    digests = [fingerprint(structure(best)).digest for best in (positive, again, negative)]
    assert digests[0] == digests[1] != digests[2]
