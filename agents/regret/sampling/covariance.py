"""What agents that know a covariance share: the option, and the covariance of the arms' sums."""

from typing import Any

import numpy as np

from agents.regret.noise import NOMINAL, Noise, make_noise
from combgym.checks import one_of
from combgym.compiled import Part, compiled, kernel
from combgym.families import Gaussian
from combgym.indices import Indices
from combgym.outcomes.covariance import check_size, covariance_matrix
from combgym.problem import Problem
from combgym.totals import Totals


def states_covariance(problem: Problem) -> bool:
    return isinstance(problem.family, Gaussian) and problem.family.correlation is not None


def make_covariance(
    problem: Problem, statistics: Totals, covariance: Any
) -> tuple[np.ndarray, Noise]:
    """The matrix for an agent's option: the user's own, "known" or "independent"; and the noise.

    If the noise is fitted, the matrix is that for a σ of NOMINAL, and `stretch` corrects it.
    """
    check_size(problem.n_arms)
    if not isinstance(covariance, str):
        matrix = covariance_matrix("covariance", covariance, problem.arm_index)
        return matrix, Noise(np.sqrt(np.diag(matrix)))
    noise, family = make_noise(problem, statistics), problem.family
    sigma = noise.sigma if noise.is_fixed else np.full(problem.n_arms, NOMINAL)
    if one_of("covariance", covariance, ("known", "independent")) == "independent":
        return np.diag(sigma**2), noise
    if not (isinstance(family, Gaussian) and states_covariance(problem)):
        raise ValueError(
            f"covariance is 'known', but {family!r} outcomes state none. "
            "Give a matrix with a row and a column for each arm."
        )
    return np.outer(sigma, sigma) * family.correlations(), noise


def check_can_add_arms(covariance: Any) -> None:
    if not (covariance is None or (isinstance(covariance, str) and covariance == "independent")):
        raise ValueError(
            "The agent's covariance says nothing of new arms. Build a new agent with a larger "
            "one, and replay the observations into it."
        )


@compiled
class SumCovariance(Part):
    """The covariance of the arms' sums of outcomes: C_ij n_ij.

    `C` is the covariance of one round, and `n_ij` counts the rounds that showed both arms. Counts
    are discounted as the statistics' are, and a prior counts as rounds that showed one arm each.
    """

    statistics: Totals
    one_round: np.ndarray
    matrix: np.ndarray
    sigma: np.ndarray
    is_fixed: bool

    state_fields = ("matrix",)

    def __init__(self, statistics: Totals, covariance: np.ndarray, noise: Noise) -> None:
        self.sigma, self.is_fixed = noise.sigma, noise.is_fixed
        self.statistics, self.one_round = statistics, covariance
        self.matrix = np.diag(np.diag(covariance) * statistics.counts)

    @kernel
    def stretch(self, arm: int) -> float:
        """The arm's present σ, over that in `one_round`."""
        return 1.0 if self.is_fixed else self.sigma[arm] / NOMINAL

    @kernel
    def add_round(self, arms: Indices) -> None:
        """Call after the statistics' `next_round`, and before they add these arms' outcomes."""
        counts, discount = self.statistics.counts, self.statistics.discount
        if discount < 1:
            for i in range(len(counts)):
                for j in range(len(counts)):
                    self.matrix[i, j] *= discount if counts[i] > 0 and counts[j] > 0 else 0.0
        for i in arms:
            for j in arms:
                self.matrix[i, j] += self.one_round[i, j]

    def after_load(self) -> None:
        expected = np.diag(self.one_round) * self.statistics.counts
        if not np.allclose(np.diag(self.matrix), expected, rtol=1e-4, atol=0):
            raise ValueError("the covariance of the sums does not fit the counts")
        covariance_matrix("the covariance of the sums", self.matrix / max(expected.max(), 1))
