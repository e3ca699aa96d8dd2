"""Earning the most along the way: Thompson sampling, started from the log."""

import numpy as np

from combgym.agent_registry import find_agent
from combgym.campaigns.plan import Plan
from combgym.campaigns.planners.proven import ProvenPlanner
from combgym.families import Gaussian
from combgym.problem import Problem
from combgym.totals import Totals


class ThompsonPlanner(ProvenPlanner):
    """The stopping rule holds whatever is measured, so the status is that of identifying."""

    def sets(
        self, rounds: int, available: np.ndarray, pending: np.ndarray, sheet: int
    ) -> list[np.ndarray]:
        plan, totals = self.contest, self.procedure.totals
        agent = find_agent("cts")(
            Problem(plan.structure, family=Gaussian(_noise(plan, totals)), sense=plan.sense),
            seed=plan.seed << 32 | sheet,
            prior_mean=totals.means,
            prior_weight=totals.counts,
        )
        for arm in np.flatnonzero(pending):
            agent.mark_pending(int(arm), 1.0)
        actions = (agent.act(available=available) for _ in range(rounds))
        if plan.route is None:
            return [np.flatnonzero(action) for action in actions]
        return [plan.structure.solve(action - 1.0) for action in actions]  # in the order of travel


def _noise(plan: Plan, totals: Totals) -> float | np.ndarray:
    """The stated σ, or a heuristic: each arm's own spread, shrunk toward that of all outcomes."""
    if plan.sigma is not None:
        return plan.sigma
    counts, (low, high) = totals.counts, plan.bounds
    centre = counts @ totals.means / max(counts.sum(), 1)
    squares = counts @ (totals.variances + (totals.means - centre) ** 2)
    overall = (squares + (high - low) ** 2 / 4) / (counts.sum() + 1)
    return np.sqrt((counts * totals.variances + 2 * overall) / (counts + 1))
