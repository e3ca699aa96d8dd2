"""What an agent has learnt: the `state_fields` of its parts, under keys like "statistics.sums"."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from combgym.compiled import Part
from combgym.compiled.fields import Number


def state_of(agent: Part) -> dict[str, Any]:
    """Every value that must be stored. A random stream is stored as its position."""
    values = {key: getattr(part, name) for key, part, name in _entries(agent)}
    return {
        key: value.bit_generator.state if isinstance(value, np.random.Generator) else value
        for key, value in values.items()
    }


def restore(agent: Part, state: Mapping[str, Any]) -> None:
    """Write a stored state into a newly built agent, or raise ValueError if it does not fit."""
    entries = list(_entries(agent))
    if differing := sorted({key for key, _, _ in entries} ^ state.keys()):
        raise ValueError(f"it and {type(agent).__name__} differ in {', '.join(differing):.150}")
    for key, part, name in entries:
        _write(key, part, name, state[key])
    _finish(agent)


def growing_keys(agent: Part) -> set[str]:
    """The keys of the arrays whose first axis can change length."""
    return {key for key, part, name in _entries(agent) if name in declared(part, "growing_fields")}


def declared(part: Part, listing: str) -> dict[str, str]:
    """Keys and attributes from one of the lists of a part's class and its bases."""
    found: dict[str, str] = {}
    for cls in reversed(type(part).__mro__):
        names = vars(cls).get(listing, ())
        names = [names] if isinstance(names, str) else names  # a tuple without its comma
        found |= names if isinstance(names, Mapping) else {name: name for name in names}
    return found


def _entries(part: Part, prefix: str = "") -> Iterator[tuple[str, Part, str]]:
    """The key, the part and the attribute of each stored value."""
    for key, name in declared(part, "state_fields").items():
        if not hasattr(part, name):
            raise ValueError(
                f"{type(part).__name__} lists {name!r} in state_fields, but has no such "
                "attribute. Set it in __init__."
            )
        if isinstance(value := getattr(part, name), Part):
            yield from _entries(value, f"{prefix}{key}.")
        else:
            yield prefix + key, part, name


def _write(key: str, part: Part, name: str, stored: Any) -> None:
    """Streams and arrays are filled in place, since several parts may share them."""
    built, holder = getattr(part, name), getattr(type(part), name, None)
    is_typed = isinstance(holder, Number) or isinstance(built, np.ndarray)
    if is_typed and type(stored) is not type(built):
        raise ValueError(f"{key} is not of type {type(built).__name__}")
    if isinstance(built, np.random.Generator):
        built.bit_generator.state = stored
    elif isinstance(built, dict) and isinstance(stored, dict):  # it may be a defaultdict
        built.clear()
        built.update(stored)
    elif not isinstance(built, np.ndarray):
        setattr(part, name, stored)
    else:
        skip = int(name in declared(part, "growing_fields"))
        forms = [(array.dtype, array.ndim, array.shape[skip:]) for array in (stored, built)]
        if forms[0] != forms[1]:
            raise ValueError(
                f"{key} is {stored.dtype} of shape {stored.shape}, "
                f"where the problem needs {built.dtype} of shape {built.shape}"
            )
        if stored.shape == built.shape and not isinstance(holder, property):
            built[...] = stored
        else:
            setattr(part, name, stored.copy())


def _finish(part: Part) -> None:
    for name in declared(part, "state_fields").values():
        if isinstance(inner := getattr(part, name), Part):
            _finish(inner)
    part.after_load()
