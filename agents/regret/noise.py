"""Each arm's noise σ: as it was stated, from the family's variance, or from the outcomes."""

import math
from typing import Any, ClassVar

import numpy as np

from combgym.checks import reals
from combgym.compiled import Part, compiled, kernel, required
from combgym.compiled.part import Names
from combgym.families import Exponential, Family, Gaussian, Poisson
from combgym.indices import Indices
from combgym.problem import Problem
from combgym.totals import Totals

#: Stands for σ until an outcome gives a scale. Agent files hold sums in this unit.
NOMINAL = 0.5

_GROWTH = 0.125  # by how much the outcomes grow from one refit to the next
_POOLED = 2.0  # how many outcomes the other arms' variance is worth
_ROUNDING = 1e-13  # outcomes this close, relative to their size, are equal
_FLOOR = 1e-9  # σ is at least this share of the typical one, since agents divide by it


@compiled
class Noise(Part):
    """A `sigma` that never changes. Its subclasses rewrite that array, so others may share it."""

    sigma: np.ndarray

    is_fixed = True
    has_scale = True  # whether `sigma` says anything yet

    def __init__(self, sigma: np.ndarray) -> None:
        self.sigma = sigma

    @kernel
    def add_outcomes(self, statistics: Totals, arms: Indices, outcomes: np.ndarray) -> bool:
        """Take in a round, and pass it on. True if the σ of other arms has changed too."""
        for arm in arms:
            self.add(arm, outcomes[arm])
            statistics.add(arm, outcomes[arm])
        return self.end_round()

    @kernel
    def add(self, arm: int, outcome: float) -> None:
        """Call just before the statistics add this outcome."""

    @kernel
    def end_round(self) -> bool:
        """Call after a round's outcomes. True if the σ of other arms has changed too."""
        return False

    def option(self) -> np.ndarray | None:
        """The `sigma` of an agent that has this noise."""
        return self.sigma if self.is_fixed else None


class FittedNoise(Noise):
    """An arm's σ follows each of its outcomes. What the arms share is refitted ever more rarely."""

    statistics: Totals
    typical: float  # the σ of an unseen arm; 0 until the outcomes give a scale
    log_t: float
    until_refit: int  # outcomes

    is_fixed = False
    state_fields: ClassVar[Names] = ("sigma", "typical", "log_t", "until_refit")

    def __init__(self, statistics: Totals) -> None:
        super().__init__(np.full(len(statistics.counts), NOMINAL))
        self.statistics = statistics

    @required
    def refit(self) -> None:
        """Set `typical`, and the σ of every arm."""
        raise NotImplementedError

    @kernel
    def end_round(self) -> bool:
        if self.until_refit > 0:
            return False
        total = 0.0
        for count in self.statistics.counts:
            total += count
        self.log_t = math.log(self.statistics.rounds + 2)
        self.until_refit = max(int(min(_GROWTH * total, 1 + self.statistics.rounds)), 1)
        if total > 0:
            self.refit()
        return True

    @property
    def has_scale(self) -> bool:  # type: ignore[override]
        return self.typical > 0

    def after_load(self) -> None:
        numbers = np.append(self.sigma, [self.typical, self.log_t])
        if not (np.isfinite(numbers).all() and numbers.min() >= 0 and self.sigma.min() > 0):
            raise ValueError("the estimate of the noise is not one that outcomes could give")
        self.end_round()


@compiled
class FamilyNoise(FittedNoise):
    """The family's own standard deviation, where that grows with the mean.

    At the average m itself, an unlucky start would shrink σ and hide the arm for good. So σ is the
    one for which a Gaussian bound reaches as far as the family's: (q - m) / √(2L / n), where q is
    the largest mean with n KL(m, q) <= L. As n grows, σ² tends to the family's variance at m.
    L is ln t. For costs it is 1, since there an unlucky start widens σ.
    """

    family: Family
    is_cost: bool

    def __init__(self, problem: Problem, statistics: Totals) -> None:
        super().__init__(statistics)
        self.family, self.is_cost = problem.family, problem.sense == "min"

    @kernel
    def deviation(self, arm: int, count: float, total: float) -> float:
        mean = total / count
        budget = (1.0 if self.is_cost else max(self.log_t, 1.0)) / max(count, 1.0)
        return (self.family.limit(arm, mean, budget, 1.0) - mean) / math.sqrt(2 * budget)

    @kernel
    def add(self, arm: int, outcome: float) -> None:
        statistics = self.statistics
        sigma = self.deviation(arm, statistics.counts[arm] + 1, statistics.sums[arm] + outcome)
        if sigma > 0:
            self.sigma[arm] = sigma
        self.until_refit = 0 if sigma > 0 and self.typical == 0 else self.until_refit - 1

    @kernel
    def refit(self) -> None:
        counts, sums, sigma = self.statistics.counts, self.statistics.sums, self.sigma
        total, weight = 0.0, 0.0
        for arm in range(len(sigma)):
            sigma[arm] = self.deviation(arm, counts[arm], sums[arm]) if counts[arm] > 0 else 0.0
            total, weight = total + counts[arm] * sigma[arm], weight + counts[arm]
        self.typical = total / weight
        for arm in range(len(sigma)):
            if sigma[arm] == 0:  # unseen, or its waiting times were all rounded to 0
                sigma[arm] = (self.typical or NOMINAL) / max(counts[arm], 1.0)


@compiled
class EstimatedNoise(FittedNoise):
    """Each arm's own sample variance, with two safeguards: σ² = (S + 2P + wV) / (f + 2 + w).

    `S` is the sum of the arm's squared deviations, and `f` its degrees of freedom. `P` is the
    variance pooled over the arms. A few outcomes can lie close together by luck, so those that the
    arm lacks, w = max(2 ln t - f, 0), are taken to vary by `V`: as much as the outcomes of all arms
    do, plus this arm's squared distance from their average. As w grows with t, an arm that seemed
    poor and steady is tried again. All of this is a heuristic, and is free of units and of origin.
    """

    squares: np.ndarray  # S
    freedom: np.ndarray  # f
    pooled: float  # P
    centre: float  # the average of all outcomes

    state_fields: ClassVar[Names] = ("squares", "freedom", "pooled", "centre")

    def __init__(self, statistics: Totals) -> None:
        super().__init__(statistics)
        self.squares, self.freedom = np.zeros((2, len(self.sigma)))

    @kernel
    def deviation(self, arm: int, mean: float) -> float:
        if self.typical == 0:  # the arms tie, and any σ that survives rounding explores them evenly
            return abs(self.centre) or NOMINAL
        lacking = max(2 * self.log_t - self.freedom[arm], 0.0)
        cautious = self.typical**2 + (mean - self.centre) ** 2
        squares = self.squares[arm] + _POOLED * self.pooled + lacking * cautious
        sigma = math.sqrt(squares / (self.freedom[arm] + _POOLED + lacking))
        return max(sigma, _FLOOR * self.typical, _ROUNDING * abs(mean))

    @kernel
    def add(self, arm: int, outcome: float) -> None:
        """Welford's update. A discount counts the arm's own outcomes: idleness adds no noise."""
        statistics = self.statistics
        count, discount = statistics.counts[arm], statistics.discount
        if count > 0:
            square = (outcome - statistics.mean(arm)) ** 2 * max(count, 1.0) / (max(count, 1.0) + 1)
            if not square < 1e200:
                raise ValueError("Two outcomes are over 1e100 apart. Correct or rescale them.")
            self.squares[arm] = discount * self.squares[arm] + square
            self.freedom[arm] = discount * self.freedom[arm] + 1
        self.sigma[arm] = self.deviation(arm, (statistics.sums[arm] + outcome) / (count + 1))
        is_first_spread = self.typical == 0 and outcome != self.centre
        self.until_refit = 0 if is_first_spread else self.until_refit - 1

    @kernel
    def refit(self) -> None:
        """Arms weigh about alike in P and V, or the one most played would drown the others."""
        statistics, counts = self.statistics, self.statistics.counts
        total = outcomes = middle = seen = squares = freedom = 0.0
        for arm in range(len(counts)):
            squares += self.squares[arm] / (self.freedom[arm] + _POOLED)
            freedom += self.freedom[arm] / (self.freedom[arm] + _POOLED)
            if counts[arm] > 0:
                total, outcomes = total + statistics.sums[arm], outcomes + counts[arm]
                seen += 1
                middle += (statistics.mean(arm) - middle) / seen
        self.centre, self.pooled = total / outcomes, squares / freedom if freedom > 0 else 0.0
        between = 0.0
        for arm in range(len(counts)):
            if counts[arm] > 0:
                between += (statistics.mean(arm) - middle) ** 2 / seen
        typical = math.sqrt(self.pooled + between)
        self.typical = typical if typical > _ROUNDING * abs(middle) else 0.0
        for arm in range(len(counts)):
            mean = statistics.mean(arm) if counts[arm] > 0 else self.centre
            self.sigma[arm] = self.deviation(arm, mean)

    def after_load(self) -> None:
        sums = np.concatenate([self.squares, self.freedom, [self.pooled, abs(self.centre)]])
        if not (np.isfinite(sums).all() and sums.min() >= 0):
            raise ValueError("a sum of squared deviations is not one that outcomes could give")
        super().after_load()


def make_noise(
    problem: Problem, statistics: Totals, sigma: Any = None, share_of_range: float = 0.5
) -> Noise:
    """`sigma` if it is given; else the problem's, a share of the range, or one that is fitted.

    Half the range is the sub-Gaussian constant of bounded outcomes.
    """
    family = problem.family
    if sigma is None and isinstance(family, Gaussian) and family.is_stated:
        sigma = family.sigma
    elif sigma is None and math.isfinite(family.high - family.low):
        sigma = share_of_range * (family.high - family.low)
    if sigma is not None:
        return Noise(
            reals("sigma", problem.by_arm("sigma", sigma), problem.n_arms, low=0, ends="(]")
        )
    has_own = isinstance(family, Poisson | Exponential)
    noise = FamilyNoise(problem, statistics) if has_own else EstimatedNoise(statistics)
    if statistics.counts.any():  # from a prior
        noise.end_round()
    return noise
