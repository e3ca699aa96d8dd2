"""New means for each episode."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from combgym.checks import array_of, one_of
from combgym.labelled import by_label

RedrawChoice = str | Callable[[np.random.Generator], Any]


class Redraw:
    """The option `redraw` of an environment, with the stream that it draws from.

    A function's result is matched with `labels`.
    """

    def __init__(self, how: RedrawChoice, rng: np.random.Generator, labels: Any = ()) -> None:
        self.how = how if callable(how) else one_of("redraw", how, ("uniform", "shuffle"))
        self.rng, self.labels = rng, labels

    def values(self, present: np.ndarray, low: float, high: float) -> np.ndarray:
        """New values in place of the `present` ones, from `low` to `high`.

        If either bound is infinite, uniform draws lie between the present extremes.
        """
        if callable(self.how):
            name = "The result of redraw"
            drawn = by_label(name, self.how(self.rng), self.labels)
            return array_of(name, drawn, present.shape, low, high)
        if self.how == "shuffle":
            return present[self.order(len(present))]
        if not math.isfinite(high - low):
            low, high = present.min(), present.max()
            if low == high:
                raise ValueError(
                    f"redraw='uniform' has no range to draw from, since every mean is {low:g}. "
                    "Give means that span the range, or a function of rng."
                )
        return self.rng.uniform(low, high, present.shape)

    def order(self, n: int) -> np.ndarray:
        """A new order for `n` arms, whose outcomes are data and so can only be shuffled."""
        if self.how != "shuffle":
            raise ValueError(
                "These outcomes come from a table or a function, so redraw cannot set their "
                "means. Use redraw='shuffle', which deals them to the arms in a new order."
            )
        return self.rng.permutation(n)
