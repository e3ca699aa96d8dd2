"""Columns that only add up the others."""

from collections.abc import Sequence

import numpy as np

from combgym.io.headings import is_total, mentions_mean, mentions_total

_ROUNDING = 0.01  # a spreadsheet saves the digits that it shows, so its sums are inexact


def without_totals(
    source: str, kind: str, names: Sequence[str], values: np.ndarray, remedy: str
) -> list[int]:
    """The columns of `values`, less those that both name and numbers show to be totals or means.

    One that only its name or only its numbers show to be a total is refused.
    """
    values = np.nan_to_num(values, posinf=0, neginf=0)
    named = [i for i, name in enumerate(names) if mentions_total(name) or mentions_mean(name)]
    if len(named) == len(names):  # "total A" and "total B" are what is compared
        named = [i for i in named if is_total(names[i])]
    parts = np.delete(values, named, axis=1)
    totals = set()
    for i in named if parts.size else ():
        factor = 1 if mentions_total(names[i]) else parts.shape[1]
        is_largest = (values[:, [i]] >= parts).all()  # as a total with tax is
        if adds_up(parts, factor * values[:, i]):
            totals.add(i)
        elif is_total(names[i]) or (factor == 1 and kind == "column" and is_largest):
            raise ValueError(
                f"In {source}, the {kind} {names[i]!r} is named like a total, but is not the sum "
                f"of the others. Delete the totals, or {remedy}."
            )
    kept = [i for i in range(len(names)) if i not in totals]
    if (found := sum_of_others(values[:, kept])) is not None:
        raise ValueError(
            f"In {source}, the {kind} {names[kept[found]]!r} is the sum of the others. "
            f"Delete the totals, or {remedy}."
        )
    return kept


def adds_up(parts: np.ndarray, total: np.ndarray) -> bool:
    """Whether `total` is the sum of each row of `parts`, but for rounding."""
    scale = np.maximum(abs(total), abs(parts).max(axis=1))
    return bool((abs(parts.sum(axis=1) - total) <= _ROUNDING * scale).all())


def sum_of_others(values: np.ndarray) -> int | None:
    """The column that is the sum of the others, in too many different rows for it to be chance."""
    # Such a column is half of its row's sum.
    gaps = abs(values.sum(axis=1, keepdims=True) - 2 * values)
    slack = _ROUNDING * abs(values).max(axis=1, keepdims=True, initial=0)
    for column in np.flatnonzero((gaps <= slack).all(axis=0))[-1:]:
        parts = np.delete(values, column, axis=1)
        is_telling = (abs(parts) > slack).sum(axis=1) > 1
        is_telling &= abs(values[:, column]) > slack[:, 0]
        telling = np.unique(parts[is_telling], axis=0)
        is_enough = len(telling) > (2 if parts.shape[1] < 4 else 1)
        if is_enough and np.linalg.matrix_rank(telling) > 1:  # not just multiples of one
            return int(column)
    return None
