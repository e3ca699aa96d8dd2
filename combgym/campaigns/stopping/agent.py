"""A campaign as the agent SoftChallenger sees it."""

import functools
from typing import Any

from combgym.agent_registry import find_agent
from combgym.campaigns.plan import Plan
from combgym.families import Bounded, Gaussian
from combgym.identification import Bennett, Betting, GaussianMixture, Rule
from combgym.identification.bets.gaussian import NARROW, WIDE
from combgym.problem import Problem

_find_agent = functools.cache(find_agent)


def bets_for(plan: Plan, trust_sigma: bool = True) -> Rule:
    """The bets that suit what the plan says of the noise."""
    if plan.sigma is None:
        return Betting(*plan.bounds)
    if plan.is_bounded:
        return Bennett(*plan.bounds, plan.sigma, trust_sigma)
    return GaussianMixture(plan.sigma, WIDE if plan.compares_routes else NARROW)


def problem_for(plan: Plan) -> Problem:
    """For the worst link the sense is always "min", which alone is allowed among cycles."""
    family = Bounded(*plan.bounds) if plan.is_bounded else Gaussian(plan.sigma)
    sense = plan.sense if plan.find == "best" else "min"
    return Problem(plan.structure, family=family, sense=sense, unit_labels=plan.names)


def agent_factory(plan: Plan, trust_sigma: bool = True) -> "functools.partial[Any]":
    answers = "best-arm" if plan.best == 1 else f"each-top-{plan.best}"
    if plan.compares_routes:
        answers = "best-action"
    elif plan.find == "worst-link" and plan.sign > 0:
        answers = "worst-arm"
    options = {"answers": answers, "delta": plan.delta, "epsilon": plan.epsilon}
    return functools.partial(
        _find_agent("soft-challenger"), threshold=bets_for(plan, trust_sigma), **options
    )
