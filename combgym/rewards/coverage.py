"""Probabilistic maximum coverage."""

import math
from typing import Any, Self

import numpy as np

from combgym.checks import reals
from combgym.compiled import compiled, kernel
from combgym.labelled import by_label, keys_of, order_of, without_labels
from combgym.protocols import ProblemView, Round
from combgym.rewards.base import Reward, edge_ends, require_edges_in_units, require_probabilities


@compiled
class Coverage(Reward):
    """The weight of the targets reached: r(S) = Σ_v w_v (1 - Π_{u in S} (1 - μ_uv)).

    Arm `a` is an edge from its unit to the target `targets[a]`, an index from 0. `weights` has
    a number for each target, 1 by default.
    """

    targets: np.ndarray
    weights: np.ndarray
    missed: np.ndarray  # during a search, w_v times the chance that v is not yet reached
    scratch: np.ndarray  # the same for `value`; equal to `weights` between calls
    # A search reads the edges many times, so it has them in the order of the units, and with
    # unsigned indices, which Numba need not check for wrapping around.
    starts: np.ndarray
    ends: np.ndarray
    chances: np.ndarray

    monotone_range = (0.0, 1.0)
    approximation = 1 - 1 / math.e

    def __init__(self, targets: Any, weights: Any = None) -> None:
        self.targets, self._arm_keys = edge_ends("targets", targets), keys_of(targets)
        needed = int(self.targets.max()) + 1
        size = max(needed, np.size(without_labels(weights)))
        weights = by_label("weights", weights, range(size))
        self.weights = reals("weights", 1 if weights is None else weights, size, low=0)
        self.missed, self.scratch = self.weights.copy(), self.weights.copy()

    def bind(self, problem: ProblemView) -> Self:
        require_probabilities(self, problem)
        units = problem.units
        order = order_of("targets", self._arm_keys, problem.arm_index)
        require_edges_in_units(self, len(self.targets), units)
        targets = self.targets if order is None else self.targets[order]
        edges = np.sort(units.owners * len(self.weights) + targets[units.arms])
        for edge in edges[1:][edges[1:] == edges[:-1]][:1]:
            unit, target = divmod(int(edge), len(self.weights))
            raise ValueError(
                f"Unit {problem.unit_labels[unit]!r} has two edges to target {target}. "
                "Merge them into one."
            )
        bound = super().bind(problem)
        bound.starts, bound.chances = units.starts.astype(np.uint64), np.zeros(units.n_arms)
        bound.targets, bound._arm_keys = targets, None
        bound.ends = targets[units.arms].astype(np.uint32)
        return bound

    def definition(self) -> dict[str, Any]:
        return {"targets": self.targets.tolist(), "weights": self.weights.tolist()}

    def lipschitz(self) -> float:
        return float(self.weights.max())

    @kernel
    def value(self, chosen: np.ndarray, means: np.ndarray) -> float:
        total = 0.0
        for unit in chosen:
            for arm in self.units.of(unit):
                reached = self.scratch[self.targets[arm]] * means[arm]
                self.scratch[self.targets[arm]] -= reached
                total += reached
        for unit in chosen:
            for arm in self.units.of(unit):
                self.scratch[self.targets[arm]] = self.weights[self.targets[arm]]
        return total

    @kernel
    def realise(self, chosen: np.ndarray, world: Round) -> float:
        for unit in chosen:
            world.reveal_new(self.units.of(unit))
        return self.value(chosen, world.outcomes)

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        # Gaussian draws can leave [0, 1], and then a gain can grow.
        arms, chances, inside = self.units.arms, self.chances, True
        for edge in range(len(chances)):
            chances[edge] = means[np.uint64(arms[edge])]
            inside &= (chances[edge] >= 0) & (chances[edge] <= 1)
        return inside

    @kernel
    def clear(self) -> None:
        for target in range(len(self.missed)):
            self.missed[target] = self.weights[target]

    @kernel
    def gain(self, unit: int, means: np.ndarray) -> float:
        missed, ends, chances, one = self.missed, self.ends, self.chances, np.uint64(1)
        edge, last = self.starts[unit], self.starts[unit + 1]
        even = odd = 0.0  # two sums, so that one addition need not wait for the last
        while edge + one < last:
            even += missed[ends[edge]] * chances[edge]
            odd += missed[ends[edge + one]] * chances[edge + one]
            edge += one + one
        if edge < last:
            even += missed[ends[edge]] * chances[edge]
        return even + odd

    @kernel
    def add(self, unit: int, means: np.ndarray) -> None:
        for edge in range(self.starts[unit], self.starts[unit + 1]):
            self.missed[self.ends[edge]] *= 1 - self.chances[edge]
