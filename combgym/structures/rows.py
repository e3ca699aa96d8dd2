"""Calling a solver from Python, on one row of numbers or on a row for each of many runs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from combgym.checks import bits, check_unlabelled, reals
from combgym.compiled import jit
from combgym.compiled.kernels import is_kernel
from combgym.indices import Indices, mask_of


def best_sets(solver: Any, name: str, values: Any, size: int, n_units: int) -> np.ndarray:
    """What a structure or an oracle picks for `size` numbers, or for each row of them, as 0/1."""
    is_compiled = is_kernel(type(solver).solve) and solver._numba_type_ is not None
    if type(values) is np.ndarray and values.shape == (size,) and values.dtype.kind == "f":
        table, is_one = values.astype(np.float64)[None], True  # the usual call, so kept short
        if not _is_finite(table):
            reals(name, values, size)
    elif is_one := not has_rows(values):
        table = reals(name, without_tensor(values), size)[None]
    else:
        table = real_rows(name, values, size)
    if is_compiled:
        actions = np.zeros((len(table), n_units), np.int8)
        solver.solve_rows(table, actions)
        return actions[0] if is_one else actions
    if is_one:
        return mask_of(solver.solve(table[0]), n_units)
    return row_by_row(lambda row: mask_of(solver.solve(row), n_units), table, n_units)


def has_rows(values: Any) -> bool:
    """Whether these are rows of numbers, as against one row."""
    if isinstance(values, list | tuple):
        return len(values) > 0 and (isinstance(values[0], list | tuple) or _ndim(values[0]) > 0)
    return _ndim(values) > 1


def real_rows(name: str, values: Any, size: int) -> np.ndarray:
    """`values` as a new matrix of finite floats with `size` columns. An error names the row."""
    values = without_tensor(values)
    if hasattr(values, "columns"):
        check_unlabelled(name, values.reset_index(drop=True))
        values = values.to_numpy()
    if isinstance(values, np.ndarray) and values.shape[1:] == (size,):
        table = np.array(values, np.float64, order="C") if values.dtype.kind in "biuf" else None
        if table is not None and _is_finite(table):
            return table
    rows = []
    for place, row in enumerate(map(without_tensor, values)):
        if isinstance(row, float | int):  # `reals` would let it stand for a whole row
            row = [row]
        rows.append(reals(f"{name}[{place}]", row, size))
    return np.reshape(rows, (-1, size))


def row_by_row(solve: Callable[[np.ndarray], Any], table: np.ndarray, n_units: int) -> np.ndarray:
    """The 0/1 results of a plain Python function of one row."""
    actions = np.zeros((len(table), n_units), np.int8)
    for place, row in enumerate(table):
        try:
            actions[place] = bits("The result", solve(row), n_units)
        except ValueError as error:
            raise ValueError(f"Row {place}: {error}") from error
    return actions


def without_tensor(values: Any) -> Any:
    """A PyTorch tensor as an array, whether or not it has a gradient; anything else as it is."""
    if not hasattr(values, "detach"):
        return values
    values = values.detach().cpu()
    return (values.double() if values.is_floating_point() else values).numpy()  # as for bfloat16


@jit
def switch_on(action: np.ndarray, units: Indices) -> None:
    """Write a solver's result into a row of zeros. The solver may be a user's."""
    for unit in units:
        if not 0 <= unit < len(action):
            raise ValueError("solve returned a unit that does not exist. Return units' indices.")
        action[unit] = 1


@jit
def _is_finite(table: np.ndarray) -> bool:
    is_finite = True
    for value in table.ravel():
        is_finite &= abs(value) < math.inf
    return is_finite


def _ndim(values: Any) -> int:
    return getattr(values, "ndim", 0)
