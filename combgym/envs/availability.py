"""Units that are allowed in some rounds and not in others."""

from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.compiled import Part, compiled, kernel
from combgym.problem import Problem
from combgym.rewards import Linear
from combgym.streams import stream
from combgym.structures import Structure

_TRIALS = 1_000


@compiled
class Availability(Part):
    """Allows each unit with its own chance, given that some action is allowed.

    Without `chances`, every unit is always allowed.
    """

    structure: Structure
    chances: np.ndarray
    rng: np.random.Generator
    mask: np.ndarray
    scores: np.ndarray

    def __init__(
        self, structure: Structure, chances: np.ndarray | None, rng: np.random.Generator
    ) -> None:
        self.structure, self.rng = structure, rng
        self.chances = np.zeros(0) if chances is None else chances
        self.mask, self.scores = np.ones(structure.n, np.int8), np.zeros(structure.n)

    @kernel
    def draw(self, trials: int) -> bool:
        """Toss a coin for each unit until an action fits in `mask`. False if none did."""
        mask, scores = self.mask, self.scores
        for _ in range(trials):
            for unit in range(len(mask)):
                mask[unit] = self.rng.random() < self.chances[unit]
                scores[unit] = mask[unit] - 1.0
            fits = True
            for unit in self.structure.solve(scores):
                fits &= mask[unit] == 1
            if fits:
                return True
        return False


def chances_of(problem: Problem, availability: Any) -> np.ndarray:
    """The option `availability`, as a chance for each unit."""
    chances = reals(
        "availability", problem.by_unit("availability", availability), problem.n_units, 0, 1
    )
    if not isinstance(problem.reward, Linear):
        raise ValueError(
            f"availability needs a linear reward, not {problem.reward!r}: regret is against each "
            "round's best allowed action, which must be quick to find. Give masks to act instead."
        )
    trial = Availability(problem.structure, chances, stream(0, "availability"))
    if not chances.any() or not trial.draw(_TRIALS):
        raise ValueError(
            f"With availability={availability!r:.40}, no action of {problem.structure!r} was "
            f"allowed in {_TRIALS:,} trials. Raise it."
        )
    return chances
