"""SoftChallenger, this library's own sampler."""

import math

import numpy as np

from agents.exploration.base import IdentificationAgent
from combgym.compiled import compiled, kernel
from combgym.indices import Indices

_NEGLIGIBLE = 30.0  # a rival whose evidence exceeds the least by this much leaves no doubt


@compiled
class SoftChallenger(IdentificationAgent):
    """Identifies by playing the action that removes the most doubt about the leader.

    A rival with evidence Z, whose gap has the variance V, leaves the doubt p = √V exp(-Z). Each of
    its arms, seen N times, scores p (Z + ½) σ² / (V N²). Arms seen under √(t / d) times come first.
    Z is the GLR, less what the stopping rule asks more of this rival than of others. Outcomes that
    vary little count for more, if the rule adapts to that. The error rate is the stopping rule's.
    The efficiency is measured, not proved.

    Args:
        answers, delta, epsilon, threshold, additions: as for Uniform.
    """

    chooses_by_counts = True

    @kernel
    def choose(self) -> Indices:
        chosen = self.forced_exploration(math.sqrt(self.statistics.rounds / len(self.scores)))
        return chosen if len(chosen) else self.best_action(self.doubt_removed())

    @kernel
    def doubt_removed(self) -> np.ndarray:
        """Each arm's score, summed over the rivals."""
        rivals, scores = self.rule.rivals, self.scores
        rivals.glr.weigh(self.effective_counts())
        rivals.refresh(self.statistics.rounds)
        evidence, least = self.rule.criterion.shortfalls(rivals), math.inf
        for row in range(len(evidence)):
            least = min(least, evidence[row])
        for arm in range(len(scores)):
            scores[arm] = 0.0
        for row in range(len(evidence)):
            if evidence[row] < least + _NEGLIGIBLE:
                self.add_rival(row, math.exp(least - evidence[row]))  # scaled against underflow
        return scores

    @kernel
    def effective_counts(self) -> np.ndarray:
        """Each arm's N, with late results included."""
        statistics, rivals, counts = self.statistics, self.rule.rivals, self.scores
        for arm in range(len(counts)):
            counts[arm] = max(statistics.counts[arm] + statistics.pending[arm], 1.0)
        if self.rule.criterion.adapts:
            for arm in range(len(counts)):
                is_leading = rivals.units.single and rivals.leads[arm] == 1
                if statistics.counts[arm] > 0:
                    side = rivals.sign if is_leading else -rivals.sign
                    counts[arm] *= self.rule.criterion.efficiency(arm, side)
        return counts

    @kernel
    def add_rival(self, row: int, doubt: float) -> None:
        """Add one rival's terms to `scores`."""
        rivals, statistics = self.rule.rivals, self.statistics
        arms, weights, variance = rivals.respond(row), rivals.glr.weights, 0.0
        for slot in range(len(arms)):
            variance += rivals.gains[row, slot] ** 2 * self.noise(arms[slot]) / weights[arms[slot]]
        if variance > 0:
            worth = doubt * (rivals.values[row] + 0.5) / math.sqrt(variance)
            for slot in range(len(arms)):
                arm = arms[slot]
                count = max(statistics.counts[arm] + statistics.pending[arm], 1.0)
                share = rivals.gains[row, slot] / weights[arm]
                self.scores[arm] += worth * self.noise(arm) * share**2 * (weights[arm] / count)

    @kernel
    def noise(self, arm: int) -> float:
        """σ²: the variance at the closest alternative, kept half an outcome from the bounds."""
        glr = self.rule.rivals.glr
        family, mean = glr.family, glr.alternative[arm]
        variance = family.variance(arm, mean)
        if variance > 0:
            return variance
        width = family.high - family.low if math.isfinite(family.high) else 1.0
        step = width / (2 * glr.weights[arm])
        return family.variance(arm, mean + step if mean <= family.low else mean - step)
