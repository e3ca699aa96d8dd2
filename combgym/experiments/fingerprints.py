"""Digests of users' code and of every value that it can reach, to tell whether runs are stale.

A needless difference costs the user a flag, and a missed one gives a wrong result. So everything
reachable counts, private or not, and whatever cannot be examined is reported as a doubt.
"""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib.metadata
import importlib.util
import inspect
import site
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from combgym.compiled import Part
from combgym.compiled.cache import is_ours
from combgym.compiled.warmup import Warmup
from combgym.envs.env import ADDED_BY_MAKE, BanditEnv
from combgym.envs.regret import RegretTracker
from combgym.instance import Instance
from combgym.problem import Problem

_ATOMS = frozenset({type(None), type(...), bool, int, float, complex, str, bytes, range})
_SITE_FOLDERS = (*site.getsitepackages(), site.getusersitepackages())
_STANDARD_FOLDER = Path(inspect.__file__).parent
_OUR_FILES = [Path(__file__).parents[2] / name / "__init__.py" for name in ("combgym", "agents")]
# Too large to read through, so known by their version.
_LIBRARIES = ("gymnasium", "networkx", "numba", "numpy", "pandas", "scipy", "torch")
# The usual ways to take in code or data during a run. No such list can be complete.
_OUTSIDE_INPUT = frozenset(
    {"open", "input", "eval", "exec", "globals", "__import__", "import_module", "environ", "getenv"}
    | {"load", "loadtxt", "genfromtxt", "fromfile", "read_text", "read_bytes", "read_csv"}
    | {"read_excel", "read_json", "read_parquet", "read_pickle"}
)
# What Python itself keeps in a class or a module. Some of it appears only on first use.
_BOOKKEEPING = frozenset(
    {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}
    | {"__annotations__", "__annotate_func__", "__annotations_cache__", "__dataclass_fields__"}
    | {"__dataclass_params__", "__builtins__", "__cached__", "__file__", "__loader__", "__path__"}
    | {"__spec__", "__warningregistry__"}
)
# The attributes of a BanditEnv that follow from its instance, or that `reset(seed=...)` replaces.
_TRANSIENT = frozenset(
    {"spec", "render_mode", "action_space", "observation_space"}
    | {"_world", "_drawn", "_has_played", "_np_random", "_np_random_seed"}
)
# The attributes in which a part refers to its problem, which is examined anyway.
_OF_THE_PROBLEM = ("_problem_labels", "_played_problem")


@dataclasses.dataclass(frozen=True)
class Fingerprint:
    """Equal digests mean equal code and values, unless `doubt` says what could not be examined."""

    digest: str
    doubt: str | None


def fingerprint(value: Any) -> Fingerprint:
    """The fingerprint of an agent's factory or of an environment. combgym's source is left out."""
    if type(value) is functools.partial and not (value.args or value.keywords):
        value = value.func  # as the command line gives an agent that has no options
    walk = _Walk()
    try:
        walk.add(value)
    except RecursionError:
        walk.doubts.append("holds values that are nested too deeply to compare")
    return Fingerprint(walk.digest.hexdigest()[:20], next(iter(walk.doubts), None))


class _Walk:
    """Feeds a digest with a value and, in turn, with all that the value refers to."""

    def __init__(self) -> None:
        self.digest, self.doubts = hashlib.sha256(), list[str]()
        self._seen: dict[int, tuple[int, Any]] = {}  # holding a value keeps its id from reuse

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind in _ATOMS or (kind in (list, tuple) and _ATOMS.issuperset(map(type, value))):
            self.digest.update(ascii(value).encode() + b"\0")
        elif id(value) in self._seen:
            self.digest.update(f"as {self._seen[id(value)][0]}\0".encode())
        else:
            if kind is not tuple:  # whether equal tuples are one object is up to Python
                self._seen[id(value)] = len(self._seen), value
            parts = self._parts(value)
            self.digest.update(f"{kind.__name__} of {len(parts)}\0".encode())
            for part in parts:
                self.add(part)

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple):
            return list(value)
        if kind in (dict, types.MappingProxyType):
            return list(value.items())
        if kind in (set, frozenset):  # their order differs from process to process
            return sorted(value, key=_sort_key)
        if kind is np.ndarray and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
        if inspect.ismodule(value):
            return [value.__name__, _installed(value.__name__) or _members(value)]
        if inspect.isclass(value):
            return _class_parts(value)
        if inspect.isfunction(value):
            return self._function_parts(value)
        if inspect.iscode(value):
            names = value.co_names, value.co_varnames, value.co_argcount, value.co_kwonlyargcount
            return [value.co_code, value.co_exceptiontable, value.co_consts, *names]
        return _callable_parts(value) or _environment_parts(value) or self._object_parts(value)

    def _function_parts(self, function: Any) -> list[Any]:
        captured = [_content(cell) for cell in function.__closure__ or ()]
        parts = [function.__qualname__, captured, function.__defaults__, function.__kwdefaults__]
        if origin := _installed(function.__globals__.get("__name__")):
            return [origin, *parts]
        used: dict[str, Any] = {}
        for step in _instructions(function.__code__):
            name = step.argval
            if step.opname == "IMPORT_NAME":
                used[f"import {name}"] = origin = _installed(name)
                if not origin:
                    self.doubts.append(f"imports {name or 'a module'} in {function.__qualname__}")
            elif step.opcode in dis.hasname:
                if name in _OUTSIDE_INPUT and not step.opname.startswith("STORE"):
                    self.doubts.append(f"uses `{name}` in {function.__qualname__}")
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    used[name] = function.__globals__.get(name)
        return [function.__code__, used, _members(function), *parts]

    def _object_parts(self, value: Any) -> list[Any]:
        """What pickle would store of it."""
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # an object may refuse in any way
            self.doubts.append(f"holds a {type(value).__name__}, which cannot be compared")
            return [type(value)]
        if isinstance(recipe, str):  # a name, such as that of a ufunc or of a cached function
            home = _installed(getattr(value, "__module__", None))
            wrapped = getattr(value, "__wrapped__", None)
            if not (home or wrapped or isinstance(value, np.ufunc)):
                self.doubts.append(f"uses {recipe}, whose code cannot be read")
            return [recipe, home, wrapped]
        return [type(value), *(list(p) if isinstance(p, Iterator) else p for p in recipe)]


def _class_parts(cls: type) -> list[Any]:
    origin = _installed(cls.__module__)
    if is_ours(cls):  # a method may have been replaced since it was imported
        methods = (m for base in cls.__mro__ for m in vars(base).values() if inspect.isfunction(m))
        return [cls.__module__, cls.__name__, [m for m in methods if not is_ours(m)]]
    is_made_at_run_time = "<locals>" in cls.__qualname__ or issubclass(cls, Part)
    if origin and not is_made_at_run_time:
        return [origin, cls.__module__, cls.__qualname__]
    return [cls.__qualname__, cls.__bases__, type(cls), _members(cls)]


def _callable_parts(value: Any) -> list[Any]:
    """The Python functions inside a method, a property or one of Numba's functions."""
    if isinstance(value, staticmethod | classmethod | types.MethodType):
        return [value.__func__, getattr(value, "__self__", None)]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, Warmup):  # the rest of it is timings
        return [value.body]
    function = inspect.getattr_static(value, "py_func", None)
    return [function] if inspect.isfunction(function) else []


def _environment_parts(value: Any) -> list[Any]:
    """An environment's objects, without their caches and what `reset` replaces."""
    if isinstance(value, BanditEnv):
        return [type(value), *(item for item in vars(value).items() if item[0] not in _TRANSIENT)]
    if isinstance(value, Instance):
        return [type(value), value.problem, value.means, value.source]
    if isinstance(value, Problem):
        names = ("structure", "reward", "family", "sense", "features", "unit_labels", "arm_labels")
        return [
            value.context_shape,
            *filter(None, (value.feature_names, value.context_names)),
            value.units.starts,
            value.units.arms,
            *(getattr(value, name) for name in names),
        ]
    if isinstance(value, RegretTracker):
        return [value.share]
    if isinstance(value, Part):
        if is_ours(type(value)) and hasattr(value, "definition"):
            return [type(value), value.definition()]
        state = value.__getstate__().items()
        left_out = {*value.scratch_fields, *_OF_THE_PROBLEM}
        return [type(value), *(item for item in state if item[0] not in left_out)]
    if type(value) in ADDED_BY_MAKE:
        return [value.env]
    if isinstance(value, gymnasium.Wrapper):
        return [type(value), *(item for item in vars(value).items() if item[0] != "_cached_spec")]
    return []


def _installed(module: str | None) -> str | None:
    """What identifies the installed package that holds a module; None for the user's own files."""
    package = (module or "").partition(".")[0]
    if package in ("", "__main__"):
        return None
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(package), "origin", None)
    if file is None or file in ("built-in", "frozen"):
        return package if package in sys.stdlib_module_names else None
    if Path(file) in _OUR_FILES:
        return package
    if any(map(Path(file).is_relative_to, _SITE_FOLDERS)):
        return _package_digest(package, Path(file))
    return package if Path(file).is_relative_to(_STANDARD_FOLDER) else None


@functools.cache
def _package_digest(package: str, file: Path) -> str:
    if package in _LIBRARIES:
        return f"{package} {importlib.metadata.version(package)}"
    digest = hashlib.sha256()
    for path in sorted(file.parent.rglob("*")) if file.stem == "__init__" else [file]:
        if path.suffix in (".py", ".so", ".pyd"):
            digest.update(path.read_bytes())
    return f"{package} {digest.hexdigest()}"


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the functions and comprehensions within it."""
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _instructions(inner)


def _members(owner: Any) -> list[tuple[str, Any]]:
    return [(name, vars(owner)[name]) for name in sorted(vars(owner).keys() - _BOOKKEEPING)]


def _content(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # the variable has not been assigned
        return None


def _sort_key(item: Any) -> str:
    return repr(item) if type(item) in _ATOMS else fingerprint(item).digest
