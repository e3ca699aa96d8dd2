"""What has been seen of each arm."""

from typing import Any

import numpy as np

from combgym.checks import index, indices, real, reals, vector
from combgym.compiled import Part, checks_arguments_of, compiled, kernel
from combgym.indices import Indices
from combgym.oracles import MaskedOracle
from combgym.problem import Problem
from combgym.units import Units

_FORGOTTEN = 1e-9  # a discounted count below this is no evidence at all
_FADING = 0.95  # what is left of a late result after each other observation
_GIVEN_UP = 0.1  # what has faded below this is no longer expected


@compiled
class ArmStatistics(Part):
    """The count and the sum of each arm's outcomes.

    Args:
        discount: below 1, the weight that evidence keeps from one round to the next.
        prior_mean, prior_weight: start as if each arm had shown this mean this many times.
    """

    units: Units
    counts: np.ndarray
    sums: np.ndarray
    rounding: np.ndarray  # the part of `sums` that is due to rounding outcomes at random
    pending: np.ndarray  # how many of each arm's results are late
    any_pending: bool
    unseen: int  # how many arms have no outcome
    rounds: float
    discount: float
    novelties: np.ndarray

    state_fields = ("counts", "sums", "rounding", "pending", "rounds")
    scratch_fields = ("any_pending", "unseen", "novelties")

    def __init__(
        self, problem: Problem, discount: float = 1.0, prior_mean: Any = None, prior_weight: Any = 1
    ) -> None:
        self.units, self.discount = problem.units, real("discount", discount, 0, 1, "(]")
        self.counts, self.sums = _prior(problem, prior_mean, prior_weight)
        self.rounding, self.pending = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.unseen, self.novelties = int((self.counts == 0).sum()), np.zeros(problem.n_units)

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
        self.unseen -= self.counts[arm] == 0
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
