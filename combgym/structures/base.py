"""What every structure offers, with defaults that need only its linear oracle."""

import copy
import functools
import inspect
import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Self, cast

import numpy as np

from combgym.checks import bits, indices, vector, whole
from combgym.compiled import Part, checks_arguments_of, kernel
from combgym.compiled.cache import is_ours
from combgym.compiled.kernels import is_kernel
from combgym.indices import Indices, mask_of
from combgym.labelled import Labels, by_label, labels_of, order_of
from combgym.structures.rows import best_sets, has_rows, real_rows, row_by_row, switch_on

ENUMERATION_LIMIT = 200_000


class Structure(Part):
    """Which sets of `n` units are allowed; none has more than `max_size` units.

    A plain Python subclass needs only `best`. A compiled one needs only the kernel `solve`.
    """

    n: int
    max_size: int

    #: Whether the oracle is exact for scores of either sign. If not, it needs scores <= 0.
    any_sign = True
    #: Whether the sets are the bases of a matroid, on which greedy choice is exact.
    is_matroid = False
    _shares_buffers = True
    # These have no annotation, which would make them fields of kernels.
    _unit_keys = cast(Any, None)  # the `keys_of` a constructor's argument that was given by label
    _problem_labels = cast(Any, None)  # those of the Problem that holds this copy

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "why_not" in vars(cls) and cls.allows is Structure.allows and not is_kernel(cls.solve):
            cls.allows = cls._has_no_objection  # type: ignore[method-assign]
        best = inspect.getattr_static(cls, "best")
        if inspect.isfunction(best) and not hasattr(best, "takes_rows"):
            cls.best = _taking_rows(best)  # type: ignore[method-assign]

    def __init__(self, n: int, max_size: int | None = None) -> None:
        self.n = whole("The number of units", n)
        self.max_size = self.n if max_size is None else whole("max_size", max_size, 1, self.n)

    def best(self, scores: Any) -> np.ndarray:
        """The allowed set with the largest total score, as a 0/1 array; or one for each row."""
        if type(self).solve is Structure.solve:
            raise NotImplementedError(f"{type(self).__name__} must define best(scores).")
        return best_sets(self, "scores", self.by_unit("scores", scores, axis=1), self.n, self.n)

    best.takes_rows = True  # type: ignore[attr-defined]

    def solve(self, scores: np.ndarray) -> Indices:
        """`best` for kernels: finite scores in, the indices of the units in any order out."""
        name = f"The result of {type(self).__name__}.best"
        return np.flatnonzero(bits(name, self.best(scores.copy()), self.n))

    @kernel
    def solve_rows(self, scores: np.ndarray, actions: np.ndarray) -> None:
        """Switch on, in each row of `actions`, the best set for that row of `scores`."""
        for row in range(len(scores)):
            switch_on(actions[row], self.solve(scores[row]))

    @kernel
    def allows(self, units: Indices) -> bool:
        """Whether these ascending indices are an allowed set. A direct test is usually quicker."""
        scores = np.full(self.n, -1.0)
        for unit in units:
            scores[unit] = 1.0
        missing = len(units)
        for unit in self.solve(scores):
            if scores[unit] < 0:
                return False
            missing -= 1
        return missing == 0

    def _has_no_objection(self, units: Indices) -> bool:
        """`allows` for a plain Python structure that has its own `why_not`."""
        return self.why_not(mask_of(units, self.n)) is None

    @checks_arguments_of("solve")
    def _check_scores(self, scores: Any) -> tuple[np.ndarray]:
        return (vector("scores", self.by_unit("scores", scores), self.n),)

    @checks_arguments_of("allows")
    def _check_units(self, units: Any) -> tuple[Indices]:
        return (indices("units", units, self.n),)

    def why_not(self, action: Any) -> str | None:
        """Why a 0/1 array is not an allowed set, with the remedy; None if it is one."""
        action = self.check_action(action)
        nearest = mask_of(self.solve(2.0 * action - 1), self.n)
        if np.array_equal(nearest, action):
            return None
        return (
            f"The action is not allowed by {type(self).__name__}. "
            f"The nearest one that is has the units {np.flatnonzero(nearest).tolist()}."
        )

    def default_labels(self) -> list[Any] | None:
        """The units' names, for a Problem that is given none. None means their indices."""
        return labels_of(self._unit_keys)

    def for_labels(self, labels: Labels) -> Self:
        """This structure for units with these labels, and in their order if it was given any."""
        if self._unit_keys is None and not is_ours(type(self)):
            return self  # a user's may keep state, and reads its own arguments
        order = order_of(f"The argument of {type(self).__name__}", self._unit_keys, labels)
        bound = copy.copy(self)
        if order is not None:
            bound._reorder(order)
        bound._unit_keys, bound._problem_labels = None, labels
        return bound

    def _reorder(self, order: np.ndarray) -> None:
        """Make unit `i` what unit `order[i]` was. Needed where there are `_unit_keys`."""
        raise NotImplementedError

    def by_unit(self, name: str, values: Any, axis: int = 0) -> Any:
        """`values` in the order of the units, if it has labels and theirs are known."""
        if type(values) is np.ndarray or not (self._problem_labels or is_ours(type(self))):
            return values
        return by_label(name, values, self._problem_labels or self._own_labels(), axis=axis)

    def _own_labels(self) -> Sequence[Hashable]:
        return self.default_labels() or range(self.n)

    def check_action(self, action: Any) -> np.ndarray:
        """`action` as a new 0/1 array with an entry for each unit, allowed or not."""
        return bits("The action", self.by_unit("The action", action), self.n)

    def cover(self) -> list[np.ndarray]:
        """A few allowed sets, as indices, that together hold every unit that any set holds."""
        missing, sets = np.ones(self.n), []
        while missing[units := self.solve(missing)].any():
            sets.append(np.sort(units))
            missing[units] = 0
        return sets

    @property
    def diameter(self) -> float:
        """An upper bound on the Euclidean distance between two allowed sets."""
        return math.sqrt(min(2 * self.max_size, self.n))

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        """How many sets are allowed. Any number above `limit` means only "more than that"."""
        return sum(1 for _ in itertools.islice(self.sets(), limit + 1))

    def enumerate(self, limit: int = ENUMERATION_LIMIT) -> np.ndarray:
        """Every allowed set, as a row of ascending indices padded with -1."""
        count = self.count(limit)
        if count > limit:
            raise ValueError(
                f"{self!r} allows more than {limit:,} sets, too many to list. "
                "Use a smaller problem, or a method that needs only the linear oracle."
            )
        table = np.full((count, self.max_size), -1)
        for row, units in zip(table, self.sets(), strict=True):
            row[: len(units)] = sorted(units)
        return table

    def sets(self) -> Iterator[Sequence[int]]:
        """Yield each allowed set once. This default branches on units, guided by the oracle."""
        pending = [np.zeros(self.n)]
        while pending:
            fixed = pending.pop()
            units = self.solve(fixed)
            if fixed[units].sum() < (fixed > 0).sum():
                continue
            yield units.tolist()
            signs = 2.0 * mask_of(units, self.n) - 1
            for unit in np.flatnonzero(fixed == 0):
                pending.append(fixed.copy())
                pending[-1][unit], fixed[unit] = -signs[unit], signs[unit]

    def definition(self) -> dict[str, Any]:
        """The constructor's arguments, as plain numbers and lists. Equality compares them."""
        state = [(k, v) for k, v in self.__getstate__().items() if k not in self.scratch_fields]
        return {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in state}

    def __eq__(self, other: Any) -> bool:
        same_class = type(other) is type(self)
        return other is self or (same_class and self.definition() == other.definition())

    def __hash__(self) -> int:
        return hash((type(self), self.n, self.max_size))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.n} units)"


def _taking_rows(best: Callable[..., Any]) -> Callable[..., Any]:
    """A subclass's `best`, which is written for one row of scores, extended to many."""

    @functools.wraps(best)
    def method(self: Structure, *args: Any, **options: Any) -> Any:
        if args:
            args = (self.by_unit("scores", args[0], axis=1), *args[1:])
        if not (args and has_rows(args[0])):
            return best(self, *args, **options)
        table = real_rows("scores", args[0], self.n)
        if is_ours(best) and (self.any_sign or (table <= 0).all()):
            return Structure.best(self, table)  # a built-in `best` adds only a check of signs
        return row_by_row(lambda row: best(self, row, *args[1:], **options), table, self.n)

    method.takes_rows = True  # type: ignore[attr-defined]
    return method
