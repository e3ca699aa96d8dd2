"""Conjugate posteriors over the arms' means, each read off the arms' statistics."""

import math

import numpy as np

from agents.regret.noise import Noise
from combgym import families
from combgym.checks import one_of
from combgym.compiled import Part, compiled, kernel, required
from combgym.indices import Indices
from combgym.problem import Problem
from combgym.totals import Totals


class Posterior(Part):
    """A belief about every arm."""

    statistics: Totals
    rng: np.random.Generator
    low: float  # draws lie between `low` and `high`
    high: float
    is_flat: bool = True  # whether an arm must be seen once before it can be drawn

    name = ""

    def __init__(self, statistics: Totals, rng: np.random.Generator) -> None:
        self.statistics, self.rng, self.low, self.high = statistics, rng, -math.inf, math.inf

    @required
    def draw(self, arm: int) -> float:
        """A draw of the arm's mean."""
        raise NotImplementedError

    @kernel
    def sample(self, draws: np.ndarray, unseen: float) -> np.ndarray:
        """Fill and return `draws` of every mean. An arm that cannot be drawn yet gets `unseen`."""
        counts, is_flat = self.statistics.counts, self.is_flat
        for arm in range(len(draws)):
            draws[arm] = unseen if is_flat and counts[arm] == 0 else self.draw(arm)
        return draws

    @kernel
    def update(self, arms: Indices, outcomes: np.ndarray) -> bool:
        """Take in a round. True if the belief about other arms has changed too."""
        self.statistics.next_round()
        return self.add_outcomes(arms, outcomes)

    @kernel
    def add_outcomes(self, arms: Indices, outcomes: np.ndarray) -> bool:
        for arm in arms:
            self.statistics.add(arm, outcomes[arm])
        return False

    def means(self) -> np.ndarray:
        """The posterior means; NaN where a flat prior has seen nothing."""
        return self.statistics.sums / self._counts()

    def quantiles(self, probability: float) -> np.ndarray:
        """Each arm's posterior quantile; NaN where a flat prior has seen nothing."""
        raise NotImplementedError

    def _counts(self) -> np.ndarray:
        return np.where(self.statistics.counts > 0, self.statistics.counts, np.nan)


@compiled
class BetaPosterior(Posterior):
    """Beta(a + wins, b + losses), stretched over the range from `low` to `high`.

    An outcome a fraction x of the way up the range counts as a win with probability x, as the
    theory asks. Means and intervals have no need of that noise: there it counts as x of a win.
    """

    prior: np.ndarray  # a and b

    is_flat = False
    name = "beta"

    def __init__(
        self, statistics: Totals, rng: np.random.Generator, low: float, high: float
    ) -> None:
        super().__init__(statistics, rng)
        self.low, self.high, self.prior = low, high, np.ones(2)

    @kernel
    def shapes(self, arm: int) -> tuple[float, float]:
        count = self.statistics.counts[arm]
        wins = (self.statistics.sums[arm] - self.low * count) / (self.high - self.low)
        return self.prior[0] + max(wins, 0.0), self.prior[1] + max(count - wins, 0.0)

    @kernel
    def draw(self, arm: int) -> float:
        # As `rng.beta` does, but that takes a slower route for the commonest case, Beta(1, 1).
        a, b = self.shapes(arm)
        wins, losses = self.rng.standard_gamma(a), self.rng.standard_gamma(b)
        return self.low + (self.high - self.low) * wins / (wins + losses)

    @kernel
    def centre(self, arm: int) -> float:
        """The mean of the draws. Unlike `means`, it counts outcomes as they were rounded."""
        a, b = self.shapes(arm)
        return self.low + (self.high - self.low) * a / (a + b)

    @kernel
    def log_density(self, arm: int, x: float) -> tuple[float, float]:
        """The log of the density at an x inside the range, less `log_scale`, and its slope."""
        a, b = self.shapes(arm)
        below, above, width = x - self.low, self.high - x, self.high - self.low
        height = (a - 1) * math.log(below / width) + (b - 1) * math.log(above / width)
        return height, (a - 1) / below - (b - 1) / above

    @kernel
    def log_scale(self, arm: int) -> float:
        a, b = self.shapes(arm)
        log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
        return -log_beta - math.log(self.high - self.low)

    @kernel
    def add_outcomes(self, arms: Indices, outcomes: np.ndarray) -> bool:
        for arm in arms:
            outcome = outcomes[arm]
            if self.low < outcome < self.high:
                won = self.rng.random() * (self.high - self.low) < outcome - self.low
                outcome = self.high if won else self.low
                self.statistics.rounding[arm] += outcome - outcomes[arm]
            self.statistics.add(arm, outcome)
        return False

    def means(self) -> np.ndarray:
        sums, (a, b) = self.statistics.sums - self.statistics.rounding, self.prior
        return (sums + b * self.low + a * self.high) / (self.statistics.counts + (a + b))

    def quantiles(self, probability: float) -> np.ndarray:
        from scipy.special import betaincinv

        total, width = self.statistics.counts + self.prior.sum(), self.high - self.low
        a = total * (self.means() - self.low) / width
        return self.low + width * betaincinv(a, total - a, probability)


@compiled
class GaussianPosterior(Posterior):
    """N(mean, σ² / count), unclipped."""

    noise: Noise
    sigma: np.ndarray  # that of `noise`

    name = "gaussian"

    def __init__(self, statistics: Totals, rng: np.random.Generator, noise: Noise) -> None:
        super().__init__(statistics, rng)
        self.noise, self.sigma = noise, noise.sigma

    @kernel
    def add_outcomes(self, arms: Indices, outcomes: np.ndarray) -> bool:
        return self.noise.add_outcomes(self.statistics, arms, outcomes)

    @kernel
    def draw(self, arm: int) -> float:
        count = self.statistics.counts[arm]
        noise = self.sigma[arm] * math.sqrt(count) * self.rng.standard_normal()
        return (self.statistics.sums[arm] + noise) / count

    @kernel
    def centre(self, arm: int) -> float:
        return self.statistics.mean(arm)

    @kernel
    def precision(self, arm: int) -> float:
        return self.statistics.counts[arm] / self.sigma[arm] ** 2

    @kernel
    def log_density(self, arm: int, x: float) -> tuple[float, float]:
        """The log of the density at x, less `log_scale`, and its slope."""
        distance = x - self.centre(arm)
        slope = -distance * self.precision(arm)
        return slope * distance / 2, slope

    @kernel
    def log_scale(self, arm: int) -> float:
        return math.log(self.precision(arm) / (2 * math.pi)) / 2

    def quantiles(self, probability: float) -> np.ndarray:
        from scipy.special import ndtri

        return self.means() + ndtri(probability) * self.deviations()

    def deviations(self) -> np.ndarray:
        """Each arm's posterior standard deviation."""
        return self.sigma / np.sqrt(self._counts())


@compiled
class GammaPosterior(Posterior):
    """Gamma(1 + sum, rate count), for the rate of Poisson outcomes."""

    name = "gamma"

    @kernel
    def draw(self, arm: int) -> float:
        return self.rng.standard_gamma(1 + self.statistics.sums[arm]) / self.statistics.counts[arm]

    def means(self) -> np.ndarray:
        return (1 + self.statistics.sums) / self._counts()

    def quantiles(self, probability: float) -> np.ndarray:
        from scipy.special import gammaincinv

        return gammaincinv(1 + self.statistics.sums, probability) / self._counts()


@compiled
class InverseGammaPosterior(Posterior):
    """sum / Gamma(1 + count), for the mean of Exponential outcomes."""

    name = "inverse-gamma"

    @kernel
    def draw(self, arm: int) -> float:
        return self.statistics.sums[arm] / self.rng.standard_gamma(1 + self.statistics.counts[arm])

    def quantiles(self, probability: float) -> np.ndarray:
        from scipy.special import gammainccinv

        return self.statistics.sums / gammainccinv(1 + self._counts(), probability)


POSTERIORS: dict[str, tuple[type[Posterior], type[families.Family]]] = {
    "beta": (BetaPosterior, families.Bounded),
    "gamma": (GammaPosterior, families.Poisson),
    "inverse-gamma": (InverseGammaPosterior, families.Exponential),
    "gaussian": (GaussianPosterior, families.Family),
}


def posterior_name(problem: Problem, name: str | None = None) -> str:
    """`name` if that posterior suits the family; by default, the conjugate one's."""
    suited = [key for key, (_, family) in POSTERIORS.items() if isinstance(problem.family, family)]
    name = suited[0] if name is None else one_of("posterior", name, POSTERIORS)
    if name not in suited:
        raise ValueError(
            f"A {name} posterior does not suit {problem.family!r} outcomes. "
            f"Use {' or '.join(map(repr, suited))}."
        )
    return name


def make_posterior(
    problem: Problem,
    statistics: Totals,
    rng: np.random.Generator,
    name: str | None,
    noise: Noise,
) -> Posterior:
    """The posterior with this name. Only a Gaussian one uses `noise`."""
    name, family = posterior_name(problem, name), problem.family
    if name == "gaussian":
        return GaussianPosterior(statistics, rng, noise)
    if name == "beta":
        return BetaPosterior(statistics, rng, family.low, family.high)
    return POSTERIORS[name][0](statistics, rng)
