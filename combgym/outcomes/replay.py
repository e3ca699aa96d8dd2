"""Outcomes drawn from real measurements."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from combgym.checks import index, is_pandas, real, reals
from combgym.compiled import checks_arguments_of, compiled, kernel
from combgym.labelled import for_rows_of, keys_of, labels_of, order_of, without_labels
from combgym.outcomes.redraw import Redraw
from combgym.outcomes.scheduled import column_keys, rounds_by_arms
from combgym.outcomes.source import Source


@compiled
class Replay(Source):
    """Draws each arm's outcomes, with replacement, from its own `measurements`.

    `counts`, in the same shape, says how often each value was seen. The measurements reveal the
    means, so they belong to an Instance; the Problem states only a family, such as Bounded.
    """

    starts: np.ndarray
    values: np.ndarray
    shares: np.ndarray  # cumulative within each arm, ending at exactly 1

    regret_against = "fixed"
    shared_fields = ("starts", "values", "shares")

    def __init__(self, measurements: Any, counts: Any = None) -> None:
        keys, listed = keys_of(measurements), _each_arm("measurements", measurements)
        if counts is not None:
            arms = labels_of(measurements) or range(len(listed))
            order, counts = order_of("counts", keys_of(counts), arms), _each_arm("counts", counts)
            counts = counts if order is None else [counts[arm] for arm in order]
        rows = [
            reals(f"measurements[{arm}]", without_labels(row)) for arm, row in enumerate(listed)
        ]
        if not rows or (counts is not None and len(counts) != len(rows)):
            raise ValueError("Give measurements, and counts if any, for each of at least one arm.")
        shares, means = [], []
        for arm, row in enumerate(rows):
            name = f"counts[{arm}]"
            seen = 1 if counts is None else for_rows_of(name, counts[arm], listed[arm])
            seen = reals(name, seen, len(row), low=0)
            if not seen.any():
                raise ValueError(f"counts[{arm}] are all 0. Leave out arms that were not measured.")
            running = np.cumsum(seen)
            shares.append(running / running[-1])
            means.append(np.clip(row @ seen / running[-1], row.min(), row.max()))
        self.starts = np.cumsum([0, *map(len, rows)])
        self.values, self.shares = np.concatenate(rows), np.concatenate(shares)
        super().__init__(means)
        self._arm_keys = keys

    @staticmethod
    def rows(table: Any) -> "Replay":
        """Draws a whole row of a table each round, so that its columns keep their correlations."""
        return _WholeRows(table)

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        first, last, share = self.starts[arm], self.starts[arm + 1] - 1, rng.random()
        while first < last:
            middle = (first + last) // 2
            if self.shares[middle] <= share:
                first = middle + 1
            else:
                last = middle
        return self.values[first]

    def check(self, problem: Any) -> None:
        for extreme in (self.values.min(), self.values.max()):
            real("A measurement", extreme, problem.family.low, problem.family.high)

    def redrawn(self, redraw: Redraw, low: float, high: float) -> "Replay":
        return self._with_arms(redraw.order(len(self.means)))

    def _with_arms(self, order: np.ndarray) -> Self:
        source = self.copy()
        places = np.concatenate([np.arange(*self.starts[arm : arm + 2]) for arm in order])
        source.starts = np.cumsum([0, *np.diff(self.starts)[order]])
        source.values, source.shares = self.values[places], self.shares[places]
        source.means = self.means[order]
        return source

    @checks_arguments_of("draw")
    def _check_arm(self, arm: Any, *rest: Any) -> tuple[Any, ...]:
        return index("The arm", arm, len(self.means)), *rest


@compiled
class _WholeRows(Replay):
    row: int

    def __init__(self, table: Any) -> None:
        super().__init__(list(rounds_by_arms(table).T))
        self._arm_keys = column_keys(table)

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        self.row = int(rng.random() * self.starts[1])

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        return self.values[self.starts[arm] + self.row]


def _each_arm(name: str, values: Any) -> list[Any]:
    if is_pandas(values) and values.ndim == 2:
        raise ValueError(
            f"{name} is a DataFrame, whose arms could be its rows or its columns. Give a dict from "
            "each arm's label to its values, such as dict(table) for columns."
        )
    return list(values.values() if isinstance(values, Mapping) else values)
