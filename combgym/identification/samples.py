"""All that a stopping rule knows of the outcomes."""

from typing import Any, Self

import numpy as np

from combgym.checks import reals
from combgym.compiled import Part, compiled, kernel
from combgym.families import Bernoulli, Family
from combgym.problem import Problem

_OMITTED = object()


@compiled
class Samples(Part):
    """Each arm's count, its sum, and the sum of its squared deviations from its average.

    An agent shares `counts` and `sums` with its own statistics, and stores those itself.
    """

    counts: np.ndarray
    sums: np.ndarray
    deviations: np.ndarray
    low: float
    high: float

    state_fields = ("deviations",)

    def __init__(self, family: Family, counts: np.ndarray, sums: np.ndarray) -> None:
        self.counts, self.sums, self.deviations = counts, sums, np.zeros(len(counts))
        self.low, self.high = family.low, family.high

    @classmethod
    def from_totals(
        cls, family: Family, n: int, counts: Any, sums: Any, squares: Any, variances: Any = None
    ) -> Self:
        """From the `n` arms' totals, in order. A variance that they leave open is the worst."""
        counts, sums = reals("counts", counts, n, low=0), reals("sums", sums, n)
        means = sums / np.where(counts > 0, counts, 1)
        allowed, width = np.clip(means, family.low, family.high), family.high - family.low
        slack = 1e-12 * abs(allowed) + (1e-5 * width if np.isfinite(width) else 0)
        beyond = abs(means - allowed) > slack
        for arm in np.flatnonzero(np.where(counts > 0, beyond, sums != 0))[:1]:
            raise ValueError(
                f"{counts[arm]:g} outcomes of {family!r} cannot add up to sums[{arm}], "
                f"{sums[arm]:g}. Give the counts first and the sums second."
            )
        samples = cls(family, counts, sums)
        if isinstance(family, Bernoulli) or (squares is None and variances is None):
            worst = np.full(n, np.inf)
            if np.isfinite(family.high - family.low):
                worst = np.maximum((means - family.low) * (family.high - means), 0)
            samples.deviations[:] = counts * np.where(counts > 0, worst, 0)
            return samples
        if squares is None:
            samples.deviations[:] = counts * reals("variances", variances, n, low=0)
            return samples
        squares = reals("squares", squares, n, low=0)
        deviations = squares - sums * means
        for arm in np.flatnonzero(deviations < -1e-9 * squares)[:1]:
            raise ValueError(
                f"squares[{arm}] is {squares[arm]:g}, less than any {counts[arm]:g} outcomes that "
                f"add up to {sums[arm]:g} have. Give the sum of each arm's squared outcomes."
            )
        samples.deviations[:] = np.maximum(deviations, 0) + 1e-15 * squares  # rounding: err high
        return samples

    @classmethod
    def from_labelled(cls, problem: Problem, counts: Any, sums: Any, **spreads: Any) -> Self:
        """From a user's totals. An arm that the labels of `counts` leave out has no outcomes."""
        n, totals = problem.n_arms, {"sums": sums, "squares": None} | spreads
        counts = reals("counts", problem.by_arm("counts", counts, missing=0), n, low=0)
        for name, given in totals.items():
            ordered = problem.by_arm(name, given, missing=_OMITTED)
            if ordered is not given:
                for arm in (a for a in np.flatnonzero(counts) if ordered[a] is _OMITTED):
                    raise ValueError(
                        f"{name} leaves out {problem.arm_labels[arm]!r}, which has "
                        f"{counts[arm]:g} outcomes. Give a value for every arm that has any."
                    )
                totals[name] = [0 if value is _OMITTED else value for value in ordered]
        return cls.from_totals(problem.family, n, counts, **totals)

    @kernel
    def add_deviation(self, arm: int, outcome: float) -> None:
        """Welford's update. Call it before the outcome enters `counts` and `sums`."""
        count = self.counts[arm]
        if count > 0:
            self.deviations[arm] += (outcome - self.sums[arm] / count) ** 2 * count / (count + 1)

    @kernel
    def mean(self, arm: int) -> float:
        return min(max(self.sums[arm] / self.counts[arm], self.low), self.high)

    @kernel
    def variance(self, arm: int) -> float:
        return self.deviations[arm] / self.counts[arm]

    def after_load(self) -> None:
        if not (self.deviations >= 0).all():
            raise ValueError("a sum of squared deviations is not one that outcomes could give")
