"""Influence maximisation under the independent cascade model (Kempe, Kleinberg and Tardos 2003)."""

import math
from typing import Any, Self

import numpy as np

from combgym.checks import whole
from combgym.compiled import compiled, kernel
from combgym.labelled import keys_of, order_of
from combgym.protocols import ProblemView, Round
from combgym.rewards.base import Reward, edge_ends, require_edges_in_units, require_probabilities
from combgym.rewards.reachable import ReachableSets
from combgym.streams import stream
from combgym.structures import TopK

_LEAST_SCORING_STEPS = 4_000_000


@compiled
class Influence(Reward):
    """How many nodes a cascade from the chosen seeds activates, the seeds included.

    A unit is a node and holds its outgoing edges; arm `a` leads to the node `heads[a]`. An active
    node tries each of its edges once, and every edge that is tried is observed.

    The expected spread is #P-hard to compute, so it is estimated from reverse-reachable sets. An
    oracle draws them for `effort` times as many steps as the graph has nodes and edges, counted as
    at least 200 and at most 100,000. Scoring uses one fixed sample at least ten times as large.
    """

    tails: np.ndarray
    heads: np.ndarray
    sets: ReachableSets
    active: np.ndarray  # all 0 between rounds
    queue: np.ndarray
    passed: np.ndarray  # one node's edges with an outcome above 0

    monotone_range = (0.0, 1.0)
    approximation = 1 - 1 / math.e
    is_estimated = True

    def __init__(self, heads: Any, effort: int = 200) -> None:
        self.heads, self.effort = edge_ends("heads", heads), whole("effort", effort, 1, 100_000)
        self._arm_keys = keys_of(heads)

    def bind(self, problem: ProblemView) -> Self:
        require_probabilities(self, problem)
        units, n = problem.units, problem.n_units
        if not isinstance(problem.structure, TopK):
            raise ValueError(
                f"Influence needs a greedy oracle, which {problem.structure!r} lacks. Use TopK."
            )
        order = order_of("heads", self._arm_keys, problem.arm_index)
        require_edges_in_units(self, len(self.heads), units)
        if self.heads.max() >= n:
            raise ValueError(f"An edge leads to node {self.heads.max()}. Give indices below {n}.")
        bound = super().bind(problem)
        bound.heads, bound._arm_keys = self.heads if order is None else self.heads[order], None
        bound.tails = units.owners[np.argsort(units.arms)]
        steps = self.effort * min(max(n + units.n_arms, 200), 100_000)
        bound.sets = ReachableSets(bound.tails, bound.heads, n, steps)
        bound.active, bound.queue = np.zeros(n, np.int8), np.zeros(n + 1, np.int64)
        bound.passed = np.zeros(units.n_arms, np.int64)
        return bound

    def definition(self) -> dict[str, Any]:
        return {"heads": self.heads.tolist(), "effort": self.effort}

    def lipschitz(self) -> float:
        return float(len(self.active))

    def value(self, chosen: np.ndarray, means: np.ndarray) -> float:
        chosen, means = self._check_set(chosen, means)
        return self.evaluator(means).value(chosen)

    def evaluator(self, means: np.ndarray) -> "_Spread":
        steps = max(10 * self.sets.steps, _LEAST_SCORING_STEPS)
        return _Spread(self.tails, self.heads, len(self.active), steps, means)

    @kernel
    def realise(self, chosen: np.ndarray, world: Round) -> float:
        active, queue, size = self.active, self.queue, len(chosen)
        for place in range(size):
            queue[place], active[chosen[place]] = chosen[place], 1
        place, heads, passed, outcomes = 0, self.heads, self.passed, world.outcomes
        while place < size:
            edges = self.units.of(queue[place])
            world.reveal_new(edges)
            count = 0
            for arm in edges:  # with no branch on the outcome, which no processor could predict
                passed[np.uint64(count)] = arm
                count += outcomes[np.uint64(arm)] > 0
            for arm in passed[:count]:
                # A replayed measurement may be a fraction, which is then the chance of passing.
                if outcomes[np.uint64(arm)] >= 1 or world.rng.random() < outcomes[arm]:
                    head = np.uint64(heads[np.uint64(arm)])
                    queue[np.uint64(size)] = head
                    size += 1 - active[head]  # so only a new node stays in the queue
                    active[head] = 1
            place += 1
        for node in queue[:size]:
            active[node] = 0
        return float(size)

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        self.sets.draw(means, rng)
        return True

    @kernel
    def clear(self) -> None:
        self.sets.clear()

    @kernel
    def gain(self, unit: int, means: np.ndarray) -> float:
        return self.sets.gain(unit, means)

    @kernel
    def add(self, unit: int, means: np.ndarray) -> None:
        self.sets.add(unit, means)


@compiled
class _Spread(ReachableSets):
    """The same sets for the same means, always. They can be a greedy oracle's objective."""

    def __init__(
        self, tails: np.ndarray, heads: np.ndarray, n_nodes: int, steps: int, means: np.ndarray
    ) -> None:
        super().__init__(tails, heads, n_nodes, steps)
        self.means = np.array(means, np.float64)
        self.draw(self.means, stream(0, "spread"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.draw(self.means, stream(0, "spread"))

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        return True
