"""Any k of n units."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from combgym.checks import whole
from combgym.compiled import compiled, kernel
from combgym.indices import select_largest
from combgym.structures.base import ENUMERATION_LIMIT, Structure


@compiled
class TopK(Structure):
    """Exactly `k` of `n` units."""

    k: int
    chosen: np.ndarray

    is_matroid = True

    def __init__(self, n: int, k: int) -> None:
        n = whole("The number of units", n)
        if isinstance(k, int | np.integer) and not 1 <= k <= n:
            raise ValueError(
                f"TopK cannot choose {k} units out of {n}. Choose k between 1 and {n}."
            )
        self.k = whole("k", k, 1, n)
        super().__init__(n, self.k)
        self.chosen = np.zeros(self.k, np.int64)

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        select_largest(scores, self.chosen)
        return self.chosen

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        return len(units) == self.k

    def why_not(self, action: Any) -> str | None:
        size = int(self.check_action(action).sum())
        if size == self.k:
            return None
        return f"The action has {size} units switched on. Choose exactly {self.k}."

    def cover(self) -> list[np.ndarray]:
        n, k = self.n, self.k
        return [np.sort(np.arange(first, first + k) % n) for first in range(0, n, k)]

    @property
    def diameter(self) -> float:
        return math.sqrt(2 * min(self.k, self.n - self.k))

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        return math.comb(self.n, self.k)

    def sets(self) -> Iterator[Sequence[int]]:
        return itertools.combinations(range(self.n), self.k)

    def definition(self) -> dict[str, Any]:
        return {"n": self.n, "k": self.k}

    def __repr__(self) -> str:
        return f"TopK({self.n}, {self.k})"
