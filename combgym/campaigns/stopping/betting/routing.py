"""The best route across a graph, by a box of intervals."""

from dataclasses import replace

import numpy as np

from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.betting.bets import bets_for
from combgym.campaigns.stopping.verdict import Verdict, leading_route, other_route


class Box(Procedure):
    """Stops when the leader is within ε of the best for all means inside the intervals.

    The hardest case puts the leader's links at their worst and all others at their best, so only
    shortest paths are needed (CLUCB: Chen et al. 2014).
    """

    adds_radii, bets_for = True, staticmethod(bets_for)

    def verdict(self) -> Verdict:
        limits, verdict = self.intervals, leading_route(self.plan, self.totals)
        if not len(leader := verdict.leader):
            return verdict
        worst_case = limits.upper.copy()
        worst_case[leader] = limits.lower[leader]
        if (unseen := np.isinf(worst_case)).any():  # finite, but better than all others together
            worst_case[unseen] = 1 + 4 * abs(worst_case[~unseen]).sum()
        hardest = other_route(self.plan, leader, worst_case, np.ones(len(worst_case), bool))
        if hardest is None:
            return replace(verdict, settled=True)
        ours, theirs = np.setdiff1d(leader, hardest), np.setdiff1d(hardest, leader)
        settled = bool(limits.upper[theirs].sum() - limits.lower[ours].sum() <= self.plan.epsilon)
        return replace(verdict, settled=settled, hardest=hardest)
