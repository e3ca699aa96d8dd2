"""A status in words and cells, for the terminal and for the report."""

import math
from typing import Any

from combgym.campaigns.status import Status
from combgym.text import list_text


def progress(state: Status) -> str:
    trials = f"{state.measured:,} measured, {state.failed:,} failed, {state.pending:,} pending"
    left = "" if state.budget_left is None else f". Budget left: {state.budget_left:,}"
    return f"Trials: {trials}{left}"


def table(rows: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The headings and cells of estimates or effects."""
    # Enough decimals to show two digits of the narrowest interval.
    widths = [row["high"] - row["low"] for row in rows if row.get("count", 1)]
    narrowest = min((width for width in widths if 0 < width < math.inf), default=1)
    decimals = min(max(1 - math.floor(math.log10(narrowest)), 1), 12)

    def cell(heading: str, value: Any) -> str:
        if heading == "chance":
            return "" if math.isnan(value) else percent(value)
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:,.{decimals}f}"
        return f"{value:,}" if isinstance(value, int) else value

    return list(rows[0]), [[cell(*item) for item in row.items()] for row in rows]


def percent(chance: float) -> str:
    """A model's chance, which is never certain."""
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"


def conclusions(state: Status) -> list[str]:
    total = "" if state.leader_total is None else f" (total {state.leader_total:.6g})"
    lines = [f"Leader: {list_text(state.leader) or 'none yet'}{total}"]
    if state.rival:
        total = "" if state.rival_total is None else f"total {state.rival_total:.6g}, "
        gap = "not fully measured" if state.lead is None else f"behind by {state.lead:.3g}"
        lines.append(f"Closest rival: {list_text(state.rival)} ({total}{gap})")
    if state.hardest_rival:
        lines.append(f"Hardest to rule out: {list_text(state.hardest_rival)}")
    if state.shortlist_chance is not None:
        lines.append(
            f"Shortlist of {len(state.shortlist):,}, which the model gives a chance of "
            f"{percent(state.shortlist_chance)} to hold the best: {list_text(state.shortlist, 12)}"
        )
    return lines + _stopping(state)


def _stopping(state: Status) -> list[str]:
    if state.may_stop:
        return [f"You may stop. {state.guarantee}"]
    if state.beliefs:
        spent = "The budget is spent. " if state.budget_left == state.pending == 0 else ""
        return [f"{spent}The leader is not proven to be the best."]
    if state.rounds_left is not None:
        low, high = state.rounds_left_low, state.rounds_left_high
        span = f"{low:,} or more" if high is None else f"between {low:,} and {high:,}"
        left = f"roughly {state.rounds_left:,}, and probably {span}"
    elif state.lead == 0:
        left = "unknown. An exact tie can only be settled with an epsilon"
    else:
        left = "unknown so far"
    return ["You may not stop yet.", f"Rounds left: {left}."]
