"""Follow the perturbed leader, with geometric resampling (Neu and Bartók 2013)."""

import math
from typing import Any, ClassVar

import numpy as np

from agents.options import inherit_options
from agents.regret.weighting.base import WeightingAgent
from combgym.checks import whole
from combgym.compiled import compiled, kernel
from combgym.compiled.part import Names
from combgym.indices import Indices


@compiled
class FTPL(WeightingAgent):
    """Play the action with the least η L - Z, for estimated losses L and exponential noise Z.

    A unit's chance p of being played has no formula. But the number of further draws until it is
    chosen again has the mean 1 / p, and serves as its weight. Stopping after M draws leaves the
    mean (1 - (1 - p)^M) / p, so a rarely played unit looks better than it is.

    With d units, at most m in an action, and c = ln(d / m) + 1, round t has η = √(c / 2dt) and
    M = ⌈√(dt)⌉. The paper's M is em √(2c) times smaller; its bias is then most of the regret, and
    a round takes at most d draws on average whatever M is. The paper's bound is for a known horizon
    in place of t, so it is not claimed. With cycles, a perturbed cost below 0 counts as 0.

    Args:
        resamples: a fixed M. A round calls the linear oracle up to M times.
        learning_rate: a factor on η.
        max_delay: for how many further rounds a round's weights are kept; 1,000 by default.
    """

    resamples: int  # 0 if M grows with t
    entropy: float  # c
    perturbed: np.ndarray
    chosen: np.ndarray

    scratch_fields: ClassVar[Names] = ("perturbed", "chosen")

    @inherit_options(WeightingAgent)
    def __init__(
        self, env_or_problem: Any, *, resamples: int | None = None, **options: Any
    ) -> None:
        super().__init__(env_or_problem, **options)
        d, m = self.problem.n_units, self.problem.structure.max_size
        self.resamples = 0 if resamples is None else whole("resamples", resamples, 1, 10**9)
        self.entropy = math.log(d / m) + 1
        self.perturbed, self.chosen = np.zeros(d), np.zeros(m, np.int64)

    @kernel
    def choose(self) -> Indices:
        leader, weights = self.perturbed_leader(), self.weights
        chosen = self.chosen[: len(leader)]  # the next draw overwrites `leader`
        weights[:] = 1.0
        for slot in range(len(leader)):
            chosen[slot], weights[leader[slot]] = leader[slot], 0.0

        # Resampling needs no outcome. Done now, it has this round's losses and mask, however late
        # the feedback is. A weight of 0 marks a unit that has yet to recur.
        limit = self.resamples or math.ceil(math.sqrt(len(weights) * (self.rounds + 1)))
        missing, draws = len(chosen), 1
        while missing and draws < limit:
            for unit in self.perturbed_leader():
                if weights[unit] == 0:
                    weights[unit], missing = draws, missing - 1
            draws += 1
        for unit in chosen:
            if weights[unit] == 0:
                weights[unit] = limit
        return self.propose(chosen)

    @kernel
    def perturbed_leader(self) -> Indices:
        scores = self.perturbed
        eta = self.scale() * math.sqrt(self.entropy / (2 * len(scores) * (self.rounds + 1)))
        for unit in range(len(scores)):
            scores[unit] = self.rng.standard_exponential() - eta * self.losses[unit]
        return self.masked_oracle.solve(scores, False)

    def probabilities(self, available: Any = None, samples: int = 1000) -> np.ndarray:
        """Each unit's chance of being played, as its share of `samples` draws.

        The standard error is at most 0.5 / √samples, and every call uses the same noise. The
        chances hold from one `observe` to the next, for `act` with the mask `available`.
        """
        samples, plays = whole("samples", samples, 1, 10**9), np.zeros(self.problem.n_units)
        with self.dry_run(available):
            self.count_plays(samples, plays)
        return plays / samples

    @kernel
    def count_plays(self, samples: int, plays: np.ndarray) -> None:
        for _ in range(samples):
            for unit in self.perturbed_leader():
                plays[unit] += 1
