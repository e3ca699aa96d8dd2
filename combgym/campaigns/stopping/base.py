"""When a campaign may stop, and what it should measure until then."""

import functools
import math
from typing import Any, ClassVar

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.stopping.agent import agent_factory, bets_for, problem_for
from combgym.campaigns.stopping.intervals import CapitalProcess, Intervals
from combgym.campaigns.stopping.noise import excess_spread
from combgym.campaigns.stopping.verdict import Verdict
from combgym.indices import mask_of
from combgym.streams import stream
from combgym.totals import Totals

_SHORT_LIST = 10


class Procedure:
    """A stopping rule, and the agent that samples for it, applied to each arm's totals.

    `capital` and `intervals` are of the outcomes times the plan's sign, so that higher leads.
    """

    adds_radii: ClassVar[bool] = False  # whether a rival must be ruled out interval by interval
    bets_for = staticmethod(bets_for)

    def __init__(self, plan: Plan, totals: Totals) -> None:
        self.plan, self.totals, self._trusts_sigma = plan, totals, not excess_spread(plan, totals)

    def verdict(self) -> Verdict:
        """The leader, its rivals, and whether the evidence suffices to stop."""
        raise NotImplementedError

    def is_settled(self) -> bool:
        return self.verdict().settled

    @functools.cached_property
    def capital(self) -> CapitalProcess:
        plan, bets = self.plan, self.bets_for(self.plan, self._trusts_sigma)
        return CapitalProcess(bets, self.totals, plan.bounds, plan.sigma, plan.sign)

    @functools.cached_property
    def intervals(self) -> Intervals:
        """With probability 1 - δ, these hold for all arms and at all times together."""
        plan = self.plan
        limits = Intervals.of(self.capital, math.log(2 * len(plan.names) / plan.delta))
        if not plan.compares_routes or plan.structure.any_sign:
            return limits
        # With cycles, costs are assumed not to be negative, so negated costs are at most 0.
        return Intervals(limits.counts, *np.minimum([limits.means, limits.lower, limits.upper], 0))

    @functools.cached_property
    def agent(self) -> Any:
        """One that has seen the totals. Its seed is fixed, so the log decides all."""
        agent = agent_factory(self.plan, self._trusts_sigma)(problem_for(self.plan), seed=0)
        totals = self.totals
        agent.observe_totals(totals.counts, totals.sums, variances=totals.variances)
        return agent

    def allocate(self, rounds: int, available: np.ndarray, pending: np.ndarray) -> list[np.ndarray]:
        """A set for each round, each chosen as if those before it had been measured."""
        plan, n = self.plan, len(available)
        if plan.route is not None:
            return [
                self.in_order(mask_of(s, n)) for s in self.agent.plan(rounds, available, pending)
            ]
        # Untried candidates come first. A long list is shuffled, as like candidates lie together.
        order = np.arange(n) if n <= _SHORT_LIST else stream(plan.seed, "order").permutation(n)
        untried = order[(available & (self.totals.counts + pending == 0))[order]]
        first = untried[: min(len(untried) // plan.k, rounds) * plan.k]
        sets = list(np.sort(first.reshape(-1, plan.k)))
        if left := rounds - len(sets):
            sets += self.later_sets(left, available, pending + mask_of(first, n))
        return sets

    def later_sets(
        self, rounds: int, available: np.ndarray, pending: np.ndarray
    ) -> list[np.ndarray]:
        return self.agent.plan(rounds, available, pending)

    def in_order(self, route: np.ndarray) -> np.ndarray:
        """The links of a 0/1 route, which the oracle lists in the order of travel."""
        return self.plan.structure.solve(route - 1.0)
