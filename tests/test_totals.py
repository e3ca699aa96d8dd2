"""Totals against NumPy's own mean and variance."""

import numpy as np
import pytest

from combgym import Problem
from combgym.families import Gaussian
from combgym.structures import TopK
from combgym.totals import Totals

PROBLEM = Problem(TopK(4, 1), family=Gaussian(1.0))


def one_by_one(arms, values):
    totals = Totals(PROBLEM)
    totals.keep_variances()
    for arm, value in zip(arms, values, strict=True):
        totals.update([arm], np.full(4, value))
    return totals


def merged(arms, values):
    totals = Totals.of(arms[:0], values[:0], 4)
    for part in (slice(0, 2), slice(2, 30), slice(30, None)):
        totals.merge(Totals.of(arms[part], values[part], 4))
    return totals


def from_means(arms, values):
    totals = Totals.of(arms, values, 4)
    return Totals.from_means(totals.counts, totals.means, totals.variances)


def from_sums(arms, values):
    totals = Totals.of(arms, values, 4)
    return Totals.from_sums(PROBLEM, totals.counts, totals.sums, variances=totals.variances)


@pytest.mark.parametrize("build", [one_by_one, merged, from_means, from_sums])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_means_and_variances_keep_their_digits(build, offset):
    rng = np.random.default_rng(0)
    arms, values = rng.integers(3, size=90), offset + rng.normal(0, 0.01, 90)
    totals, groups = build(arms, values), [values[arms == arm] for arm in range(3)]
    assert totals.counts.tolist() == [*map(len, groups), 0]
    assert totals.unseen == 1
    np.testing.assert_allclose(totals.means, [*map(np.mean, groups), 0], rtol=0, atol=1e-8)
    # A sum of squares would be wrong in the first digit.
    np.testing.assert_allclose(totals.variances, [*map(np.var, groups), 0], rtol=1e-6)
