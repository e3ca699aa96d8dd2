"""Checks of users' arguments. Each error names the value that it saw and the remedy."""

import difflib
import inspect
import math
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np


def nearest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known names closest to a misspelt one."""
    spellings = {str(item).casefold(): item for item in known}
    if close := difflib.get_close_matches(str(name).casefold(), spellings, n=3):
        return f"Did you mean {' or '.join(repr(spellings[match]) for match in close)}?"
    if not spellings:
        return "There are none to choose from."
    shown = [repr(spelling) for spelling in spellings.values()]
    more = f" and {len(shown) - 15:,} more" if len(shown) > 15 else ""
    return f"Choose from {', '.join(shown[:15])}{more}."


def one_of(what: str, value: Any, known: Iterable[str]) -> str:
    """`value`, if it is among the known names."""
    names = list(known)
    if not isinstance(value, str) or value not in names:
        raise ValueError(f"Unknown {what} {value!r}. {nearest(value, names)}")
    return value


def whole(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """`value` as an int from `low` to `high`. A float such as 1e6 is accepted."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and value % 1 == 0):
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} is {_plain(value)!r}. Give a whole number {span}.")
    return int(value)


def real(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "[]"
) -> float:
    """`value` as a finite float between `low` and `high`; `ends` is "[]", "(]", "[)" or "()"."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    is_number = is_number and not (isinstance(value, int) and abs(value) > sys.float_info.max)
    if not (is_number and _within(np.float64(value), low, high, ends)):
        raise ValueError(f"{name} is {_plain(value)!r:.60}. Give {_span(low, high, ends)}.")
    return float(value)


def reals(
    name: str,
    values: Any,
    size: int | None = None,
    low: float = -math.inf,
    high: float = math.inf,
    ends: str = "[]",
) -> np.ndarray:
    """`values` as a new vector of finite floats. With `size`, one number stands for all."""
    check_unlabelled(name, values)
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {values!r:.60}. Give a list of numbers.") from None
    if array.ndim == 0 and size is not None:
        return np.full(size, real(name, _plain(values), low, high, ends))
    if array.ndim != 1 or len(array) == 0 or size not in (None, len(array)):
        wanted = "one or more" if size is None else f"{size:,}"
        raise ValueError(f"{name} has shape {array.shape}. Give a flat list of {wanted} numbers.")
    for place in np.flatnonzero(~_within(array, low, high, ends))[:1]:
        raise ValueError(f"{name}[{place}] is {array[place]}. Give {_span(low, high, ends)}.")
    return array


def array_of(
    name: str,
    values: Any,
    shape: tuple[int, ...] | None = None,
    low: float = -math.inf,
    high: float = math.inf,
) -> np.ndarray:
    """`values` as a new array of finite floats from `low` to `high`, of any shape by default."""
    if type(values) is not np.ndarray:
        check_unlabelled(name, values)
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {values!r:.60}. Give an array of numbers.") from None
    for part in values if array.ndim > 1 and isinstance(values, list | tuple) else ():
        check_unlabelled(f"An entry of {name}", part)
    if not (array.size and array.ndim) or shape not in (None, array.shape):
        wanted = "some numbers" if shape is None else f"the shape {shape}"
        raise ValueError(f"{name} has the shape {array.shape}. Give an array with {wanted}.")
    if not (is_within := _within(array, low, high, "[]")).all():
        place = np.unravel_index(is_within.argmin(), array.shape)
        real(f"{name}[{', '.join(map(str, place))}]", array[place], low, high)
    return array


def bits(name: str, values: Any, size: int) -> np.ndarray:
    """`values` as a new int8 vector of `size` zeros and ones."""
    check_unlabelled(name, values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged. Give {size:,} zeros and ones.") from None
    if array.shape != (size,):
        raise ValueError(f"{name} has shape {array.shape}. Give {size:,} zeros and ones.")
    for place in np.flatnonzero((array != 0) & (array != 1))[:1]:
        raise ValueError(f"{name} holds {_plain(array[place])!r} at {place}. Use only 0 and 1.")
    return array.astype(np.int8)


def index(name: str, value: Any, size: float) -> int:
    """`value` as an index into `size` things."""
    if isinstance(value, int | np.integer) and 0 <= value < size:
        return int(value)
    return whole(name, value, 0, size - 1)


def indices(name: str, values: Any, size: int) -> np.ndarray:
    """`values` as an int64 vector of distinct indices into `size` things."""
    array = np.asarray(values)
    listed = array.tolist()
    if array.ndim == 1 and (not listed or array.dtype.kind in "iu"):
        is_inside = not listed or 0 <= min(listed) <= max(listed) < size
        if is_inside and len(set(listed)) == len(listed):
            return array.astype(np.int64, copy=False)
    raise ValueError(
        f"{name} is {listed!r:.60}. Give distinct whole indices from 0 to {size - 1:,}; for a 0/1 "
        "array, np.flatnonzero finds them."
    )


def vector(name: str, values: Any, size: int) -> np.ndarray:
    """`reals` for arguments of kernels: a float vector of the right size passes as it is."""
    if type(values) is np.ndarray and values.shape == (size,) and values.dtype == np.float64:
        return values
    return reals(name, values, size)


def known_options(
    owner: str, function: Callable[..., Any], options: Iterable[str], also: Iterable[str] = ()
) -> None:
    """Refuse the options that `function` does not take, offering its own and those in `also`."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    names = [p.name for p in parameters if p.kind is not p.POSITIONAL_ONLY]
    for option in options:
        if option not in names:
            raise ValueError(
                f"{owner} has no option {option!r}. {nearest(option, [*names, *also])}"
            )


def is_labelled(values: Any) -> bool:
    """Whether `values` goes by name: a dict, or a pandas Series."""
    return isinstance(values, Mapping) or (hasattr(values, "to_dict") and values.ndim == 1)


def is_pandas(values: Any) -> bool:
    """Whether `values` is a Series or a DataFrame, without the cost of importing pandas."""
    return hasattr(values, "iloc")


def counts_from_zero(index: Any) -> bool:
    """Whether a pandas index is unnamed and runs 0, 1, 2, ..., as a default one does."""
    is_plain = index.name is None and index.dtype.kind in "iu"
    return is_plain and np.array_equal(index, np.arange(len(index)))


def has_labels(values: Any) -> bool:
    """Whether `values` is a dict, a Series or a DataFrame."""
    return isinstance(values, Mapping) or is_pandas(values)


def check_unlabelled(name: str, values: Any) -> None:
    """Refuse labels where only positions count. `labelled.by_label` takes off those that match."""
    if is_pandas(values):
        is_named = not all(map(counts_from_zero, values.axes))
    else:  # another library's table has columns
        is_named = isinstance(values, Mapping) or hasattr(values, "columns")
    if is_named:
        raise ValueError(
            f"{name} has labels, but is read by position. Put it in the order of the problem's "
            "labels, and pass it as a list or an array, such as its .to_numpy()."
        )


def _within(values: Any, low: float, high: float, ends: str) -> Any:
    above = values >= low if ends[0] == "[" else values > low
    below = values <= high if ends[1] == "]" else values < high
    return above & below & np.isfinite(values)


def _span(low: float, high: float, ends: str) -> str:
    if high < math.inf:
        return f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}"
    if low > -math.inf:
        return f"a finite number {'of at least' if ends[0] == '[' else 'above'} {low:g}"
    return "a finite number"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value
