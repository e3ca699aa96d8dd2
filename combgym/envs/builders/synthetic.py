"""Instances that need no data."""

from typing import Any

from combgym.checks import real
from combgym.envs.builders.options import labelled_values
from combgym.families import Family, make_family
from combgym.instance import Instance
from combgym.problem import Problem
from combgym.rewards import Coverage
from combgym.structures import TopK


def lower_bound(gap: float = 0.04) -> Instance:
    """Place two adverts on four pages: the hard case for greedy choice in Kong et al. (2021).

    The instance is reconstructed. It gives every number in their talk, but the paper's own
    figure was not available.

    Action: two of the pages u1, u2, u3, u4.
    Feedback: a click or none, on each edge from a chosen page to the users v1 and v2.
    Reward: how many users clicked. Greedy choice earns 0.892 and the optimum 0.97.

    Args:
        gap: how far u3 falls short of u2 alone, in (0, 0.04].
    """
    gap = real("gap", gap, 0, 0.04, "(]")
    edges = {
        ("u1", "v1"): 0.49,
        ("u2", "v1"): 0.2,
        ("u2", "v2"): 0.3,
        ("u3", "v1"): 0.3,
        ("u3", "v2"): 0.2 - gap,
        ("u4", "v2"): 0.48,
    }
    problem = Problem(
        TopK(4, 2),
        Coverage(targets=[0, 0, 1, 0, 1, 1]),
        units=[[0], [1, 2], [3, 4], [5]],
        unit_labels=["u1", "u2", "u3", "u4"],
        arm_labels=edges,
    )
    return Instance(problem, list(edges.values()))


def top_k(
    means: Any = (0.7, 0.6, 0.5, 0.4, 0.3),
    k: int = 2,
    family: str | Family = "bernoulli",
    sigma: Any = None,
    sense: str = "max",
    features: Any = None,
) -> Instance:
    """Choose k arms and earn the sum of their outcomes.

    Action: k of the arms.
    Feedback: the outcome of each chosen arm.
    Reward: their sum.

    Args:
        means: a mean for each arm, or a dict from labels to means.
        k: how many arms to choose.
        family: "bernoulli", "gaussian", "poisson" or "exponential".
        sigma: the noise of Gaussian arms, one number or one for each; 1 by default.
        sense: "max", or "min" when outcomes are costs.
        features: a row of numbers for each arm, for LinTS.
    """
    labels, values = labelled_values("means", means, sigma, features)
    family = make_family(family, sigma)
    problem = Problem.from_labels(labels, k, family=family, sense=sense, features=features)
    return Instance(problem, values)
