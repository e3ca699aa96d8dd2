"""Bets on bounded outcomes (Waudby-Smith and Ramdas 2024, "diversified Kelly")."""

import math
from typing import Any

import numpy as np

from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.families import Family
from combgym.identification.bets.base import Rule, log_sum_exp, mixture_weights

_FRACTIONS = 0.95 * 0.65 ** np.arange(24)
_TYPICAL_EVIDENCE = 6.0  # what one arm has contributed when a run stops, roughly


@compiled
class Betting(Rule):
    """For outcomes of any distribution between `low` and `high`. It adapts to their variance.

    The stake is split among players who each wager a fixed fraction f of their capital on every
    outcome. The one whose fraction suits the variance soon holds most of the total.
    """

    low: float
    high: float
    fractions: np.ndarray
    log_weights: np.ndarray
    log_kept: np.ndarray  # ln(1 - f)
    terms: np.ndarray

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = real("low", low), real("high", high, low=low, ends="(]")
        self.fractions, self.log_kept = _FRACTIONS.copy(), np.log1p(-_FRACTIONS)
        self.log_weights = mixture_weights(np.sqrt(_FRACTIONS))
        self.terms = np.zeros(len(_FRACTIONS))

    def definition(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high}

    def check(self, family: Family) -> None:
        if family.low < self.low or family.high > self.high:
            raise ValueError(
                f"The bets are on outcomes from {self.low:g} to {self.high:g}, which those of "
                f"{family!r} can leave. Give the problem the family Bounded, with such bounds."
            )

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        return self.wager(count, mean, variance, null, side)

    @kernel
    def wager(self, count: float, mean: float, variance: float, null: float, side: float) -> float:
        """A lower bound on ln Σ_f π_f Π (1 - f + f x / μ), which is exact for coin flips.

        The outcomes `x` and the null `μ` are measured from the bound that is bet against. Among
        all outcomes with one mean and variance, the product is least for those that are either 0
        or the prize Σ x² / Σ x, since the third derivative of the logarithm is positive.
        """
        width, terms = self.high - self.low, self.terms
        origin = self.low if side > 0 else self.high
        height, price = max(side * (mean - origin), 0.0) / width, side * (null - origin) / width
        square = max(height**2 + variance / width**2, 1e-300)
        wins, odds = count * height**2 / square, square / max(height, 1e-150) / max(price, 1e-150)
        for bet in range(len(terms)):
            growth = wins * math.log1p(self.fractions[bet] * (odds - 1))
            terms[bet] = self.log_weights[bet] + growth + (count - wins) * self.log_kept[bet]
        return log_sum_exp(terms)

    @kernel
    def effective_count(
        self, arm: int, count: float, mean: float, variance: float, side: float
    ) -> float:
        """A heuristic. At a distance r, the bets do as well as if the variance were v + rR / 2.

        `v` is the outcomes' own, `R` the room on the side that is bet against, and `r` the distance
        at which the evidence is typical.
        """
        worst = (mean - self.low) * (self.high - mean)
        room, level = mean - self.low if side > 0 else self.high - mean, _TYPICAL_EVIDENCE / count
        distance = level * room / 2 + math.sqrt((level * room / 2) ** 2 + 2 * level * variance)
        effective = variance + distance * room / 2
        return count * worst / effective if 0 < effective < worst else count
