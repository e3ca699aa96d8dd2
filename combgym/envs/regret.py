"""Keeping score against the truth."""

from typing import Any

import numpy as np

from combgym.checks import real
from combgym.compiled import Part, compiled, kernel
from combgym.envs.changing_world import ChangingWorld
from combgym.envs.env import BanditEnv
from combgym.indices import Indices, sort_small
from combgym.instance import Instance
from combgym.oracles import Oracle, make_oracle
from combgym.rewards import Reward


@compiled
class RegretTracker(Part):
    """Counts plays and sums the reward and the regrets. `alpha` and `beta` describe the oracle."""

    evaluator: Any
    best_value: float
    greedy_value: float
    share: float
    plays: np.ndarray
    regret: float
    greedy_regret: float
    approximation_regret: float
    received: float  # the rewards that were drawn, where regret counts expected ones

    def __init__(self, instance: Instance, alpha: float | None = None, beta: float = 1.0) -> None:
        alpha = instance.problem.reward.approximation if alpha is None else alpha
        self.share = real("alpha", alpha, 0, 1, "(]") * real("beta", beta, 0, 1, "(]")
        self.plays = np.zeros(instance.problem.n_units, np.int64)
        self.score_against(instance)

    def follow(self, bandit: BanditEnv) -> None:
        """Get ready for the round just played, before which the instance may have been replaced."""
        if bandit.instance is not self._instance:
            self.score_against(bandit.instance)

    def score_against(self, instance: Instance) -> None:
        if instance.problem.n_units != len(self.plays):
            raise ValueError(
                f"A wrapper changed the number of units from {len(self.plays):,} to "
                f"{instance.problem.n_units:,}. Keep the units the same throughout a run."
            )
        vars(self).pop("_numba_type_", None)  # the new reward may be of another class
        self._instance, self.evaluator = instance, instance.evaluator
        self.best_value, self.greedy_value = instance.best.value, instance.greedy.value

    def record_round(self, bandit: BanditEnv) -> float:
        """Score the round that an environment has just played, and return its regret."""
        self.follow(bandit)
        return self.record(bandit._world)

    @kernel
    def record(self, world: Any) -> float:
        """Score the last round, and return its regret."""
        chosen = world.units()
        self.received += world.earned
        return self.add(chosen, self.evaluator.value(chosen))

    @kernel
    def add(self, chosen: Indices, value: float) -> float:
        self.regret += self.best_value - value
        self.greedy_regret += max(self.greedy_value - value, 0.0)
        self.approximation_regret += self.share * self.best_value - value
        for unit in chosen:
            self.plays[unit] += 1
        return self.best_value - value

    def totals(self) -> dict[str, float]:
        """The regrets so far."""
        return {
            "regret": self.regret,
            "greedy_regret": self.greedy_regret,
            "approximation_regret": self.approximation_regret,
        }


@compiled
class MovingTracker(RegretTracker):
    """Regret against the best allowed action of each round."""

    best: Oracle
    greedy: Oracle
    is_greedy_best: bool
    ascending: np.ndarray

    def __init__(self, instance: Instance, alpha: float | None = None, beta: float = 1.0) -> None:
        super().__init__(instance, alpha, beta)
        problem, self.is_greedy_best = instance.problem, instance.greedy is instance.best
        self.best = make_oracle(problem, "exact" if instance.best.optimal else "local-search")
        self.greedy = self.best if self.is_greedy_best else make_oracle(problem, "greedy")
        self.best.may_tie = False  # which of two best actions it finds makes no difference
        self.ascending = np.zeros(problem.n_units, np.int64)

    def follow(self, bandit: BanditEnv) -> None:
        """The world holds the means."""

    @kernel
    def record(self, world: ChangingWorld) -> float:
        if world.has_moved:
            if len(world.availability.chances):
                self.best.masked.restrict(world.played_available)
            self.best_value = self.greedy_value = self.value_of(self.best.solve(world.means), world)
            if not self.is_greedy_best:
                self.greedy_value = self.value_of(self.greedy.solve(world.means), world)
                self.best_value = max(self.best_value, self.greedy_value)
        self.received += world.earned
        return self.add(world.units(), world.reward.value(world.units(), world.means))

    @kernel
    def value_of(self, chosen: Indices, world: ChangingWorld) -> float:
        """Added up in the order of a played action, so that playing it costs exactly 0."""
        units = self.ascending[: len(chosen)]
        for slot in range(len(units)):
            units[slot] = chosen[slot]
        sort_small(units)
        return world.reward.value(units, world.means)


class EstimatingTracker(RegretTracker):
    """The same for a reward that needs a new `evaluator` for new means. It is plain Python."""

    follow = MovingTracker.follow

    def record(self, world: Any) -> float:
        if world.has_moved:
            self.score_against(Instance(self._instance.problem, world.means))
        return super().record(world)


@compiled
class HindsightTracker(RegretTracker):
    """Regret against the one action that would have earned most over the episode so far.

    The reward is linear, so that is the best action for the sum of each arm's means.
    """

    sums: np.ndarray
    earned: float  # in expectation

    def __init__(self, instance: Instance, alpha: float | None = None, beta: float = 1.0) -> None:
        super().__init__(instance, alpha, beta)
        self.problem, self.oracle = instance.problem, make_oracle(instance.problem, "exact")
        self.oracle.may_tie = False
        self.sums, self.best_of_past_episodes = np.zeros(len(instance.means)), 0.0
        self._reported = 0.0

    def follow(self, bandit: BanditEnv) -> None:
        world: Any = bandit._world
        if world.t == 1:
            self.best_of_past_episodes, self.sums[:] = self._best_total(), 0.0

    def record_round(self, bandit: BanditEnv) -> float:
        """What the round added to the regret, which can be negative."""
        super().record_round(bandit)
        before, self._reported = self._reported, self._best_total() - self.earned
        return self._reported - before

    @kernel
    def record(self, world: ChangingWorld) -> float:
        for arm in range(len(self.sums)):
            self.sums[arm] += world.means[arm]
        for unit in world.units():
            self.plays[unit] += 1
        self.received += world.earned
        self.earned += world.reward.value(world.units(), world.means)
        return 0.0

    def totals(self) -> dict[str, float]:
        best = self._best_total()
        self.regret = self.greedy_regret = best - self.earned
        self.approximation_regret = self.share * best - self.earned
        return super().totals()

    def _best_total(self) -> float:
        chosen = np.sort(self.oracle.solve(self.sums))
        return self.best_of_past_episodes + self.problem.reward.value(chosen, self.sums)


def make_tracker(bandit: BanditEnv, alpha: float | None = None, beta: float = 1.0) -> RegretTracker:
    """The tracker for what this environment's regret is measured against."""
    kinds = {"fixed": RegretTracker, "round": MovingTracker, "hindsight": HindsightTracker}
    kind = kinds[bandit.regret_against]
    if kind is MovingTracker and type(bandit.problem.reward).evaluator is not Reward.evaluator:
        kind = EstimatingTracker
    return kind(bandit.instance, alpha, beta)
