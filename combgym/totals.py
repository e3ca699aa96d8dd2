"""The totals of each arm: all that agents, stopping rules and campaigns know of the outcomes."""

from typing import Any, Self

import numpy as np

from combgym.checks import index, indices, real, reals, vector
from combgym.compiled import Part, checks_arguments_of, compiled, kernel
from combgym.families import Bernoulli, Family
from combgym.indices import Indices
from combgym.oracles import MaskedOracle
from combgym.problem import Problem
from combgym.units import Units

_FORGOTTEN = 1e-9  # a discounted count below this is no evidence at all
_FADING = 0.95  # what is left of a late result after each other observation
_GIVEN_UP = 0.1  # what has faded below this is no longer expected
_OMITTED = object()


@compiled
class Totals(Part):
    """The count and the sum of each arm's outcomes, and if asked for, their variance.

    An agent starts empty ones for its problem, and calls `update` each round. `of`, `from_means`
    and `from_sums` build them from outcomes that are at hand, and `merge` takes in another's.
    `counts`, `sums`, `means` and `variances` are arrays of floats, with 0 for an unseen arm.

    Args:
        discount: below 1, the weight that evidence keeps from one round to the next.
        prior_mean, prior_weight: start as if each arm had shown this mean this many times.
    """

    units: Units
    counts: np.ndarray
    sums: np.ndarray
    # Each arm's sum of squared deviations from its mean; empty until `keep_variances`. A sum of
    # squares would lose its digits when the outcomes lie far from 0.
    deviations: np.ndarray
    rounding: np.ndarray  # the part of `sums` that is due to rounding outcomes at random
    pending: np.ndarray  # how many of each arm's results are late
    any_pending: bool
    unseen: int  # how many arms have no outcome
    rounds: float
    discount: float
    novelties: np.ndarray

    state_fields = ("counts", "sums", "rounding", "pending", "rounds")
    scratch_fields = ("any_pending", "unseen", "novelties", "deviations")

    def __init__(
        self, problem: Problem, discount: float = 1.0, prior_mean: Any = None, prior_weight: Any = 1
    ) -> None:
        self._start(problem.units, *_prior(problem, prior_mean, prior_weight))
        self.discount = real("discount", discount, 0, 1, "(]")

    def _start(self, units: Units, counts: np.ndarray, sums: np.ndarray) -> None:
        self.units, self.counts, self.sums, self.discount = units, counts, sums, 1.0
        self.rounding, self.pending = np.zeros((2, len(counts)))
        self.deviations, self.novelties = np.zeros(0), np.zeros(len(units))
        self.unseen = int((counts == 0).sum())

    def keep_variances(self) -> np.ndarray:
        """Call before any outcome comes, without a discount. The caller stores `deviations`."""
        self.deviations = np.zeros(len(self.counts))
        return self.deviations

    @classmethod
    def _from_arrays(cls, counts: np.ndarray, sums: np.ndarray, deviations: np.ndarray) -> Self:
        self = cls.__new__(cls)
        self._start(Units.one_arm_each(len(counts)), counts * 1.0, sums * 1.0)
        self.deviations, self.rounds = deviations * 1.0, counts.max()
        return self

    @classmethod
    def of(cls, arms: np.ndarray, values: np.ndarray, n_arms: int) -> Self:
        """From a list of outcomes, and the index of each one's arm."""
        counts, sums = np.bincount(arms, minlength=n_arms), np.bincount(arms, values, n_arms)
        errors = values - sums[arms] / counts[arms]
        return cls._from_arrays(counts, sums, np.bincount(arms, errors**2, n_arms))

    @classmethod
    def from_means(cls, counts: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Self:
        """From each arm's count, mean and mean squared deviation, which are not checked."""
        return cls._from_arrays(counts, counts * means, counts * variances)

    @classmethod
    def from_sums(
        cls, problem: Problem, counts: Any, sums: Any, squares: Any = None, variances: Any = None
    ) -> Self:
        """From a user's totals, in order or by label. A variance left open is the largest possible.

        An arm that the labels of `counts` leave out has no outcomes.
        """
        family = problem.family
        counts = reals("counts", problem.by_arm("counts", counts, missing=0), problem.n_arms, low=0)
        sums = _of_seen_arms(problem, counts, "sums", sums)
        means = _checked_means(family, counts, sums)
        if isinstance(family, Bernoulli) or (squares is None and variances is None):
            largest = np.full(len(counts), np.inf)
            if np.isfinite(family.high - family.low):
                largest = np.maximum((means - family.low) * (family.high - means), 0)
            return cls._from_arrays(counts, sums, counts * np.where(counts > 0, largest, 0))
        if squares is None:
            variances = _of_seen_arms(problem, counts, "variances", variances, low=0)
            return cls._from_arrays(counts, sums, counts * variances)
        squares = _of_seen_arms(problem, counts, "squares", squares, low=0)
        deviations = squares - sums * means
        for arm in np.flatnonzero(deviations < -1e-9 * squares)[:1]:
            raise ValueError(
                f"squares[{arm}] is {squares[arm]:g}, less than any {counts[arm]:g} outcomes that "
                f"add up to {sums[arm]:g} have. Give the sum of each arm's squared outcomes."
            )
        # The last term covers the rounding: a variance that is too large is safe.
        return cls._from_arrays(counts, sums, np.maximum(deviations, 0) + 1e-15 * squares)

    @property
    def means(self) -> np.ndarray:
        return _share(self.sums, self.counts)

    @property
    def variances(self) -> np.ndarray:
        """The mean squared deviations."""
        return _share(self.deviations, self.counts)

    def merge(self, other: "Totals") -> None:
        """Take in the outcomes of `other`, in place. Both must keep variances."""
        weights = _share(self.counts * other.counts, self.counts + other.counts)
        self.deviations += other.deviations + weights * (other.means - self.means) ** 2
        self.counts += other.counts
        self.sums += other.sums
        self.rounds, self.unseen = self.rounds + other.rounds, int((self.counts == 0).sum())

    @kernel
    def update(self, arms: Indices, outcomes: np.ndarray) -> None:
        """Take in a round, as `Agent.learn` gets it."""
        self.next_round()
        for arm in arms:
            self.add(arm, outcomes[arm])

    @kernel
    def next_round(self) -> None:
        """Call once for each observation, before `add`. Idle arms age too."""
        self.rounds = self.rounds * self.discount + 1
        if self.any_pending:
            self.any_pending = False
            for arm in range(len(self.pending)):
                self.pending[arm] *= _FADING * (self.pending[arm] > _GIVEN_UP)
                self.any_pending |= self.pending[arm] > 0
        if self.discount < 1:
            for arm in range(len(self.counts)):
                self.counts[arm] *= self.discount
                self.sums[arm] *= self.discount
                self.rounding[arm] *= self.discount
                if 0 < self.counts[arm] < _FORGOTTEN:
                    self.counts[arm], self.sums[arm], self.rounding[arm] = 0.0, 0.0, 0.0
                    self.unseen += 1

    @kernel
    def add(self, arm: int, outcome: float) -> None:
        count = self.counts[arm]
        if len(self.deviations) and count > 0:  # Welford's update
            self.deviations[arm] += (outcome - self.sums[arm] / count) ** 2 * count / (count + 1)
        self.unseen -= count == 0
        self.counts[arm] += 1
        self.sums[arm] += outcome

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        self.any_pending = True
        for arm in self.units.of(unit):
            self.pending[arm] = max(self.pending[arm] + change, 0.0)

    @kernel
    def mean(self, arm: int) -> float:
        """The average outcome of an arm that has been seen."""
        return self.sums[arm] / self.counts[arm]

    @kernel
    def first_look(self, oracle: MaskedOracle) -> Indices:
        """The action with the most unseen arms; empty if no available action has one.

        It is empty too on a graph with cycles, where the oracle takes only costs.
        """
        novelties = self.novelties
        if self.unseen == 0 or not oracle.any_sign:
            return self.units.arms[:0]
        for unit in range(len(novelties)):
            novelty = 0.0
            for arm in self.units.of(unit):
                if self.counts[arm] == 0:
                    novelty += 1 / (1 + self.pending[arm])
            novelties[unit] = novelty
        chosen = oracle.best(novelties)
        for unit in chosen:
            if novelties[unit] > 0:
                return chosen
        return chosen[:0]

    def after_load(self) -> None:
        weights = np.concatenate([self.counts, self.pending, [self.rounds]])
        if (
            not np.isfinite(np.concatenate([weights, self.sums, self.rounding])).all()
            or weights.min() < 0
        ):
            raise ValueError("a count or a sum is not one that outcomes could give")
        if not (self.deviations >= 0).all():
            raise ValueError("a sum of squared deviations is not one that outcomes could give")
        self.unseen, self.any_pending = int((self.counts == 0).sum()), bool(self.pending.any())

    @checks_arguments_of("add", "mean")
    def _check_arm(self, arm: Any, *rest: Any) -> tuple[Any, ...]:
        return index("The arm", arm, len(self.counts)), *rest

    @checks_arguments_of("mark_pending")
    def _check_unit(self, unit: Any, change: float) -> tuple[int, float]:
        return index("The unit", unit, len(self.novelties)), change

    @checks_arguments_of("update")
    def _check_round(self, arms: Any, outcomes: Any) -> tuple[Indices, np.ndarray]:
        n = len(self.counts)
        return indices("arms", arms, n), vector("outcomes", outcomes, n)


def _share(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, 1)


def _of_seen_arms(
    problem: Problem, counts: np.ndarray, name: str, given: Any, low: float = -np.inf
) -> np.ndarray:
    """A value for each arm, where labels may leave out the unseen ones."""
    ordered = problem.by_arm(name, given, missing=_OMITTED)
    if ordered is not given:
        for arm in (arm for arm in np.flatnonzero(counts) if ordered[arm] is _OMITTED):
            raise ValueError(
                f"{name} leaves out {problem.arm_labels[arm]!r}, which has "
                f"{counts[arm]:g} outcomes. Give a value for every arm that has any."
            )
        ordered = [0 if value is _OMITTED else value for value in ordered]
    return reals(name, ordered, len(counts), low=low)


def _checked_means(family: Family, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    means = _share(sums, counts)
    allowed, width = np.clip(means, family.low, family.high), family.high - family.low
    slack = 1e-12 * abs(allowed) + (1e-5 * width if np.isfinite(width) else 0)
    for arm in np.flatnonzero(np.where(counts > 0, abs(means - allowed) > slack, sums != 0))[:1]:
        raise ValueError(
            f"{counts[arm]:g} outcomes of {family!r} cannot add up to sums[{arm}], "
            f"{sums[arm]:g}. Give the counts first and the sums second."
        )
    return means


def _prior(problem: Problem, mean: Any, weight: Any) -> tuple[np.ndarray, np.ndarray]:
    """Counts and sums as if each arm had shown its prior `mean` in `weight` earlier rounds."""
    n, family = problem.n_arms, problem.family
    if mean is None:
        if not (isinstance(weight, int | float) and weight == 1):
            raise ValueError(f"prior_weight is {weight!r:.40}, but of what? Give prior_mean too.")
        return np.zeros(n), np.zeros(n)
    counts = reals("prior_weight", problem.by_arm("prior_weight", weight, missing=1), n, low=0)
    ordered = problem.by_arm("prior_mean", mean, missing=None)
    if ordered is not mean:  # it has labels, and an arm that it leaves out has no prior
        named = problem.observation(dict(zip(problem.arm_labels, ordered, strict=True)))
        return counts * named["observed"], counts * named["outcomes"]
    return counts, counts * reals("prior_mean", mean, n, family.low, family.high)
