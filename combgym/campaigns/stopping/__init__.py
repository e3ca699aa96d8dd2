"""The proven stopping rules, each with a way to totals for it. Importing them loads Numba."""

from combgym.campaigns.plan import Plan
from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.betting import Box, Pairs
from combgym.campaigns.stopping.joint import Joint
from combgym.totals import Totals


def procedure_of(plan: Plan, totals: Totals) -> Procedure:
    """The procedure that the plan names."""
    kind = Joint if plan.rule == "joint" else Pairs if plan.route is None else Box
    return kind(plan, totals)
