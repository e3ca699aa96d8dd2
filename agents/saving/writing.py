"""Saving an agent. What is code and not data is left for `load` to be given."""

import contextlib
import inspect
import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from agents.saving import archive
from agents.saving.state import declared, restore, state_of
from agents.saving.values import NotData, encode
from combgym.compiled import Part
from combgym.compiled.cache import is_ours


def save(agent: Any, path: str | os.PathLike[str]) -> None:
    cls, options, state = type(agent), vars(agent)["_options"], state_of(agent)
    arrays: list[np.ndarray] = []
    arguments, own, stored = {}, [], {}
    for key, value in {"problem": agent.problem, **options}.items():
        try:
            arguments[key] = encode(value, arrays)
        except NotData:
            own.append(key)
    for key, value in state.items():
        try:
            stored[key] = encode(value, arrays)
        except NotData as error:
            raise ValueError(
                f"{cls.__name__} cannot be saved: its state {key!r} holds a {error}. A file takes "
                "numbers, text, arrays, and lists, tuples and dicts of these."
            ) from None
    if not is_ours(cls):
        check_loading(agent, options, state, "be saved")
    header = {"class": cls.__name__, "built_in": is_ours(cls)}
    document = header | {"arguments": arguments, "own": own, "state": stored}
    document["failures"] = encode(state_of(agent._failures), arrays)
    if "problem" in own:  # the one that `load` is given may lack the names that a context brought
        with contextlib.suppress(NotData):
            document["context_names"] = encode(agent.problem.context_names, arrays)
    archive.write(Path(path).expanduser(), document, arrays)


def check_loading(agent: Any, options: dict[str, Any], state: dict[str, Any], deed: str) -> None:
    """Refuse `deed` to a user's agent that would be different if built again from its state."""
    name = type(agent).__name__
    try:
        twin = type(agent)(agent.problem, **options)
        restore(twin, state)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} cannot {deed}, since it could not be loaded: {error}. Its constructor must "
            "take its options by name, and an array that changes length goes in growing_fields."
        ) from error
    if lost := list(_differences(agent, twin)):
        raise ValueError(
            f"{name} cannot {deed}: it would come back without what {', '.join(lost)} "
            "now holds. List what it learns in the class, as in state_fields = ('counts', 'sums'). "
            "A buffer that is overwritten before each use goes in scratch_fields."
        )


def _differences(part: Part, twin: Part) -> Iterator[str]:
    """The attributes of a user's part that a loaded copy would have wrong."""
    stored, scratch = declared(part, "state_fields").values(), declared(part, "scratch_fields")
    theirs = twin.__getstate__()
    for name, value in part.__getstate__().items():
        other = theirs.get(name)
        if name in scratch or name == "_options" or value is other or inspect.isroutine(value):
            continue
        title = f"{type(part).__name__}.{name}"
        if not (isinstance(value, Part) and isinstance(other, Part)):
            if name not in stored and not _are_alike(value, other):
                yield title
        elif not is_ours(type(value)):
            yield from _differences(value, other)
        elif name not in stored and not _are_alike(state_of(value), state_of(other)):
            yield title


def _are_alike(one: Any, other: Any) -> bool:
    """Whether two objects of any kind have the same content. Nothing is unpickled."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_are_alike(one[key], other[key]) for key in one)
    if isinstance(one, np.random.Generator) and isinstance(other, np.random.Generator):
        return _are_alike(one.bit_generator.state, other.bit_generator.state)
    try:
        return cloudpickle.dumps(one) == cloudpickle.dumps(other)
    except (pickle.PicklingError, TypeError):
        return False
