"""Ordered lists: a different item in each of k positions."""

import collections
import math
import numbers
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from combgym.checks import nearest, reals, whole
from combgym.compiled import compiled
from combgym.indices import mask_of
from combgym.io.labels import as_label
from combgym.labelled import by_label
from combgym.structures.base import ENUMERATION_LIMIT
from combgym.structures.matching import Matching

MAX_PAIRS = 1_000_000


@compiled
class Slates(Matching):
    """`k` different items, in order. The oracle is exact for any score on each pair.

    A unit is a pair (item, position), with positions from 1. The units of position 1 come first,
    so they are in the order of the slate.

    Args:
        items: their names, or how many there are.
        k: how many positions.
        position_effects: the chance that each position is looked at, if a learner may know it.
    """

    def __init__(
        self, items: int | Iterable[Hashable], k: int, position_effects: Any = None
    ) -> None:
        if isinstance(items, numbers.Real):
            items = range(whole("items", items, 1, MAX_PAIRS))
        self.items = _distinct("items", items)
        if not (n := len(self.items)):
            raise ValueError("items is empty. Give the name of each item.")
        self.k = whole("k", k, 1, n)
        if n * self.k > MAX_PAIRS:
            raise ValueError(
                f"{n:,} items in {self.k:,} positions make more than {MAX_PAIRS:,} pairs. "
                "Give fewer items, or a smaller k."
            )
        if position_effects is not None:
            effects = by_label("position_effects", position_effects, range(1, self.k + 1))
            position_effects = reals("position_effects", effects, self.k, 0, 1, "(]")
        self.position_effects = position_effects
        self._index = {item: place for place, item in enumerate(self.items)}
        super().__init__((item, n + position) for position in range(self.k) for item in range(n))

    def default_labels(self) -> list[tuple[Hashable, int]]:
        """The (item, position) of each unit."""
        return [(item, position + 1) for position in range(self.k) for item in self.items]

    def names(self, action: Any) -> list[Hashable]:
        """The items of a 0/1 action, from the first position to the last."""
        units = np.flatnonzero(self.check_action(action))
        return [self.items[item] for item in units % len(self.items)]

    def action(self, shown: Iterable[Hashable]) -> np.ndarray:
        """The 0/1 array that shows these items in this order."""
        places = np.array([self._index[item] for item in self._slate(shown)])
        return mask_of(places + len(self.items) * np.arange(self.k), self.n)

    def clicks(
        self, shown: Iterable[Hashable], clicked: Iterable[Hashable]
    ) -> dict[tuple[Hashable, int], int]:
        """The outcomes that `problem.observation` takes, from a slate and its clicked items."""
        slate, liked = self._slate(shown), _distinct("clicked", clicked)
        for item in liked:
            if item not in slate:
                raise ValueError(f"{item!r} was clicked, but not shown. {nearest(item, slate)}")
        return {(item, position): int(item in liked) for position, item in enumerate(slate, 1)}

    def _slate(self, shown: Iterable[Hashable]) -> list[Hashable]:
        slate = _distinct("shown", shown)
        for item in slate:
            if item not in self._index:
                raise ValueError(f"There is no item named {item!r}. {nearest(item, self.items)}")
        if len(slate) != self.k:
            raise ValueError(
                f"shown is {slate!r:.60}. Give an item for each of {self.k} positions."
            )
        return slate

    def why_not(self, action: Any) -> str | None:
        grid = self.check_action(action).reshape(self.k, -1)
        for position in np.flatnonzero(grid.sum(axis=1) != 1)[:1]:
            return (
                f"The slate has {grid[position].sum()} items in position {position + 1}. "
                "Put one in each position."
            )
        for item in np.flatnonzero(grid.sum(axis=0) > 1)[:1]:
            return f"The slate shows {self.items[item]!r} more than once. Show different items."
        return None

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        return math.perm(len(self.items), self.k)

    def definition(self) -> dict[str, Any]:
        effects = None if self.position_effects is None else self.position_effects.tolist()
        return {"items": self.items, "k": self.k, "position_effects": effects}

    def __repr__(self) -> str:
        return f"Slates({len(self.items)} items, {self.k} positions)"


def _distinct(name: str, items: Any) -> list[Hashable]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ValueError(f"{name} is {items!r:.60}. Give a list of the items' names.")
    listed = [as_label(item) for item in items]
    for item, times in collections.Counter(listed).most_common(1):
        if times > 1:
            raise ValueError(f"{name} has {item!r} {times} times. Give each item once.")
    return listed
