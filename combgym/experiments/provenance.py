"""Descriptions of environments and agents, by which a stored run is matched to its experiment."""

import functools
import hashlib
import importlib.metadata
import inspect
import math
import os
import platform
import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from combgym.compiled import Part
from combgym.compiled.cache import is_ours
from combgym.envs.env import ADDED_BY_MAKE, bandit_of
from combgym.experiments.fingerprints import fingerprint
from combgym.instance import Instance
from combgym.outcomes import Source

_LONGEST = 200  # characters; a longer value is shown by its digest
_DEEPEST = 6  # levels of nesting; a deeper value is shown by the name of its type


def versions() -> dict[str, str]:
    """The versions of the installed packages on which numbers depend."""
    found = {"python": platform.python_version()}
    for name in ("combgym", "gymnasium", "numba", "numpy", "scipy", "stable-baselines3", "torch"):
        for distribution in importlib.metadata.distributions(name=name):
            found.setdefault(name, distribution.version)
    return found


def describe_environment(env: Any) -> dict[str, Any]:
    """Its id, options and wrappers, and a digest of the instance that was built from its data."""
    bandit, wrappers = bandit_of(env), []
    while env is not bandit:
        if type(env) not in ADDED_BY_MAKE:
            state = getattr(env, "_saved_kwargs", None) or _public(vars(env), but="env")
            wrappers.append(_call(_name(type(env)), (), state))
        env = env.env
    options = dict(bandit.spec.kwargs if bandit.spec else {}) | bandit.options
    return {
        "id": options.pop("env_id", None),
        "options": {name: describe(value) for name, value in options.items()},
        "wrappers": wrappers[::-1],
        "on_infeasible": bandit.on_infeasible,
        "digest": _instance_digest(bandit._instance),
    }


def describe_agent(factory: Any) -> dict[str, str]:
    """The factory as Python text."""
    return {"factory": describe(factory, longest=10 * _LONGEST)}


def python_command(kind: str, environment: Any, agents: Any, arguments: dict[str, Any]) -> str:
    """Python that repeats an experiment. Text in <angle brackets> stands for the user's data."""
    options = "".join(f", {name}={value}" for name, value in environment["options"].items())
    made = f"gymnasium.make({environment['id']!r}{options})"
    lines = [f"env = {made if environment['id'] else f'combgym.make_env(<instance>{options})'}"]
    for wrapper in environment["wrappers"]:
        lines.append("env = " + wrapper.replace("(", "(env, ", 1).replace(", )", ")"))
    return _script(lines, agents, f"combgym.{kind}(env, factories", arguments)


def sweep_command(env_id: str, agents: Any, grid: list[Any], fixed: Any, arguments: Any) -> str:
    """Python that repeats a sweep."""
    lists = {name: {describe(point[name]): 0 for point in grid} for name in grid[0]}
    vary = ", ".join(f"{name!r}: [{', '.join(values)}]" for name, values in lists.items())
    options = describe(fixed, longest=math.inf)
    call = f"combgym.sweep({env_id!r}, factories, {{{vary}}}, {options}"
    return _script([], agents, call, arguments)


def _script(lines: list[str], agents: Any, call: str, arguments: dict[str, Any]) -> str:
    rest = "".join(f", {name}={value!r}" for name, value in arguments.items() if value is not None)
    factories = (f"    {name!r}: {agent['factory']}," for name, agent in agents.items())
    code = "\n".join([*lines, "factories = {", *factories, "}", f"results = {call}{rest})"])
    bare = re.sub(r"""'[^']*'|"[^"]*"|<[^>]*>""", "", code)
    modules = sorted(set(re.findall(r"(?<![\w.])([A-Za-z_][\w.]*)\.[A-Za-z_]\w*", bare)))
    return f"import {', '.join(modules)}\n\n{code}"


def describe(value: Any, depth: int = 0, longest: float = _LONGEST) -> str:
    """`value` as text that is the same in every process, and differs if the value does."""
    text = _spell(value, depth)
    return text if len(text) <= longest else f"<{type(value).__name__} {_digest(text)[:16]}>"


def _spell(value: Any, depth: int) -> str:
    inner = functools.partial(describe, depth=depth + 1)
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= 50):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is None or isinstance(value, str | bytes | int | float | range):
        return repr(value)
    if isinstance(value, np.ndarray):
        return f"<array {_digest(value)[:16]}>"
    if isinstance(value, pd.DataFrame | pd.Series):
        return f"<table {_digest(value.to_csv())[:16]}>"
    if inspect.isclass(value) or inspect.ismodule(value) or depth > _DEEPEST:
        return _name(value if hasattr(value, "__name__") else type(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inner(k)}: {inner(v)}" for k, v in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(inner, value))) + "}"
    if isinstance(value, list) and len(value) > _LONGEST and set(map(type, value)) <= {int, float}:
        return repr(value)  # the same text as below, without a call for each number
    if isinstance(value, list | tuple):
        items = map(inner, value)
        return f"({', '.join(items)},)" if isinstance(value, tuple) else f"[{', '.join(items)}]"
    if isinstance(value, functools.partial):
        if not value.args and not value.keywords:
            return inner(value.func)
        return _call("functools.partial", (value.func, *value.args), value.keywords, depth)
    if inspect.isfunction(value):
        return f"<{value.__name__} {fingerprint(value).digest[:16]}>"
    if inspect.ismethod(value):
        return f"{inner(value.__self__)}.{value.__name__}"
    if isinstance(value, Part) and hasattr(value, "definition") and is_ours(type(value)):
        return _call(_name(type(value)), (), value.definition(), depth)
    state = value.__getstate__() if isinstance(value, Part) else getattr(value, "__dict__", {})
    if isinstance(value, Source):
        state = {name: held for name, held in state.items() if held is not None}
    name = getattr(value, "__name__", type(value).__name__)
    return f"<{name} {_digest(inner(_public(state)))[:16]}>"


def _call(name: str, values: tuple[Any, ...], keywords: Mapping[str, Any], depth: int = 0) -> str:
    named = (f"{key}={describe(keywords[key], depth + 1)}" for key in sorted(keywords))
    return f"{name}({', '.join([*(describe(value, depth + 1) for value in values), *named])})"


def _name(definition: Any) -> str:
    """The shortest dotted name that leads to a class."""
    if inspect.ismodule(definition):
        return definition.__name__
    parts, name = str(getattr(definition, "__module__", "")).split("."), definition.__name__
    if parts == ["__main__"]:
        return name
    homes = [".".join(parts[: end + 1]) for end in range(len(parts))]
    found = (home for home in homes if getattr(sys.modules.get(home), name, None) is definition)
    return f"{next(found, homes[-1])}.{name}"


def _public(state: Mapping[str, Any], but: str = "") -> dict[str, Any]:
    return {name: value for name, value in state.items() if name[0] != "_" and name != but}


def _instance_digest(instance: Instance) -> str:
    problem = instance.problem
    parts = [problem.structure, problem.reward, problem.family, instance.source]
    return _digest(
        *(describe(part) for part in parts),
        *(problem.sense, repr(problem.unit_labels), repr(problem.arm_labels)),
        *(problem.units.starts, problem.units.arms, describe(problem.features), instance.means),
    )


def _digest(*pieces: str | np.ndarray) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        if isinstance(piece, np.ndarray):
            digest.update(f"{piece.shape}{piece.dtype}".encode())
            piece = repr(piece.tolist()) if piece.dtype.hasobject else np.ascontiguousarray(piece)
        digest.update(piece.encode(errors="replace") if isinstance(piece, str) else piece.tobytes())
        digest.update(b"\0")
    return digest.hexdigest()
