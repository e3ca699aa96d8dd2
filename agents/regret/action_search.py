"""Maximising an index of whole actions, which the linear oracle cannot do."""

import math
from typing import Any

import numpy as np

from combgym.checks import one_of
from combgym.compiled import Part, kernel
from combgym.oracles import ORACLES
from combgym.problem import Problem
from combgym.rewards import Linear
from combgym.structures import TopK
from combgym.structures.base import ENUMERATION_LIMIT

UNSEEN = 1e-12  # the count of an arm that has none, which makes its bonus outweigh all others


class ActionIndex(Part):
    """Σ totals + √(a squared bonus) for a set of units, as an oracle's objective."""

    totals: np.ndarray  # of the averages, for each unit
    held: float  # the squared bonus of the set so far
    additions: np.ndarray  # what each unit would add to `held`

    def __init__(self, n_units: int) -> None:
        self.totals, self.additions = np.zeros(n_units), np.zeros(n_units)

    @kernel
    def gain(self, unit: int, means: np.ndarray) -> float:
        bonus = math.sqrt(self.held + self.additions[unit])
        return self.totals[unit] + bonus - math.sqrt(self.held)


def check_searchable(agent: str, problem: Problem, oracle: Any) -> str:
    """The name of the oracle, if it can maximise this agent's index on the problem."""
    structure = problem.structure
    name = one_of("oracle", "exact" if oracle is None else oracle, ORACLES)
    if not isinstance(problem.reward, Linear):
        raise ValueError(f"{agent} needs a linear reward, not {problem.reward!r}. Use CUCB or CTS.")
    if name == "exact" and structure.count() > ENUMERATION_LIMIT:
        remedy = "Set oracle='greedy', or use" if isinstance(structure, TopK) else "Use"
        raise ValueError(
            f"{agent} visits every action, and {structure!r} has more than "
            f"{ENUMERATION_LIMIT:,}. {remedy} BGCTS, which needs only the linear oracle."
        )
    return name
