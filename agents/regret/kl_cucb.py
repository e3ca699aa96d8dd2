"""Combinatorial KL-UCB (Garivier and Cappé 2011; for cascades, Kveton et al. 2015)."""

import math
from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.families import Family, Gaussian
from combgym.indices import Indices
from combgym.rewards import Cascade


@compiled
class KLCUCB(RegretAgent):
    """Optimism in the family's own terms: the largest q with n KL(m, q) <= c ln t + c' ln ln t.

    `m` is the arm's average, `n` how often it was observed and `t` the current round. For a cost,
    the oracle gets the smallest such q.

    Args:
        oracle, discount, prior_mean, prior_weight: as for CTS.
        exploration: the constant c.
        log_log: the constant c'; by default 3 for a Cascade reward, as published, and otherwise 0.
    """

    family: Family
    exploration: float
    log_log: float

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        exploration: float = 1.0,
        log_log: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        if log_log is None:
            log_log = 3 if isinstance(self.problem.reward, Cascade) else 0
        family = self.problem.family
        if not family.is_stated:
            family = Gaussian(1.0)
            family.sigma = self.noise_model.sigma  # shared, so that it follows the estimate
        self.family = family
        self.exploration = real("exploration", exploration, low=0)
        self.log_log = real("log_log", log_log, low=0)
        self.resolve_options(log_log=log_log)

    @kernel
    def choose(self) -> Indices:
        chosen = self.statistics.first_look(self.masked_oracle)
        return chosen if len(chosen) else self.oracle.solve(self.bounds())

    @kernel
    def bounds(self) -> np.ndarray:
        """Each arm's confidence bound. Late results count in `n`, so that a batch varies."""
        statistics, family, bounds = self.statistics, self.family, self.scores
        log_t = math.log(statistics.rounds + 1)
        level = self.exploration * log_t + self.log_log * math.log(max(log_t, 1.0))
        for arm in range(len(bounds)):
            bound = self.unseen_mean
            if statistics.counts[arm] > 0:
                mean = min(max(statistics.mean(arm), family.low), family.high)  # against rounding
                n = statistics.counts[arm] + statistics.pending[arm]
                bound = family.limit(arm, mean, level / n, self.sign)
            bounds[arm] = self.clip(bound)
        return bounds
