"""The rule "joint": a campaign as SoftChallenger plays it, with the agents' stopping rule."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from combgym.agent_registry import find_agent
from combgym.campaigns.plan import Plan
from combgym.campaigns.sample import Sample
from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.noise import excess_spread
from combgym.campaigns.stopping.verdict import Verdict, leading_arms, leading_route
from combgym.families import Bounded, Gaussian
from combgym.identification import Bennett, Betting, GaussianMixture, Rule
from combgym.identification.bets.gaussian import NARROW, WIDE
from combgym.problem import Problem
from combgym.streams import stream
from combgym.structures import TopK

_SEARCH_EFFORT = 2_000  # branches in the search for the hardest rival, which is only shown
_SHORT_LIST = 10
_find_agent = functools.cache(find_agent)


def rule_for(plan: Plan, trust_sigma: bool = True) -> Rule:
    """The bets that suit what the plan says of the noise."""
    if plan.sigma is None:
        return Betting(*plan.bounds)
    if plan.is_bounded:
        return Bennett(*plan.bounds, plan.sigma, trust_sigma)
    return GaussianMixture(plan.sigma, WIDE if plan.compares_routes else NARROW)


def problem_for(plan: Plan, k: int | None = None) -> Problem:
    """The problem, with `k` candidates a round if that is not the plan's own number.

    For the worst link the sense is always "min", which alone is allowed among cycles.
    """
    family = Bounded(*plan.bounds) if plan.is_bounded else Gaussian(plan.sigma)
    structure = plan.structure if k in (None, plan.k) else TopK(len(plan.names), k or 1)
    sense = plan.sense if plan.find == "best" else "min"
    return Problem(structure, family=family, sense=sense, unit_labels=plan.names)


def agent_factory(plan: Plan, rule: Rule) -> "functools.partial[Any]":
    answers = "best-arm" if plan.best == 1 else f"each-top-{plan.best}"
    if plan.compares_routes:
        answers = "best-action"
    elif plan.find == "worst-link" and plan.sign > 0:
        answers = "worst-arm"
    options = {"answers": answers, "delta": plan.delta, "epsilon": plan.epsilon, "threshold": rule}
    return functools.partial(_find_agent("soft-challenger"), **options)


class Joint(Procedure):
    """Stops when, for every rival, the capitals of the arms in which it differs rule it out."""

    def __init__(self, plan: Plan, sample: Sample) -> None:
        super().__init__(plan, sample, rule_for(plan, not excess_spread(plan, sample)))
        self._problems: dict[int, Problem] = {}  # for each k; copies share them
        self._agent: Any = None
        self._k = plan.k

    def agent(self, k: int | None = None) -> Any:
        """An agent that has seen the sample. Its seed is fixed, so the log decides all."""
        k = self._k if k is None or self.plan.route is not None else k
        if self._agent is None or k != self._k:
            if k not in self._problems:
                self._problems[k] = problem_for(self.plan, k)
            self._k, self._agent = k, agent_factory(self.plan, self.rule)(self._problems[k], seed=0)
            self._agent.observe_totals(**self.sample.totals())
            self._proposal = np.zeros(len(self.plan.names))
        return self._agent

    def is_settled(self) -> bool:
        return bool(self.agent().done)

    def verdict(self) -> Verdict:
        plan, agent = self.plan, self.agent()
        leading = leading_route if plan.compares_routes else leading_arms
        if agent.rule.unseen:
            return leading(plan, self.sample)
        verdict = leading(plan, self.sample, agent.recommend())
        return dataclasses.replace(verdict, settled=self.is_settled(), hardest=self._hardest())

    def _hardest(self) -> np.ndarray | None:
        """The rival with the least likelihood ratio: a route, or the arm that it swaps in."""
        rivals = self.agent().rule.rivals
        rivals.closest(math.inf, _SEARCH_EFFORT)
        if rivals.nearest < 0:
            return None
        answer = rivals.answer(rivals.nearest)
        if self.plan.compares_routes:
            return self._in_order(answer)
        return np.setdiff1d(answer, rivals.leader())

    def choose(self, k: int, available: np.ndarray, pending: np.ndarray) -> np.ndarray:
        if self.plan.route is None:
            untried = np.flatnonzero(available & (self.sample.counts + pending == 0))
            if len(untried) >= k:
                return np.sort(untried[np.argsort(self._first_pass[untried])[:k]])
        agent = self.agent(k)
        # `act` itself marks its last proposal as pending.
        agent.statistics.pending[:] = pending - self._proposal
        self._proposal = agent.act(None if available.all() else available)
        arms = np.flatnonzero(self._proposal)
        if self.plan.route is None:
            return arms
        # The agent searches for closer routes as its rounds go by, so planned ones must count.
        agent.statistics.rounds = float((self.sample.counts + pending).max())
        return self._in_order(arms)

    @functools.cached_property
    def _first_pass(self) -> np.ndarray:
        """Each candidate's turn. A long list is shuffled, as like candidates lie together."""
        n = len(self.plan.names)
        return np.arange(n) if n <= _SHORT_LIST else stream(self.plan.seed, "order").permutation(n)

    def _in_order(self, links: np.ndarray) -> np.ndarray:
        """The oracle lists a route's links in the order of travel."""
        scores = np.full(len(self.plan.names), -1.0)
        scores[links] = 0
        return self.plan.structure.solve(scores)
