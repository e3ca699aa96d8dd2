"""Checks on the sets that users' kernels return, since other kernels trust them as indices."""

from typing import Any

import numpy as np

from combgym.checks import indices
from combgym.compiled import CompileError, Part, checks_arguments_of, compiled, kernel
from combgym.compiled.cache import is_ours
from combgym.compiled.kernels import is_kernel
from combgym.compiled.part import is_marked_compiled
from combgym.indices import Indices, mask_of, sort_small
from combgym.structures.base import Structure

_TRIALS = 10


@compiled
class ActionCheck(Part):
    """Tells whether some indices, in any order, are an allowed set; and if not, why."""

    structure: Structure
    units: np.ndarray  # the first `size` are those last checked, sorted
    size: int

    def __init__(self, structure: Structure) -> None:
        self.structure, self.units = structure, np.zeros(structure.n + 1, np.int64)

    @kernel
    def passes(self, chosen: Indices) -> bool:
        self.size = min(len(chosen), len(self.units))
        units, previous = self.units[: self.size], -1
        for slot in range(len(units)):
            units[slot] = chosen[slot]
        sort_small(units)
        for unit in units:
            if unit <= previous:
                return False
            previous = unit
        return previous < self.structure.n and self.structure.allows(units)

    @checks_arguments_of("passes")
    def _check_whole(self, chosen: Any) -> tuple[Indices]:
        units = np.asarray(chosen)
        if units.ndim != 1 or (len(units) and units.dtype.kind not in "iu"):
            raise ValueError(
                f"choose returned {chosen!r:.60}. Return a flat array of the indices of the "
                "units, such as np.flatnonzero(mask)."
            )
        return (units.astype(np.int64),)

    def refusal(self, source: str) -> ValueError:
        """The error for the set that has just failed. `source` names what returned it."""
        units, n = self.units[: self.size], self.structure.n
        try:
            reason = self.structure.why_not(mask_of(indices("The result", units, n), n))
        except ValueError as error:
            reason = str(error)
        reason = reason or f"{type(self.structure).__name__}.allows refuses it."
        return ValueError(f"{source} returned the units {units.tolist()!s:.80}. {reason}")


def is_compiled_by_user(structure: Structure) -> bool:
    return is_marked_compiled(type(structure)) and not is_ours(type(structure))


def check_own_structure(structure: Any) -> None:
    """Try the oracle of a user's structure, before any kernel relies on it."""
    cls = type(structure)
    has_own_best, has_own_solve = (not is_ours(method) for method in (cls.best, cls.solve))
    if has_own_best and not has_own_solve and cls.solve is not Structure.solve:
        raise ValueError(
            f"{cls.__name__} overrides `best`, but agents use the oracle of the built-in structure "
            "that it extends. To change which sets are allowed, subclass Structure itself."
        )
    if not is_compiled_by_user(structure):
        return
    if not is_kernel(cls.solve):
        raise CompileError(
            f"{cls.__name__} is @compiled, so it needs solve(scores) as a @kernel, which returns "
            "the indices of the best set. With `best` alone, take @compiled off."
        )
    rng, highest = np.random.default_rng(0), 1 if structure.any_sign else 0
    for scores in rng.uniform(-1, highest, (_TRIALS, structure.n)):
        name = f"The result of {cls.__name__}.solve"
        units = np.sort(indices(name, structure.solve(scores), structure.n))
        if len(units) > structure.max_size or not structure.allows(units):
            raise ValueError(
                f"{name} is {units.tolist()!s:.80}, which its own `allows` or its max_size of "
                f"{structure.max_size} refuses. Make them agree."
            )
