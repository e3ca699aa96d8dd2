"""What a new sheet may hold: how many rows, and which candidates or links."""

import numpy as np

from combgym.campaigns.plan import MAX_WELLS, Plan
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
    """A round needs k candidates, unless they share a plate or fewer are left in contention."""
    available = plan.active_mask
    available[without] = False
    needed = min(plan.k, len(plan.active)) if plan.screen is None else 1
    if plan.route is None:
        enough = available.sum() >= needed
    else:
        enough = available[plan.structure.solve(available - 1.0)].all()
    if not enough:
        wanted = f"set of {needed} candidates" if plan.route is None else "route"
        raise ValueError(f"No {wanted} is left without those. Leave out fewer.")
    return available


def rows_allowed(plan: Plan, rows: int, used: int, pending: int) -> int:
    """As many of these rows as the budget leaves. Pending trials count against it."""
    if (budget := plan.budget) is None:
        return rows
    if used >= budget:
        raise ValueError(f"The budget of {budget:,} is spent. See the status, or raise it.")
    if used + pending >= budget:
        raise ValueError(
            f"The budget of {budget:,} is spent or due: {pending:,} trials are pending. Record "
            "them, cancel a sheet that will not be run, or raise the budget."
        )
    return min(rows, budget - used - pending)
