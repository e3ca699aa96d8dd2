"""A campaign in which all rivals keep failing, so that nothing is left to compare."""

import numpy as np

from combgym.campaigns.planners.base import Planner
from combgym.campaigns.results import Well
from combgym.campaigns.status import Status


class Uncontested(Planner):
    def rounds(
        self, sizes: list[int], available: np.ndarray, pending: list[Well], sheet: int
    ) -> list[list[Well]]:
        arms = self._choice(available)
        wells = [(arm, level) for level in self.plan.active_levels for arm in arms]
        return [wells if self.plan.route else wells[:size] for size in sizes]

    def assess(self) -> Status:
        plan, rows = self.plan, self.averages(self.plan.active)
        assumption = "What is set aside will not work."
        if plan.route is None and not all(row["count"] for row in rows):
            return Status(assumption=assumption, rows=rows)
        leader = self.names(self._choice(plan.active_mask))
        claim = f"The leader is the only choice{self.exception}."
        return Status(leader, [], None, True, 0, claim, assumption, rows=rows)

    def _choice(self, available: np.ndarray) -> list[int]:
        if self.plan.route is None:
            return np.flatnonzero(available).tolist()
        return self.plan.structure.solve(available - 1.0).tolist()
