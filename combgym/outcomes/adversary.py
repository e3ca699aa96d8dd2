"""The adversary of Zimmert, Luo and Wei (2019)."""

import math
from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.compiled import compiled, kernel
from combgym.indices import copy_into
from combgym.outcomes.redraw import Redraw
from combgym.outcomes.source import Source


@compiled
class Adversary(Source):
    """Moves all the `means` together, as far down and then as far up as [0, 1] allows.

    They are down while ⌊ln t / ln 1.1⌋ mod 10 < 5, so each phase is 1.61 times as long as the one
    before. The gaps never change, but an average of outcomes says more about when an arm was
    played than about the arm.
    """

    down: np.ndarray
    up: np.ndarray

    regret_against = "hindsight"

    def __init__(self, means: Any) -> None:
        super().__init__(means)
        means = reals("means", self.means, low=0, high=1)
        self.down, self.up = means - means.min(), 1 - (means.max() - means)

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        phase = self.down if int(math.log(t) / math.log(1.1)) % 10 < 5 else self.up
        copy_into(self.means, phase)

    def check(self, problem: Any) -> None:
        low, high = problem.mean_range
        if low > 0 or high < 1:
            raise ValueError(
                f"Adversary moves means over [0, 1], but {problem.family!r} allows only "
                f"[{low:g}, {high:g}]. Use Bernoulli arms."
            )

    def _with_arms(self, order: np.ndarray) -> "Adversary":
        return Adversary(self.means[order])

    def redrawn(self, redraw: Redraw, low: float, high: float) -> "Adversary":
        return Adversary(redraw.values(self.means, low, high))
