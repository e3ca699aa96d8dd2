"""What every oracle offers."""

import math
from typing import Any

import numpy as np

from combgym.checks import vector
from combgym.compiled import Part, checks_arguments_of, jit, kernel, required
from combgym.indices import Indices
from combgym.oracles.masked import NOT_A_NUMBER, MaskedOracle
from combgym.protocols import ProblemView
from combgym.structures.rows import best_sets, switch_on


class Oracle(Part):
    """Turns a guess at every arm's mean into an action, made of the units that are available."""

    masked: MaskedOracle
    n_arms: int
    #: Off when the guesses are continuous draws, which cannot tie.
    may_tie: bool

    state_fields = ("masked",)

    def __init__(self, problem: ProblemView, rng: np.random.Generator) -> None:
        self.problem, self.masked = problem, MaskedOracle(problem.structure, rng)
        self.n_arms, self.may_tie = problem.n_arms, True

    def __call__(self, means: Any) -> np.ndarray:
        """The action for these means, as a 0/1 array; or one for each row of means."""
        problem = self.problem
        means = problem.by_arm("means", means, axis=1)
        return best_sets(self, "means", means, problem.n_arms, problem.n_units)

    @required
    def solve(self, means: np.ndarray) -> Indices:
        """The same for kernels: the indices of the action's units."""
        raise NotImplementedError

    @kernel
    def solve_rows(self, means: np.ndarray, actions: np.ndarray) -> None:
        """Switch on, in each row of `actions`, the action for that row of `means`."""
        for row in range(len(means)):
            switch_on(actions[row], self.solve(means[row]))

    @kernel
    def require_every_arm(self, means: np.ndarray) -> None:
        """Keep an agent that passes the wrong array from reading past its end."""
        if len(means) != self.n_arms:
            raise ValueError("The oracle's means have the wrong length. Give one for each arm.")

    @checks_arguments_of("solve")
    def _check_means(self, means: Any) -> tuple[np.ndarray]:
        if type(means) is not np.ndarray:
            means = self.problem.by_arm("means", means)
        return (vector("means", means, self.n_arms),)


@jit
def running_best(
    best: tuple[int, float, int], candidate: int, value: float, rng: np.random.Generator
) -> tuple[int, float, int]:
    """Update the best candidate so far, its value, and how many have tied for it (0 at first).

    The n-th to tie takes over with probability 1/n, so that each is equally likely to win.
    """
    winner, largest, ties = best
    if math.isnan(value):
        raise ValueError(NOT_A_NUMBER)
    if value > largest or ties == 0:
        return candidate, value, 1
    if value == largest:
        return (candidate if rng.random() * (ties + 1) < 1 else winner), largest, ties + 1
    return best
