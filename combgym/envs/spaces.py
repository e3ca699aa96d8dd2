"""The action and observation spaces."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from combgym.checks import has_labels
from combgym.envs.constraints import constrained_best
from combgym.problem import Problem
from combgym.structures import Structure


class FeasibleSets(spaces.MultiBinary):
    """The 0/1 arrays that a structure allows; `batch` gives the leading axes of a stack of them."""

    def __init__(
        self, structure: Structure, batch: int | tuple[int, ...] | None = None, seed: Any = None
    ) -> None:
        super().__init__(structure.n if batch is None else np.append(batch, structure.n), seed)
        self.structure = structure

    def sample(self, mask: Any = None, probability: Any = None) -> np.ndarray:
        """A random feasible action.

        A 0 or a 1 in `mask` or `probability` binds: if no action obeys them all, this raises
        ValueError. A coin is tossed for every other unit, and a feasible action near the tosses
        is returned. Other probabilities are therefore weights, and not the units' frequencies.
        """
        if has_labels(mask):
            mask = np.array(self.structure.by_unit("mask", mask, axis=1), np.int8)
        if has_labels(probability):
            probability = np.array(
                self.structure.by_unit("probability", probability, axis=1), float
            )
        n, given = self.structure.n, probability if mask is None else mask
        tosses = super().sample(mask, probability).reshape(-1, n)
        demands = np.full(tosses.shape, 2) if given is None else given.reshape(-1, n)
        actions = []
        for toss, demand in zip(tosses, demands, strict=True):
            required, forbidden = demand == 1, demand == 0
            if required.any() or forbidden.any():
                scores = _closeness(toss, self.np_random.random(n))
                actions.append(constrained_best(self.structure, scores, required, forbidden))
            else:
                actions.append(self.nearest(toss, self.np_random))
        return np.reshape(actions, self.shape)

    def nearest(
        self, action: np.ndarray, rng: np.random.Generator, available: np.ndarray | None = None
    ) -> np.ndarray:
        """The feasible action that differs least from this one, with ties broken at random."""
        action = np.asarray(self.structure.by_unit("The action", action))
        available = self.structure.by_unit("available", available)
        return self.nearest_rows(action[None], [rng], available)[0]

    def nearest_rows(
        self,
        actions: np.ndarray,
        rngs: Sequence[np.random.Generator],
        available: np.ndarray | None = None,
    ) -> np.ndarray:
        """`nearest` for each row, with a generator for each."""
        n = self.structure.n
        scores = _closeness(actions, np.array([rng.random(n) for rng in rngs]))
        if available is not None:  # worse than all that the other units can make up
            scores = np.where(available, scores, -2.0 * n)
        nearest = np.zeros(scores.shape, np.int8)
        self.structure.solve_rows(scores, nearest)
        return nearest

    def contains(self, x: Any) -> bool:
        if has_labels(x):
            try:
                x = np.array(self.structure.by_unit("The action", x, axis=1))
            except ValueError:
                return False
        if not super().contains(x):
            return False
        rows = np.reshape(x, (-1, self.structure.n))
        return all(self.structure.allows(np.flatnonzero(row)) for row in rows)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FeasibleSets):
            return False
        return self.shape == other.shape and self.structure == other.structure

    def __repr__(self) -> str:
        axes = self.shape[:-1]
        batch = f", batch={axes[0] if len(axes) == 1 else axes}" if axes else ""
        return f"FeasibleSets({self.structure!r}{batch})"


@batch_space.register(FeasibleSets)
def _batch(space: FeasibleSets, n: int = 1) -> FeasibleSets:
    axes = (n, *space.shape[:-1])
    return FeasibleSets(space.structure, axes, seed=copy.deepcopy(space.np_random))


def _closeness(action: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Scores whose total is larger for a set that differs from `action` in fewer units."""
    return 2.0 * action - 1 + uniforms / (2 * action.shape[-1])


def observation_space(problem: Problem, has_availability: bool = False) -> spaces.Space[Any]:
    """Two masks, outcomes that are 0 where nothing was observed, and what the world shows."""
    # Gymnasium's checker objects to infinite bounds.
    largest = float(np.finfo(np.float32).max)
    low = np.clip(problem.family.low, -largest, 0)
    high = np.clip(problem.family.high, 0, largest)
    shown: dict[str, Any] = {}
    for key in ("context", "played_context") if problem.context_shape else ():
        shown[key] = spaces.Box(-largest, largest, problem.context_shape, np.float64)
    if has_availability:
        shown["available"] = spaces.Box(0, 1, (problem.n_units,), np.int8)
    return spaces.Dict(
        played=spaces.Box(0, 1, (problem.n_units,), np.int8),
        observed=spaces.Box(0, 1, (problem.n_arms,), np.int8),
        outcomes=spaces.Box(low, high, (problem.n_arms,), np.float64),
        **shown,
    )
