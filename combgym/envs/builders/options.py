"""What builders share in handling their options."""

import inspect
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from combgym.checks import real, reals
from combgym.labelled import by_label, labels_of


def refuse_unused(
    builder: Callable[..., Any], given: Mapping[str, Any], reason: str, *names: str
) -> None:
    """Raise if any of these options, which would have no effect, is not at its default."""
    parameters = inspect.signature(builder).parameters
    for name in names:
        if given[name] is not None and not np.array_equal(given[name], parameters[name].default):
            raise ValueError(f"The option {name} {reason}. Leave it out.")


def labelled_values(name: str, values: Any, *others: Any) -> tuple[list[Hashable], np.ndarray]:
    """The arms' labels, and `values` in their order.

    The labels are those of `values`, or else of the first of `others` that has any.
    """
    if (labels := labels_of(values)) is not None:
        if getattr(values, "ndim", 1) > 1:
            raise ValueError(f"{name} is a table. Give one of its columns.")
        return labels, in_order(name, values, labels)
    numbers = reals(name, values)
    return labels_among(len(numbers), *others), numbers


def in_order(name: str, values: Any, labels: list[Hashable]) -> np.ndarray:
    """A finite number for each label. A message names the label of one that is not."""
    ordered = by_label(name, values, labels)
    try:
        return reals(name, ordered)
    except ValueError:
        for label, value in zip(labels, ordered, strict=True) if ordered is not values else ():
            real(f"{name}[{label!r}]", value)
        raise


def labels_among(size: int, *arguments: Any) -> list[Hashable]:
    """The labels of the first argument that has `size` of them, or else 0, 1, 2 and so on.

    Those numbers in another order are positions already, and so keep their own.
    """
    positions: list[Hashable] = list(range(size))
    labels = next((found for found in map(labels_of, arguments) if found), positions)
    return labels if len(labels) == size and set(labels) != set(positions) else positions


def round_bounds(values: np.ndarray) -> tuple[float, float]:
    """Round numbers around the values, since the extremes themselves are measurements."""
    low, high = float(values.min()), float(values.max())
    digits = -math.floor(math.log10((high - low) or abs(high) or 1))
    step = 10.0**-digits
    below, above = round(low, digits), round(high, digits)
    below = below if below <= low else round(below - step, digits)
    return below, above if above >= high and above > below else round(above + step, digits)
