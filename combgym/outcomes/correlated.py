"""Gaussian outcomes that are drawn together."""

import math
from typing import Any, Self

import numpy as np

from combgym.checks import index
from combgym.compiled import checks_arguments_of, compiled, kernel
from combgym.labelled import keys_of, labels_of, order_of
from combgym.outcomes.covariance import covariance_matrix, standardised
from combgym.outcomes.source import Source


@compiled
class Correlated(Source):
    """Each round's outcomes are one draw from N(`means`, `covariance`), which may be singular.

    A round takes time in the number of arms times the number observed.
    """

    root: np.ndarray  # root @ root.T is the covariance
    shocks: np.ndarray  # this round's independent standard normals

    regret_against = "fixed"
    shared_fields = ("root",)

    def __init__(self, means: Any, covariance: Any) -> None:
        super().__init__(means)
        self._covariance_keys = keys_of(covariance, axis=1)
        arms = labels_of(covariance, axis=1) or range(len(self.means))
        self.root = _square_root(covariance_matrix("covariance", covariance, arms))
        self.shocks = np.zeros(len(arms))
        if len(arms) != len(self.means):
            raise ValueError(f"covariance has {len(arms):,} arms. Give {len(self.means):,}.")

    def _for_labels(self, problem: Any) -> Self:
        source = super()._for_labels(problem)
        if self._covariance_keys is not None:
            source = source.copy()
            if (
                order := order_of("covariance", self._covariance_keys, problem.arm_index)
            ) is not None:
                source.root = self.root[np.ix_(order, order)]
            source._covariance_keys = None
        return source

    def check(self, problem: Any) -> None:
        if math.isfinite(problem.family.low) or math.isfinite(problem.family.high):
            raise ValueError(
                f"Correlated outcomes are Gaussian, but the problem states {problem.family!r}. "
                "Give it a Gaussian family."
            )

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        for place in range(len(self.shocks)):
            self.shocks[place] = rng.standard_normal()

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        noise = 0.0
        for place in range(len(self.shocks)):
            noise += self.root[arm, place] * self.shocks[place]
        return mean + noise

    @checks_arguments_of("draw")
    def _check_arm(self, arm: Any, *rest: Any) -> tuple[Any, ...]:
        return index("The arm", arm, len(self.shocks)), *rest


def _square_root(covariance: np.ndarray) -> np.ndarray:
    """From the symmetric root of the correlations, which is unique where eigenvectors are not."""
    sigma, correlations = standardised(covariance)
    values, vectors = np.linalg.eigh(correlations)
    values[values < 1e-12 * values[-1]] = 0  # a square root would magnify their rounding error
    return np.ascontiguousarray(sigma[:, None] * (vectors * np.sqrt(values)) @ vectors.T)
