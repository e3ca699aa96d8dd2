"""A list of the allowed sets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from combgym.checks import whole
from combgym.compiled import compiled, kernel
from combgym.structures.base import ENUMERATION_LIMIT, Structure


@compiled
class Explicit(Structure):
    """Any one of `sets`, each a list of unit indices. A set that is repeated counts once.

    `n` is the number of units; by default, one more than the largest index.
    """

    starts: np.ndarray
    members: np.ndarray  # ascending within a set; the sets are in lexicographic order

    def __init__(self, sets: Iterable[Iterable[int]], n: int | None = None) -> None:
        if not isinstance(sets, Iterable):
            raise ValueError(f"sets is {sets!r:.60}. Give lists of unit indices.")
        highest = 10**8 if n is None else whole("The number of units", n) - 1
        rows = sorted({_row(place, units, highest) for place, units in enumerate(sets)})
        if not rows:
            raise ValueError("sets is empty. Give at least one list of unit indices.")
        self.starts = np.cumsum([0, *map(len, rows)])
        self.members = np.array([unit for row in rows for unit in row], np.int64)
        super().__init__(self.members.max() + 1 if n is None else n, max(map(len, rows)))

    @kernel
    def row(self, place: int) -> np.ndarray:
        """The units of one set."""
        return self.members[self.starts[place] : self.starts[place + 1]]

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        best, largest = 0, -math.inf
        for place in range(len(self.starts) - 1):
            total = 0.0
            for unit in self.row(place):
                total += scores[unit]
            if total > largest:
                best, largest = place, total
        return self.row(best)

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        low, high = 0, len(self.starts) - 1
        while low < high:
            middle = (low + high) // 2
            row = self.row(middle)
            order = len(row) - len(units)
            for slot in range(min(len(row), len(units))):
                if row[slot] != units[slot]:
                    order = row[slot] - units[slot]
                    break
            if order == 0:
                return True
            low, high = (middle + 1, high) if order < 0 else (low, middle)
        return False

    def why_not(self, action: Any) -> str | None:
        action = self.check_action(action)
        if self.allows(np.flatnonzero(action)):
            return None
        return (
            f"The action is not one of the {self.count():,} listed sets. "
            f"The nearest has the units {self.solve(2.0 * action - 1).tolist()}."
        )

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        return len(self.starts) - 1

    def sets(self) -> Iterator[Sequence[int]]:
        return (row.tolist() for row in np.split(self.members, self.starts[1:-1]))

    def definition(self) -> dict[str, Any]:
        return {"sets": list(self.sets()), "n": self.n}

    def __repr__(self) -> str:
        return f"Explicit({self.count()} sets of {self.n} units)"


def _row(place: int, units: Any, highest: int) -> tuple[int, ...]:
    listed = list(units) if isinstance(units, Iterable) else []
    name = f"A unit of sets[{place}]"
    row = {
        u if type(u) is int and 0 <= u <= highest else whole(name, u, 0, highest) for u in listed
    }
    if not listed or len(row) < len(listed):
        raise ValueError(
            f"sets[{place}] is {units!r:.60}. Give one or more distinct unit indices, "
            "not a 0/1 array."
        )
    return tuple(sorted(row))
