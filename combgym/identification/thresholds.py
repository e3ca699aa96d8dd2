"""Thresholds on the GLR (Kaufmann and Koolen 2021; Jourdan et al. 2021)."""

import functools
import inspect
import math
from collections.abc import Callable

import numpy as np

from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.families import Gaussian
from combgym.identification.criteria import Criterion
from combgym.identification.question import Question, most_arms


@compiled
class Threshold(Criterion):
    """β = a ln(b + ln x) + c.

    The heuristic is ln((1 + ln t) / δ) after t rounds, and guarantees nothing. In the paper's, x is
    tK / d₀ and c is d₀ C(ln(rivals / δ) / d₀), where an action has at most K arms and two answers
    differ in at most d₀. Gaussian arms have a = 2d₀, b = 4; the others a = 3d₀, b = 1.
    """

    slope: float
    shift: float
    offset: float
    pace: float  # x for each round
    action_size: int

    def __init__(self, question: Question, is_proven: bool, delta: float) -> None:
        problem = question.problem
        self.action_size = most_arms(problem.units, problem.structure.max_size)
        if not is_proven:
            self.slope, self.shift, self.offset, self.pace = 1.0, 1.0, -math.log(delta), 1.0
            return
        distance, is_gaussian = question.distance, isinstance(problem.family, Gaussian)
        level = (math.log(question.n_rivals) - math.log(delta)) / distance
        self.slope, self.shift = (2 * distance, 4) if is_gaussian else (3 * distance, 1)
        self.offset = distance * (gaussian_constant if is_gaussian else general_constant)(level)
        self.pace = self.action_size / distance

    @kernel
    def level(self, rounds: float, outcomes: float) -> float:
        """β after these rounds, or after as many as it takes to see this many outcomes."""
        x = self.pace * max(rounds, outcomes / self.action_size)
        return self.slope * math.log(self.shift + math.log(max(x, 1.0))) + self.offset


@compiled
class FunctionThreshold(Criterion):
    """A user's `function(t, delta)`. It is called ahead of time, so that runs stay compiled."""

    first: int
    values: np.ndarray  # from the round `first` on

    def __init__(self, function: Callable[[int, float], float], delta: float) -> None:
        try:
            inspect.signature(function).bind(1, delta)
        except TypeError:
            raise ValueError(f"threshold is {function!r}. It must take (t, delta).") from None
        self.function, self.delta = function, delta
        self.first, self.values = 1, np.zeros(0)
        self.reserve(0, 1)

    def reserve(self, first: float, rounds: int) -> None:
        start, end = max(math.ceil(first), 1), math.ceil(first) + rounds + 1
        if not self.first <= start <= end <= self.first + len(self.values):
            times = range(start, max(end, start + 64))
            values = [self.function(t, self.delta) for t in times]
            if not all(type(value) is float and 0 <= value < math.inf for value in values):
                values = [
                    real(f"threshold({t}, delta)", v, 0) for t, v in zip(times, values, strict=True)
                ]
            self.first, self.values = start, np.array(values)

    @kernel
    def level(self, rounds: float, outcomes: float) -> float:
        return self.values[min(max(math.ceil(rounds) - self.first, 0), len(self.values) - 1)]


@functools.lru_cache(maxsize=64)
def gaussian_constant(x: float) -> float:
    """C_G(x), the least over λ in (½, 1) of [2λ - 2λ ln 4λ + ln ζ(2λ) - ½ ln(1 - λ) + x] / λ.

    Every λ gives a valid threshold, so a fine grid loses nothing but the eighth digit.
    """
    from scipy.special import zeta  # slow to import, and the default agents do not need it

    lam = 1 - np.geomspace(1e-6, 0.499, 20_000)
    mixture = 2 * lam * (1 - np.log(4 * lam)) + np.log(zeta(2 * lam)) - np.log(1 - lam) / 2
    return float(((mixture + x) / lam).min())


def general_constant(x: float) -> float:
    """C_exp(x) = 2 g((h⁻¹(1 + x) + ln(π² / 3)) / 2), where h(u) = u - ln u."""
    y, knee = (_h_inverse(1 + x) + math.log(math.pi**2 / 3)) / 2, 1 / math.log(1.5)
    if y < knee - math.log(knee):
        return 3 * (y + math.log(knee))
    return 2 * math.exp(1 / _h_inverse(y)) * _h_inverse(y)


def _h_inverse(y: float) -> float:
    """The u >= 1 with u - ln u = y."""
    from scipy.special import lambertw

    return -lambertw(-math.exp(-y), -1).real if y > 1 else 1.0
