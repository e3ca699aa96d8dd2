"""What every planner offers, and the parts of a status that are the same for all."""

import dataclasses
import math
from typing import Any

import numpy as np

from combgym.campaigns.blocks import Suspect, suspects
from combgym.campaigns.failing import often_failed
from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Results, Well
from combgym.campaigns.status import Status
from combgym.text import list_text

WITHHELD: dict[str, Any] = {"may_stop": False, "guarantee": "", "shortlist_chance": None}
WITHHELD |= dict.fromkeys(("rounds_left", "rounds_left_low", "rounds_left_high"))


class Planner:
    """`plan` has the arms in `aside` out of contention, as well as the retired ones."""

    def __init__(self, plan: Plan, results: Results, aside: list[int]) -> None:
        self.plan, self.results, self.aside = plan.without(aside), results, aside
        self._retired, self._aside_text = plan.retired, list_text(self.names(aside), 5)
        self.exception = f", leaving aside {self._aside_text}" if aside else ""  # to any claim

    def rounds(
        self, sizes: list[int], available: np.ndarray, pending: list[Well], sheet: int
    ) -> list[list[Well]]:
        """The wells of each round, planned around the pending ones. `sheet` seeds any draws."""
        raise NotImplementedError

    def assess(self) -> Status:
        """The leader, the estimates, and what may be claimed."""
        raise NotImplementedError

    def adjusted_leader(self, state: Status, suspect: Suspect) -> list[str]:
        """Who leads if the suspect is a block. Nobody does if that undoes the proof."""
        return state.leader

    def status(self, pending: int) -> Status:
        plan, results, state = self.plan, self.results, self.assess()
        if doubt := self._undeclared_block(state):
            state = dataclasses.replace(state, warnings=[doubt, *state.warnings], **WITHHELD)
        warnings = often_failed(plan, results)
        if self.aside:
            warnings.append(
                f"Set aside, since the latest measurements have failed: {self._aside_text}. "
                f"To bring one back, {'record a value for it' if plan.route else 'add it again'}."
            )
        blank = dict.fromkeys(state.rows[0], math.nan)
        return dataclasses.replace(
            state,
            measured=len(results.worked),
            failed=len(results) - len(results.worked),
            pending=pending,
            retired=self.names(self._retired),
            set_aside=self.names(self.aside),
            rows=state.rows + [blank | row for row in self.averages(self.aside)],
            warnings=state.warnings + warnings,
            budget_left=plan.budget and max(plan.budget - len(results) - pending, 0),
        )

    def names(self, arms: Any) -> list[str]:
        return [self.plan.names[arm] for arm in arms]

    def averages(self, arms: Any) -> list[dict[str, Any]]:
        """Rows of estimates, still without intervals."""
        size = len(self.plan.names)
        totals, failures = self.results.totals(size), self.results.failures(size)
        means = np.where(totals.counts, totals.means, math.nan)
        return [
            {"name": self.plan.names[a], "count": int(totals.counts[a]), "failed": int(failures[a])}
            | {"mean": float(means[a]), "low": math.nan, "high": math.nan}
            for a in arms
        ]

    def _undeclared_block(self, state: Status) -> str:
        """Why the verdict is withheld, if adjusting for some column would change it."""
        worked = self.results.worked.among(self.plan.active)
        for suspect in suspects(self.plan, worked) if state.leader else ():
            if set(leader := self.adjusted_leader(state, suspect)) != set(state.leader):
                heading = suspect.heading
                change = f"{list_text(leader, 5)} leads" if leader else "the lead is not proven"
                return (
                    f"The verdict is withheld: adjusted for {heading!r}, {change}. If that can "
                    "affect the values, declare it a block, which gives the adjusted comparison "
                    f"but no proven stop: declare(blocks={heading!r}), or the command declare "
                    f"--block. If it cannot, declare it a note: declare(notes={heading!r}), or "
                    "declare --note."
                )
        return ""
