"""Where a campaign stands, and what that claim rests on."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from combgym.campaigns.noise import doubts
from combgym.campaigns.plan import Plan
from combgym.campaigns.sample import Sample

if TYPE_CHECKING:
    import pandas as pd

    from combgym.campaigns.procedure import Procedure


@dataclass(frozen=True)
class Status:
    """The state of the evidence, in the user's names and units.

    Attributes:
        leader: the best candidates so far, the links of the best route, or the worst link; empty
            at first.
        rival: the runner-up. While no other is fully measured, it is one that is not.
        lead: by how much the leader's average beats the rival's; None while that is unmeasured.
        may_stop: whether the evidence suffices. With a wrong leader, it is ever true with
            probability at most δ.
        rounds_left: the median of some simulated continuations; None if there can be no guess.
        guarantee: what you may claim on stopping; empty while `may_stop` is false.
        assumption: what the guarantee and the intervals rest on.
        warnings: what the data say against that assumption or against the plan.
        measured, failed, pending: the numbers of trials.
        rows: `estimates` as a list of dicts.
        leader_total, rival_total: the sum of the averages along each route; None for candidates,
            and for a route that is not fully measured.
        hardest_rival: what is hardest to rule out, while that is not the rival.
        rounds_left_low, rounds_left_high: a range that is meant to hold the truth four times in
            five. The high end is None if a tie is plausible, which could take for ever.
        retired: the candidates that are no longer in contention.
        beliefs: empty, or for a campaign with a model, a reminder that `estimates` and all that
            follows here are its beliefs.
        shortlist, shortlist_chance: a few candidates, and the chance that they hold the best.
        effect_rows: `effects` as a list of dicts.
        budget_left: the budget less the measured, the failed and the pending trials.
        set_aside: the candidates or links that are out of contention because they keep failing.
    """

    leader: list[str]
    rival: list[str]
    lead: float | None
    may_stop: bool
    rounds_left: int | None
    guarantee: str
    assumption: str
    warnings: list[str]
    measured: int
    failed: int
    pending: int
    rows: list[dict[str, Any]] = field(repr=False)
    leader_total: float | None = None
    rival_total: float | None = None
    hardest_rival: list[str] = field(default_factory=list)
    rounds_left_low: int | None = None
    rounds_left_high: int | None = None
    retired: list[str] = field(default_factory=list)
    beliefs: str = ""
    shortlist: list[str] = field(default_factory=list)
    shortlist_chance: float | None = None
    effect_rows: list[dict[str, Any]] = field(default_factory=list, repr=False)
    budget_left: int | None = None
    set_aside: list[str] = field(default_factory=list)

    @property
    def estimates(self) -> "pd.DataFrame":
        """`count`, `failed`, `mean`, `low` and `high` for each name, the best first.

        With probability 1 - δ, every interval holds its true mean at every look. In a campaign
        with a model they are credible intervals instead, and `chance` is that of being the best.
        """
        import pandas as pd

        return pd.DataFrame(self.rows).set_index("name")

    @property
    def effects(self) -> "pd.DataFrame":
        """For each factor and level: its candidates' average less that of all, under the model."""
        import pandas as pd

        columns = ["factor", "level", "mean", "low", "high"]
        return pd.DataFrame(self.effect_rows, columns=columns).set_index(columns[:2])


def procedure_of(plan: Plan, sample: Sample) -> "Procedure":
    """The procedure that the plan names. Importing one loads Numba, which `record` is spared."""
    from combgym.campaigns.betting import Box, Pairs
    from combgym.campaigns.joint import Joint

    kind = Joint if plan.rule == "joint" else Pairs if plan.route is None else Box
    return kind(plan, sample)


def sample_of(plan: Plan, arms: np.ndarray, values: np.ndarray) -> Sample:
    """The results without the failures."""
    worked = ~np.isnan(values)
    return Sample.of(arms[worked], values[worked], len(plan.names))


def assess(
    plan: Plan, arms: np.ndarray, values: np.ndarray, pending: int, forecasts: bool = True
) -> Status:
    from combgym.campaigns.forecast import UNKNOWN, forecast

    sample = sample_of(plan, arms, values)
    failures = np.bincount(arms, minlength=len(plan.names)) - sample.counts
    procedure = procedure_of(plan, sample)
    verdict, worked = procedure.verdict(), ~np.isnan(values)
    warnings, contradicted = doubts(plan, sample, arms[worked], values[worked])
    may_stop = verdict.settled and not contradicted
    hardest = [] if verdict.settled or verdict.hardest is None else verdict.hardest.tolist()
    fewest, left, most = UNKNOWN if contradicted or not forecasts else forecast(procedure, verdict)
    return Status(
        leader=[plan.names[arm] for arm in verdict.leader],
        rival=[plan.names[arm] for arm in verdict.rival],
        lead=verdict.lead,
        may_stop=may_stop,
        rounds_left=left,
        rounds_left_low=fewest,
        rounds_left_high=most,
        guarantee=guarantee(plan) if may_stop else "",
        assumption=_assumption(plan),
        warnings=warnings,
        measured=int(sample.counts.sum()),
        failed=int(failures.sum()),
        pending=pending,
        rows=_rows(plan, sample, failures, procedure),
        leader_total=_total(plan, procedure, verdict.leader),
        rival_total=_total(plan, procedure, verdict.rival),
        hardest_rival=[]
        if set(hardest) == set(verdict.rival)
        else [plan.names[a] for a in hardest],
    )


def _total(plan: Plan, procedure: "Procedure", route: np.ndarray) -> float | None:
    limits = procedure.intervals
    if not plan.compares_routes or not len(route) or not limits.counts[route].all():
        return None
    return float((plan.sign * limits.means[route]).sum()) + 0.0  # never -0.0


def guarantee(plan: Plan, exception: str = "") -> str:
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


def _rows(
    plan: Plan, sample: Sample, failures: np.ndarray, procedure: "Procedure"
) -> list[dict[str, Any]]:
    limits, seen = procedure.intervals, sample.counts > 0
    low, high = (
        (limits.lower, limits.upper) if plan.sign > 0 else (0 - limits.upper, 0 - limits.lower)
    )
    return [
        {
            "name": plan.names[arm],
            "count": int(sample.counts[arm]),
            "failed": int(failures[arm]),
            "mean": float(sample.means[arm]) if seen[arm] else math.nan,
            "low": float(low[arm]),
            "high": float(high[arm]),
        }
        for arm in np.argsort(np.where(seen, -plan.sign * sample.means, np.inf), kind="stable")
    ]
