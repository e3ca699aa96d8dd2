"""What goes on a new sheet: for each round, its candidates or links and their levels."""

import numpy as np

from combgym.campaigns.adjusting import Adjustment
from combgym.campaigns.failing import set_aside
from combgym.campaigns.plan import MAX_WELLS, Plan
from combgym.campaigns.results import Results, Well
from combgym.campaigns.status import procedure_of
from combgym.checks import whole

MAX_ROUNDS, MAX_ROWS = 10_000, 1_000_000  # on one sheet


def rows_wanted(plan: Plan, rounds: int, wells: int | None) -> int:
    """The size of the sheet that is asked for, counting a route as one."""
    most = min(MAX_ROUNDS * plan.k, MAX_ROWS) if plan.screen is None else MAX_WELLS
    if wells is None:
        return plan.k * whole("rounds", rounds, 1, most // plan.k)
    if plan.route is not None or rounds != 1:
        raise ValueError("wells cannot go with rounds, nor with routes. Leave it out.")
    return whole("wells", wells, 1, most)


def available_arms(plan: Plan, without: list[int]) -> np.ndarray:
    available = np.ones(len(plan.names), bool)
    available[[*without, *plan.retired]] = False
    needed = plan.k if plan.screen is None else 1
    if not _offers_a_round(plan, available, needed):
        wanted = f"set of {needed} candidates" if plan.route is None else "route"
        raise ValueError(f"No {wanted} is left without those. Leave out fewer.")
    return available


def _offers_a_round(plan: Plan, available: np.ndarray, needed: int) -> bool:
    if plan.route is None:
        return bool(available.sum() >= needed)
    return bool(available[plan.structure.solve(available - 1.0)].all())


def rows_allowed(plan: Plan, rows: int, used: int, pending: int) -> int:
    """As many of these rows as the budget leaves. Pending trials count against it."""
    if plan.screen is None or (budget := plan.screen.budget) is None:
        return rows
    if used >= budget:
        raise ValueError(f"The budget of {budget:,} is spent. See the status, or raise it.")
    if used + pending >= budget:
        raise ValueError(
            f"The budget of {budget:,} is spent or due: {pending:,} trials are pending. Record "
            "them, cancel a sheet that will not be run, or raise the budget."
        )
    return min(rows, budget - used - pending)


def propose(
    plan: Plan, results: Results, rows: int, available: np.ndarray, late: list[Well], sheet: int
) -> list[list[Well]]:
    """`late` are the wells whose results are still to come, and `sheet` seeds the draws."""
    sizes = [min(plan.k, rows - start) for start in range(0, rows, plan.k)]
    working = plan.without(set_aside(plan, results))
    if _offers_a_round(plan, available & working.active_mask, 1):
        plan, available = working, available & working.active_mask
    if plan.screen is not None and not plan.has_one_answer:
        from combgym.campaigns.beliefs import Beliefs

        return Beliefs(plan, results, sheet).rounds(sizes, available, late)
    if plan.route is None and (plan.has_one_answer or available.sum() <= plan.k):
        levels = plan.active_levels
        wells = [(arm, level) for level in levels for arm in np.flatnonzero(available).tolist()]
        return [wells[:size] for size in sizes]
    if plan.has_one_answer:
        return [[(arm, 0) for arm in plan.structure.solve(available - 1.0).tolist()]] * rows
    n, active, contest = len(available), plan.active, plan.in_contention()
    pending = np.bincount([arm for arm, _ in late], minlength=n)[active]
    counts, failures = (a[active] for a in (results.sample(n).counts, results.failures(n)))
    if plan.route is None and (unseen := available[active] & (counts == 0)).any():
        # Candidates without a value take turns, so that one that fails does not hold up the rest.
        pending[unseen] += failures[unseen] - failures[unseen].min()
    if plan.blocks:
        results = Adjustment.of(plan, results.worked, *plan.blocks).results
    sample, offered = results.among(active).sample(len(active)), available[active]
    if plan.goal == "identify":
        sets = procedure_of(contest, sample).allocate(len(sizes), offered, pending)
    else:
        from combgym.campaigns.earning import thompson_sets

        sets = thompson_sets(contest, sample, len(sizes), offered, pending, sheet)
    if plan.route is None:
        sets[-1] = sets[-1][: sizes[-1]]
    return [[(arm, 0) for arm in active[arms].tolist()] for arms in sets]
