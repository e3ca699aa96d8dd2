"""Drawing all the arms' means together (the correlated prior of Perrault et al. 2020)."""

import math
from typing import Any

import numpy as np

from agents.regret.noise import Noise
from agents.regret.sampling.covariance import SumCovariance
from agents.regret.sampling.posteriors import GaussianPosterior
from combgym.compiled import compiled, kernel
from combgym.indices import Indices
from combgym.outcomes.covariance import ROUNDING
from combgym.totals import Totals

_JITTER = 2 * ROUNDING  # this share more variance lets Cholesky's method take a singular matrix


@compiled
class JointPosterior(GaussianPosterior):
    """N(m, S), where m holds the averages and S_ij = C_ij n_ij / (n_i n_j).

    `n_i` counts the rounds that showed arm i, and `n_ij` those that showed both. S is the
    covariance of the averages, had the actions been fixed in advance.
    """

    sum_covariance: SumCovariance
    factor: np.ndarray
    shocks: np.ndarray

    state_fields = ("sum_covariance",)
    scratch_fields = ("factor", "shocks")

    def __init__(
        self, statistics: Totals, rng: np.random.Generator, noise: Noise, matrix: np.ndarray
    ) -> None:
        super().__init__(statistics, rng, noise)
        self.sum_covariance = SumCovariance(statistics, matrix, noise)
        self.factor, self.shocks = np.zeros_like(matrix), np.zeros(len(matrix))

    @kernel
    def update(self, arms: Indices, outcomes: np.ndarray) -> bool:
        self.statistics.next_round()
        self.sum_covariance.add_round(arms)
        return self.add_outcomes(arms, outcomes)

    @kernel
    def sample(self, draws: np.ndarray, unseen: float) -> np.ndarray:
        self.factorise()
        counts, sums = self.statistics.counts, self.statistics.sums
        for arm in range(len(draws)):
            self.shocks[arm], noise = self.rng.standard_normal(), 0.0
            for other in range(arm + 1):
                noise += self.factor[arm, other] * self.shocks[other]
            noise *= self.sum_covariance.stretch(arm)
            draws[arm] = (sums[arm] + noise) / counts[arm] if counts[arm] > 0 else unseen
        return draws

    @kernel
    def factorise(self) -> None:
        """Fill `factor` with the lower Cholesky factor of the covariance of the sums."""
        matrix, factor = self.sum_covariance.matrix, self.factor
        for i in range(len(matrix)):
            for j in range(i + 1):
                rest = matrix[i, j]
                for earlier in range(j):
                    rest -= factor[i, earlier] * factor[j, earlier]
                if j == i:
                    factor[i, i] = math.sqrt(max(rest + _JITTER * matrix[i, i], 0.0))
                else:  # the diagonal is 0 for an arm that is unseen or constant
                    factor[i, j] = rest / factor[j, j] if factor[j, j] > 0 else 0.0


def check_joint_options(posterior: Any, sigma: Any, sampler: Any, prior: Any) -> None:
    """Refuse the options of CTS that need each arm to be drawn alone."""
    if sigma is not None:
        raise ValueError("The covariance holds each arm's variance. Leave `sigma` out.")
    for name, value, only in (
        ("posterior", posterior, "gaussian"),
        ("sampler", sampler, "plain"),
        ("prior", prior, "flat"),
    ):
        if value not in (None, only):
            raise ValueError(
                f"{name} is {value!r:.40}, but with a covariance it is {only!r}. Leave it out."
            )
