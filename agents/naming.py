"""The names of a context's features, which an agent keeps in its own copy of the problem."""

import copy
from typing import Any

from combgym.problem import Problem


def problem_with_names(problem: Problem, context_names: list[Any] | None) -> Problem:
    """`problem`, or a copy that has these names for the features of a context if it has none."""
    if context_names is None or problem.context_names is not None:
        return problem
    named = copy.copy(problem)
    named.context_names = context_names
    return named
