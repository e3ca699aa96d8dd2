"""Units with costs, and a budget for each round."""

from typing import Any

from combgym.checks import real
from combgym.envs.builders.options import in_order, labelled_values
from combgym.families import Family, make_family
from combgym.instance import Instance
from combgym.problem import Problem
from combgym.structures import Knapsack

_MEANS = (0.9, 0.8, 0.75, 0.6, 0.45, 0.3, 0.25, 0.1)
_COSTS = (7, 6, 5, 4, 2, 4, 3, 1)
_BUDGET = 11


def knapsack(
    means: Any = None,
    costs: Any = None,
    budget: float | None = None,
    family: str | Family = "bernoulli",
    sigma: Any = None,
    sense: str = "max",
    features: Any = None,
) -> Instance:
    """Choose any items that fit a budget, and earn the sum of their outcomes.

    The costs are known, and the budget is new in each round. By default there are eight synthetic
    items and a budget of 11. The best set earns 1.8, and taking the best means first earns 1.5.

    Action: any items whose costs add up to at most the budget, or none.
    Feedback: the outcome of each chosen item.
    Reward: their sum.

    Args:
        means: a mean for each item, or a dict from labels to means.
        costs: a cost of at least 0 for each item, or a dict from labels to costs.
        budget: the most that a round may spend. Your own items need all three options.
        family: "bernoulli", "gaussian", "poisson" or "exponential".
        sigma: the noise of Gaussian arms, one number or one for each; 1 by default.
        sense: "max", or "min" when lower outcomes are better. Only negative ones then pay.
        features: a row of numbers for each item, for LinTS.
    """
    if means is None and costs is None:
        means, costs, budget = _MEANS, _COSTS, _BUDGET if budget is None else budget
    for name, value in (("means", means), ("costs", costs), ("budget", budget)):
        if value is None:
            raise ValueError(f"{name} is missing. Your own items need means, costs and budget.")
    labels, means = labelled_values("means", means, costs, sigma, features)
    costs = in_order("costs", costs, labels)
    if len(costs) != len(means):
        raise ValueError(
            f"There are {len(means):,} means and {len(costs):,} costs. Give one of each per item."
        )
    problem = Problem(
        Knapsack(costs, real("budget", budget, low=0)),
        family=make_family(family, sigma),
        sense=sense,
        unit_labels=labels,
        features=features,
    )
    return Instance(problem, means)
