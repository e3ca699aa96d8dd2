"""Boosted Gaussian combinatorial Thompson sampling (Zhang and Combes 2024)."""

import math
from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class BGCTS(RegretAgent):
    """Thompson sampling from N(m, 2gσ²/n), where g = 1 + (K + 2) ln ln t / ln t.

    `m` is the arm's average, `n` how often it was observed, `t` the current round and `K` the most
    arms in an action. CTS can need a time exponential in K before it tries a good action again;
    the draws are widened against that.

    This g is the one of the authors' experiments. Their bound on regret is for the larger
    g = (1 + λ) (ln t + (K + 2) ln ln t + c) / ln t, with λ > 0 and a constant c that depends on K
    and λ. It does not cover this variant, which has λ = 0 and no c.

    Args:
        oracle, discount, prior_mean, prior_weight: as for CTS.
        sigma: as for CUCB.
    """

    sigma: np.ndarray
    most_arms: int

    @inherit_options(RegretAgent)
    def __init__(self, env_or_problem: Any, *, sigma: Any = None, **options: Any) -> None:
        super().__init__(env_or_problem, **options)
        problem = self.problem
        self.sigma = self.use_noise(sigma)
        self.most_arms = np.sort(problem.units.sizes)[-problem.structure.max_size :].sum()
        # Continuous draws tie only where they are clipped.
        self.oracle.may_tie = math.isfinite(self.floor) or math.isfinite(self.ceiling)

    @kernel
    def choose(self) -> Indices:
        chosen = self.statistics.first_look(self.masked_oracle)
        return chosen if len(chosen) else self.oracle.solve(self.sample())

    @kernel
    def sample(self) -> np.ndarray:
        """A draw for each arm."""
        statistics, draws = self.statistics, self.scores
        log_t = max(math.log(statistics.rounds + 1), 1.0)  # ln ln t is negative before round 3
        boost = 1 + (self.most_arms + 2) * math.log(log_t) / log_t
        for arm in range(len(draws)):
            draw = self.unseen_mean
            if statistics.counts[arm] > 0:
                spread = self.sigma[arm] * math.sqrt(2 * boost / statistics.counts[arm])
                draw = statistics.mean(arm) + spread * self.rng.standard_normal()
            draws[arm] = self.clip(draw)
        return draws
