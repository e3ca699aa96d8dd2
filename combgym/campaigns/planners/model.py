"""A campaign with a budget, factors or blocks: planned by a model, whose beliefs it reports."""

import dataclasses
from typing import Any

import numpy as np

from combgym.campaigns.blocks import Suspect, names_a_block
from combgym.campaigns.layout import MAX_CONDITIONS
from combgym.campaigns.planners.beliefs import Beliefs
from combgym.campaigns.planners.confounding import confounding
from combgym.campaigns.planners.proven import ProvenPlanner, never_stops
from combgym.campaigns.results import Well
from combgym.campaigns.status import Status
from combgym.campaigns.stopping.forecast import UNKNOWN, Forecast
from combgym.campaigns.stopping.verdict import Verdict

_BELIEFS = (
    "Estimates, intervals, chances and effects are the beliefs of a Gaussian model, "
    "and guarantee nothing."
)


class ModelPlanner(ProvenPlanner):
    """Only the proven rule can say that the user may stop, and only where its proof applies."""

    def rounds(
        self, sizes: list[int], available: np.ndarray, pending: list[Well], sheet: int
    ) -> list[list[Well]]:
        return Beliefs(self.plan, self.results, sheet).rounds(sizes, available, pending)

    def why_unproven(self) -> str:
        plan, screen = self.plan, self.plan.screen
        if screen is not None and len(screen.levels) > 1:
            return (
                f"it chooses the {' and '.join(screen.across)}, which the proof does not allow for"
            )
        knows_noise = plan.is_bounded or plan.sigma
        return super().why_unproven() or (
            "" if knows_noise else "it has neither both bounds nor sigma"
        )

    def rounds_left(self, verdict: Verdict) -> Forecast:
        return UNKNOWN

    def assess(self) -> Status:
        plan, results, silence = self.plan, self.results, self.why_unproven()
        state = Status(assumption=never_stops(silence)) if silence else super().assess()
        beliefs, contenders = Beliefs(plan, results), plan.best + 1
        rows = beliefs.rows(results.failures(len(plan.names)))
        found: dict[str, Any] = {
            "rows": rows,
            "effect_rows": beliefs.effects(),
            "hardest_rival": [],
        }
        if len(results.worked):
            shortlist, found["shortlist_chance"] = beliefs.shortlist()
            found["shortlist"] = self.names(shortlist)
            leaders = beliefs.ranking[:contenders].tolist()
            found["warnings"] = state.warnings + confounding(plan, results.worked, leaders)
            if not state.may_stop:  # a guarantee is about the rule's own leader
                *leader, rival = rows[:contenders]
                found |= {"leader": [row["name"] for row in leader], "rival": [rival["name"]]}
                found["lead"] = abs(leader[-1]["mean"] - rival["mean"])
        return dataclasses.replace(state, beliefs=_BELIEFS, **found)

    def adjusted_leader(self, state: Status, suspect: Suspect) -> list[str]:
        if state.may_stop:
            return super().adjusted_leader(state, suspect)
        plan = dataclasses.replace(self.plan, blocks=[*self.plan.blocks, suspect.heading])
        fits = self.results.worked.n_conditions(plan.blocks) <= MAX_CONDITIONS
        if not (fits and (suspect.is_shown or names_a_block(suspect.heading))):
            return state.leader
        return self.names(Beliefs(plan, self.results).ranking[: plan.best])
