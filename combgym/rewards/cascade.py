"""Ranked lists under the cascade model of clicks (Kveton et al. 2015)."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np

from combgym.checks import is_pandas, whole
from combgym.compiled import compiled, kernel
from combgym.indices import Indices
from combgym.io.labels import as_labels
from combgym.oracles import Oracle
from combgym.oracles.masked import NOT_A_NUMBER
from combgym.protocols import ProblemView, Round
from combgym.rewards.base import Reward, require_probabilities
from combgym.structures import Matching
from combgym.units import Units

MAX_UNITS = 1_000_000


@compiled
class Cascade(Reward):
    """1 if a user who reads down a list clicks on anything: r(S) = 1 - Π_{a in S} (1 - μ_a).

    The user stops at the first click, so the items below it are not observed. An arm is an item,
    and a unit is an item in a position. `Cascade.problem` lays them out.
    """

    monotone_range = (0.0, 1.0)

    @classmethod
    def problem(cls, items: Iterable[Hashable], k: int, features: Any = None) -> Any:
        """The Problem of ranking `k` items. Units are labelled (item, position), from 1 down."""
        from combgym.problem import Problem

        names = as_labels(items)
        n = whole("The number of items", len(names))
        k = whole("k", k, 1, n)
        if n * k > MAX_UNITS:
            raise ValueError(
                f"{n:,} items in {k:,} positions make more than {MAX_UNITS:,} units. "
                "Use fewer of either."
            )
        slots = [(item, position) for position in range(1, k + 1) for item in range(n)]
        return Problem(
            Matching((item, -position) for item, position in slots),
            cls(),
            units=Units(np.arange(n * k + 1), np.tile(np.arange(n), k)),
            unit_labels=[(names[item], position) for item, position in slots],
            arm_labels=items if is_pandas(items) else names,
            features=features,
        )

    def bind(self, problem: ProblemView) -> Self:
        require_probabilities(self, problem)
        structure, n = problem.structure, problem.n_arms
        positions, items = np.divmod(np.arange(problem.n_units), n)
        if not (
            isinstance(structure, Matching)
            and structure.n == n * structure.max_size
            and np.array_equal(problem.units.arms, items)
            and (problem.units.sizes == 1).all()
            and np.array_equal(structure.tails, structure.tails[items])
            and np.array_equal(structure.heads, structure.heads[positions * n])
        ):
            raise ValueError(
                f"Cascade needs a unit for each item in each position, not {structure!r}. "
                "Build the problem with Cascade.problem(items, k)."
            )
        return super().bind(problem)

    @kernel
    def value(self, chosen: np.ndarray, means: np.ndarray) -> float:
        missed = 1.0
        for unit in chosen:
            missed *= 1 - means[self.units.arms[unit]]
        return 1 - missed

    @kernel
    def realise(self, chosen: np.ndarray, world: Round) -> float:
        for unit in chosen:  # ascending, which is down the list
            outcome = world.reveal(self.units.arms[unit])
            # A replayed measurement may be a fraction, which is then the chance of a click.
            if outcome >= 1 or (outcome > 0 and world.rng.random() < outcome):
                return 1.0
        return 0.0

    def solver(self, problem: ProblemView, rng: np.random.Generator) -> Oracle:
        return _Ranking(problem, rng)

    def greedy_is_exact(self, problem: ProblemView) -> bool:
        return True

    def lipschitz(self) -> float:
        return 1.0


@compiled
class _Ranking(Oracle):
    """The items with the largest means, best first. Their order does not change the reward."""

    lots: np.ndarray  # of two items with the same mean, the one with the higher lot goes first
    unit_scores: np.ndarray
    chosen: np.ndarray

    def __init__(self, problem: ProblemView, rng: np.random.Generator) -> None:
        super().__init__(problem, rng)
        self.lots, self.unit_scores = np.zeros(problem.n_arms), np.zeros(problem.n_units)
        self.chosen = np.zeros(problem.structure.max_size, np.int64)

    @kernel
    def solve(self, means: np.ndarray) -> Indices:
        self.require_every_arm(means)
        if self.masked.restricted:
            return self.solve_masked(means)
        lots, chosen, k = self.lots, self.chosen, len(self.chosen)
        for item in range(len(means)):  # insertion into the list so far
            if math.isnan(means[item]):
                raise ValueError(NOT_A_NUMBER)
            lots[item] = self.masked.rng.random() if self.may_tie else 0.0
            place = min(item, k)
            while place > 0:
                above = chosen[place - 1]
                if (means[above], lots[above]) >= (means[item], lots[item]):
                    break
                if place < k:
                    chosen[place] = above
                place -= 1
            if place < k:
                chosen[place] = item
        for position in range(k):
            chosen[position] += position * len(means)
        return chosen

    @kernel
    def solve_masked(self, means: np.ndarray) -> Indices:
        """The item sets that fit form a matroid, so the largest sum is also the largest reward."""
        scores, listed, n, k = self.unit_scores, self.lots, len(means), len(self.chosen)
        for unit in range(len(scores)):
            scores[unit], listed[unit % n] = means[unit % n], 0.0
        weight = 0.0
        for unit in self.masked.solve(scores, self.may_tie):
            listed[unit % n], weight = 1.0, weight + k * abs(means[unit % n])
        for unit in range(len(scores)):  # the same items again, with the better ones higher up
            is_listed = listed[unit % n] > 0
            scores[unit] = means[unit % n] * (k - unit // n) if is_listed else -3 * weight - 1
        return self.masked.solve(scores, self.may_tie)
