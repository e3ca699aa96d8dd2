"""Gaussian mixtures of bets, whose least product over a rival's means has a closed form.

In term j, each arm's bet is a shift of its mean by N(s_j, 1 / ρ_j) standard deviations. For a
rival that gains c_a from arm a and trails by G, with ε included, that least product is

    ln E_j = max(G + sρ Σ |c| σ / N, 0)² / (2 Σ c² σ² (N + ρ) / N²) - ½ Σ [ρs² + ln(1 + N / ρ)],

and the evidence is ln Σ π_j E_j. docs/stopping-rule.md derives it.
"""

import copy
import math
from typing import Any

import numpy as np

from combgym.checks import has_labels, real, reals
from combgym.compiled import compiled, kernel
from combgym.identification.bets.base import Rule, log_sum_exp, mixture_weights
from combgym.identification.evidence import MixtureEvidence
from combgym.identification.question import Question
from combgym.totals import Totals

SHIFTS = 2.0 * 0.5 ** np.arange(18)  # s; the last serves counts of about 10¹⁰
WEIGHTS = np.minimum(1, 0.5 / SHIFTS) / (1 + (np.arange(len(SHIFTS)) / 7) ** 4)
NARROW, WIDE = 0.5, 1.3  # two swapped arms suit one shift; the many of a path differ more


@compiled
class GaussianMixture(Rule):
    """For noise that is Gaussian or σ-sub-Gaussian.

    Args:
        sigma: one number, or one for each arm.
        width: the standard deviation of a term's bets, as a share of their mean s.
    """

    sigma: np.ndarray
    shifts: np.ndarray
    precisions: np.ndarray
    log_weights: np.ndarray
    terms: np.ndarray

    def __init__(self, sigma: Any, width: float = NARROW) -> None:
        self._labelled = copy.copy(sigma) if has_labels(sigma) else None
        if self._labelled is not None:  # a StoppingRule matches it with the problem's labels
            sigma = [value for _, value in sigma.items()]
        self.sigma = reals("sigma", sigma, None if np.ndim(sigma) else 1, low=0, ends="(]")
        self.width = real("width", width, 0.01, 100)
        self.shifts, self.precisions = SHIFTS.copy(), 1 / (self.width * SHIFTS) ** 2
        self.log_weights, self.terms = mixture_weights(WEIGHTS), np.zeros(len(SHIFTS))

    def definition(self) -> dict[str, Any]:
        return {
            "sigma": self.sigma if self._labelled is None else self._labelled,
            "width": self.width,
        }

    @kernel
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        """One arm's capital. Past its least it would rise again, and is held at that instead."""
        sigma, terms = self.sigma[arm if len(self.sigma) > 1 else 0], self.terms
        for term in range(len(terms)):
            shift, precision = self.shifts[term], self.precisions[term]
            lead = max(side * count * (mean - null) / sigma + shift * precision, 0.0)
            growth = lead**2 / (2 * (count + precision)) - self.cost(term, count)
            terms[term] = self.log_weights[term] + growth
        return log_sum_exp(terms)

    @kernel
    def cost(self, term: int, count: float) -> float:
        """½ [ρs² + ln(1 + N / ρ)]: what an arm pays for not knowing the best bet."""
        precision = self.precisions[term]
        return (precision * self.shifts[term] ** 2 + math.log1p(count / precision)) / 2

    def evidence(self, question: Question, totals: Totals, highest: float) -> "GaussianEvidence":
        return GaussianEvidence(self, question, totals)


@compiled
class GaussianEvidence(MixtureEvidence):
    """The closed form. All the arms of a rival share one term, which `term` names for bounds."""

    bets: GaussianMixture
    sigma: np.ndarray
    costs: np.ndarray  # for each arm and term
    cost_counts: np.ndarray  # the count for which an arm's costs were worked out
    terms: np.ndarray

    def __init__(self, bets: GaussianMixture, question: Question, totals: Totals) -> None:
        super().__init__(question, totals)
        n, sigma = question.problem.n_arms, bets.sigma
        self.bets, self.sigma = bets, reals("sigma", sigma if len(sigma) > 1 else sigma[0], n)
        self.costs, self.cost_counts = np.zeros((n, len(bets.shifts))), np.full(n, -1.0)
        self.terms = np.zeros(len(bets.shifts))

    @kernel
    def log_evidence(self, arms: np.ndarray, gains: np.ndarray) -> float:
        bets, terms, totals = self.bets, self.terms, self.totals
        gap, lift, variance, extra = self.epsilon, 0.0, 0.0, 0.0
        for term in range(len(terms)):
            terms[term] = bets.log_weights[term]
        for slot in range(len(arms)):
            arm = arms[slot]
            scale, count = abs(gains[slot]) * self.sigma[arm], totals.counts[arm]
            gap -= gains[slot] * totals.sums[arm] / count
            lift, variance = lift + scale / count, variance + scale**2 / count
            extra += (scale / count) ** 2
            self.update_costs(arm)
            for term in range(len(terms)):
                terms[term] -= self.costs[arm, term]
        if variance == 0:
            return math.inf if gap > 0 else 0.0
        best = 0
        for term in range(len(terms)):
            lead = max(gap + bets.shifts[term] * bets.precisions[term] * lift, 0.0)
            spread = variance + bets.precisions[term] * extra
            terms[term] += lead**2 / (2 * spread)
            if term == 0 or terms[term] > terms[best]:
                best, self.multiplier = term, lead / spread
                self.penalty = lead**2 / (2 * spread) - terms[term]
        self.term = best
        return log_sum_exp(terms)

    @kernel
    def update_costs(self, arm: int) -> None:
        count = self.totals.counts[arm]
        if self.cost_counts[arm] != count:
            self.cost_counts[arm] = count
            for term in range(len(self.terms)):
                self.costs[arm, term] = self.bets.cost(term, count)

    @kernel
    def offset(self) -> float:
        return self.bets.log_weights[self.term]

    @kernel
    def dual(self, arm: int, pull: float) -> float:
        bets, term, count = self.bets, self.term, self.totals.counts[arm]
        self.update_costs(arm)
        scale, precision = abs(pull) * self.sigma[arm] / count, bets.precisions[term]
        lift, spread = scale * bets.shifts[term] * precision, scale**2 * (count + precision)
        return lift - spread / 2 - self.costs[arm, term]
