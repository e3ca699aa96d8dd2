"""The evidence of any bets, from a table of each arm's log-capital that never overstates it."""

import math
from typing import Any

import numpy as np

from combgym.compiled import compiled, jit, kernel
from combgym.identification.evidence import MixtureEvidence
from combgym.identification.question import Question
from combgym.totals import Totals

IDLE = 0.02  # the share of each stake that is never bet, so that no capital falls below it
_FLOOR = math.log(IDLE)
_NODES = 64
_TOLERANCE = 0.01  # how far a table may lie below a small log-capital
_UNKNOWN = -1e6  # the price of an arm whose table ends too soon to bound anything


@jit
def with_idle_share(log_capital: float) -> float:
    """The log-capital of a stake that is all bet, turned into that of one that keeps IDLE back."""
    return np.logaddexp(log_capital + math.log1p(-IDLE), _FLOOR)


@compiled
class CapitalTables(MixtureEvidence):
    """For each arm, a broken line that lies just under its log-capital g.

    The line is over the distance d = side · (m - λ) by which the null λ lies behind the average m,
    so g rises with d. A rival overtakes the leader once Σ |c| d is at least its gap.
    """

    bets: Any
    low: float
    cap: float  # tables end where g passes this
    most_arms: int
    needed: float  # `confine` asks that tables reach this
    distances: np.ndarray  # a row of ascending nodes for each arm
    heights: np.ndarray
    lengths: np.ndarray
    ends: np.ndarray  # g at the last node; infinite if no null lies beyond it
    built_for: np.ndarray  # side times the count, when the arm's table was made
    nulls: np.ndarray  # the λ at which each arm last left the least capital
    picks: np.ndarray  # the d that `lagrangian` last chose for each arm
    work: np.ndarray

    def __init__(self, bets: Any, question: Question, totals: Totals, highest: float) -> None:
        super().__init__(question, totals)
        n, self.bets, self.most_arms = question.problem.n_arms, bets, question.distance
        self.low, self.needed = question.lowest_mean, 0.0
        self.cap = 2 * highest + 20 - _FLOOR * (self.most_arms - 1)
        self.distances, self.heights = np.zeros((n, _NODES)), np.zeros((n, _NODES))
        self.lengths, self.work = np.zeros(n, np.int64), np.zeros((3, _NODES))
        self.ends, self.built_for, self.picks = np.zeros((3, n))
        self.nulls = np.full(n, np.nan)

    @kernel
    def capital(self, arm: int, side: float, distance: float) -> float:
        """g, exactly."""
        count, mean = self.totals.counts[arm], self.mean(arm)
        null = min(max(mean - side * distance, self.bounds[0]), self.bounds[1])
        value = self.bets.log_capital(arm, count, mean, self.variance(arm), null, side)
        if math.isnan(value):
            raise ValueError("The bets' log_capital gave NaN. Look for 0 / 0 or the log of 0.")
        return with_idle_share(min(value, 1e100))

    @kernel
    def upper_bound(self, arms: np.ndarray, gains: np.ndarray, enough: float) -> float:
        """First tries the means that were the worst last time, which rarely move much."""
        last, lacking, total = len(arms) - 1, self.epsilon, 0.0
        for slot in range(len(arms)):
            arm, side = arms[slot], -math.copysign(1.0, gains[slot])
            # The last arm's mean is the one that lets the rival just draw level.
            null = self.nulls[arm] if slot < last else lacking / gains[slot]
            if not self.low <= null <= self.bounds[1]:
                return self.log_evidence(arms, gains)
            lacking -= gains[slot] * null
            total += self.capital(arm, side, side * (self.mean(arm) - null))
        return total if total <= enough and len(arms) else self.log_evidence(arms, gains)

    @kernel
    def log_evidence(self, arms: np.ndarray, gains: np.ndarray) -> float:
        """The largest value of the dual, a concave broken line in η, by intersecting tangents."""
        gap, limit = self.epsilon, math.inf
        for slot in range(len(arms)):
            self.build(arms[slot], -math.copysign(1.0, gains[slot]))
            gap -= gains[slot] * self.mean(arms[slot])
            limit = min(limit, self.ends[arms[slot]] + _FLOOR * (len(arms) - 1))
        rising, rise = self.lagrangian(arms, gains, gap, 0.0)
        falling, fall = self.lagrangian(arms, gains, gap, math.inf)
        best, self.multiplier, self.penalty = rising, 0.0, 2.0 * len(arms)
        if fall > 0:  # no means within the tables let the rival win
            return limit
        for _ in range(100 if rise > 0 else 0):
            multiplier = (falling - rising) / (rise - fall)
            height, slope = self.lagrangian(arms, gains, gap, multiplier)
            if height + multiplier * slope > best:
                best, self.multiplier = height + multiplier * slope, multiplier
            if best >= rising + multiplier * rise - 1e-9 * (1 + abs(best)):
                break
            if slope > 0:
                rising, rise = height, slope
            else:
                falling, fall = height, slope
        self.lagrangian(arms, gains, gap, self.multiplier)
        for slot in range(len(arms)):
            moved = math.copysign(1.0, gains[slot]) * self.picks[arms[slot]]
            self.nulls[arms[slot]] = self.mean(arms[slot]) + moved
        if len(arms) == 2:  # the dual falls short where g is not convex, as for waiting times
            best = max(best, self.least_of_two(arms, gains, gap))
        return min(best, limit)

    @kernel
    def least_of_two(self, arms: np.ndarray, gains: np.ndarray, gap: float) -> float:
        """The least sum of two broken lines along the constraint, which is at a node of one."""
        least = math.inf
        for slot in range(2):
            arm, other = arms[slot], arms[1 - slot]
            distances, heights, cell = self.distances[other], self.heights[other], 0
            for node in range(self.lengths[arm] - 1, -1, -1):
                rest = (gap - abs(gains[slot]) * self.distances[arm, node]) / abs(gains[1 - slot])
                while cell < self.lengths[other] and distances[cell] < rest:
                    cell += 1
                if cell == self.lengths[other]:
                    break
                height = heights[cell]
                if cell > 0:
                    share = (distances[cell] - rest) / (distances[cell] - distances[cell - 1])
                    height = share * heights[cell - 1] + (1 - share) * height
                least = min(least, self.heights[arm, node] + height)
        return least if least < math.inf else -math.inf

    @kernel
    def lagrangian(
        self, arms: np.ndarray, gains: np.ndarray, gap: float, multiplier: float
    ) -> tuple[float, float]:
        """The total of g, and what the rival still lacks, where each g - η |c| d is least."""
        total = 0.0
        for slot in range(len(arms)):
            arm, gain = arms[slot], abs(gains[slot])
            node = self.best_node(arm, multiplier * gain)
            self.picks[arm] = self.distances[arm, node]
            total, gap = total + self.heights[arm, node], gap - gain * self.distances[arm, node]
        return total, gap

    @kernel
    def best_node(self, arm: int, slope: float) -> int:
        """The node at which g - slope · d is least."""
        if math.isinf(slope):
            return self.lengths[arm] - 1
        best, least = 0, math.inf
        for node in range(self.lengths[arm]):
            value = self.heights[arm, node] - slope * self.distances[arm, node]
            if value < least:
                best, least = node, value
        return best

    @kernel
    def confine(self, box: float) -> None:
        self.needed = box - _FLOOR * (self.most_arms - 1)

    @kernel
    def dual(self, arm: int, pull: float) -> float:
        if pull == 0:
            return _FLOOR
        self.build(arm, -math.copysign(1.0, pull))
        if self.ends[arm] < self.needed:
            return _UNKNOWN
        node = self.best_node(arm, abs(pull))
        return self.heights[arm, node] - abs(pull) * self.distances[arm, node]

    @kernel
    def build(self, arm: int, side: float) -> None:
        """Make the arm's table, unless it has one for these outcomes."""
        if self.built_for[arm] == side * self.totals.counts[arm]:
            return
        below, above = self.mean(arm) - self.low, self.bounds[1] - self.mean(arm)
        behind, ahead = (below, above) if side > 0 else (above, below)
        size = self.outline(arm, side, behind, ahead)
        for _ in range(6):
            size, before = self.refine(arm, side, size), size
            if size == before:
                break
        distances, heights, sags = self.distances[arm], self.heights[arm], self.work[0]
        self.find_sags(arm, side, size)
        self.ends[arm] = heights[size - 1]
        for node in range(size):
            left, right = sags[max(node - 1, 0)], sags[min(node, size - 2)]
            heights[node] -= max(left, right) if size > 1 else 0.0
        # Outside the nodes, all that is known is that g rises with d.
        least = self.capital(arm, side, -ahead) if math.isfinite(ahead) else _FLOOR
        heights[0] = min(heights[0], least)
        if self.ends[arm] < self.cap and math.isfinite(behind):
            distances[size], heights[size], self.ends[arm] = behind, heights[size - 1], math.inf
            size += 1
        self.lengths[arm], self.built_for[arm] = size, side * self.totals.counts[arm]

    @kernel
    def outline(self, arm: int, side: float, behind: float, ahead: float) -> int:
        """Place a few nodes, ever farther apart, within the range of the mean. Count them."""
        distances, heights = self.distances[arm], self.heights[arm]
        centre = self.capital(arm, side, 0.0)
        step, size = self.natural_step(arm, side, behind, centre), 0
        for multiple in (40.0, 10.0, 3.0, 1.0):
            distance = min(multiple * step, ahead * multiple / (multiple + 1))
            if distance > 0:
                distances[size], heights[size] = -distance, self.capital(arm, side, -distance)
                size += 1
        distances[size], heights[size], distance = 0.0, centre, 0.0
        size += 1
        for growth in range(16):
            distance = min(max(step, distance * (2 + growth / 2)), (7 * behind + distance) / 8)
            if heights[size - 1] >= self.cap or not distances[size - 1] < distance < behind:
                break
            distances[size], heights[size] = distance, self.capital(arm, side, distance)
            size += 1
        return size

    @kernel
    def natural_step(self, arm: int, side: float, behind: float, centre: float) -> float:
        """A distance over which g gains about 1, like a standard error."""
        count, mean = self.totals.counts[arm], self.mean(arm)
        step = math.sqrt(self.variance(arm) / count)
        step = step if 0 < step < math.inf else (abs(mean) if mean else 1.0) / count
        heading = 0.0
        for _ in range(40 if behind > 0 else 0):
            gain = self.capital(arm, side, step) - centre if step < behind else math.inf
            change = 4.0 if gain < 0.3 else 0.25 if gain > 3 else 1.0
            if change == 1 or change * heading == 1:
                break
            step, heading = step * change, change
        return step

    @kernel
    def find_sags(self, arm: int, side: float, size: int) -> None:
        """For each cell between two nodes, the most by which g can lie under its chord.

        A convex function lies above the chords of the neighbouring cells, extended.
        """
        distances, heights = self.distances[arm], self.heights[arm]
        sags, slopes, widths = self.work[0], self.work[1], self.work[2]
        mean, start = self.mean(arm), 0.0
        for node in range(size):
            place = -side * self.bets.convex_scale(mean - side * distances[node], side)
            if node:
                widths[node - 1] = place - start
                rise = heights[node] - heights[node - 1]
                slopes[node - 1] = rise / (place - start) if place > start else math.nan
            start = place
        for cell in range(size - 1):
            bend_in = slopes[cell] - (slopes[cell - 1] if cell else 0.0)
            bend_out = slopes[cell + 1] - slopes[cell] if cell < size - 2 else 1e300
            sags[cell] = abs(heights[cell + 1] - heights[cell])  # all that rising alone ensures
            if bend_in >= -1e-9 * slopes[cell] and bend_out >= -1e-9 * slopes[cell]:
                bend = 1 / (1 / max(bend_in, 1e-300) + 1 / max(bend_out, 1e-300))
                sags[cell] = min(sags[cell], widths[cell] * bend)

    @kernel
    def refine(self, arm: int, side: float, size: int) -> int:
        """Halve the cells that sag too much, while there is room. Count the nodes."""
        distances, heights, sags = self.distances[arm], self.heights[arm], self.work[0]
        self.find_sags(arm, side, size)
        added = 0
        for cell in range(size - 1):
            # An error matters most where g is what one arm has when the rule is about to stop.
            allowed = _TOLERANCE * (1 + (heights[cell] / 6) ** 2 + 30 * (distances[cell] < 0))
            is_split = sags[cell] > allowed and size + added < _NODES - 1
            sags[cell], added = is_split, added + is_split
        target = size + added - 1
        for node in range(size - 1, 0, -1):
            distance = distances[node]
            distances[target], heights[target] = distance, heights[node]
            target -= 1
            if sags[node - 1]:
                distances[target] = (distances[node - 1] + distance) / 2
                heights[target] = self.capital(arm, side, distances[target])
                target -= 1
        return size + added
