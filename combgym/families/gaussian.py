"""Normal outcomes, whose noise may be known."""

import copy
import math
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np

from combgym.checks import has_labels, index, real, reals
from combgym.compiled import compiled, kernel
from combgym.families.base import Family
from combgym.labelled import by_label, labels_of
from combgym.outcomes.covariance import ROUNDING, covariance_matrix, equal_correlations


@compiled
class Gaussian(Family):
    """Normal outcomes with the standard deviation `sigma`: one number, or one for each arm.

    If it is left out, it is unstated, and the field holds NaN. Regret agents then estimate it, and
    those with an error rate refuse. A simulation, which needs a truth, draws with a σ of 1.

    `correlation`, one number for all pairs or a matrix, states how a round's outcomes depend on
    each other. `draw` gives one arm alone; an Instance then draws them together.
    """

    sigma: np.ndarray
    is_stated: bool

    def __init__(self, sigma: Any = None, correlation: Any = None) -> None:
        super().__init__()
        self.is_stated, self.sigma = sigma is not None, np.full(1, np.nan)
        # A Problem matches these with its labels. Until then the values keep their own order.
        self._given = [copy.copy(v) if has_labels(v) else None for v in (sigma, correlation)]
        if labels_of(sigma) is not None:
            sigma = [value for _, value in sigma.items()]
        if self.is_stated:
            is_list = isinstance(sigma, list | tuple) or np.ndim(sigma)  # ndim fails if ragged
            self.sigma = reals("sigma", sigma, None if is_list else 1, low=0, ends="(]")
        self.correlation = None if correlation is None else _correlation(correlation)

    def for_labels(self, labels: Sequence[Hashable]) -> Self:
        sigma, correlation = self._given
        if sigma is None and correlation is None:
            return self
        arguments = self.definition()
        if sigma is not None:
            arguments["sigma"] = np.asarray(by_label("sigma", sigma, labels)).tolist()
        if correlation is not None:
            arguments["correlation"] = covariance_matrix("correlation", correlation, labels)
        return type(self)(*arguments.values())

    def for_arms(self, n_arms: int) -> Self:
        arguments = self.definition()
        if self.correlation is not None:
            _correlations(self.correlation, n_arms)  # refuses one that so many arms cannot have
            arguments["correlation"] = self.correlation
        if self.is_stated:
            arguments["sigma"] = reals("sigma", arguments["sigma"], n_arms)
        family = type(self)(*arguments.values())
        family.sigma = np.resize(family.sigma, n_arms)
        return family

    def simulated(self) -> Self:
        """This family with the σ that `draw` uses stated, for the family of a Problem."""
        return self if self.is_stated else type(self)(np.ones(len(self.sigma)), self.correlation)

    def definition(self) -> dict[str, Any]:
        shared = (self.sigma == self.sigma[0]).all()
        sigma = (self.sigma[0] if shared else self.sigma).tolist()
        arguments = {"sigma": sigma if self.is_stated else None}
        if self.correlation is not None:
            arguments["correlation"] = np.asarray(self.correlation).tolist()
        return arguments

    def correlations(self) -> np.ndarray:
        """The matrix of correlations of a round's outcomes, for the family of a Problem."""
        return _correlations(0.0 if self.correlation is None else self.correlation, len(self.sigma))

    def covariance(self) -> np.ndarray:
        """Their covariance, likewise."""
        self.check_stated("A covariance")
        return np.outer(self.sigma, self.sigma) * self.correlations()

    def _parameter_index(self, arm: Any) -> int:
        if len(self.sigma) > 1:
            return index("The arm", arm, len(self.sigma))
        return min(super()._parameter_index(arm), 0)  # one σ serves any number of arms

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        return mean + (self.sigma[arm] if self.is_stated else 1.0) * rng.standard_normal()

    @kernel
    def kl(self, arm: int, mean: float, other: float) -> float:
        return ((mean - other) / self.sigma[arm]) ** 2 / 2

    @kernel
    def variance(self, arm: int, mean: float) -> float:
        return self.sigma[arm] ** 2

    @kernel
    def limit(self, arm: int, mean: float, budget: float, side: float) -> float:
        return mean + side * self.sigma[arm] * math.sqrt(2 * max(budget, 0.0))

    @kernel
    def tilt(self, arm: int, mean: float, slope: float) -> float:
        return mean + slope * self.sigma[arm] ** 2


def _correlation(value: Any) -> float | np.ndarray:
    if np.isscalar(value):
        return real("correlation", value, -1, 1)
    matrix = covariance_matrix("correlation", value)
    for arm in np.flatnonzero(np.abs(np.diag(matrix) - 1) > ROUNDING)[:1]:
        raise ValueError(
            f"correlation[{arm}, {arm}] is {matrix[arm, arm]:g}. Put 1 on the diagonal, and the "
            "standard deviations in sigma."
        )
    return matrix


def _correlations(correlation: float | np.ndarray, n_arms: int) -> np.ndarray:
    if not isinstance(correlation, np.ndarray):
        return equal_correlations(correlation, n_arms)
    if len(correlation) != n_arms:
        raise ValueError(
            f"correlation has shape {correlation.shape}. "
            f"Give a row and a column for each of {n_arms:,} arms."
        )
    return correlation
