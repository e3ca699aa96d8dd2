"""Availability by label, for `Agent.select`, at a cost that follows the labels given."""

import contextlib
import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from combgym.checks import is_labelled, is_pandas
from combgym.compiled import Part, compiled, kernel
from combgym.indices import Indices
from combgym.problem import Problem

_NUMBERS = int | float | np.number | np.bool_


@compiled
class Selectable(Part):
    """The units that a call of `select` allows. It is kept, since the next often has the same."""

    mask: np.ndarray  # 1 for a unit that is available
    listed: np.ndarray  # the first `n_listed` are the units that were named
    n_listed: int
    lists_available: bool  # whether those are the available units, or the excluded ones
    is_applied: bool  # whether the present round must keep to it

    def __init__(self, problem: Problem) -> None:
        n = problem.n_units
        self.mask, self.listed = np.ones(n, np.int8), np.zeros(n, np.int64)
        self.lookups = Lookup(problem, "available"), Lookup(problem, "exclude")
        self.sources: tuple[Any, ...] = None, None, None
        self.is_known_to_fit = False

    def read(self, available: Any, exclude: Any, avoided: Indices | None = None) -> None:
        """Allow the labels in `available` but not in `exclude`, less the units `avoided`."""
        self.allow(self.lookups[0](available), self.lookups[1](exclude), avoided)

    def allow(self, offered: Any, barred: Any, avoided: Any) -> None:
        """`read` for arrays of units, each of which may be None."""
        sources, last = (offered, barred, avoided), self.sources
        if offered is last[0] and barred is last[1] and avoided is last[2]:
            return
        self.sources, self.is_known_to_fit = (..., ..., ...), False  # which no call matches
        if avoided is not None:
            barred = avoided if barred is None else np.concatenate([barred, avoided])
        if offered is not None:  # sorted, since no seed fixes the order of a set of strings
            kept = offered if barred is None else offered[~np.isin(offered, barred)]
            self.list_units(np.sort(kept), True)
        else:
            self.list_units(self.listed[:0] if barred is None else barred, False)
        self.sources = sources

    @kernel
    def list_units(self, units: Indices, are_available: bool) -> None:
        mask = self.mask
        if are_available == self.lists_available:
            for unit in self.listed[: self.n_listed]:
                mask[unit] = not are_available
        else:
            for unit in range(len(mask)):
                mask[unit] = not are_available
        count = 0
        for unit in units:
            if mask[unit] != are_available:  # a label may be given twice
                mask[unit], self.listed[count] = are_available, unit
                count += 1
        self.n_listed, self.lists_available = count, are_available


class Lookup:
    """Turns an argument's labels into units, and gives the same array if they have not changed."""

    def __init__(self, problem: Problem, name: str) -> None:
        self.problem, self.name = problem, name
        self.labels: Any = None
        self.units: Indices | None = None

    def __call__(self, labels: Any) -> Indices | None:
        if labels is None:
            return None
        if labels is self.labels:
            return self.units
        if type(labels) is type(self.labels):
            with contextlib.suppress(ValueError):  # an array among them, which is refused below
                if labels == self.labels:
                    return self.units
        units = self.problem.find_units(label_list(self.name, labels, self.problem))
        # A list or a set may be changed in place. The copy of a tuple or a frozenset is itself.
        is_comparable = type(labels) in (list, set, tuple, frozenset)
        self.labels, self.units = copy.copy(labels) if is_comparable else None, units
        return units


def label_list(name: str, labels: Any, problem: Problem) -> list[Any]:
    """An argument's labels as a list. One string is one label, and flags by label name the true."""
    if isinstance(labels, str | bytes):
        return [labels]
    n_units = problem.n_units
    if is_labelled(labels) and _are_flags(name, labels, problem):
        return problem.names(np.asarray(problem.by_unit(name, labels, missing=0)))
    listed = labels.tolist() if hasattr(labels, "tolist") else labels
    if is_pandas(listed) or isinstance(listed, Mapping) or not isinstance(listed, Iterable):
        raise ValueError(f"{name} is {labels!r:.60}. Give a list or a set of labels.")
    listed = list(listed)
    # Where the labels are 0, 1, 2 and so on, a mask would pass for the first two of them.
    if _is_mask(listed, n_units):
        raise ValueError(
            f"{name} is {listed[:20]!r:.60}, which looks like a mask. Give labels, as "
            "problem.names(mask) does. Masks are for act and observe."
        )
    return listed


def _are_flags(name: str, labelled: Any, problem: Problem) -> bool:
    """Whether a dict or a Series says yes or no to its keys. Otherwise a Series lists labels."""
    values = [value for _, value in labelled.items()]
    if not all(isinstance(value, _NUMBERS) and value in (0, 1) for value in values):
        return False
    if isinstance(labelled, Mapping) or (values and _are_booleans(values)):
        return True
    places, n_units = problem.unit_index.places, problem.n_units
    if not values or _is_mask(values, n_units) or not all(value in places for value in values):
        return bool(values)
    if len(values) == n_units or all(key in places for key in labelled.index):
        flagged = problem.names(np.asarray(problem.by_unit(name, labelled, missing=0)))
        if set(flagged) != set(values):
            raise ValueError(
                f"{name} holds {values!r:.40}, which may be labels, or flags that stand for "
                f"{flagged!r:.40}. Pass its .astype(bool) for flags, or its .tolist() for labels."
            )
    return False


def _are_booleans(values: list[Any]) -> bool:
    return all(isinstance(value, bool | np.bool_) for value in values)


def _is_mask(values: list[Any], n_units: int) -> bool:
    if len(values) == n_units > 2:
        return all(isinstance(value, _NUMBERS) and value in (0, 1) for value in values)
    may_be_labels = len(values) <= 2 and len(values) != n_units
    return not may_be_labels and _are_booleans(values)
