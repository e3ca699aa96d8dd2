"""What every family of distributions offers."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np

from combgym.checks import index
from combgym.compiled import Part, checks_arguments_of, kernel, required


class Family(Part):
    """A one-parameter family of distributions, indexed by their mean.

    Outcomes and means lie between `low` and `high`. Methods take the arm's index, because a
    known parameter such as σ can differ between arms. An environment needs `draw`. KLCUCB and
    identification also need `kl` and `variance`.
    """

    low: float
    high: float

    #: False if a parameter that `kl` and `variance` need, such as σ, was left out.
    is_stated = True

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        self.low, self.high = low, high

    def for_labels(self, labels: Sequence[Hashable]) -> Self:
        """This family, with any parameter that was given by label put in the order of `labels`."""
        return self

    def for_arms(self, n_arms: int) -> Self:
        """This family, with any known parameter spread over `n_arms` arms."""
        return self

    def check_stated(self, user: str) -> None:
        """Refuse `user`, which cannot do without the noise, if that was left out."""
        if not self.is_stated:
            raise ValueError(
                f"{user} needs the standard deviation of the noise, and {self!r} states none. "
                "Give it as sigma=, in Problem.from_labels or Gaussian, or give the outcomes' "
                "bounds as family=Bounded(low, high). Regret agents, BayesChallenger and CSAR "
                "need neither."
            )

    def definition(self) -> dict[str, Any]:
        """The constructor's arguments, as plain numbers and lists."""
        return {}

    @required
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        """One outcome."""
        raise NotImplementedError

    @required
    def kl(self, arm: int, mean: float, other: float) -> float:
        """The Kullback-Leibler divergence from the member with `mean` to the one with `other`."""
        raise NotImplementedError

    @required
    def variance(self, arm: int, mean: float) -> float:
        """The variance of one outcome."""
        raise NotImplementedError

    @kernel
    def limit(self, arm: int, mean: float, budget: float, side: float) -> float:
        """The farthest q above (`side` 1) or below (-1) `mean` with KL(mean, q) <= `budget`.

        Newton's method inside a shrinking bracket. The slope of KL is (q - mean) / variance(q).
        """
        near, far = mean, self.high if side > 0 else self.low
        if budget <= 0 or near == far:
            return mean
        guess = mean + side * math.sqrt(2 * self.variance(arm, mean) * budget)
        for _ in range(200):
            if not side * near < side * guess < side * far:
                guess = 2 * abs(near) + 1 if math.isinf(far) else (near + far) / 2
                if guess in (near, far):
                    break
            excess = self.kl(arm, mean, guess) - budget
            if abs(excess) <= 1e-9 * budget:
                return guess
            if excess < 0 and guess > 1e100:  # the exponential divergence grows only as ln q
                return far
            if excess < 0:
                near = guess
            else:
                far = guess
            if math.isfinite(excess):
                guess -= excess * self.variance(arm, guess) / (guess - mean)
        return near

    @kernel
    def tilt(self, arm: int, mean: float, slope: float) -> float:
        """The q, no farther than `bend`, at which KL(`mean`, q) rises with `slope`.

        That is the root of q - mean = slope · variance(q), or the family's bound if there is none.
        """
        side = 1.0 if slope > 0 else -1.0
        near, far = mean, min(self.high, self.bend(mean)) if slope > 0 else self.low
        for _ in range(200):
            guess = near + side * (abs(near) + 1) if math.isinf(far) else (near + far) / 2
            if guess in (near, far):
                break
            if abs(guess - mean) < abs(slope) * self.variance(arm, guess):
                near = guess
            else:
                far = guess
        return far if math.isinf(far) else near

    @kernel
    def bend(self, mean: float) -> float:
        """The q above which KL(`mean`, q) is concave in q. In most families there is none."""
        return math.inf

    def interval(self, arm: int, mean: float, count: float, level: float) -> tuple[float, float]:
        """The means q with `count` · KL(`mean`, q) <= `level`.

        For a fixed count, each end is wrong with probability at most exp(-level) (Chernoff).
        """
        if count <= 0:
            return self.low, self.high
        mean, budget = float(mean), float(level / count)
        return self.limit(arm, mean, budget, -1.0), self.limit(arm, mean, budget, 1.0)

    @checks_arguments_of("draw")
    def _check_arm(self, arm: Any, *rest: Any) -> tuple[Any, ...]:
        return self._parameter_index(arm), *rest

    @checks_arguments_of("kl", "variance", "limit", "tilt")
    def _check_arm_and_noise(self, arm: Any, *rest: Any) -> tuple[Any, ...]:
        self.check_stated("A divergence or a variance")
        return self._check_arm(arm, *rest)

    def _parameter_index(self, arm: Any) -> int:
        """Where kernels find the known parameter of this arm."""
        return index("The arm", arm, 2**63)

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r:.40}" for name, value in self.definition().items())
        return f"{type(self).__name__}({', '.join(arguments)})"
