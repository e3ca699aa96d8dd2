"""Efficient sampling for combinatorial bandits (Combes et al. 2015, the index ESCB-2)."""

import math
from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.action_search import UNSEEN, ActionIndex, check_searchable
from agents.regret.base import RegretAgent
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.indices import Indices
from combgym.oracles import Oracle, make_oracle


@compiled
class ESCB(RegretAgent):
    """Optimism about whole actions: play the one with the largest Σ m + √(2c ln t Σ σ²/n).

    `m` is an arm's average, `n` how often it was observed and `t` the current round. Independent
    errors partly cancel, so one bonus for the action is smaller than CUCB's sum of bonuses. It is
    not linear, so each round visits every action.

    Args:
        oracle: "exact" lists the actions, and refuses more than 200,000. On TopK, "greedy" and
            "local-search" are heuristics that list none.
        exploration: the constant c.
        sigma: as for CUCB.
        discount, prior_mean, prior_weight: as for CTS.
    """

    index: "_Index"
    search: Oracle  # maximises the index; `oracle` maximises the reward, for `recommend`
    sigma: np.ndarray
    factor: float  # 2c
    variances: np.ndarray

    scratch_fields = ("variances",)

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        oracle: str | None = "exact",
        exploration: float = 1.0,
        sigma: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        problem = self.problem
        oracle = check_searchable("ESCB", problem, oracle)
        self.sigma = self.use_noise(sigma)
        self.factor = 2 * real("exploration", exploration, low=0)
        self.variances, self.index = np.zeros(problem.n_arms), _Index(problem.n_units)
        self.search = make_oracle(problem, oracle, self.rng, objective=self.index)

    @kernel
    def choose(self) -> Indices:
        statistics, means = self.statistics, self.scores
        chosen = statistics.first_look(self.masked_oracle)
        if len(chosen):
            return chosen
        log_t = math.log(max(statistics.rounds + 1, 2.0))
        for arm in range(len(means)):
            n = max(statistics.counts[arm], UNSEEN)
            means[arm] = statistics.mean(arm) if statistics.counts[arm] > 0 else self.unseen_mean
            noise = self.factor * self.sigma[arm] ** 2
            self.variances[arm] = noise * log_t / (n + statistics.pending[arm])
        statistics.units.add_up(means, self.sign, self.index.totals)
        statistics.units.add_up(self.variances, 1.0, self.index.additions)
        return self.search.solve(means)


@compiled
class _Index(ActionIndex):
    """Σ totals + √(Σ additions), since the errors are independent."""

    @kernel
    def value(self, chosen: np.ndarray, means: np.ndarray) -> float:
        total = variance = 0.0
        for unit in chosen:
            total += self.totals[unit]
            variance += self.additions[unit]
        return total + math.sqrt(variance)

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        return True

    @kernel
    def clear(self) -> None:
        self.held = 0.0

    @kernel
    def add(self, unit: int, means: np.ndarray) -> None:
        self.held += self.additions[unit]
