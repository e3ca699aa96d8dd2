"""Clicks on a slate under the position-based model."""

from typing import Any, Self

import numpy as np

from combgym.checks import array_of, reals
from combgym.compiled import compiled, kernel
from combgym.labelled import by_label, for_rows_of, without_labels
from combgym.outcomes.redraw import Redraw
from combgym.outcomes.scheduled import column_keys, plain_columns
from combgym.outcomes.source import Source


@compiled
class PositionBased(Source):
    """The pair (item, position) is clicked with the item's attraction times the position's effect.

    Args:
        attractions: a probability for each item; or a row of them for each user, of whom each
            round draws one.
        position_effects: the chance that each position is looked at.
        contexts: a row of features for each user.
    """

    attractions: np.ndarray
    position_effects: np.ndarray
    contexts: np.ndarray

    shared_fields = ("attractions", "contexts")

    def __init__(self, attractions: Any, position_effects: Any, contexts: Any = None) -> None:
        keys, names = column_keys(attractions), column_keys(contexts)
        attractions = plain_columns(attractions)
        contexts = for_rows_of("contexts", plain_columns(contexts), attractions)
        attractions = array_of("attractions", without_labels(attractions), None, 0, 1)
        self.attractions = np.atleast_2d(attractions)
        users = len(self.attractions)
        positions = range(1, np.size(without_labels(position_effects)) + 1)
        effects = by_label("position_effects", position_effects, positions)
        self.position_effects = reals("position_effects", effects, None, 0, 1, "(]")
        self.contexts = np.zeros((users, 0)) if contexts is None else array_of("contexts", contexts)
        for name, table in (("attractions", self.attractions), ("contexts", self.contexts)):
            if table.shape[:-1] != (users,):
                raise ValueError(
                    f"{name} has the shape {table.shape}. Give a row for each of {users:,} users."
                )
        means = np.outer(self.position_effects, self.attractions.mean(axis=0)).ravel()
        super().__init__(means, None if contexts is None else self.contexts[0].copy())
        self.regret_against = "round" if users > 1 else "fixed"
        self._arm_keys, self._column_keys = keys, names

    def _labels_in(self, problem: Any) -> Any:
        return getattr(problem.structure, "items", range(self.attractions.shape[1]))

    def _with_arms(self, order: np.ndarray) -> Self:
        """Here it is the items that are put in order."""
        source = self.copy()
        source.attractions = self.attractions.take(order, axis=1)
        source.means = self.means.reshape(-1, len(order))[:, order].ravel()
        return source

    def _order_features(self, order: np.ndarray) -> None:
        super()._order_features(order)
        self.contexts = self.contexts.take(order, axis=1)

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        users, items = self.attractions.shape
        if users > 1:
            user = int(rng.random() * users)
            for position in range(len(self.position_effects)):
                effect = self.position_effects[position]
                for item in range(items):
                    self.means[position * items + item] = effect * self.attractions[user, item]
            for feature in range(self.contexts.shape[1]):
                self.context[feature] = self.contexts[user, feature]

    def check(self, problem: Any) -> None:
        k, items = len(self.position_effects), self.attractions.shape[1]
        if (problem.structure.max_size, problem.n_arms) != (k, items * k):
            raise ValueError(
                f"There are {items:,} attractions and {k:,} position effects, which do not fit "
                f"{problem.structure!r}. Give the Problem Slates({items}, {k})."
            )

    def redrawn(self, redraw: Redraw, low: float, high: float) -> Self:
        """New attractions under the same position effects. Users' ratings can only be shuffled."""
        users, items = self.attractions.shape
        if users > 1:
            attractions = self.attractions[:, redraw.order(items)]
        else:
            attractions = redraw.values(self.attractions[0], 0, 1)
        contexts = self.contexts if self.contexts.size else None
        return type(self)(attractions, self.position_effects, contexts)
