"""Identifying the best under a proven stopping rule."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from combgym.campaigns.blocks import Adjustment, Suspect
from combgym.campaigns.plan import Plan
from combgym.campaigns.planners.base import WITHHELD, Planner
from combgym.campaigns.results import Results, Well
from combgym.campaigns.status import Status
from combgym.campaigns.stopping import Procedure, procedure_of
from combgym.campaigns.stopping.forecast import UNKNOWN, Forecast, forecast
from combgym.campaigns.stopping.noise import doubts
from combgym.campaigns.stopping.verdict import Verdict

_TWO_DELTAS = " What this campaign claimed before its candidates changed had a δ of its own."


class ProvenPlanner(Planner):
    """`contest` and `values` number the active arms from 0, as the stopping rule sees them."""

    @functools.cached_property
    def contest(self) -> Plan:
        return self.plan.in_contention()

    @functools.cached_property
    def values(self) -> Results:
        """The results that worked, less the effects of the declared blocks."""
        worked = self.results.worked.among(self.plan.active)
        return Adjustment.of(self.plan, worked, *self.plan.blocks).results

    @functools.cached_property
    def procedure(self) -> Procedure:
        return procedure_of(self.contest, self.values.totals(len(self.contest.names)))

    def rounds(
        self, sizes: list[int], available: np.ndarray, pending: list[Well], sheet: int
    ) -> list[list[Well]]:
        plan, active, n = self.plan, self.plan.active, len(available)
        if plan.route is None and available.sum() <= plan.k:
            return [[(arm, 0) for arm in np.flatnonzero(available).tolist()[:k]] for k in sizes]
        waiting, offered = (
            np.bincount([a for a, _ in pending], minlength=n)[active],
            available[active],
        )
        if plan.route is None and (unseen := offered & (self.procedure.totals.counts == 0)).any():
            # Candidates without a value take turns, so that one that fails holds up no other.
            failures = self.results.failures(n)[active][unseen]
            waiting[unseen] += failures - failures.min()
        sets = self.sets(len(sizes), offered, waiting, sheet)
        if plan.route is None:
            sets[-1] = sets[-1][: sizes[-1]]
        return [[(arm, 0) for arm in active[arms].tolist()] for arms in sets]

    def sets(
        self, rounds: int, available: np.ndarray, pending: np.ndarray, sheet: int
    ) -> list[np.ndarray]:
        return self.procedure.allocate(rounds, available, pending)

    def why_unproven(self) -> str:
        """Why the proof does not apply; empty if it does."""
        for heading in self.plan.blocks:
            if self.results.worked.groups(heading).any():
                return f"the proof assumes that the {heading} has no effect"
        return ""

    def rounds_left(self, verdict: Verdict) -> Forecast:
        return forecast(self.procedure, verdict)

    def assess(self) -> Status:
        plan, procedure, names = self.plan, self.procedure, np.array(self.contest.names, object)
        verdict, values, silence = procedure.verdict(), self.values, self.why_unproven()
        warnings, contradicted = doubts(self.contest, procedure.totals, values.arms, values.values)
        hardest = verdict.hardest
        is_shown = hardest is not None and not verdict.settled and {*hardest} != {*verdict.rival}
        fewest, left, most = self.rounds_left(verdict) if not (contradicted or silence) else UNKNOWN
        state = Status(
            leader=names[verdict.leader].tolist(),
            rival=names[verdict.rival].tolist(),
            lead=verdict.lead,
            may_stop=verdict.settled,
            guarantee=_guarantee(plan, self.exception) if verdict.settled else "",
            assumption=_assumption(plan)
            + _TWO_DELTAS * bool(plan.late_changes and not plan.reserve),
            warnings=warnings,
            rows=self._rows(with_intervals=not silence),
            leader_total=self._total(verdict.leader),
            rival_total=self._total(verdict.rival),
            hardest_rival=names[hardest].tolist() if is_shown else [],
            rounds_left=left,
            rounds_left_low=fewest,
            rounds_left_high=most,
        )
        if silence:
            assumption = f"{never_stops(silence)} Its averages are adjusted, by least squares."
            state = dataclasses.replace(state, assumption=assumption)
        return dataclasses.replace(state, **WITHHELD) if silence or contradicted else state

    def adjusted_leader(self, state: Status, suspect: Suspect) -> list[str]:
        """A rule stops when its evidence just suffices, which any adjustment could undo. So the
        proof is asked for again only where the column has been shown to have an effect.
        """
        contest, adjustment = self.contest, suspect.adjustment
        if self.why_unproven() or not (state.may_stop or suspect.is_shown):
            return state.leader
        adjusted = procedure_of(contest, adjustment.results.totals(size := len(contest.names)))
        leader = [contest.names[arm] for arm in adjusted.verdict().leader]
        if not state.may_stop or set(leader) != set(state.leader):
            return leader
        if suspect.is_shown:
            return leader if procedure_of(contest, adjustment.totals(size)).is_settled() else []
        return leader if adjustment.links_all() else []

    def _total(self, route: np.ndarray) -> float | None:
        limits = self.procedure.intervals
        if not self.plan.compares_routes or not len(route) or not limits.counts[route].all():
            return None
        return float((self.plan.sign * limits.means[route]).sum()) + 0.0  # never -0.0

    def _rows(self, with_intervals: bool) -> list[dict[str, Any]]:
        sign, totals, limits = self.plan.sign, self.procedure.totals, self.procedure.intervals
        low, high = np.sort([sign * limits.lower, sign * limits.upper], axis=0) + 0.0
        rows, means = (
            self.averages(self.plan.active),
            np.where(totals.counts, totals.means, math.nan),
        )
        for arm, row in enumerate(rows):
            row["mean"] = float(means[arm])
            if with_intervals:
                row |= {"low": float(low[arm]), "high": float(high[arm])}
        return [rows[arm] for arm in np.argsort(-sign * means, kind="stable")]


def never_stops(reason: str) -> str:
    return f"This campaign never says that you may stop, since {reason}."


def _guarantee(plan: Plan, exception: str) -> str:
    several = plan.best > 1
    claim = f"the leaders are {{}}the best {plan.best}" if several else "the leader is {}the best"
    if plan.find == "worst-link":
        claim = "the leader is {}the worst link"
    margin = f"within {plan.epsilon:g} of " if plan.epsilon else ""
    return f"With {100 * (1 - plan.delta):.10g}% confidence, {claim.format(margin)}{exception}."


def _assumption(plan: Plan) -> str:
    low, high = plan.bounds
    noise, caveat = f"lie between {low:g} and {high:g}, with any distribution", ""
    if not plan.is_bounded:
        noise = f"have sub-Gaussian noise with sigma at most {plan.sigma:g}"
        caveat = (
            " Sub-Gaussian means tails no heavier than a Gaussian's: a standard deviation of sigma "
            "ensures that for Gaussian noise, and not for rare hits."
        )
    elif plan.sigma is not None:
        noise += f" whose standard deviation is at most {plan.sigma:g}"
    cycles = plan.compares_routes and low < 0 and not plan.structure.any_sign
    return (
        f"Measurements are independent, {noise}, and fail regardless of their value; each "
        f"{plan.noun}'s mean stays the same{' and is not negative' if cycles else ''}.{caveat}"
    )
