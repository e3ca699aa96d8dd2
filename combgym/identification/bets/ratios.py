"""Mixtures of likelihood ratios, for outcomes that are positive and of any scale."""

import math

import numpy as np

from combgym.compiled import compiled, kernel
from combgym.identification.bets.base import Rule, log_sum_exp, mixture_weights

_LOG_RATIOS = 4.0 * 0.6 ** np.arange(24)


class RatioMixture(Rule):
    """Each player bets that the mean is r times the null, for a fixed r above or below 1."""

    log_ratios: np.ndarray  # |ln r|
    ratios: np.ndarray  # r - 1, in a row for r < 1 and another for r > 1
    log_weights: np.ndarray
    terms: np.ndarray

    def __init__(self) -> None:
        self.log_ratios, self.terms = _LOG_RATIOS.copy(), np.zeros(len(_LOG_RATIOS))
        self.ratios = np.expm1(np.outer([-1, 1], _LOG_RATIOS))
        self.log_weights = mixture_weights(np.sqrt(np.minimum(_LOG_RATIOS, 0.25 / _LOG_RATIOS)))


@compiled
class PoissonMixture(RatioMixture):
    """The log-likelihood ratio of N counts with the average m is N (m ln r - μ (r - 1))."""

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        terms, excess = self.terms, self.ratios[int(side > 0)]
        for bet in range(len(terms)):
            growth = mean * side * self.log_ratios[bet] - null * excess[bet]
            terms[bet] = self.log_weights[bet] + count * growth
        return log_sum_exp(terms)


@compiled
class ExponentialMixture(RatioMixture):
    """The log-likelihood ratio of N times with the average m is N ((1 - 1 / r) m / μ - ln r)."""

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        if null <= 0:  # then every outcome is 0, which no bet can profit from
            return math.inf if side > 0 and mean > 0 else -math.inf
        terms, inverse_excess = self.terms, self.ratios[int(side < 0)]
        for bet in range(len(terms)):
            growth = -inverse_excess[bet] * mean / null - side * self.log_ratios[bet]
            terms[bet] = self.log_weights[bet] + count * growth
        return log_sum_exp(terms)

    @kernel
    def convex_scale(self, null: float, side: float) -> float:
        return null if side > 0 else -1 / max(null, 1e-300)
