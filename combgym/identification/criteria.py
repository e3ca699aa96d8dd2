"""When the evidence against all the rivals together suffices."""

import math
from typing import Any

import numpy as np

from combgym.checks import one_of
from combgym.compiled import Part, compiled, kernel, required
from combgym.families import Bernoulli
from combgym.identification.question import Question, most_arms
from combgym.identification.rivals import Rivals
from combgym.identification.rules import GaussianMixture, Rule, rule_for
from combgym.identification.thresholds import FunctionThreshold, Threshold
from combgym.indices import sort_by
from combgym.totals import Totals

_ARM_COST = 1.0  # roughly what one more arm in a rival takes from its evidence
_RANK_COST = 0.6  # below 1, since a rival's rank may yet change


class Criterion(Part):
    """Compares the evidence with a level. It expects the rivals' GLR to hold the counts."""

    adapts: bool  # whether the evidence can differ much from the GLR, as `efficiency` says

    def reserve(self, first: float, rounds: int) -> None:
        """Get ready for this many rounds after the round `first`."""

    @required
    def level(self, rounds: float, outcomes: float) -> float:
        """What the evidence must exceed."""
        raise NotImplementedError

    @required
    def blocks(self, rivals: Rivals, row: int, level: float) -> bool:
        """Whether this one rival is enough to keep the rule from stopping."""
        raise NotImplementedError

    @required
    def least(self, rivals: Rivals, cutoff: float, effort: int) -> float:
        """The evidence against all the rivals, as `Rivals.closest` gives the GLR."""
        raise NotImplementedError

    @kernel
    def efficiency(self, arm: int, side: float) -> float:
        """For sampling rules: what the GLR should multiply a seen arm's count by."""
        return 1.0

    @kernel
    def shortfalls(self, rivals: Rivals) -> np.ndarray:
        """For sampling rules: each rival's GLR, less what it needs more than the others do."""
        return rivals.values[: rivals.count]


@compiled
class GLRCriterion(Criterion):
    """The GLR against every rival exceeds a threshold."""

    threshold: Threshold | FunctionThreshold

    def __init__(self, threshold: Threshold | FunctionThreshold) -> None:
        self.threshold = threshold

    def reserve(self, first: float, rounds: int) -> None:
        self.threshold.reserve(first, rounds)

    @kernel
    def level(self, rounds: float, outcomes: float) -> float:
        return self.threshold.at(rounds, outcomes)

    @kernel
    def blocks(self, rivals: Rivals, row: int, level: float) -> bool:
        return rivals.measure(row) <= level

    @kernel
    def least(self, rivals: Rivals, cutoff: float, effort: int) -> float:
        return rivals.closest(cutoff, effort)


@compiled
class EqualShares(Criterion):
    """The capital against every one of the R rivals exceeds R / δ."""

    rule: Any
    evidence: Any
    first_level: float
    adjusted: np.ndarray

    def __init__(
        self, rule: Rule, question: Question, rivals: Rivals, totals: Totals, levels: np.ndarray
    ) -> None:
        self.rule, self.evidence = rule, rule.evidence(question, totals, float(levels[-1]))
        self.first_level, self.adjusted = levels[0], np.zeros(len(rivals.values))

    @kernel
    def level(self, rounds: float, outcomes: float) -> float:
        return self.first_level

    @kernel
    def blocks(self, rivals: Rivals, row: int, level: float) -> bool:
        if not self.adapts and rivals.measure(row) <= level:  # the GLR is quicker, and no less
            return True
        return self.upper_bound(rivals, row, level) <= level

    @kernel
    def upper_bound(self, rivals: Rivals, row: int, enough: float) -> float:
        size = rivals.sizes[row]
        return self.evidence.upper_bound(rivals.arms[row][:size], rivals.gains[row][:size], enough)

    @kernel
    def least(self, rivals: Rivals, cutoff: float, effort: int) -> float:
        if math.isfinite(cutoff):  # most often the GLR points to a rival that settles the matter
            rivals.sweep(rivals.glr)
            if rivals.nearest >= 0 and self.blocks(rivals, rivals.nearest, cutoff):
                return cutoff
            for row in range(rivals.count):
                if self.blocks(rivals, row, cutoff):
                    rivals.nearest = row
                    return cutoff
        return rivals.search(self.evidence, cutoff, effort)

    @kernel
    def efficiency(self, arm: int, side: float) -> float:
        count, mean = self.evidence.totals.counts[arm], self.evidence.mean(arm)
        variance = self.evidence.variance(arm)
        return self.rule.effective_count(arm, count, mean, variance, side) / count

    @kernel
    def shortfalls(self, rivals: Rivals) -> np.ndarray:
        adjusted = self.adjusted[: rivals.count]
        for row in range(len(adjusted)):
            adjusted[row] = rivals.values[row] - _ARM_COST * rivals.sizes[row]
        return adjusted


@compiled
class RankedShares(EqualShares):
    """For one best arm: for each j, the j smallest capitals add up to more than j / (δ w_j)."""

    levels: np.ndarray  # ln(j / (δ w_j))
    increments: np.ndarray  # ln of what the j-th must add to those before it
    logs: np.ndarray
    order: np.ndarray  # the rows by their evidence when it was last worked out
    glr_order: np.ndarray
    failed: int  # how many of `order` then fell short together

    def __init__(
        self, rule: Rule, question: Question, rivals: Rivals, totals: Totals, levels: np.ndarray
    ) -> None:
        super().__init__(rule, question, rivals, totals, levels)
        self.levels, self.logs, self.failed = levels, np.zeros(len(levels)), 0
        self.increments = np.log(np.diff(np.exp(levels - levels[0]), prepend=0))
        self.order, self.glr_order = np.arange(len(levels)), np.arange(len(levels))

    @kernel
    def least(self, rivals: Rivals, cutoff: float, effort: int) -> float:
        """The least margin of the j conditions, added to the first level."""
        logs, order = self.logs, self.order
        rivals.sweep(rivals.glr)
        if math.isfinite(cutoff) and (
            self.blocks(rivals, rivals.nearest, cutoff) or self.still_fails(rivals)
        ):
            return cutoff
        for row in range(len(logs)):
            logs[row] = self.upper_bound(rivals, row, -math.inf)
        sort_by(logs, order)
        total, least = -math.inf, math.inf
        for rank in range(len(order)):
            total = np.logaddexp(total, logs[order[rank]])
            margin = total - self.levels[rank]
            if margin < least:
                least, self.failed = margin, rank + 1
        return max(self.first_level + least, 0.0)

    @kernel
    def still_fails(self, rivals: Rivals) -> bool:
        """Whether the rivals that last fell short together still do. Any j can show that."""
        total, level = -math.inf, self.levels[max(self.failed - 1, 0)]
        for row in self.order[: self.failed]:
            total = np.logaddexp(total, self.upper_bound(rivals, row, level))
        return self.failed > 0 and total <= level

    @kernel
    def shortfalls(self, rivals: Rivals) -> np.ndarray:
        order, adjusted = self.glr_order, self.adjusted
        sort_by(rivals.values, order)
        for rank in range(len(order)):
            adjusted[order[rank]] = rivals.values[order[rank]] - _RANK_COST * self.increments[rank]
        return adjusted


def rank_weights(n_rivals: int) -> np.ndarray:
    """w_j: the share of δ for wrongly naming the arm that has j arms ahead of it."""
    falling = np.arange(1.0, n_rivals + 1) ** -1.75
    return 0.8 * falling / falling.sum() + 0.2 / n_rivals


def _variance_inflation(question: Question) -> float:
    """The v of docs/stopping-rule.md: how far a stated correlation can widen a round's bets."""
    problem = question.problem
    if (correlation := getattr(problem.family, "correlation", None)) is None:
        return 1.0
    k = min(most_arms(problem.units, problem.structure.max_size), question.distance)
    if np.ndim(correlation) == 0:
        return 1 + (k - 1) * abs(correlation)
    return float(np.sort(np.abs(correlation))[:, -k:].sum(axis=1).max())


def make_criterion(
    question: Question, rivals: Rivals, totals: Totals, threshold: Any, delta: float
) -> Criterion:
    """The criterion for a user's `threshold`."""
    if callable(threshold) and not isinstance(threshold, type | Rule):
        return GLRCriterion(FunctionThreshold(threshold, delta))
    rule, family = threshold, question.problem.family
    if isinstance(threshold, Rule):
        if type(threshold).log_capital is Rule.log_capital:
            raise ValueError(f"{type(threshold).__name__} makes no bets. Define its log_capital.")
        threshold.check(family)
    else:
        name = one_of("threshold", threshold, ("proven", "paper", "heuristic"))
        rule = rule_for(family, question.by_swaps) if name == "proven" else None
        if isinstance(rule, GaussianMixture) and (inflation := _variance_inflation(question)) > 1:
            rule = GaussianMixture(rule.sigma * math.sqrt(inflation), rule.width)
        if rule is None:
            return GLRCriterion(Threshold(question, name != "heuristic", delta))
    if question.is_ranked:
        ranks = np.arange(1, question.n_rivals + 1)
        levels = np.log(ranks / rank_weights(len(ranks))) - math.log(delta)
        criterion: EqualShares = RankedShares(rule, question, rivals, totals, levels)
    else:
        level = math.log(question.most_rivals) - math.log(delta)
        criterion = EqualShares(rule, question, rivals, totals, np.array([level]))
    # A mixture of likelihood ratios cannot beat the best of them. Other bets can.
    is_parametric = isinstance(family, Bernoulli) or math.isinf(family.high - family.low)
    criterion.adapts = rule is threshold or not is_parametric
    return criterion
