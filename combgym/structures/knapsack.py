"""Any units that fit a budget."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from combgym.checks import real, reals
from combgym.compiled import compiled, jit, kernel
from combgym.indices import Indices, sort_by
from combgym.labelled import keys_of, without_labels
from combgym.structures.base import ENUMERATION_LIMIT, Structure

_MOST_STATES = 2**22  # that one search may store, at 32 bytes each
_MOST_VISITS = 10**8  # of those states
_TOO_HARD = (
    "This Knapsack has too many nearly equal sets for an exact search, as happens when scores are "
    "in proportion to costs. Round the costs to fewer digits, or use fewer units."
)
# The columns of a state, which is its parent's set with one unit put in or taken out.
_ROOM, _GAIN, _PARENT, _UNIT = range(4)


@compiled
class Knapsack(Structure):
    """Any set of units whose `costs` add up to at most `budget`, the empty set included.

    A total within one part in 10¹² of the budget fits, so 0.1 and 0.2 fit 0.3. The oracle is
    exact. The problem is NP-hard, so a search that passes its limits raises ValueError. None does
    with up to 22 units, or if the costs are multiples of one step and the units times the steps
    in the budget are at most two million.

    Args:
        costs: a number of at least 0 for each unit. One above the budget is in no set.
        budget: the most that one round may spend.
    """

    weights: np.ndarray  # the costs as whole numbers, whose sums do not depend on their order
    capacity: int  # the budget on that scale
    values: np.ndarray
    keys: np.ndarray
    order: np.ndarray
    taken: np.ndarray
    chosen: np.ndarray

    def __init__(self, costs: Any, budget: float) -> None:
        self._unit_keys, costs = keys_of(costs), without_labels(costs)
        self.costs, self.budget = reals("costs", costs, low=0), real("budget", budget, low=0)
        self.weights, self.capacity = _whole_numbers(self.costs, self.budget)
        spent = np.cumsum(np.sort(self.weights), dtype=np.float64)  # int64 could overflow
        if spent[0] > self.capacity:
            raise ValueError(
                f"A budget of {self.budget:.15g} allows nothing: the cheapest unit costs "
                f"{self.costs.min():.15g}. Raise the budget to at least that."
            )
        super().__init__(len(spent), int((spent <= self.capacity).sum()))
        self.values, self.keys = np.zeros((2, self.n))
        self.order, self.taken = np.arange(self.n), np.zeros(self.n, np.int8)
        self.chosen = np.zeros(self.max_size, np.int64)

    def _reorder(self, order: np.ndarray) -> None:
        Knapsack.__init__(self, self.costs[order], self.budget)

    @kernel
    def solve(self, scores: np.ndarray) -> Indices:
        order, weights, taken = self.order[: self.rank(scores)], self.weights, self.taken
        split, room = 0, self.capacity
        while split < len(order) and weights[order[split]] <= room:
            taken[order[split]], room = 1, room - weights[order[split]]
            split += 1
        is_solved = split == len(order) or _improve(
            self.values, weights, order, split, self.capacity, room, taken
        )
        size = 0
        for unit in order:
            if taken[unit]:
                self.chosen[size], taken[unit] = unit, 0
                size += 1
        if not is_solved:  # only now, with `taken` clear and the search's memory freed
            raise ValueError(_TOO_HARD)
        return self.chosen[:size]

    @kernel
    def rank(self, scores: np.ndarray) -> int:
        """Count the units that fit and gain, and put them first in `order`, by score per cost."""
        count, largest = 0, 0.0
        for unit in range(len(scores)):
            if scores[unit] > 0 and self.weights[unit] <= self.capacity:
                self.order[count], largest = unit, max(largest, scores[unit])
                count += 1
        # Scaling by a power of two loses no digit, and keeps sums and ratios within range.
        scale = math.ldexp(1.0, min(-math.frexp(largest)[1], 1000))
        for unit in self.order[:count]:
            self.values[unit], weight = scores[unit] * scale, self.weights[unit]
            self.keys[unit] = -self.values[unit] / weight if weight else -math.inf
        sort_by(self.keys, self.order[:count])
        return count

    @kernel
    def allows(self, units: Indices) -> bool:
        room = self.capacity
        for unit in units:
            room = max(room - self.weights[unit], -1)
        return room >= 0

    def why_not(self, action: Any) -> str | None:
        units = np.flatnonzero(self.check_action(action))
        if self.allows(units):
            return None
        return (
            f"The action costs {self.costs[units].sum():.15g}, and the budget is "
            f"{self.budget:.15g}. Drop a unit, or swap one for a cheaper one."
        )

    def cover(self) -> list[np.ndarray]:
        sets: list[list[int]] = []
        room = -1
        for unit, weight in self._cheapest_first():
            if weight > room:
                sets.append([])
                room = self.capacity
            sets[-1].append(unit)
            room -= weight
        return [np.sort(units) for units in sets]

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        subsets = 2**self.max_size  # of the largest set alone
        return subsets if subsets > limit else super().count(limit)

    def sets(self) -> Iterator[Sequence[int]]:
        ranked = self._cheapest_first()
        places: list[int] = []
        room, place = self.capacity, 0
        yield []
        while True:
            if place < len(ranked) and ranked[place][1] <= room:
                places.append(place)
                room -= ranked[place][1]
                yield [ranked[held][0] for held in places]
            elif places:  # no dearer unit fits either
                place = places.pop()
                room += ranked[place][1]
            else:
                return
            place += 1

    def _cheapest_first(self) -> list[tuple[int, int]]:
        """Each unit that fits, with its weight."""
        fitting = [pair for pair in enumerate(self.weights.tolist()) if pair[1] <= self.capacity]
        return sorted(fitting, key=lambda pair: pair[1])

    def definition(self) -> dict[str, Any]:
        return {"costs": self.costs.tolist(), "budget": self.budget}

    def __repr__(self) -> str:
        return f"Knapsack({self.n} units, budget {self.budget:g})"


def _whole_numbers(costs: np.ndarray, budget: float) -> tuple[np.ndarray, int]:
    """The costs and the budget as counts of the largest step that divides the costs.

    They are read to the budget's 15th digit. A cost above the budget becomes one step above it.
    """
    if budget == 0:
        return (costs > 0).astype(np.int64), 0
    scale = Fraction(10) ** (14 - math.floor(math.log10(budget)))
    capacity = round(Fraction(budget) * scale)
    capacity += capacity // 10**12
    weights = [round(Fraction(cost) * scale) for cost in costs.tolist()]
    step = math.gcd(*(weight for weight in weights if weight <= capacity)) or 1
    steps = [weight // step if weight <= capacity else capacity // step + 1 for weight in weights]
    return np.array(steps, np.int64), capacity // step


@jit
def _improve(
    values: np.ndarray,
    weights: np.ndarray,
    order: Indices,
    split: int,
    capacity: int,
    room: int,
    taken: np.ndarray,
) -> bool:
    """Turn `taken` from the greedy set, `order[:split]`, which leaves `room`, into the best set.

    This is dynamic programming on an expanding core, after Pisinger's minknap. Working outwards
    from `split`, each step offers every state one more change: to put in the next unit, or to take
    out the one before. A state has a room, which may be below 0 for now, and a gain on the greedy
    set. It is dropped if another has as much of both, or if it could not beat the best so far even
    with fractions of the units that are left. The result is False if the search passed its limits.
    """
    states, listed, merged = np.zeros((64, 4)), np.zeros(64, np.int32), np.zeros(64, np.int32)
    states[0, _ROOM], stored, size, visits = room, 1, 1, 0
    price = values[order[split]] / weights[order[split]]
    margin = 1e-14 * values[order[split]]  # a smaller gain is rounding
    best, bar = 0, margin
    left, right, removable = split - 1, split, capacity - room
    while size and (removable > 0 or right < len(order)):
        if right < len(order) and (removable == 0 or right - split < split - left):
            unit, sign, right = order[right], 1, right + 1
        else:
            unit, sign, left = order[left], -1, left - 1
            removable -= weights[unit]
        weight, value = sign * weights[unit], sign * values[unit]
        if value + (room - weight) * price <= bar:  # no set with this change is better
            continue
        # What a step of room can still earn, and what a step over the budget must still lose.
        earns = values[order[right]] / weights[order[right]] if right < len(order) else 0.0
        loses = values[order[left]] / weights[order[left]] if removable > 0 else 0.0
        visits += size
        if visits > _MOST_VISITS:
            return False

        # Merge the states without the change and with it, by falling room and so by rising gain.
        if len(merged) < 2 * size:
            merged = np.zeros(4 * size, np.int32)
        same = changed = kept = 0
        highest = -math.inf
        while same < size or changed < size:
            row, parent = listed[min(same, size - 1)], listed[min(changed, size - 1)]
            spare, gain = states[parent, _ROOM] - weight, states[parent, _GAIN] + value
            is_new = same == size or (
                changed < size and (spare, gain) > (states[row, _ROOM], states[row, _GAIN])
            )
            if is_new:
                changed += 1
            else:
                spare, gain, same = states[row, _ROOM], states[row, _GAIN], same + 1
            if gain <= highest or spare + removable < 0:
                continue
            highest = gain
            if gain + spare * (earns if spare >= 0 else loses) <= bar:
                continue
            if is_new:
                if stored == _MOST_STATES:
                    return False
                if stored == len(states):
                    states = _doubled(states)
                row, stored = stored, stored + 1
                states[row, _ROOM], states[row, _GAIN] = spare, gain
                states[row, _PARENT], states[row, _UNIT] = parent, unit
            if spare >= 0 and gain > bar:
                best, bar = row, gain + margin
            merged[kept], kept = row, kept + 1
        listed, merged, size = merged, listed, kept
    while best:
        taken[int(states[best, _UNIT])] ^= 1
        best = int(states[best, _PARENT])
    return True


@jit
def _doubled(states: np.ndarray) -> np.ndarray:
    larger = np.empty((2 * len(states), 4))
    for row in range(len(states)):
        for column in range(4):
            larger[row, column] = states[row, column]
    return larger
