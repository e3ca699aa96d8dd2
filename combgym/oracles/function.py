"""A user's function as an oracle."""

from collections.abc import Callable
from typing import Any

import numpy as np

from combgym.oracles.base import Oracle
from combgym.protocols import ProblemView


class FunctionOracle(Oracle):
    """Calls `function(means)`, which returns a 0/1 array over the units, and checks the result."""

    def __init__(
        self, problem: ProblemView, rng: np.random.Generator, function: Callable[[np.ndarray], Any]
    ) -> None:
        super().__init__(problem, rng)
        self.function = function

    def solve(self, means: np.ndarray) -> np.ndarray:
        action = self.problem.check_action(self.function(means.copy()), "The oracle's result")
        if reason := self.problem.structure.why_not(action):
            raise ValueError(f"The oracle returned an infeasible action. {reason}")
        for unit in np.flatnonzero(action > self.masked.available)[:1]:
            raise ValueError(
                f"The oracle chose {self.problem.unit_labels[unit]!r}, which is unavailable. "
                "A function is not told of `available`, so make it avoid such units itself."
            )
        return np.flatnonzero(action)
