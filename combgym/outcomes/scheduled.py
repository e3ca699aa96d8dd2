"""Means that follow a table or a function of the round."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from combgym.checks import array_of, is_labelled, one_of, reals
from combgym.compiled import compiled, kernel
from combgym.indices import copy_into
from combgym.labelled import by_label, for_rows_of, keys_of, labels_of, without_labels
from combgym.outcomes.redraw import Redraw
from combgym.outcomes.source import Source


class Scheduled(Source):
    """A source whose means are the outcomes themselves, unless they are `noisy`."""

    noisy: bool

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        return self.family.draw(arm, mean, rng) if self.noisy else mean


@compiled
class Rows(Scheduled):
    """Each round takes a row of a table, which has a column for each arm.

    Args:
        contexts: the context that goes with each row.
        order: "random" draws rows with replacement. "in-order" ends after the last row.
        noisy: take the row as means, and draw outcomes from the family.
        regret_against: "round" or "hindsight", as for `Source`.
    """

    table: np.ndarray
    contexts: np.ndarray  # flattened: a row for each row of the table
    in_order: bool

    shared_fields = ("table", "contexts")

    def __init__(
        self,
        table: Any,
        contexts: Any = None,
        *,
        order: str = "random",
        noisy: bool = False,
        regret_against: str = "round",
    ) -> None:
        self.table = rounds_by_arms(table)
        n_rows, first, names = len(self.table), None, column_keys(contexts)
        self.contexts = np.zeros((n_rows, 0))
        if contexts is not None:
            contexts = for_rows_of("contexts", plain_columns(contexts), plain_columns(table))
            contexts = array_of("contexts", contexts)
            if contexts.ndim < 2 or len(contexts) != n_rows:
                raise ValueError(
                    f"contexts has the shape {contexts.shape}. Give a context for each of the "
                    f"table's {n_rows:,} rows."
                )
            first, self.contexts = contexts[0], contexts.reshape(n_rows, -1)
        # Rounding could take the mean of a constant column past the family's bound.
        super().__init__(self.table.mean(axis=0).clip(self.table.min(), self.table.max()), first)
        self._arm_keys, self._column_keys = column_keys(table), names
        self.in_order = one_of("order", order, ("random", "in-order")) == "in-order"
        self.noisy = bool(noisy)
        self.regret_against = one_of("regret_against", regret_against, ("round", "hindsight"))
        if self.in_order:
            self.rounds = n_rows

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        row = t - 1 if self.in_order else int(rng.random() * len(self.table))
        copy_into(self.means, self.table[row])
        copy_into(self.context, self.contexts[row])

    def check(self, problem: Any) -> None:
        low, high = problem.mean_range
        if not low <= self.table.min() <= self.table.max() <= high:
            array_of("table", self.table, None, low, high)

    def redrawn(self, redraw: Redraw, low: float, high: float) -> "Rows":
        source = self._with_arms(order := redraw.order(len(self.means)))
        if np.ndim(self.context) == 2:  # an arm's features go with its outcomes
            by_arm = self.contexts.reshape(len(self.table), *self.context.shape)
            source.contexts = by_arm[:, order].reshape(self.contexts.shape)
        return source

    def _with_arms(self, order: np.ndarray) -> Self:
        source = super()._with_arms(order)
        source.table = self.table.take(order, axis=1)
        return source

    def _order_features(self, order: np.ndarray) -> None:
        super()._order_features(order)
        self.contexts = self.contexts.take(order, axis=1)


class FunctionOfRound(Scheduled):
    """`function(t)` gives a number for each arm in round t, from 1. It runs step by step.

    `noisy` and `regret_against` are as for `Rows`.
    """

    def __init__(
        self, function: Callable[[int], Any], *, noisy: bool = False, regret_against: str = "round"
    ) -> None:
        if not callable(function):
            raise ValueError(f"function is {function!r:.60}. Give a function of the round.")
        super().__init__(reals("The result for round 1", without_labels(first := function(1))))
        self._arm_keys = keys_of(first)
        self.function, self.noisy, self.order = function, bool(noisy), np.arange(len(self.means))
        self.regret_against = one_of("regret_against", regret_against, ("round", "hindsight"))

    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        name, family = f"The result for round {t:,}", self.family
        values = self._played_problem.by_arm(name, self.function(t))
        values = array_of(name, values, self.means.shape, family.low, family.high)
        self.means[:] = values[self.order]

    def redrawn(self, redraw: Redraw, low: float, high: float) -> "FunctionOfRound":
        source, order = self.copy(), redraw.order(len(self.means))
        source.order, source.means = self.order[order], self.means[order]
        return source


def rounds_by_arms(table: Any) -> np.ndarray:
    """`table` as a new matrix of finite numbers."""
    matrix = array_of("table", without_labels(plain_columns(table)))
    if matrix.ndim != 2:
        raise ValueError(
            f"table has the shape {matrix.shape}. Give a row for each round and a column for "
            "each arm."
        )
    return matrix


def column_keys(table: Any) -> Any:
    """The `keys_of` a table's columns. Those of a list of rows are the first row's."""
    is_rows = isinstance(table, list | tuple) and len(table) > 0
    return keys_of(table[0]) if is_rows and is_labelled(table[0]) else keys_of(table, axis=1)


def plain_columns(table: Any) -> Any:
    """`table` without the labels of its columns, which are in the order of `column_keys`."""
    if isinstance(table, list | tuple) and (labels := labels_of(column_keys(table))):
        return by_label("table", table, labels, axis=1)
    return without_labels(table, axis=1)
