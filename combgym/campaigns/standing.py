"""A campaign's status: the proven rule where its assumptions hold, and the model if it has one."""

import dataclasses
import math
from typing import Any

import numpy as np

from combgym.campaigns.adjusting import Adjustment, links_all, names_a_block, suspects
from combgym.campaigns.confounding import confounding
from combgym.campaigns.failing import often_failed, set_aside
from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Results
from combgym.campaigns.screen import MAX_CONDITIONS
from combgym.campaigns.status import Status, assess, guarantee, procedure_of
from combgym.text import list_text

_BELIEFS = (
    "Estimates, intervals, chances and effects are the beliefs of a Gaussian model, "
    "and guarantee nothing."
)
_TWO_DELTAS = " What this campaign claimed before its candidates changed had a δ of its own."
_WITHHELD: dict[str, Any] = {"may_stop": False, "guarantee": "", "shortlist_chance": None}
_WITHHELD |= dict.fromkeys(("rounds_left", "rounds_left_low", "rounds_left_high"))


def status_of(whole: Plan, results: Results, pending: int) -> Status:
    aside = set_aside(whole, results)
    plan, names = whole.without(aside), [whole.names[arm] for arm in aside]
    exception = f", leaving aside {list_text(names, 5)}" if aside else ""
    if plan.has_one_answer:
        state = _uncontested(plan, results, exception)
    else:
        state = _compared(plan, results, pending)
        if plan.screen is not None:
            state = _with_beliefs(state, plan, results)
        if state.may_stop:
            state = dataclasses.replace(state, guarantee=guarantee(plan, exception))
        if doubt := _undeclared_block(state, plan, results.worked):
            state = dataclasses.replace(state, warnings=[doubt, *state.warnings], **_WITHHELD)
    warnings = often_failed(plan, results)
    if aside:
        warnings.append(
            f"The latest measurements of {list_text(names, 5)} have failed, so they are set aside. "
            f"To bring one back, {'record a value for it' if plan.route else 'add it again'}."
        )
    budget = plan.screen.budget if plan.screen else None
    blank = dict.fromkeys(state.rows[0], math.nan)
    return dataclasses.replace(
        state,
        measured=len(results.worked),
        failed=len(results) - len(results.worked),
        pending=pending,
        retired=[plan.names[arm] for arm in whole.retired],
        set_aside=names,
        rows=state.rows + [blank | row for row in _averages(plan, results, aside)],
        warnings=state.warnings + warnings,
        budget_left=None if budget is None else max(budget - len(results) - pending, 0),
    )


def _compared(plan: Plan, results: Results, pending: int) -> Status:
    """What the proven rule says; or, where it does not apply, the comparison without its claims."""
    silence = _why_unproven(plan, results)
    assumption = f"This campaign never says that you may stop, since {silence}."
    if silence and plan.screen is not None:
        return Status([], [], None, False, None, "", assumption, [], 0, 0, 0, [])
    active = results.among(plan.active)
    if not silence:
        state = assess(plan.in_contention(), active.arms, active.values, pending, not plan.screen)
        notice = _TWO_DELTAS * bool(plan.late_changes and not plan.reserve)
        return dataclasses.replace(state, assumption=state.assumption + notice)
    values = active.values.copy()
    values[~np.isnan(values)] = Adjustment.of(plan, active.worked, *plan.blocks).results.values
    state = assess(plan.in_contention(), active.arms, values, pending, forecasts=False)
    rows = [row | {"low": math.nan, "high": math.nan} for row in state.rows]
    assumption += " Its averages are adjusted for that, by least squares."
    return dataclasses.replace(state, rows=rows, assumption=assumption, **_WITHHELD)


def _uncontested(plan: Plan, results: Results, exception: str) -> Status:
    """All rivals keep failing, so there is nothing left to compare."""
    arms = plan.active if plan.route is None else plan.structure.solve(plan.active_mask - 1.0)
    leader, rows = [plan.names[arm] for arm in arms], _averages(plan, results, plan.active.tolist())
    claim, assumption = (
        f"The leader is the only choice{exception}.",
        "What is set aside will not work.",
    )
    if plan.route is None and not all(row["count"] for row in rows):
        return Status([], [], None, False, None, "", assumption, [], 0, 0, 0, rows)
    return Status(leader, [], None, True, 0, claim, assumption, [], 0, 0, 0, rows)


def _averages(plan: Plan, results: Results, arms: list[int]) -> list[dict[str, Any]]:
    """Rows of estimates without intervals, for arms that are not compared."""
    sample, failures = results.sample(len(plan.names)), results.failures(len(plan.names))
    means = np.where(sample.counts, sample.means, math.nan)
    return [
        {"name": plan.names[arm], "count": int(sample.counts[arm]), "failed": int(failures[arm])}
        | {"mean": float(means[arm]), "low": math.nan, "high": math.nan}
        for arm in arms
    ]


def _why_unproven(plan: Plan, results: Results) -> str:
    """Why the proven rule does not apply; empty if it does."""
    if (screen := plan.screen) is not None and len(screen.levels) > 1:
        return f"it chooses the {' and '.join(screen.across)}, which the proof does not allow for"
    for heading in plan.blocks:
        if results.worked.groups(heading).any():
            return f"the proof assumes that the {heading} has no effect"
    return "" if plan.is_bounded or plan.sigma else "it has neither both bounds nor sigma"


def _with_beliefs(state: Status, plan: Plan, results: Results) -> Status:
    from combgym.campaigns.beliefs import Beliefs

    beliefs = Beliefs(plan, results)
    rows, contenders = beliefs.rows(results.failures(len(plan.names))), plan.best + 1
    found: dict[str, Any] = {"rows": rows, "effect_rows": beliefs.effects(), "hardest_rival": []}
    if len(results.worked):
        shortlist, found["shortlist_chance"] = beliefs.shortlist()
        found["shortlist"] = [plan.names[arm] for arm in shortlist]
        leaders = beliefs.ranking[:contenders].tolist()
        found["warnings"] = state.warnings + confounding(plan, results.worked, leaders)
        if not state.may_stop:  # a guarantee is about the rule's own leader
            *leader, rival = rows[:contenders]
            found |= {"leader": [row["name"] for row in leader], "rival": [rival["name"]]}
            found["lead"] = abs(leader[-1]["mean"] - rival["mean"])
    return dataclasses.replace(state, beliefs=_BELIEFS, **found)


def _undeclared_block(state: Status, plan: Plan, worked: Results) -> str:
    """Why the verdict is withheld, if adjusting for some column would change it."""
    if not state.leader or (plan.screen is None and _why_unproven(plan, worked)):
        return ""
    active = worked.among(plan.active)
    for heading, adjustment, is_shown in suspects(plan, active):
        if state.may_stop or (is_shown and plan.screen is None):
            leader = _adjusted_leader(state, plan.in_contention(), adjustment, is_shown)
        elif plan.screen and (is_shown or names_a_block(heading)):
            if worked.n_conditions([*plan.blocks, heading]) > MAX_CONDITIONS:
                continue
            from combgym.campaigns.beliefs import Beliefs

            blocked = dataclasses.replace(plan, blocks=[*plan.blocks, heading])
            leader = [plan.names[arm] for arm in Beliefs(blocked, worked).ranking[: plan.best]]
        else:
            continue
        if set(leader) != set(state.leader):
            change = f"{list_text(leader, 5)} leads" if leader else "the lead is not proven"
            return (
                f"The verdict is withheld: adjusted for {heading!r}, {change}. If that can affect "
                "the values, declare it a block, which gives the adjusted comparison but no proven "
                f"stop: declare(blocks={heading!r}), or the command declare --block. If it cannot, "
                f"declare it a note: declare(notes={heading!r}), or declare --note."
            )
    return ""


def _adjusted_leader(
    state: Status, contest: Plan, adjustment: Adjustment, is_shown: bool
) -> list[str]:
    """Who leads after the adjustment. Nobody does if that undoes the proof for the same leader.

    A rule stops when its evidence just suffices, so any adjustment could undo that. The proof is
    therefore asked for again only where the column has been shown to have an effect.
    """
    size = len(contest.names)
    arms = procedure_of(contest, adjustment.results.sample(size)).verdict().leader
    leader = [contest.names[arm] for arm in arms]
    if not state.may_stop or set(leader) != set(state.leader):
        return leader
    if is_shown:
        return leader if procedure_of(contest, adjustment.sample(size)).is_settled() else []
    return leader if links_all(adjustment) else []
