"""Bets on bounded outcomes whose standard deviation is known (Bennett 1962)."""

import math
from typing import Any

import numpy as np

from combgym.checks import real
from combgym.compiled import compiled, jit, kernel
from combgym.identification.bets.base import log_sum_exp
from combgym.identification.bets.betting import Betting

BOLDNESS = 4.0  # a bet λ is this times one of Betting's fractions, over σ
_LOG_HALF = math.log(0.5)


@jit
def largest_log_mgf(bet: float, rise: float, fall: float) -> float:
    """ln E exp(λ y), for the y of mean 0 that is either `rise` or -`fall`.

    No y of mean 0 that is at most `rise`, with a variance of at most `rise` · `fall`, has more.
    """
    up, down = bet * rise - math.log1p(rise / fall), -bet * fall - math.log1p(fall / rise)
    return np.logaddexp(up, down)


@compiled
class Bennett(Betting):
    """For outcomes between `low` and `high` whose standard deviation is at most `sigma`.

    Half of the stake goes to Betting. The rest is split among players who each multiply theirs by
    exp(λ (x - μ)) / M, where M is the largest expectation that the numerator can have. Without
    `trust_sigma` that half is given up, so that the evidence rests on the bounds alone.
    """

    spread: float  # σ, as a share of the range
    trust_sigma: bool
    bets: np.ndarray  # λ, for outcomes scaled to a range of 1
    log_mgfs: np.ndarray

    def __init__(self, low: float, high: float, sigma: float, trust_sigma: bool = True) -> None:
        super().__init__(low, high)
        self.stated = real("sigma", sigma, low=0, ends="(]")
        share = self.stated / (self.high - self.low)
        self.spread, self.trust_sigma = min(max(share, 1e-12), 0.5), bool(trust_sigma)
        self.bets = BOLDNESS * self.fractions / self.spread
        self.log_mgfs = np.array([largest_log_mgf(bet, 1.0, self.spread**2) for bet in self.bets])

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"sigma": self.stated, "trust_sigma": self.trust_sigma}

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        bounded, terms = self.wager(count, mean, variance, null, side), self.terms
        if not self.trust_sigma:
            return _LOG_HALF + bounded
        lead = side * (mean - null) / (self.high - self.low)
        for bet in range(len(terms)):
            growth = self.bets[bet] * lead - self.log_mgf(bet, null, side)
            terms[bet] = self.log_weights[bet] + count * growth
        return _LOG_HALF + np.logaddexp(bounded, log_sum_exp(terms))

    @kernel
    def log_mgf(self, bet: int, null: float, side: float) -> float:
        """ln M, as if an outcome could pass the null by the whole range.

        Only the room beyond the null would give a smaller M, but a capital that is not convex.
        """
        return self.log_mgfs[bet]
