"""Who leads on the averages, and who comes second."""

from dataclasses import dataclass

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.totals import Totals

_NOBODY = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Verdict:
    """The arms of the leader and of the runner-up, and the leader's estimated advantage.

    `settled` says whether the evidence suffices, and `hardest` is the rival that it least excludes.
    """

    leader: np.ndarray
    rival: np.ndarray
    lead: float | None
    settled: bool = False
    hardest: np.ndarray | None = None


def leading_arms(plan: Plan, totals: Totals, favoured: np.ndarray | None = None) -> Verdict:
    """The leading candidates or link, in order. Ties go to those in the 0/1 array `favoured`."""
    seen, means = totals.counts > 0, plan.sign * totals.means
    ties = np.zeros(len(seen)) if favoured is None else 1 - favoured
    leaders, others = np.split(np.lexsort([ties, np.where(seen, -means, np.inf)]), [plan.best])
    if not seen[leaders].all():
        return Verdict(_NOBODY, _NOBODY, None)
    if not seen.all():
        return Verdict(leaders, others[~seen[others]][:1], None)
    return Verdict(leaders, others[:1], float(means[leaders[-1]] - means[others[0]]))


def leading_route(plan: Plan, totals: Totals, favoured: np.ndarray | None = None) -> Verdict:
    """The best of the routes that are fully measured; or `favoured`, a 0/1 array that ties."""
    seen, means = totals.counts > 0, plan.sign * totals.means
    if not plan.structure.any_sign:
        means = np.minimum(means, 0)
    leader = best_route(plan, means, seen if favoured is None else favoured > 0)
    if leader is None:
        return Verdict(_NOBODY, _NOBODY, None)
    if (rival := other_route(plan, leader, means, seen)) is None:
        rival = other_route(plan, leader, means, np.ones_like(seen))
        return Verdict(leader, _NOBODY if rival is None else rival, None)
    ours, theirs = np.setdiff1d(leader, rival), np.setdiff1d(rival, leader)
    return Verdict(leader, rival, float(means[ours].sum() - means[theirs].sum()))


def best_route(plan: Plan, scores: np.ndarray, allowed: np.ndarray) -> np.ndarray | None:
    """The best route among the allowed links, or None if they hold no route."""
    barred = -1 - 2 * abs(scores).sum()
    route = plan.structure.solve(np.where(allowed, scores, barred))
    return route if allowed[route].all() else None


def other_route(
    plan: Plan, leader: np.ndarray, scores: np.ndarray, allowed: np.ndarray
) -> np.ndarray | None:
    """The best other route. It lacks one of the leader's links, as no route holds another."""
    every = np.arange(len(scores))
    found = (best_route(plan, scores, allowed & (every != link)) for link in leader)
    routes = [route for route in found if route is not None]
    return max(routes, key=lambda route: scores[route].sum(), default=None)
