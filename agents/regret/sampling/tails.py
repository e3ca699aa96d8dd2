"""Draws that matter only when they clear a bar."""

import math
from typing import Any

import numpy as np

from combgym.compiled import Part, compiled, kernel

_OFTEN = 0.25  # an arm that may clear its bar more often than this is simply drawn every round
_FIRST = 1e100  # under a flat prior, the score of an unseen arm is about this


@compiled
class Tails(Part):
    """For each arm, when its draw might next clear a bar, and the draw if it does.

    A score is `sign` times a draw. Beta and Gaussian densities are log-concave, so beyond the bar
    they lie under the exponential that touches them there. An arm wakes in each round with
    probability equal to the area under that envelope, proposes a point under it, and keeps the
    point if it is also under the density. That is exactly the law of a draw beyond the bar, and
    it needs no tail probability.
    """

    posterior: Any
    sign: float
    top: float  # the highest possible score
    bars: np.ndarray
    heights: np.ndarray  # the log-density at the bar, less its constant
    decays: np.ndarray  # how fast the envelope falls
    rates: np.ndarray  # -ln(1 - area); infinite for an arm that is drawn every round

    state_fields = ("bars",)

    def __init__(self, posterior: Any, sign: float) -> None:
        self.posterior, self.sign = posterior, sign
        self.top = max(sign * posterior.low, sign * posterior.high)
        n = len(posterior.statistics.counts)
        self.bars, self.rates = np.full(n, -np.inf), np.full(n, np.inf)
        self.heights, self.decays = np.zeros(n), np.zeros(n)

    @kernel
    def fit(self, arm: int) -> None:
        """Fit the envelope to the arm's present posterior and bar."""
        bar = self.bars[arm]
        self.rates[arm] = math.inf
        if bar == -math.inf or bar >= self.top or self.is_unseen(arm):
            return
        if self.sign * self.posterior.centre(arm) >= bar:
            return
        height, slope = self.posterior.log_density(arm, self.sign * bar)
        decay, room = -self.sign * slope, self.top - bar
        if decay * room < -1:  # still rising steeply, so the envelope would be loose
            return
        length = room if decay == 0 else -math.expm1(-decay * room) / decay
        area = math.exp(height + self.posterior.log_scale(arm)) * length
        if area < _OFTEN:
            self.heights[arm], self.decays[arm] = height, decay
            self.rates[arm] = -math.log1p(-area)

    @kernel
    def wait(self, arm: int) -> int:
        """A geometric number of rounds until the arm next wakes."""
        if self.rates[arm] == math.inf:
            return 1
        rounds = self.posterior.rng.standard_exponential() / max(self.rates[arm], 1e-200)
        return 1 + int(min(rounds, 1e18))

    @kernel
    def wake(self, arm: int) -> float:
        """The score of an arm that is due; -inf if all that is known is that it missed its bar."""
        if self.rates[arm] == math.inf:
            return self.plain(arm)
        rng, decay, bar = self.posterior.rng, self.decays[arm], self.bars[arm]
        share, room = rng.random(), self.top - bar
        beyond = share * room
        if decay != 0:
            beyond = -math.log1p(share * math.expm1(-decay * room)) / decay
        if bar + beyond >= self.top:  # only by rounding
            return -math.inf
        height, _ = self.posterior.log_density(arm, self.sign * (bar + beyond))
        slack = self.heights[arm] - decay * beyond - height
        return bar + beyond if rng.standard_exponential() >= slack else -math.inf

    @kernel
    def below(self, arm: int) -> float:
        """A score, given that it missed its bar. Most draws do, so rejection is quick."""
        score = self.plain(arm)
        while score > self.bars[arm]:
            score = self.plain(arm)
        return score

    @kernel
    def plain(self, arm: int) -> float:
        if self.is_unseen(arm):  # it comes first, unless others have fewer results on their way
            late = self.posterior.statistics.pending[arm]
            return _FIRST * (1 + 1e-6 * self.posterior.rng.random()) / (1 + late)
        return self.sign * self.posterior.draw(arm)

    @kernel
    def is_unseen(self, arm: int) -> bool:
        """Whether the arm has no posterior yet, as when it was unavailable in the first look."""
        return self.posterior.is_flat and self.posterior.statistics.counts[arm] == 0

    def after_load(self) -> None:
        if np.isnan(self.bars).any():
            raise ValueError("a bar of the lazy sampler is not a number")
        for arm in range(len(self.bars)):
            self.fit(arm)
