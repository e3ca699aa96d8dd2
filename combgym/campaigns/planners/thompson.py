"""Earning the most along the way: Thompson sampling, started from the log."""

import numpy as np

from combgym.agent_registry import find_agent
from combgym.campaigns.plan import Plan
from combgym.campaigns.planners.proven import ProvenPlanner
from combgym.campaigns.sample import Sample
from combgym.families import Gaussian
from combgym.problem import Problem


class ThompsonPlanner(ProvenPlanner):
    """The stopping rule holds whatever is measured, so the status is that of identifying."""

    def sets(
        self, rounds: int, available: np.ndarray, pending: np.ndarray, sheet: int
    ) -> list[np.ndarray]:
        plan, sample = self.contest, self.procedure.sample
        agent = find_agent("cts")(
            Problem(plan.structure, family=Gaussian(_noise(plan, sample)), sense=plan.sense),
            seed=plan.seed << 32 | sheet,
            prior_mean=sample.means,
            prior_weight=sample.counts,
        )
        for arm in np.flatnonzero(pending):
            agent.mark_pending(int(arm), 1.0)
        actions = (agent.act(available) for _ in range(rounds))
        if plan.route is None:
            return [np.flatnonzero(action) for action in actions]
        return [plan.structure.solve(action - 1.0) for action in actions]  # in the order of travel


def _noise(plan: Plan, sample: Sample) -> float | np.ndarray:
    """The stated σ, or a heuristic: each arm's own spread, shrunk toward that of all outcomes."""
    if plan.sigma is not None:
        return plan.sigma
    counts, (low, high) = sample.counts, plan.bounds
    centre = counts @ sample.means / max(counts.sum(), 1)
    squares = counts @ (sample.variances + (sample.means - centre) ** 2)
    overall = (squares + (high - low) ** 2 / 4) / (counts.sum() + 1)
    return np.sqrt((counts * sample.variances + 2 * overall) / (counts + 1))
