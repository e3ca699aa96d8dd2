"""Beliefs about the attractions θ and the position effects κ, where a click has chance θ_i κ_l."""

import numpy as np

from agents.regret.linear_model import ContextModel
from agents.regret.sampling.clicks import draw_factor
from combgym.compiled import Part, compiled, jit, kernel
from combgym.indices import Indices
from combgym.problem import Problem
from combgym.structures.slates import Slates
from combgym.totals import Totals


@compiled
class FixedAttractions(Part):
    """Uniform priors on every θ_i, and on every κ_l if those are not known.

    The pairs' counts and clicks are sufficient. Given κ, each θ_i is drawn exactly. An unknown κ
    is then drawn exactly given θ, which makes one sweep of a Gibbs sampler from the last draw.
    """

    statistics: Totals
    rng: np.random.Generator
    is_known: bool

    def __init__(
        self, problem: Problem, slates: Slates, statistics: Totals, rng: np.random.Generator
    ) -> None:
        self.statistics, self.rng = statistics, rng
        self.is_known = slates.position_effects is not None

    @kernel
    def draw(self, context: np.ndarray, theta: np.ndarray, kappa: np.ndarray) -> None:
        """Overwrite `theta`, and `kappa` unless it is known."""
        counts, clicks, n = self.statistics.counts, self.statistics.sums, len(theta)
        for item in range(n):
            theta[item] = draw_factor(counts[item::n], clicks[item::n], kappa, self.rng)
        for position in range(0 if self.is_known else len(kappa)):
            first, last = position * n, (position + 1) * n
            kappa[position] = draw_factor(counts[first:last], clicks[first:last], theta, self.rng)

    @kernel
    def update(self, context: np.ndarray, arms: Indices, outcomes: np.ndarray) -> None:
        """The statistics hold all that there is to learn."""

    def usual_context(self) -> np.ndarray:
        return np.zeros(0)


@compiled
class ContextAttractions(Part):
    """θ_i is linear in the context, by a Gaussian regression in which a click has mean κ_l θ_i.

    An unknown κ_l is estimated as the clicks in position l over the attractions that the
    regression predicted for them beforehand, as a share of the largest such ratio. It is drawn
    as if those clicks were Poisson. A click enters the regression under the estimate of its day.
    """

    regression: ContextModel
    rng: np.random.Generator
    is_known: bool
    effects: np.ndarray  # κ, or its estimate
    clicks: np.ndarray  # in each position
    predicted: np.ndarray

    state_fields = ("regression", "clicks", "predicted")
    scratch_fields = ("effects",)

    def __init__(
        self, problem: Problem, slates: Slates, statistics: Totals, rng: np.random.Generator
    ) -> None:
        shape, known = problem.context_shape, slates.position_effects
        if shape is None or len(shape) != 1:
            raise ValueError(
                f"SlateTS takes one vector as a context, and this one has the shape {shape}. "
                "For a row for each arm, use LinTS."
            )
        if statistics.counts.any():
            raise ValueError(
                "With contexts a pair has no one mean, so SlateTS takes no prior_mean. Leave it "
                "out, and pass earlier rounds to `observe`."
            )
        sigma = np.full(len(slates.items), 0.5)  # the most for a click; the errors correct it
        self.regression = ContextModel(
            shape, problem.family, sigma, rng, discount=statistics.discount, learn_noise=True
        )
        self.rng, self.is_known = rng, known is not None
        self.effects = np.ones(slates.k) if known is None else known.copy()
        self.clicks, self.predicted = np.zeros((2, slates.k))

    @kernel
    def draw(self, context: np.ndarray, theta: np.ndarray, kappa: np.ndarray) -> None:
        """Overwrite `theta`, and `kappa` unless it is known."""
        self.regression.sample(context, theta)
        if not self.is_known:
            for position in range(len(kappa)):
                clicks = self.rng.standard_gamma(1 + self.clicks[position])
                kappa[position] = clicks / (1 + self.predicted[position])
            _as_shares(kappa)

    @kernel
    def update(self, context: np.ndarray, arms: Indices, outcomes: np.ndarray) -> None:
        regression, n = self.regression, len(self.regression.sigma)
        regression.next_round(context)
        for position in range(len(self.effects)):
            self.clicks[position] *= regression.discount
            self.predicted[position] *= regression.discount
        for arm in arms:
            position, item = divmod(arm, n)
            attraction, _ = regression.marginal(item)
            self.clicks[position] += outcomes[arm]
            self.predicted[position] += min(max(attraction, 0.0), 1.0)
            regression.add(item, outcomes[arm], self.effects[position])
        self.estimate_effects()

    @kernel
    def estimate_effects(self) -> None:
        if not self.is_known:
            for position in range(len(self.effects)):
                ratio = (1 + self.clicks[position]) / (1 + self.predicted[position])
                self.effects[position] = ratio
            _as_shares(self.effects)

    def usual_context(self) -> np.ndarray:
        return self.regression.usual_context().ravel()

    def after_load(self) -> None:
        totals = np.append(self.clicks, self.predicted)
        if not (np.isfinite(totals).all() and totals.min() >= 0):
            raise ValueError("a position's clicks are not ones that outcomes could give")
        self.estimate_effects()


@jit
def _as_shares(values: np.ndarray) -> None:
    """Divide by the largest."""
    largest = 0.0
    for value in values:
        largest = max(largest, value)
    for place in range(len(values)):
        values[place] /= largest
