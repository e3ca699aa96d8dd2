"""From a policy's outputs to feasible sets, with a row for each environment."""

from typing import Any

import numpy as np

from combgym.checks import array_of, is_pandas, whole
from combgym.structures import Structure
from combgym.structures.rows import has_rows, real_rows, without_tensor

_TIE_NOISE = 1e-9  # relative, and well below the gap between two float32 scores


def output_array(output: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A policy's output, which may be a tensor or a list of rows, as finite floats of a shape."""
    if (
        len(shape) == 2
        and (isinstance(output, list | tuple) or is_pandas(output))
        and has_rows(output)
    ):
        output = real_rows("The action", output, shape[1])  # which names a row of another length
    return array_of("The action", without_tensor(output), shape)


def oracle_scores(structure: Structure, scores: np.ndarray) -> np.ndarray:
    """Scores clipped to [-1, 1], and moved below 0 for an oracle that takes only costs."""
    return np.clip(scores, -1.0, 1.0) - (0.0 if structure.any_sign else 1.0)


def best_sets(
    structure: Structure, scores: Any, uniforms: np.ndarray, available: np.ndarray | None
) -> np.ndarray:
    """For each row of scores, the best available set as a 0/1 row. `uniforms` break ties."""
    exact = oracle_scores(structure, output_array(scores, uniforms.shape))
    sizes = np.abs(exact)
    least = sizes.min(axis=1, keepdims=True, where=sizes > 0, initial=1.0)
    noisy = exact - _TIE_NOISE * np.maximum(sizes, least) * uniforms
    if available is not None:  # worse than all that the other units can make up
        noisy = np.where(available, noisy, -3.0 * structure.max_size)
    sets = np.zeros(noisy.shape, np.int8)
    structure.solve_rows(noisy, sets)
    return sets


def sets_at(listed: np.ndarray, n_units: int, indices: Any, rows: int) -> np.ndarray:
    """For each index into the result of `Structure.enumerate`, its set as a 0/1 row."""
    given, last = output_array(indices, (rows,)), len(listed) - 1
    for row in np.flatnonzero((given < 0) | (given > last) | (given % 1 != 0))[:1]:
        whole(f"The action of row {row}", given[row], 0, last)
    sets = np.zeros((rows, n_units + 1), np.int8)  # the -1 that pads a short set is the last column
    np.put_along_axis(sets, listed[given.astype(int)], 1, axis=1)
    return sets[:, :-1].copy()


def sets_within(listed: np.ndarray, available: np.ndarray) -> np.ndarray:
    """Whether each listed set has only available units, for one mask or for each row of masks."""
    return (available.astype(bool)[..., listed] | (listed < 0)).all(axis=-1)
