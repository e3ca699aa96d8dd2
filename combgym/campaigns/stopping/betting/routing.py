"""The best route across a graph, by a box of intervals."""

from dataclasses import replace

import numpy as np

from combgym.campaigns.stopping.betting.base import BettingProcedure
from combgym.campaigns.stopping.intervals import Intervals
from combgym.campaigns.stopping.verdict import Verdict, best_route, leading_route, other_route


class Box(BettingProcedure):
    """Stops when the leader is within ε of the best for all means inside the intervals.

    The hardest case puts the leader's links at their worst and all others at their best, so only
    shortest paths are needed (CLUCB: Chen et al. 2014).
    """

    adds_radii = True

    def planning_intervals(self) -> Intervals:
        """An unseen link gets an interval wider than all the others together, so it is tried."""
        ends = np.concatenate([self.intervals.lower, self.intervals.upper])
        return self.intervals.made_finite(1 + 4 * abs(ends[np.isfinite(ends)]).sum())

    def verdict(self) -> Verdict:
        limits, verdict = self.intervals, leading_route(self.plan, self.sample)
        if not len(leader := verdict.leader):
            return verdict
        worst_case = self._worst_case(self.planning_intervals(), leader)
        hardest = other_route(self.plan, leader, worst_case, np.ones(len(worst_case), bool))
        if hardest is None:
            return replace(verdict, settled=True)
        ours, theirs = np.setdiff1d(leader, hardest), np.setdiff1d(hardest, leader)
        settled = bool(limits.upper[theirs].sum() - limits.lower[ours].sum() <= self.plan.epsilon)
        return replace(verdict, settled=settled, hardest=hardest)

    def most_informative_set(self, limits: Intervals, available: np.ndarray, k: int) -> np.ndarray:
        """The leader or its rival: the one whose intervals a measurement would narrow more."""
        leader = best_route(self.plan, limits.means, available)
        assert leader is not None
        worst_case = self._worst_case(limits, leader)
        rival = other_route(self.plan, leader, worst_case, available)
        if rival is None:
            return leader
        gains = abs(worst_case - limits.means) / (limits.counts + 1)
        gains[limits.counts == 0] += gains.sum()
        return leader if gains[leader].sum() >= gains[rival].sum() else rival

    @staticmethod
    def _worst_case(limits: Intervals, leader: np.ndarray) -> np.ndarray:
        """The means within the intervals that are least favourable to the leader."""
        scores = limits.upper.copy()
        scores[leader] = limits.lower[leader]
        return scores
