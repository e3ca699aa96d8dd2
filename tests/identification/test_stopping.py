import math

import numpy as np
import pytest
from scipy import optimize, special

from agents import StoppingRule
from combgym import Problem
from combgym.identification.thresholds import gaussian_constant, general_constant

GAUSSIAN = Problem.from_labels("abcd", 3, family="gaussian", sigma=0.5)
COUNTS, MEANS = np.array([100, 400, 50, 10]), np.array([0.2, 0.9, 0.5, 0.0])


@pytest.mark.parametrize(
    ("x", "gaussian", "general"),
    [(1, 2.5071, 9.1045), (5, 6.7573, 15.1914), (10, 11.9546, 21.4468)],
)
def test_the_constants_match_the_table(x, gaussian, general):
    assert gaussian_constant(x) == pytest.approx(gaussian, abs=5e-5)
    assert general_constant(x) == pytest.approx(general, abs=5e-5)


@pytest.mark.parametrize("x", [1e-3, 0.3, 40, 700])
def test_the_gaussian_constant_matches_scipy(x):
    def bound(lam):
        mixture = 2 * lam * (1 - np.log(4 * lam)) + np.log(special.zeta(2 * lam))
        return (mixture - np.log(1 - lam) / 2 + x) / lam

    best = optimize.minimize_scalar(bound, bounds=(0.5, 1), options={"xatol": 1e-10})
    assert gaussian_constant(x) == pytest.approx(best.fun, rel=1e-7)


def test_the_thresholds_by_hand():
    x, log = math.log(3 / 0.05) / 2, math.log(1000 * 3 / 2)
    for problem, kind, expected in (
        (GAUSSIAN, "heuristic", math.log((1 + math.log(1000)) / 0.05)),
        (GAUSSIAN, "paper", 4 * math.log(4 + log) + 2 * gaussian_constant(x)),
        (Problem.from_labels("abcd", 3), "paper", 6 * math.log(1 + log) + 2 * general_constant(x)),
    ):
        rule = StoppingRule(problem, delta=0.05, threshold=kind)
        assert rule.standing(COUNTS, COUNTS * MEANS, 1000).threshold == pytest.approx(expected)


def test_the_standing_from_counts_and_sums():
    standing = StoppingRule(GAUSSIAN, threshold="paper").standing(COUNTS, COUNTS * MEANS)
    assert (GAUSSIAN.names(standing.leader), GAUSSIAN.names(standing.rival)) == (["b"], ["c"])
    assert standing.evidence == pytest.approx(0.4**2 / (2 * 0.25 * (1 / 400 + 1 / 50)))
    assert not standing.done
    assert (
        StoppingRule(GAUSSIAN, epsilon=0.2, threshold="paper").standing(COUNTS, COUNTS * MEANS).done
    )
    assert StoppingRule(GAUSSIAN, threshold="paper").standing(2 * COUNTS, 2 * COUNTS * MEANS).done


def test_an_unseen_arm_leaves_no_evidence_and_does_not_lead():
    standing = StoppingRule(GAUSSIAN).standing([900, 900, 0, 900], [-900, -9000, 0, -9000])
    assert (GAUSSIAN.names(standing.leader), GAUSSIAN.names(standing.rival)) == (["a"], ["c"])
    assert (standing.evidence, standing.done) == (0, False)


@pytest.mark.parametrize("delta", [0, 1, -0.1, math.nan, "0.1"])
def test_delta_must_be_a_probability(delta):
    with pytest.raises(ValueError, match=r"delta is .* in \(0, 1\)"):
        StoppingRule(GAUSSIAN, delta=delta)


@pytest.mark.parametrize("counts", [[2, 1], [2, 0]])
def test_impossible_sums_are_refused(counts):
    with pytest.raises(ValueError, match=r"cannot add up to sums\[1\]"):
        StoppingRule(Problem.from_labels("ab")).standing(counts, [1, 5])
