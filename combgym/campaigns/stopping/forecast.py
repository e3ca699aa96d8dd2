"""The rounds that are left, from a rough model of the stopping rule. This is a heuristic.

To rule out a rival that is behind by g, each arm in which it differs from the leader needs about

    n = L (2 s S / g² + R / g)

outcomes. L is the evidence that stopping takes, s the arm's standard deviation, S the sum of those,
and R the room between its mean and the bound that is bet against. The first term is the Gaussian
sample complexity, and the second is what it costs to rule out a rare extreme value.

In each of many continuations the counts grow towards these needs, and the averages move as further
outcomes would move them, until no need is left.
"""

import math

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.verdict import Verdict, best_route
from combgym.totals import Totals

Forecast = tuple[int | None, int | None, int | None]  # the low end, the median, the high end

UNKNOWN: Forecast = (None, None, None)
_CONTINUATIONS, _FEWEST = 200, 9
_EFFORT = 50_000  # numbers in one step of all the continuations
_GROWTH = 1.4  # of a count, at most, between two looks
_HORIZON = 1e9  # rounds, beyond which a continuation counts as a tie
_ARM_COST = 1.2  # the evidence that an arm's bets lose by not knowing the gap beforehand
_MODEL_ERROR = 0.2  # the spread of ln L between continuations
_MARGIN = 1.05  # by which a count is taken past its need, so that each look gets somewhere
_QUANTILES = [0.1, 0.5, 0.9]
_NEAR_RIVALS = 3  # for one best arm, the ranked shares of δ cost about as much as this many


def forecast(procedure: Procedure, verdict: Verdict) -> Forecast:
    """The quantiles 0.1, 0.5 and 0.9 of the rounds left. The same log gives the same three."""
    plan, totals = procedure.plan, procedure.totals
    if verdict.settled:
        return 0, 0, 0
    if verdict.lead is None or verdict.lead + plan.epsilon == 0:
        return UNKNOWN
    routes = _routes(plan, totals, verdict)
    if routes is not None and (routes.any(axis=0) & (totals.counts == 0)).any():
        return UNKNOWN
    compared = routes if plan.compares_routes else None
    size = len(plan.names) * (1 if compared is None else len(compared))
    if size > 10 * _EFFORT / _FEWEST:
        return UNKNOWN
    n = min(max(_EFFORT // size, _FEWEST), _CONTINUATIONS)
    rng, model = np.random.default_rng(0), _Needs(procedure, compared)
    counts, means = np.tile(np.maximum(totals.counts, 1.0), (n, 1)), np.tile(totals.means, (n, 1))
    errors, rounds = rng.lognormal(0, _MODEL_ERROR, (n, 1)), np.zeros(n)
    # The rule has not stopped, so some need is unmet, whatever the model says.
    most_needed = (errors * model.of(means) / counts).max(axis=1, keepdims=True)
    errors /= np.clip(most_needed / _MARGIN, 1e-9, 1)
    going = np.ones(n, bool)
    while (going.sum() + 1) / n > 1 - _QUANTILES[-1] and going.any():
        needs = errors * model.of(means)
        going &= (needs > counts).any(axis=1) & (rounds < _HORIZON)
        extra = (np.clip(_MARGIN * needs, counts, _GROWTH * counts + 1) - counts) * going[:, None]
        rounds += _rounds(extra, plan.k, routes)
        drift = np.sqrt(model.variances * (1 / counts - 1 / (counts + extra)))
        counts, means = counts + extra, rng.normal(means, drift).clip(*plan.bounds)
    low, median, high = (
        math.ceil(float(f"{max(q, 1):.2g}")) for q in np.quantile(rounds, _QUANTILES)
    )
    return UNKNOWN if median >= _HORIZON else (low, median, high if high < _HORIZON else None)


class _Needs:
    """How many outcomes each arm needs, for each row of averages."""

    def __init__(self, procedure: Procedure, routes: np.ndarray | None) -> None:
        self.plan, self.adds_radii, self.routes = procedure.plan, procedure.adds_radii, routes
        self.variances = _variances(self.plan, procedure.totals)
        stated = np.full_like(self.variances, self.plan.sigma or 0)
        self.spreads = np.sqrt(self.variances) if self.plan.is_bounded else stated

    def of(self, means: np.ndarray) -> np.ndarray:
        scores = self.plan.sign * means
        return (
            self._of_arms(scores) if self.routes is None else self._of_routes(scores, self.routes)
        )

    def _of_arms(self, scores: np.ndarray) -> np.ndarray:
        """Each arm is compared with the nearest one on the other side of the cut."""
        best, order = self.plan.best, np.argsort(-scores, axis=1)
        leads = np.argsort(order, axis=1) < best
        others = np.where(leads, order[:, [best]], order[:, [best - 1]])
        gaps = abs(scores - np.take_along_axis(scores, others, 1))
        pairs = best * (len(self.spreads) - best)
        shares = pairs if best > 1 else min(pairs, _NEAR_RIVALS)
        level = math.log(shares / self.plan.delta) + 2 * _ARM_COST
        products = self.spreads * (self.spreads + self.spreads[others])
        return level * self._cost(gaps, products, self._room(scores, leads))

    def _of_routes(self, scores: np.ndarray, routes: np.ndarray) -> np.ndarray:
        """A link needs the most that any route asks of it. Axes: continuation, route, link."""
        lengths = scores @ routes.T
        leads = routes[lengths.argmax(axis=1)]
        differs, room = leads[:, None] != routes, self._room(scores, leads)[:, None]
        gaps = (lengths.max(axis=1, keepdims=True) - lengths)[..., None]

        def summed(values: np.ndarray | int) -> np.ndarray:
            return (values * differs).sum(axis=2, keepdims=True)

        if self.adds_radii:
            level = math.log(2 * len(self.spreads) / self.plan.delta) + _ARM_COST
            needs = level * self._cost(gaps, summed(self.spreads) ** 2, summed(room))
        else:
            levels = math.log(len(routes) / self.plan.delta) + _ARM_COST * summed(1)
            needs = levels * self._cost(gaps, self.spreads * summed(self.spreads), room)
        return (needs * differs).max(axis=1)

    def _room(self, scores: np.ndarray, leads: np.ndarray) -> np.ndarray:
        if not self.plan.is_bounded:
            return np.zeros_like(scores)
        low, high = sorted(self.plan.sign * bound for bound in self.plan.bounds)
        return np.where(leads, scores - low, high - scores)

    def _cost(self, gaps: np.ndarray, products: np.ndarray, room: np.ndarray) -> np.ndarray:
        """2 s S / g² + R / g; or, if less, what Bennett's inequality asks under a stated σ."""
        plan, gaps = self.plan, np.maximum(gaps + self.plan.epsilon, 1e-100)
        cost = (2 * products / gaps + room) / gaps
        if not (plan.sigma and plan.is_bounded):
            return cost
        width, variance = plan.bounds[1] - plan.bounds[0], 2 * plan.sigma**2
        u = np.maximum(gaps * width / variance, 1e-6)
        return np.minimum(cost, width**2 / variance / ((1 + u) * np.log1p(u) - u))


def _variances(plan: Plan, totals: Totals) -> np.ndarray:
    """Each arm's variance, helped by the pooled one while it has few outcomes."""
    squares, freedom = totals.counts * totals.variances, np.maximum(totals.counts - 1, 0)
    pooled = squares.sum() / freedom.sum() if freedom.any() else totals.means.var()
    if plan.sigma is not None and not freedom.any():
        pooled = plan.sigma**2
    if pooled == 0 and plan.is_bounded:  # outcomes that have not varied yet still can
        pooled = (plan.bounds[1] - plan.bounds[0]) ** 2 / 4
    return (squares + pooled) / (freedom + 1)


def _routes(plan: Plan, totals: Totals, verdict: Verdict) -> np.ndarray | None:
    """Rows of flags: routes that cover the measured links, and the leader's nearest rivals."""
    if plan.route is None:
        return None
    links, seen = np.arange(len(plan.names)), totals.counts > 0
    routes = [route for route in plan.structure.cover() if seen[route].all()]
    if plan.compares_routes:
        scores = np.minimum(plan.sign * totals.means, np.inf if plan.structure.any_sign else 0)
        nearest = (best_route(plan, scores, seen & (links != link)) for link in verdict.leader)
        routes += [r for r in (verdict.leader, verdict.hardest, *nearest) if r is not None]
    return np.unique([np.isin(links, route) for route in routes], axis=0)


def _rounds(extra: np.ndarray, k: int, routes: np.ndarray | None) -> np.ndarray:
    """The rounds that give each arm these further outcomes; for routes, by a greedy cover."""
    if routes is None:
        return np.maximum(extra.sum(axis=1) / k, extra.max(axis=1))
    rounds, extra = np.zeros(len(extra)), extra * routes.any(axis=0)
    while extra.any():
        chosen = routes[(extra @ routes.T).argmax(axis=1)]
        times = np.where(chosen & (extra > 0), extra, np.inf).min(axis=1)
        times[np.isinf(times)] = 0
        rounds, extra = rounds + times, np.maximum(extra - times[:, None] * chosen, 0)
    return rounds
