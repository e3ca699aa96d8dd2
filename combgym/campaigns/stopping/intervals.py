"""Confidence sequences from bets on each arm (Waudby-Smith and Ramdas 2024).

If μ is an arm's true mean, the capital won by betting that it is above μ is a nonnegative
supermartingale. By Ville's inequality it ever reaches 1/δ with probability at most δ.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from combgym.compiled import Part, compiled, kernel
from combgym.identification import Rule
from combgym.identification.capital import with_idle_share
from combgym.totals import Totals


@compiled
class _Capitals(Part):
    """Works out the bets for many arms and nulls in one call."""

    bets: Any

    def __init__(self, bets: Rule) -> None:
        self.bets = bets

    @kernel
    def settle(self, arms: np.ndarray, totals: np.ndarray, nulls: np.ndarray, side: float) -> None:
        """Replace each null by its log-capital. Rows of `totals` are: count, mean, variance."""
        for row in range(len(arms)):
            arm = arms[row]
            count, mean, variance = totals[arm, 0], totals[arm, 1], totals[arm, 2]
            for column in range(nulls.shape[1]):
                value = self.bets.log_capital(arm, count, mean, variance, nulls[row, column], side)
                nulls[row, column] = with_idle_share(value)


class CapitalProcess:
    """For each arm and each null μ, the capital won by betting that `sign` times its mean is more.

    `means`, `low`, `high` and all nulls are of the outcomes times `sign`.
    """

    def __init__(
        self, bets: Rule, totals: Totals, bounds: tuple[float, float], sigma: Any, sign: float
    ) -> None:
        self._arguments, self._capitals = (bets, totals, bounds, sigma), _Capitals(bets)
        self._totals = np.column_stack([totals.counts, totals.means, totals.variances]) * 1.0
        self.counts, self.means = totals.counts, sign * totals.means
        self.sigma, self.sign = sigma, float(sign)
        self.low, self.high = sorted(self.sign * bound for bound in bounds)

    def negated(self) -> "CapitalProcess":
        """The process for minus the outcomes, which tests whether means are below a value."""
        return CapitalProcess(*self._arguments, -self.sign)

    def log_capital(self, arms: np.ndarray, nulls: np.ndarray) -> np.ndarray:
        """The evidence that each arm's mean is above μ, as arms × nulls. It falls as μ rises.

        `nulls` holds the values of μ: a row for each arm, or one row for all.
        """
        result = np.empty((len(arms), nulls.shape[-1]))
        result[:] = self.sign * nulls
        self._capitals.settle(np.array(arms, np.int64), self._totals, result, self.sign)
        return result

    def search_radius(self, level: float) -> float:
        """A distance below its average at which a seen arm's evidence is far above `level`."""
        return math.inf if math.isfinite(self.high - self.low) else self.sigma * (level + 10)

    def lower_limits(self, level: float) -> np.ndarray:
        """For each arm, a bound that its mean is ever below with probability at most e^-level."""
        seen = np.flatnonzero(self.counts)
        plausible, limits = self.means[seen], np.full(len(self.counts), self.low)
        refuted = np.maximum(plausible - self.search_radius(level), self.low)
        for _ in range(24):  # bisection on μ
            middle = (refuted + plausible) / 2
            rejected = self.log_capital(seen, middle[:, None])[:, 0] >= level
            refuted[rejected], plausible[~rejected] = middle[rejected], middle[~rejected]
        limits[seen] = refuted
        return limits


@dataclass(frozen=True)
class Intervals:
    """Limits around each arm's average, each ever wrong with probability at most e^-level."""

    counts: np.ndarray
    means: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def of(cls, capital: CapitalProcess, level: float) -> Self:
        lower, upper = capital.lower_limits(level), -capital.negated().lower_limits(level)
        return cls(capital.counts, capital.means, lower, upper)
