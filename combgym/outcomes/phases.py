"""Means that move from phase to phase: the schedules of `wrappers.Drift`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.compiled import compiled, kernel
from combgym.indices import copy_into
from combgym.outcomes.source import Source


@compiled
class Phases(Source):
    """After `means`, each row of `later` in a cycle; or, if it has no rows, shuffles of `means`.

    A phase lasts `every` rounds. If `gradual`, the means slide in a straight line to the next.
    """

    later: np.ndarray
    every: int
    gradual: bool
    first: np.ndarray
    earlier: np.ndarray
    latest: np.ndarray
    number: int  # that of the `latest` phase, from 0

    shared_fields = ("later",)

    def __init__(self, means: np.ndarray, later: Any, every: int, gradual: bool) -> None:
        super().__init__(means)
        self.later = np.reshape(later, (-1, len(means))).astype(np.float64)
        self.every, self.gradual = min(every, 2**62), bool(gradual)
        self.first, self.earlier, self.latest = (np.zeros(len(means)) for _ in range(3))

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        means, earlier, latest = self.means, self.earlier, self.latest
        if t == 1:
            copy_into(self.first, means)
            copy_into(latest, means)
        number, elapsed = divmod(t - 1, self.every)
        is_sliding = self.gradual and elapsed > 0
        if self.number < number + is_sliding:
            self.number += 1
            copy_into(earlier, latest)
            self.next_phase(rng)
        if is_sliding:
            for arm in range(len(means)):
                means[arm] = earlier[arm] + (latest[arm] - earlier[arm]) * (elapsed / self.every)
        elif elapsed == 0:
            copy_into(means, latest)

    @kernel
    def next_phase(self, rng: np.random.Generator) -> None:
        """Put the phase with this `number` in `latest`."""
        place = self.number % (len(self.later) + 1)
        copy_into(self.latest, self.later[place - 1] if place else self.first)
        if not len(self.later):
            rng.shuffle(self.latest)


@compiled
class PhasesOfFunction(Phases):
    """`function(number)` gives each later phase. Python must `supply` it, as kernels cannot."""

    def __init__(
        self, means: np.ndarray, function: Callable[[int], Any], every: int, gradual: bool
    ) -> None:
        super().__init__(means, means, every, gradual)
        self.function, self.supplied = function, 0

    def copy(self) -> "PhasesOfFunction":
        """The user's function keeps its state from one episode to the next."""
        return PhasesOfFunction(self.means, self.function, self.every, self.gradual)

    def supply(self, t: int) -> None:
        """Put the phase that round `t` needs in `later`."""
        number, elapsed = divmod(t - 1, self.every)
        number += self.gradual and elapsed > 0
        if number > self.supplied:
            means = self._played_problem.by_arm("means", self.function(number))
            self.later[0] = reals(
                "means", means, len(self.means), self.family.low, self.family.high
            )
            self.supplied = number

    @kernel
    def next_phase(self, rng: np.random.Generator) -> None:
        copy_into(self.latest, self.later[0])
