"""Estimates of every unit's total loss, from the outcomes of the few that were played."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from agents.regret.base import RegretAgent
from agents.regret.weighting.waiting import WaitingRounds
from combgym.checks import real, whole
from combgym.compiled import kernel
from combgym.compiled.part import Names
from combgym.indices import Indices
from combgym.units import Units

_MOST_WAITING = 10**7  # units, over all the rounds that may await feedback; 8 of a mask count as 1


class WeightingAgent(RegretAgent):
    """A subclass's `choose` reads `losses`, sets `weights`, and returns `self.propose(chosen)`.

    A unit's loss ℓ is its arms' total cost, or minus their total outcome, and b is the least that
    it can be. Each round adds (ℓ - b) w + b to a played unit's estimate, and b to the others'.
    That is unbiased when the weight w is, on average, 1 / the chance of being played.

    Three cases are met by heuristics. A reward that is not linear is treated as if it were. An
    end of the range that the family leaves open is the most extreme outcome so far. An arm that
    was unavailable, or was played but not observed, counts as its average so far.
    """

    units: Units
    losses: np.ndarray
    weights: np.ndarray
    waiting: WaitingRounds
    rounds: float  # how many have given feedback
    least: float  # from here to `most` is the range of one arm's loss
    most: float
    unit_sizes: np.ndarray
    largest_size: float
    learning_rate: float
    weighted_sums: np.ndarray  # of each arm's outcomes
    total_weights: np.ndarray
    is_observed: np.ndarray  # all 0 between rounds

    state_fields: ClassVar[Names] = (
        *("losses", "waiting", "rounds", "least", "most"),
        *("weighted_sums", "total_weights"),
    )
    scratch_fields: ClassVar[Names] = ("weights", "is_observed")

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        learning_rate: float = 1.0,
        max_delay: int | None = None,
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem, structure = self.problem, self.problem.structure
        self.learning_rate = real("learning_rate", learning_rate, 1e-6, 1e6)
        longest = _MOST_WAITING // max(structure.max_size, structure.n // 8)
        max_delay = min(1000, longest // 10) if max_delay is None else max_delay
        self.waiting = WaitingRounds(structure, whole("max_delay", max_delay, 0, longest))
        self.resolve_options(max_delay=max_delay)
        self.units, self.unit_sizes = problem.units, problem.units.sizes.astype(float)
        self.largest_size = self.unit_sizes.max()
        self.losses, self.weights = np.zeros((2, problem.n_units))
        self.weighted_sums, self.total_weights = np.zeros((2, problem.n_arms))
        self.is_observed = np.zeros(problem.n_arms, np.int8)
        least, most = sorted(-self.sign * end for end in (problem.family.low, problem.family.high))
        # An open end starts on the wrong side, so that the first outcome replaces it.
        self.least = least if math.isfinite(least) else math.inf
        self.least = self.least if structure.any_sign else max(self.least, 0.0)
        self.most = most if math.isfinite(most) else -math.inf

    @kernel
    def scale(self) -> float:
        """The factor that gives a unit's loss a range of 1, times `learning_rate`."""
        width = self.most - self.least
        return self.learning_rate / (self.largest_size * (width if width > 0 else 1.0))

    @kernel
    def propose(self, chosen: Indices) -> Indices:
        """Keep the chosen units' `weights`, and the mask, until their feedback comes."""
        row = self.waiting.add(chosen, self.weights)
        if self.masked_oracle.restricted:
            self.waiting.keep_mask(row, self.masked_oracle.available)
        return chosen

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.update(arms, outcomes)
        row, is_new_round = self.waiting.collect(units, self.weights)
        for arm in arms:
            self.is_observed[arm] = 1
            # With cycles no mean cost is below 0, and the oracle could not use one that was.
            loss = -self.sign * outcomes[arm]
            loss = loss if self.masked_oracle.any_sign else max(loss, 0.0)
            self.least, self.most = min(self.least, loss), max(self.most, loss)
        least, losses = self.least, self.losses
        for unit in units:
            weight = self.weights[unit]
            for arm in self.units.of(unit):
                if self.is_observed[arm]:
                    losses[unit] += weight * (-self.sign * outcomes[arm] - least)
                    self.weighted_sums[arm] += weight * outcomes[arm]
                    self.total_weights[arm] += weight
                else:
                    losses[unit] += weight * self.usual_excess(arm)
        for arm in arms:
            self.is_observed[arm] = 0
        if is_new_round and row >= 0 and self.waiting.is_masked[row]:
            for unit in range(len(losses)):
                if self.waiting.absent[row, unit]:  # else it would look the better for its absence
                    for arm in self.units.of(unit):
                        losses[unit] += self.usual_excess(arm)
        if is_new_round and least < math.inf:
            self.rounds += 1
            for unit in range(len(losses)):
                losses[unit] += least * self.unit_sizes[unit]

    @kernel
    def usual_excess(self, arm: int) -> float:
        """How far an arm's average loss is above the least possible; 0 if it was never seen."""
        if self.total_weights[arm] == 0:
            return 0.0
        return -self.sign * self.weighted_sums[arm] / self.total_weights[arm] - self.least

    def recommend(self) -> np.ndarray:
        """The oracle's action for the weighted averages. An arm without one is avoided.

        Plain averages would favour the arms that happened to be played in good times.
        """
        with self.fixed_ties():
            is_seen = self.total_weights > 0
            means = self.weighted_sums / np.where(is_seen, self.total_weights, 1)
            return self.best_for(np.where(is_seen, means, np.nan))

    @contextlib.contextmanager
    def dry_run(self, available: Any) -> Iterator[None]:
        """Within this block the mask holds, and `rng` does not advance."""
        with self.fixed_ties(), contextlib.ExitStack() as masks:
            if available is not None:
                masks.enter_context(
                    self.masked_oracle.only(self.problem.by_unit("available", available))
                )
            yield

    def after_add_arms(self) -> None:
        """New arms start level with the last of the k leaders."""
        is_new = (self.losses == 0) & (self.total_weights == 0)
        if not is_new.all():
            leaders = np.sort(self.losses[~is_new])[: self.problem.structure.max_size]
            self.losses[is_new] = leaders[-1]

    def after_load(self) -> None:
        super().after_load()
        counts = np.append(self.total_weights, self.rounds)
        numbers = np.concatenate([self.losses, self.weighted_sums, counts])
        is_range = self.least > -math.inf and self.most < math.inf
        if not (np.isfinite(numbers).all() and counts.min() >= 0 and is_range):
            raise ValueError("the estimated losses are not ones that outcomes could give")
