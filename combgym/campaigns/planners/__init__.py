"""A campaign's log is replayed into one planner, which gives both its next sheet and its status."""

from combgym.campaigns.failing import set_aside
from combgym.campaigns.plan import Plan
from combgym.campaigns.planners.base import Planner
from combgym.campaigns.planners.model import ModelPlanner
from combgym.campaigns.planners.proven import ProvenPlanner
from combgym.campaigns.planners.thompson import ThompsonPlanner
from combgym.campaigns.planners.uncontested import Uncontested
from combgym.campaigns.results import Results


def planner_for(plan: Plan, results: Results) -> Planner:
    aside = set_aside(plan, results)
    kind: type[Planner] = ThompsonPlanner if plan.goal == "earn" else ProvenPlanner
    if plan.screen is not None:
        kind = ModelPlanner
    if plan.without(aside).has_one_answer:
        kind = Uncontested
    return kind(plan, results, aside)
