"""Checking a user's covariance, and taking it apart."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from combgym.checks import is_pandas, real
from combgym.labelled import by_label, labels_of, without_labels

MOST_ARMS = 1000
#: How far correlations may be from symmetric, and their least eigenvalue below 0.
ROUNDING = 1e-6
_LARGEST = 1e100  # so that sums over a run stay finite


def check_size(n_arms: int) -> None:
    if n_arms > MOST_ARMS:
        raise ValueError(
            f"A covariance of {n_arms:,} arms is past the limit of {MOST_ARMS:,}. "
            "Use fewer arms, or treat them as independent, as ESCB and plain CTS do."
        )


def covariance_matrix(name: str, value: Any, arms: Sequence[Hashable] | None = None) -> np.ndarray:
    """`value` as a new, symmetric, positive semi-definite matrix, with a row for each of `arms`.

    Without `arms`, a table's rows are put in the order of its columns.
    """
    check_size(0 if arms is None else len(arms))
    wanted = "a square matrix" if arms is None else f"a {len(arms):,} × {len(arms):,} matrix"
    remedy = f"Give {wanted} of numbers, with a row and a column for each arm."
    labels = (labels_of(value, axis=1) or labels_of(value)) if arms is None else arms
    if labels is not None:
        value = _by_labels(name, value, labels)
    try:
        given = np.asarray(value)
        matrix = given.astype(
            np.float64, casting="unsafe" if given.dtype == object else "same_kind"
        )
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {value!r:.60}. {remedy}") from None
    n = len(arms) if arms is not None else len(np.atleast_1d(matrix))
    if matrix.shape != (n, n) or n == 0:
        seen = f"has shape {matrix.shape}" if matrix.ndim else f"is {value!r:.60}"
        raise ValueError(f"{name} {seen}. {remedy}")
    check_size(n)
    for i, j in np.argwhere(~(np.abs(matrix) <= _LARGEST))[:1]:
        real(f"{name}[{i}, {j}]", matrix[i, j], -_LARGEST, _LARGEST)
    _check_semi_definite(name, matrix)
    return np.ascontiguousarray((matrix + matrix.T) / 2)


def equal_correlations(correlation: Any, n_arms: int) -> np.ndarray:
    """The matrix with 1 on the diagonal and this one correlation elsewhere."""
    check_size(n_arms)
    correlation = real("correlation", correlation, -1, 1)
    if 1 + (n_arms - 1) * correlation < -ROUNDING:
        raise ValueError(
            f"With correlation {correlation:g} between all {n_arms:,} arms, the covariance is not "
            f"positive semi-definite. Give at least -1/{n_arms - 1}."
        )
    return np.where(np.eye(n_arms, dtype=bool), 1.0, correlation)


def standardised(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviations and the correlations. A constant arm is correlated with no other."""
    sigma = np.sqrt(np.diag(covariance))
    scale = np.where(sigma > 0, sigma, 1.0)
    correlations = covariance / scale / scale[:, None]
    np.fill_diagonal(correlations, 1.0)
    return sigma, correlations


def _check_semi_definite(name: str, matrix: np.ndarray) -> None:
    """Judged on the correlations, so that an arm in large units cannot hide another's fault."""
    fault = f"{name} is not positive semi-definite"
    for i in np.flatnonzero(np.diag(matrix) < 0)[:1]:
        raise ValueError(f"{fault}: [{i}, {i}] is {matrix[i, i]:g}. Give a variance of at least 0.")
    sigma = np.sqrt(np.diag(matrix))
    most = np.outer(sigma, sigma)
    for i, j in np.argwhere(np.abs(matrix - matrix.T) > ROUNDING * most)[:1]:
        raise ValueError(
            f"{name} is not symmetric: [{i}, {j}] is {matrix[i, j]}, and [{j}, {i}] is "
            f"{matrix[j, i]}. Make them equal."
        )
    for i, j in np.argwhere(np.abs(matrix) > (1 + ROUNDING) * most)[:1]:
        raise ValueError(
            f"{fault}: [{i}, {j}] is {matrix[i, j]:g}, which is a correlation beyond ±1. "
            f"With those two variances, keep it within ±{most[i, j]:g}."
        )
    least = np.linalg.eigvalsh(standardised((matrix + matrix.T) / 2)[1])[0]
    if least < -ROUNDING:
        raise ValueError(
            f"{fault}: its correlations have the eigenvalue {least:.3g}, so a weighted sum of arms "
            "would have a negative variance. Shrink the entries off the diagonal, or estimate "
            "them all from the same rows, without rounding."
        )


def _by_labels(name: str, table: Any, arms: Sequence[Hashable]) -> Any:
    """Both axes in the arms' order. One that has no labels runs as the other does."""
    if isinstance(table, Mapping):
        columns = labels_of(table)
        table = without_labels(table, axis=1)
        table = table.set_axis(columns, axis=1) if is_pandas(table) else table
    is_square = is_pandas(table) and table.shape == (len(table),) * 2
    if is_square and set(table.index) != set(table.columns):
        if labels_of(table) is None:
            table = table.set_axis(table.columns, axis=0)
        elif labels_of(table, axis=1) is None:
            table = table.set_axis(table.index, axis=1)
    return by_label(name, by_label(name, table, arms, axis=1), arms)
