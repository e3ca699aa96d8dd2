"""Optimism on a linear model of the arms: C²UCB (Qin, Chen and Zhu 2014)."""

import math
from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.linear_agent import LinearAgent
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class LinUCB(LinearAgent):
    """Optimism: give the oracle x·θ + α √(xᵀA⁻¹x) for each arm, or x·θ minus that for a cost.

    `x` is the arm's features or context, as for LinTS. `θ` is the ridge estimate, and A⁻¹ its
    posterior covariance. In round t, α is √(c ln(t + 1)). That is a heuristic: the paper's bound on
    regret needs a far larger α, which grows with the number of features. Without contexts, an
    arm's late results narrow its bound.

    Args:
        oracle, discount, prior_mean, prior_weight, sigma, prior_scale, intercept: as for LinTS.
        exploration: the constant c. By default 0.5, or KLCUCB's 2 if the σ of each arm is fitted:
            with less, one that starts too small can hide an arm for long.
    """

    exploration: float

    @inherit_options(LinearAgent)
    def __init__(
        self, env_or_problem: Any, *, exploration: float | None = None, **options: Any
    ) -> None:
        super().__init__(env_or_problem, **options)
        if exploration is None:
            exploration = 0.5 if self.noise_model.is_fixed else 2.0
        self.resolve_options(exploration=exploration)
        self.exploration = real("exploration", exploration, low=0)

    @kernel
    def choose(self) -> Indices:
        return self.oracle.solve(self.bounds())

    @kernel
    def bounds(self) -> np.ndarray:
        """Each arm's confidence bound in the present context."""
        model, bounds, t = self.posterior, self.scores, self.statistics.rounds + 1
        alpha = self.sign * math.sqrt(self.exploration * math.log(t + 1))
        model.predict(self.context)
        for arm in range(len(bounds)):
            spread, late = model.spreads[arm], self.statistics.pending[arm]
            if late > 0 and self.context.size == 0:  # as it will be once those results are in
                spread /= math.sqrt(1 + late * (spread / model.sigma[arm]) ** 2)
            bounds[arm] = self.clip(model.centres[arm] + alpha * spread)
        return bounds
