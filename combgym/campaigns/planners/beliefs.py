"""A campaign as BayesChallenger sees it: what to measure, and what its model believes."""

import functools
import math
from typing import Any

import numpy as np

from combgym.agent_registry import find_agent
from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Results, Well
from combgym.families import Bounded
from combgym.problem import Problem
from combgym.structures import TopK

_find_agent = functools.cache(find_agent)


class Beliefs:
    """An agent that has been told the results. Its draws depend on the plan's seed and `sheet`."""

    def __init__(self, plan: Plan, results: Results, sheet: int = 0) -> None:
        assert plan.screen is not None
        self.plan, self.screen, self.results = plan, plan.screen, results.worked
        self.credibility = min(1 - plan.delta, 0.99)  # the draws can resolve no more
        self._distinct = len(np.unique(self.results.values))
        # The agent averages over its first levels, so the retired ones come last.
        self._levels = np.array([*plan.active_levels, *plan.retired_levels])
        self._codes = np.argsort(self._levels)
        # A range tells the agent that the noise is to be learnt. A stated σ is only an upper bound.
        problem = Problem(
            TopK(len(plan.names), 1), family=Bounded(*plan.accepted), sense=plan.sense
        )
        self.agent = _find_agent("bayes-challenger")(
            problem,
            seed=plan.seed << 32 | sheet,
            answers=f"top-{plan.best}",
            factors=self.screen.candidates if self.screen.factors else None,
            levels=len(plan.active_levels),
            blocks=len(plan.blocks),
            retired=plan.retired,
        )
        worked = self.results
        blocks = [worked.groups(heading) for heading in plan.blocks]
        levels = self._codes[worked.levels]
        self.agent.record(worked.arms, worked.values, levels, np.transpose(blocks) if blocks else 0)

    def rounds(self, sizes: list[int], available: np.ndarray, late: list[Well]) -> list[list[Well]]:
        """The wells of each round. Plain candidates take one well of a round each, if they can."""
        waiting, rounds = [(arm, int(self._codes[level])) for arm, level in late], []
        if self.screen.factors or self.screen.across or sizes[0] > available.sum():
            wells = iter(self.agent.plan(sum(sizes), available, waiting))
            rounds = [[next(wells) for _ in range(size)] for size in sizes]
        else:
            for size in sizes:
                rounds.append(self.agent.plan(size, available, waiting, repeats=False))
                waiting += rounds[-1]
        return [sorted((arm, int(self._levels[code])) for arm, code in each) for each in rounds]

    @functools.cached_property
    def ranking(self) -> np.ndarray:
        """The active candidates, the best first."""
        active = self.plan.active
        return active[np.argsort(-self.plan.sign * self.agent.fit.mean[active], kind="stable")]

    @functools.cached_property
    def winners(self) -> np.ndarray:
        return self.agent.winners()

    def shortlist(self) -> tuple[np.ndarray, float]:
        """The fewest likely candidates that hold the best often enough, and how often they do."""
        order = self.ranking[np.argsort(-self.winners.sum(axis=0)[self.ranking], kind="stable")]
        needed = (self.winners[:, order] * np.arange(1, len(order) + 1)).max(axis=1)
        size = int(np.quantile(needed, self.credibility, method="inverted_cdf"))
        return order[:size], float(np.mean(needed <= size))

    def rows(self, failures: np.ndarray) -> list[dict[str, Any]]:
        fit, chances, bounds = self.agent.fit, self.winners.mean(axis=0), self.plan.bounds
        counts = np.bincount(self.results.arms, minlength=len(failures))
        return [
            {"name": self.plan.names[arm], "count": int(counts[arm]), "failed": int(failures[arm])}
            | self._interval(fit.mean[arm], fit.covariance[arm, arm], *bounds)
            | {"chance": float(chances[arm])}
            for arm in self.ranking
        ]

    def effects(self) -> list[dict[str, Any]]:
        """For each level of each factor: its candidates' average, less that of all candidates."""
        fit, active, effects = self.agent.fit, self.plan.active, []
        means, covariance = fit.mean[active], fit.covariance[np.ix_(active, active)]
        columns = np.array(self.screen.candidates)[active].T
        for factor, column in zip(self.screen.factors, columns, strict=True):
            levels = np.unique(column)
            members = levels[:, None] == column
            contrasts = members / members.sum(axis=1, keepdims=True) - 1 / len(active)
            sizes, variances = contrasts @ means, ((contrasts @ covariance) * contrasts).sum(axis=1)
            effects += [
                {"factor": factor, "level": str(levels[i])} | self._interval(sizes[i], variances[i])
                for i in np.argsort(-self.plan.sign * sizes, kind="stable")
            ]
        return effects

    def _interval(
        self, mean: float, variance: float, low: float = -math.inf, high: float = math.inf
    ) -> dict[str, float]:
        """A credible interval, kept within what is possible. Equal values give it no scale."""
        from scipy.special import ndtri

        half = ndtri((1 + self.credibility) / 2) * math.sqrt(max(variance, 0))
        mean = mean if self._distinct else math.nan
        half = half if self._distinct > 1 else math.nan
        ends = {"mean": mean, "low": mean - half, "high": mean + half}
        return {name: float(np.clip(end, low, high)) for name, end in ends.items()}
