"""When a campaign may stop, and what it should measure until then."""

import functools
import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.sample import Sample
from combgym.campaigns.stopping.intervals import CapitalProcess, Intervals
from combgym.campaigns.stopping.verdict import Verdict
from combgym.identification import Rule

_STEADY = 0.02  # the choice hardly changes until a count has grown by this share
_EFFORT = 2e7  # comparisons of a leader with a rival, for one sheet


class Procedure:
    """A stopping rule with the sampling rule that goes with it, applied to one sample.

    `capital` and `intervals` are of the outcomes times the plan's sign, so that higher leads.
    """

    adds_radii: ClassVar[bool] = False  # whether a rival must be ruled out interval by interval

    def __init__(self, plan: Plan, sample: Sample, rule: Rule) -> None:
        self.plan, self.sample, self.rule = plan, sample, rule
        self.comparisons = plan.best * len(plan.names)  # the work of one `choose`, roughly

    def verdict(self) -> Verdict:
        """The leader, its rivals, and whether the evidence suffices to stop."""
        raise NotImplementedError

    def choose(self, k: int, available: np.ndarray, pending: np.ndarray) -> np.ndarray:
        """The k candidates, or the route, that would do most once the pending results are in."""
        raise NotImplementedError

    def is_settled(self) -> bool:
        return self.verdict().settled

    @functools.cached_property
    def capital(self) -> CapitalProcess:
        plan = self.plan
        return CapitalProcess(self.rule, self.sample, plan.bounds, plan.sigma, plan.sign)

    @functools.cached_property
    def intervals(self) -> Intervals:
        """With probability 1 - δ, these hold for all arms and at all times together."""
        plan = self.plan
        limits = Intervals.of(self.capital, math.log(2 * len(plan.names) / plan.delta))
        if not plan.compares_routes or plan.structure.any_sign:
            return limits
        # With cycles, costs are assumed not to be negative, so negated costs are at most 0.
        return Intervals(limits.counts, *np.minimum([limits.means, limits.lower, limits.upper], 0))

    def allocate(self, rounds: int, available: np.ndarray, pending: np.ndarray) -> list[np.ndarray]:
        """A set for each round, each chosen as if those before it had been measured."""
        width = math.ceil(rounds * self.comparisons / _EFFORT)
        steps = self.steps(rounds, available, pending, width, _STEADY)
        return [
            arms
            for sets, repeats in steps
            for arms, times in zip(sets, repeats, strict=True)
            for _ in range(times)
        ]

    def steps(
        self, rounds: int, available: np.ndarray, pending: np.ndarray, width: int, growth: float
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows of sets, and how often to measure each, until there are that many rounds.

        Two shortcuts save choices. A set is repeated until a count has grown by the share `growth`.
        And one choice of `width` times k candidates fills `width` sets.
        """
        k, counts, pending = self.plan.k, self.sample.counts, pending.astype(float)
        is_route = self.plan.route is not None
        width = min(width, rounds, int(available.sum()) // k)
        while rounds:
            arms = self.choose(k * width, available, pending)
            if width > 1 and not is_route:  # so that the arms of a set have similar counts
                arms = arms[np.argsort(counts[arms] + pending[arms], kind="stable")]
            sets = arms[None] if is_route else arms.reshape(width, k)
            wanted = 1 + (growth * (counts[sets] + pending[sets]).min(axis=1)).astype(np.int64)
            repeats = np.clip(rounds - (wanted.cumsum() - wanted), 0, wanted)
            pending[sets] += repeats[:, None]
            rounds -= int(repeats.sum())
            yield sets, repeats
