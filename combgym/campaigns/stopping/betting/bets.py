"""The bets of the rule "betting", where they differ from those of the rule "joint"."""

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.compiled import compiled, kernel
from combgym.identification import Bennett, Betting, Rule
from combgym.identification.bets.base import log_sum_exp
from combgym.identification.bets.bennett import BOLDNESS, largest_log_mgf


@compiled
class FixedShifts(Rule):
    """For σ-sub-Gaussian noise: the bet λ earns Σ λ (x - μ) / σ - λ² / 2."""

    sigma: float
    bets: np.ndarray
    log_weights: np.ndarray
    terms: np.ndarray

    def __init__(self, sigma: float) -> None:
        sizes = Betting(0, 1)
        self.sigma, self.bets = sigma, BOLDNESS * sizes.fractions
        self.log_weights, self.terms = sizes.log_weights, sizes.terms

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        lead = side * (mean - null) / self.sigma
        for slot, bet in enumerate(self.bets):
            self.terms[slot] = self.log_weights[slot] + count * bet * (lead - bet / 2)
        return log_sum_exp(self.terms)


@compiled
class TightBennett(Bennett):
    """Allows only for the room on each side of the null. It is monotone there, but not convex."""

    @kernel
    def log_mgf(self, bet: int, null: float, side: float) -> float:
        share = (null - self.low if side > 0 else self.high - null) / (self.high - self.low)
        rise = max(1 - share, 1e-100)
        return largest_log_mgf(self.bets[bet], rise, max(min(self.spread**2 / rise, share), 1e-100))


def bets_for(plan: Plan, trust_sigma: bool = True) -> Rule:
    if plan.sigma is None:
        return Betting(*plan.bounds)
    if plan.is_bounded:
        return TightBennett(*plan.bounds, plan.sigma, trust_sigma)
    return FixedShifts(plan.sigma)
