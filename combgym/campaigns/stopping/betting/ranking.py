"""The best of a list of candidates, by the product of two capitals for each pair."""

import math

import numpy as np

from combgym.campaigns.plan import MAX_SWAPS
from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.betting.bets import bets_for
from combgym.campaigns.stopping.verdict import Verdict, leading_arms

_CELLS = 32


class Pairs(Procedure):
    """Stops when, for each leader and each other candidate, "the other is better by ε" is rejected.

    For a split point u, multiply the capital of "the leader's mean is above u" by that of "the
    other's is below u + ε". If the other is better by ε, there is a u at which both claims are
    false, and there the product is a supermartingale. So the evidence for a pair is the least
    product over u. A wrong verdict needs it to pass the threshold for one of the true best against
    one of the rest, so δ is shared among those pairs.
    """

    bets_for = staticmethod(bets_for)

    @property
    def threshold(self) -> float:
        plan = self.plan
        return math.log(plan.best * (len(plan.names) - plan.best) / plan.delta)

    def verdict(self) -> Verdict:
        verdict = leading_arms(self.plan, self.totals)
        if verdict.lead is None:
            return verdict
        leaders, means = verdict.leader, self.capital.means
        order = np.argsort(-means, kind="stable")
        others = order[~np.isin(order, leaders)]
        evidence, rival = self.evidence(leaders, others)
        settled = evidence >= self.threshold
        # The runner-up is the closest rival, unless it is ruled out while another is not.
        if rival != others[0] and (
            settled or self.evidence(leaders, others[:1])[0] < self.threshold
        ):
            rival = others[0]
        lead = float(means[leaders[-1]] - means[rival])
        return Verdict(leaders, np.array([rival]), lead, settled)

    def later_sets(
        self, rounds: int, available: np.ndarray, pending: np.ndarray
    ) -> list[np.ndarray]:
        """Among too many pairs for the agent, those least known to be on their side of the cut.

        That is APT (Locatelli et al. 2016), with each candidate at most once in a pass.
        """
        plan, means = self.plan, self.capital.means
        if plan.best * (len(means) - plan.best) <= MAX_SWAPS:
            return super().later_sets(rounds, available, pending)
        gaps = (
            abs(means - np.sort(means)[::-1][plan.best - 1 : plan.best + 1].mean()) + plan.epsilon
        )
        counts, sets = self.totals.counts + pending, list[np.ndarray]()
        while left := rounds - len(sets):
            size = plan.k * min(left, max(int(available.sum()) // (10 * plan.k), 1))
            arms = np.lexsort([counts, counts * gaps**2, ~available])[:size]
            counts[arms] += 1
            sets += list(np.sort(arms.reshape(-1, plan.k)))
        return sets

    def evidence(self, leaders: np.ndarray, others: np.ndarray) -> tuple[float, int]:
        """A lower bound on the least log-product over pairs and u, and the rival in that pair.

        u is searched on a grid. As u rises the leaders' capital falls and the others' grows, so
        within a cell the product is at least the first at its right end times the second at its
        left end. The grid is then refined over the cells that can still hold the minimum.
        """
        high, low, epsilon = self.capital, self.capital.negated(), self.plan.epsilon
        reach, means = high.search_radius(self.threshold), high.means
        start = max(high.low, means.min() - reach - epsilon)
        stop = min(high.high - epsilon, means.max() + reach)
        for _ in range(20):
            points = np.linspace(start, stop, _CELLS + 1)
            above = high.log_capital(leaders, points).min(axis=0)
            below = low.log_capital(others, -(points + epsilon))
            least_below = below.min(axis=0)
            floors, totals = above[1:] + least_below[:-1], above + least_below
            kept = np.flatnonzero(floors <= max(totals.min(), floors.min()))
            if kept[-1] - kept[0] > 0.75 * _CELLS:
                break
            start, stop = points[kept[0]], points[kept[-1] + 1]
        return float(floors.min()), int(others[below[:, totals.argmin()].argmin()])
