"""The algebra of Bayesian linear regression, for agents that model the arms' means."""

import math

import numpy as np

from combgym.compiled import Part, kernel, required


class Regression(Part):
    """An arm's mean is `offset` + x·θ, for its features x. Its outcomes y have the noise σ.

    Either all arms share one θ and each has its own x, or they share x and each has its own θ.
    A subclass scales the features so that the prior is N(0, I). The posterior is then
    θ ~ N(A⁻¹b, A⁻¹), where A = I + Σ x xᵀ/σ² and b = Σ x (y - offset)/σ².

    A round of feedback is one call of `next_round`, then one of `add` for each outcome.
    """

    rng: np.random.Generator
    sigma: np.ndarray
    offset: float
    discount: float
    inflation: float  # multiplies every standard deviation, where the noise is learnt
    features: np.ndarray  # a column for each x, so that loops over arms run along memory
    # For each θ, the upper triangular R with RᵀR = A, which rounding cannot make indefinite, as
    # it can an updated inverse.
    factors: np.ndarray
    moments: np.ndarray  # for each θ, its b
    centres: np.ndarray  # what `predict` finds
    spreads: np.ndarray
    whitened: np.ndarray  # room for R⁻ᵀx
    work: np.ndarray
    spare: np.ndarray

    def __init__(
        self, features: np.ndarray, sigma: np.ndarray, discount: float, rng: np.random.Generator
    ) -> None:
        width, n_arms = len(features), len(sigma)
        n_models = 1 if features.shape[1] == n_arms else n_arms
        self.features, self.sigma, self.discount, self.rng = features, sigma, discount, rng
        self.factors = np.tile(np.eye(width), (n_models, 1, 1))
        self.moments, self.whitened = np.zeros((n_models, width)), np.zeros(features.shape)
        self.centres, self.spreads = np.zeros((2, n_arms))
        self.work, self.spare = np.zeros((2, width))
        self.inflation = 1.0
        #: The context for which `means` and `quantiles` speak, if not the average one.
        self.asked: np.ndarray | None = None

    @required
    def read(self, context: np.ndarray) -> None:
        """Put the x of a round with this context in `features`."""
        raise NotImplementedError

    @required
    def next_round(self, context: np.ndarray) -> None:
        """Begin the feedback of a round that had this context."""
        raise NotImplementedError

    @required
    def add(self, arm: int, outcome: float, weight: float) -> None:
        """Take in an outcome whose mean is `weight` times the arm's."""
        raise NotImplementedError

    @kernel
    def end_round(self, is_refitted: bool) -> None:
        """Optional: end that feedback. `is_refitted` says that the arms' noise has changed."""

    @kernel
    def sample(self, context: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Fill and return `draws`, with each arm's mean under one draw from the posterior."""
        self.read(context)
        if len(self.factors) > 1:  # the arms are independent, so there is no need of θ itself
            for arm in range(len(draws)):
                centre, spread = self.marginal(arm)
                draws[arm] = centre + self.inflation * spread * self.rng.standard_normal()
            return draws
        # θ = R⁻¹(R⁻ᵀb + z), for standard normal z.
        factor, theta = self.factors[0], self.whiten_moments()
        for row in range(len(theta) - 1, -1, -1):
            total = theta[row] + self.inflation * self.rng.standard_normal()
            for column in range(row + 1, len(theta)):
                total -= factor[row, column] * theta[column]
            theta[row] = total / factor[row, row]
        draws[:] = self.offset
        for row in range(len(theta)):
            values, weight = self.features[row], theta[row]
            for arm in range(len(draws)):
                draws[arm] += values[arm] * weight
        return draws

    @kernel
    def predict(self, context: np.ndarray) -> None:
        """Put each arm's offset + xᵀA⁻¹b in `centres`, and its √(xᵀA⁻¹x) in `spreads`."""
        self.read(context)
        centres, spreads = self.centres, self.spreads
        if len(self.factors) > 1:
            for arm in range(len(centres)):
                centres[arm], spread = self.marginal(arm)
                spreads[arm] = self.inflation * spread
            return
        # As in `marginal`, but for all arms at once, which the processor does several at a time.
        factor, moments, inflation = self.factors[0], self.whiten_moments(), self.inflation
        centres[:], spreads[:] = self.offset, 0.0
        for row in range(len(moments)):
            values, given = self.whitened[row], self.features[row]
            for arm in range(len(values)):
                values[arm] = given[arm]
            for earlier in range(row):
                known, weight = self.whitened[earlier], factor[earlier, row]
                for arm in range(len(values)):
                    values[arm] -= weight * known[arm]
            inverse, moment = 1 / factor[row, row], moments[row]
            for arm in range(len(values)):
                values[arm] *= inverse
                centres[arm] += values[arm] * moment
                spreads[arm] += values[arm] * values[arm]
        for arm in range(len(spreads)):
            spreads[arm] = inflation * math.sqrt(spreads[arm])

    @kernel
    def marginal(self, arm: int) -> tuple[float, float]:
        """The posterior mean and deviation of one arm's mean, from R⁻ᵀx and R⁻ᵀb."""
        model, place = self.places(arm)
        factor, x, b = self.factors[model], self.work, self.spare
        centre, variance = self.offset, 0.0
        for row in range(len(x)):
            feature, moment = self.features[row, place], self.moments[model, row]
            for earlier in range(row):
                feature -= factor[earlier, row] * x[earlier]
                moment -= factor[earlier, row] * b[earlier]
            inverse = 1 / factor[row, row]
            x[row], b[row] = feature * inverse, moment * inverse
            centre += x[row] * b[row]
            variance += x[row] * x[row]
        return centre, math.sqrt(variance)

    @kernel
    def places(self, arm: int) -> tuple[int, int]:
        """Which θ and which x are the arm's."""
        return (arm, 0) if len(self.factors) > 1 else (0, arm)

    @kernel
    def whiten_moments(self) -> np.ndarray:
        """R⁻ᵀb, for the θ that all arms share."""
        factor, result = self.factors[0], self.work
        for row in range(len(result)):
            result[row] = self.moments[0, row]
        for row in range(len(result)):
            result[row] /= factor[row, row]
            for column in range(row + 1, len(result)):
                result[column] -= factor[row, column] * result[row]
        return result

    @kernel
    def absorb(self, arm: int, count: float, total: float) -> None:
        """Take in `count` outcomes of one arm that add up to `total`."""
        model, place = self.places(arm)
        root = math.sqrt(count) / self.sigma[arm]
        weight = (total - count * self.offset) / self.sigma[arm] ** 2
        for row in range(len(self.work)):
            self.work[row] = root * self.features[row, place]
            self.moments[model, row] += weight * self.features[row, place]
        self.rotate_in(model)

    @kernel
    def age(self) -> None:
        """Discount the evidence but not the prior: A becomes γA + (1 - γ)I."""
        discount, width = self.discount, len(self.work)
        for model in range(len(self.factors) if discount < 1 else 0):
            for row in range(width):
                self.moments[model, row] *= discount
                for column in range(row, width):
                    self.factors[model, row, column] *= math.sqrt(discount)
            for row in range(width):
                self.work[:] = 0.0
                self.work[row] = math.sqrt(1 - discount)
                self.rotate_in(model)

    @kernel
    def rotate_in(self, model: int) -> None:
        """Add w wᵀ to A by Givens rotations, where w is `work`, which is used up."""
        work = self.work
        for pivot in range(len(work)):
            if work[pivot] != 0:
                row = self.factors[model, pivot]
                length = math.hypot(row[pivot], work[pivot])
                cos, sin = row[pivot] / length, work[pivot] / length
                for column in range(pivot, len(work)):
                    old = row[column]
                    row[column] = cos * old + sin * work[column]
                    work[column] = cos * work[column] - sin * old

    def after_load(self) -> None:
        is_finite = np.isfinite(self.factors).all() and np.isfinite(self.moments).all()
        if not is_finite or self.factors.diagonal(0, 1, 2).min() <= 0:
            raise ValueError("the posterior's precision is not positive definite")

    def usual_context(self) -> np.ndarray:
        """The average of the contexts so far."""
        return np.zeros(0)

    def reported_context(self) -> np.ndarray:
        return self.usual_context() if self.asked is None else self.asked

    def means(self) -> np.ndarray:
        self.predict(self.reported_context())
        return self.centres.copy()

    def quantiles(self, probability: float) -> np.ndarray:
        from scipy.special import ndtri

        self.predict(self.reported_context())
        return self.means() + ndtri(probability) * self.spreads
