"""When the evidence against all the rivals together suffices."""

import math
from typing import Any

import numpy as np

from combgym.compiled import Part, compiled, kernel, required
from combgym.identification.bets import Rule
from combgym.identification.question import Question
from combgym.identification.rivals import Rivals
from combgym.indices import sort_by
from combgym.totals import Totals

_ARM_COST = 1.0  # roughly what one more arm in a rival takes from its evidence
_RANK_COST = 0.6  # below 1, since a rival's rank may yet change


class Criterion(Part):
    """Compares the evidence, by default the GLR, with a level. The GLR must hold the counts."""

    adapts: bool  # whether the evidence can differ much from the GLR, as `efficiency` says

    def reserve(self, first: float, rounds: int) -> None:
        """Get ready for this many rounds after the round `first`."""

    @required
    def level(self, rounds: float, outcomes: float) -> float:
        """What the evidence must exceed."""
        raise NotImplementedError

    @kernel
    def blocks(self, rivals: Rivals, row: int, level: float) -> bool:
        """Whether this one rival is enough to keep the rule from stopping."""
        return rivals.measure(rivals.glr, row) <= level

    @kernel
    def least(self, rivals: Rivals, cutoff: float, effort: int) -> float:
        """The evidence against all the rivals, as `Rivals.search` gives it."""
        return rivals.search(rivals.glr, cutoff, effort)

    @kernel
    def efficiency(self, arm: int, side: float) -> float:
        """For samplers: what the GLR should multiply a seen arm's count by."""
        return 1.0

    @kernel
    def shortfalls(self, rivals: Rivals) -> np.ndarray:
        """For samplers: each rival's GLR, less what it needs more than the others do."""
        return rivals.values[: rivals.count]


@compiled
class EqualShares(Criterion):
    """The capital against every one of the R rivals exceeds R / δ."""

    bets: Any
    evidence: Any
    first_level: float
    adjusted: np.ndarray

    def __init__(
        self, bets: Rule, question: Question, rivals: Rivals, totals: Totals, levels: np.ndarray
    ) -> None:
        self.bets, self.evidence = bets, bets.evidence(question, totals, float(levels[-1]))
        self.first_level, self.adjusted = levels[0], np.zeros(len(rivals.values))

    @kernel
    def level(self, rounds: float, outcomes: float) -> float:
        return self.first_level

    @kernel
    def blocks(self, rivals: Rivals, row: int, level: float) -> bool:
        if not self.adapts and rivals.measure(rivals.glr, row) <= level:  # quicker, and no less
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
        return self.bets.effective_count(arm, count, mean, variance, side) / count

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
        self, bets: Rule, question: Question, rivals: Rivals, totals: Totals, levels: np.ndarray
    ) -> None:
        super().__init__(bets, question, rivals, totals, levels)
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
