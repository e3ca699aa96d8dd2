"""Empirical Bayes: one prior for all the arms, refitted by marginal likelihood as outcomes come."""

import math
from typing import Any, ClassVar

import numpy as np

from agents.regret.sampling.posteriors import BetaPosterior, GaussianPosterior, Posterior
from combgym.compiled import compiled, kernel, required
from combgym.compiled.part import Names
from combgym.indices import Indices

_GROWTH = 0.2  # by how much the outcomes grow from one fit to the next
_LARGEST_SHAPE = 4.0  # of a Beta prior's two, the smaller is at most this
_NARROWEST = 0.25  # a Gaussian prior's standard deviation is at least this share of σ
_FINEST_STEP, _LEAST_GAIN = 1e-3, 1e-6  # of the search; a smaller gain may be rounding
_TALLIED = 256  # arms that share a whole count below this share a term of the likelihood


class LearnedPosterior(Posterior):
    """A posterior whose prior has two parameters, which a subclass fits to all the arms."""

    prior: np.ndarray
    until_refit: int  # how many more outcomes the prior is kept for
    point: np.ndarray  # where the search stands
    lows: np.ndarray  # and the box that it keeps to
    highs: np.ndarray

    is_flat = False
    state_fields: ClassVar[Names] = ("prior", "until_refit")

    @required
    def fit(self) -> None:
        """Set the prior to the one that makes the outcomes so far most likely."""
        raise NotImplementedError

    @required
    def log_likelihood(self) -> float:
        """The log of the marginal likelihood at `point`, but for a constant."""
        raise NotImplementedError

    @kernel
    def update(self, arms: Indices, outcomes: np.ndarray) -> bool:
        self.statistics.next_round()
        is_noise_refitted = self.add_outcomes(arms, outcomes)
        self.until_refit -= len(arms)
        is_due = is_noise_refitted or self.until_refit <= 0
        if is_due:
            self.refit()
        return is_due

    @kernel
    def refit(self) -> None:
        self.fit()
        total = 0.0  # under a discount it levels off, so refits keep up with drifting means
        for count in self.statistics.counts:
            total += count
        self.until_refit = max(math.ceil(_GROWTH * total), 1)

    @kernel
    def climb(self) -> None:
        """Move `point` to a maximum by compass search: try each direction, else halve the step."""
        point, step, best = self.point, 1.0, self.log_likelihood()
        while step > _FINEST_STEP:
            has_moved = False
            for direction in range(2 * len(point)):
                axis = direction // 2
                old = point[axis]
                new = old + step if direction % 2 else old - step
                point[axis] = min(max(new, self.lows[axis]), self.highs[axis])
                value = best if point[axis] == old else self.log_likelihood()
                if value > best + _LEAST_GAIN:
                    best, has_moved = value, True
                else:
                    point[axis] = old
            if not has_moved:
                step /= 2

    def after_load(self) -> None:
        if self.until_refit <= 0 and self.statistics.counts.any():
            self.refit()


@compiled
class LearnedBetaPosterior(LearnedPosterior, BetaPosterior):
    """The posterior under the prior Beta(a, b), where `prior` is (a, b).

    The smaller of the two stays between 1 and 4. Above that, a prior could all but rule out an
    unusual arm. Below it, the density is not log-concave, as the lazy sampler needs. After N
    outcomes a / b is within a factor N + 1 of 1, which keeps it finite before the first win.
    The search is over ln(a / b) and the logarithm of the smaller.
    """

    values: np.ndarray  # three rows: the distinct numbers of wins, of losses and of outcomes
    times: np.ndarray  # how many arms have each
    lengths: np.ndarray

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.lengths = np.zeros(3, np.int64)
        self.point, self.lows, self.highs = np.zeros((3, 2))
        self.values, self.times = np.zeros((2, 3, _TALLIED + len(self.statistics.counts)))
        self.values[:, :_TALLIED] = np.arange(_TALLIED)

    @kernel
    def fit(self) -> None:
        for row in range(3):
            self.lengths[row] = _TALLIED
            for place in range(_TALLIED):
                self.times[row, place] = 0.0
        all_wins, all_losses = 0.0, 0.0
        self.prior[:] = 0.0  # so that an arm's shapes are its wins and losses
        for arm in range(len(self.statistics.counts)):
            wins, losses = self.shapes(arm)
            all_wins, all_losses = all_wins + wins, all_losses + losses
            self.tally(0, wins)
            self.tally(1, losses)
            self.tally(2, wins + losses)
        self.highs[0], self.highs[1] = math.log1p(all_wins + all_losses), math.log(_LARGEST_SHAPE)
        self.lows[0] = -self.highs[0]
        self.point[0], self.point[1] = math.log((1 + all_wins) / (1 + all_losses)), 0.0
        self.climb()
        self.prior[0], self.prior[1] = self.shapes_at_point()

    @kernel
    def tally(self, row: int, value: float) -> None:
        if value < _TALLIED and value == int(value):
            self.times[row, int(value)] += 1
        else:
            self.values[row, self.lengths[row]], self.times[row, self.lengths[row]] = value, 1.0
            self.lengths[row] += 1

    @kernel
    def shapes_at_point(self) -> tuple[float, float]:
        log_odds, log_smaller = self.point[0], self.point[1]
        a, b = log_smaller + max(log_odds, 0.0), log_smaller - min(log_odds, 0.0)
        return math.exp(a), math.exp(b)

    @kernel
    def log_likelihood(self) -> float:
        """Σ ln B(a + wins, b + losses) / B(a, b), which splits into a sum for each row."""
        a, b = self.shapes_at_point()
        total = 0.0
        for row in range(3):
            shape, sign = (a, b, a + b)[row], -1.0 if row == 2 else 1.0
            base = math.lgamma(shape)
            for place in range(1, self.lengths[row]):
                if self.times[row, place] > 0:
                    term = math.lgamma(shape + self.values[row, place]) - base
                    total += sign * self.times[row, place] * term
        return total

    def after_load(self) -> None:
        if not (np.isfinite(self.prior).all() and self.prior.min() >= 1):
            raise ValueError("the learnt prior is not one that outcomes could give")
        super().after_load()


@compiled
class LearnedGaussianPosterior(LearnedPosterior, GaussianPosterior):
    """The posterior under the prior N(μ, τ²), where `prior` is (μ, τ).

    τ is at least a quarter of the arms' typical σ, so that the prior is worth at most 16 outcomes
    and cannot rule out an unusual arm. The search is over ln τ, since μ then has a closed form.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.prior = np.array([0.0, self.sigma.max()])  # until an outcome comes, any will do
        self.point, self.lows, self.highs = np.zeros((3, 1))

    @kernel
    def precision(self, arm: int) -> float:
        return self.statistics.counts[arm] / self.sigma[arm] ** 2 + 1 / self.prior[1] ** 2

    @kernel
    def centre(self, arm: int) -> float:
        pull = self.statistics.sums[arm] / self.sigma[arm] ** 2 + self.prior[0] / self.prior[1] ** 2
        return pull / self.precision(arm)

    @kernel
    def draw(self, arm: int) -> float:
        return self.centre(arm) + self.rng.standard_normal() / math.sqrt(self.precision(arm))

    @kernel
    def fit(self) -> None:
        statistics, least, most = self.statistics, math.inf, -math.inf
        variance = 0.0
        for arm in range(len(statistics.counts)):
            variance += self.sigma[arm] ** 2
            if statistics.counts[arm] > 0:
                least, most = min(least, statistics.mean(arm)), max(most, statistics.mean(arm))
        narrowest = _NARROWEST * math.sqrt(variance / len(self.sigma))
        if least > most:
            self.prior[0], self.prior[1] = 0.0, narrowest
            return
        self.lows[0] = math.log(narrowest)
        self.point[0] = self.highs[0] = math.log(max(most - least, narrowest))
        self.climb()
        self.prior[0], self.prior[1] = self.weighted_mean(), math.exp(self.point[0])

    @kernel
    def weighted_mean(self) -> float:
        """The best μ for this τ: an average of N outcomes has the variance τ² + σ² / N."""
        statistics, spread = self.statistics, math.exp(2 * self.point[0])
        total, weights = 0.0, 0.0
        for arm in range(len(statistics.counts)):
            weight = 1 / (spread * statistics.counts[arm] + self.sigma[arm] ** 2)
            total += weight * statistics.sums[arm]
            weights += weight * statistics.counts[arm]
        return total / weights

    @kernel
    def log_likelihood(self) -> float:
        statistics, spread = self.statistics, math.exp(2 * self.point[0])
        mean, total = self.weighted_mean(), 0.0
        for arm in range(len(statistics.counts)):
            if statistics.counts[arm] > 0:
                variance = spread + self.sigma[arm] ** 2 / statistics.counts[arm]
                total -= (math.log(variance) + (statistics.mean(arm) - mean) ** 2 / variance) / 2
        return total

    def means(self) -> np.ndarray:
        mean, spread = self.prior
        weight = (self.sigma / spread) ** 2  # what the prior is worth, in outcomes
        means = (self.statistics.sums + weight * mean) / (self.statistics.counts + weight)
        return means if self.statistics.counts.any() else np.full(len(means), np.nan)

    def deviations(self) -> np.ndarray:
        return (self.statistics.counts / self.sigma**2 + self.prior[1] ** -2) ** -0.5

    def after_load(self) -> None:
        if not (np.isfinite(self.prior).all() and self.prior[1] > 0):
            raise ValueError("the learnt prior is not one that outcomes could give")
        super().after_load()


def with_learned_prior(flat: Posterior) -> LearnedPosterior:
    """The posterior of the same kind as `flat` that learns its prior."""
    learned: LearnedPosterior
    if isinstance(flat, BetaPosterior):
        learned = LearnedBetaPosterior(flat.statistics, flat.rng, flat.low, flat.high)
    elif isinstance(flat, GaussianPosterior):
        learned = LearnedGaussianPosterior(flat.statistics, flat.rng, flat.noise)
    else:
        raise ValueError(
            f"prior='learned' needs a Beta or Gaussian posterior, and this one is {flat.name!r}. "
            "Set posterior='gaussian', or leave `prior` out."
        )
    if flat.statistics.counts.any():  # from `prior_mean`
        learned.refit()
    return learned
