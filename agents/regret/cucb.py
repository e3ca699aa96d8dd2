"""Combinatorial UCB (Chen, Wang and Yuan 2013)."""

import math
from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class CUCB(RegretAgent):
    """Optimism: give the oracle m + 2σ √(c ln t / n) for each arm, or m minus that for a cost.

    `m` is the arm's average, `n` how often it was observed and `t` the current round. For
    outcomes in [0, 1], 2σ is 1.

    Args:
        oracle, discount, prior_mean, prior_weight: as for CTS.
        exploration: the constant c.
        sigma: the noise; by default the problem's, or half the range, or else one that is fitted.
    """

    sigma: np.ndarray
    width: float  # 2 √c

    @inherit_options(RegretAgent)
    def __init__(
        self, env_or_problem: Any, *, exploration: float = 1.5, sigma: Any = None, **options: Any
    ) -> None:
        super().__init__(env_or_problem, **options)
        self.sigma = self.use_noise(sigma)
        self.width = 2 * math.sqrt(real("exploration", exploration, low=0))

    @kernel
    def choose(self) -> Indices:
        chosen = self.statistics.first_look(self.masked_oracle)
        return chosen if len(chosen) else self.oracle.solve(self.bounds())

    @kernel
    def bounds(self) -> np.ndarray:
        """Each arm's confidence bound. Late results count in `n`, so that a batch varies."""
        statistics, bounds = self.statistics, self.scores
        log_t = math.log(statistics.rounds + 1)
        for arm in range(len(bounds)):
            bound = self.unseen_mean
            if statistics.counts[arm] > 0:
                n = statistics.counts[arm] + statistics.pending[arm]
                bonus = self.width * self.sigma[arm] * math.sqrt(log_t / n)
                bound = statistics.mean(arm) + self.sign * bonus
            bounds[arm] = self.clip(bound)
        return bounds
