"""Fields: the attributes that a part shares with its kernels, each in a slot of its memory."""

import contextlib
import functools
import inspect
import numbers
import sys
from typing import Any

import numba
import numpy as np

from combgym.compiled.diagnostics import CompileError

SLOT = 4  # words: a number, or an address and up to three dimensions

_NUMBERS: dict[Any, type] = {int: int, float: float, bool: bool}
_NUMBERS |= {np.int64: int, np.float64: float, np.bool_: bool}
_NUMBA_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}


class Memory:
    """The block of words that compiled code sees in place of an object."""

    def _allocate_memory(self, fields: int) -> None:
        self._memory = np.zeros(SLOT * fields + 1, np.int64)
        self._ints, self._floats = self._memory.data, self._memory.view(np.float64).data
        self._address = self._memory.ctypes.data
        self._blocks: dict[str, list[np.ndarray]] = {}  # those of the fields that are tuples

    @functools.cached_property
    def _size(self) -> int:
        """How many array entries its kernels can reach."""
        size, seen, unseen = 0, set(), list[Any]([self])
        while unseen:
            if id(value := unseen.pop()) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, Memory):
                unseen += [vars(value)[name] for name in value._blocks]
            elif type(value) is tuple:
                unseen += value
            elif isinstance(value, np.ndarray):
                size += value.size
        return size


class Number:
    """A field annotated as int, float or bool. Both Python and kernels can assign to it."""

    def __init__(self, name: str, word: int, kind: type) -> None:
        self.name, self.word, self.kind = name, word, kind

    def __get__(self, part: Any, owner: type) -> Any:
        if part is None:
            return self
        if self.kind is float:
            return part._floats[self.word]
        return part._ints[self.word] if self.kind is int else part._ints[self.word] != 0

    def __set__(self, part: Any, value: Any) -> None:
        is_number = isinstance(value, int | float | np.bool_ | numbers.Real)
        if not is_number or (self.kind is int and value % 1):
            raise CompileError(
                f"{type(part).__name__}.{self.name} is annotated as {self.kind.__name__}, and "
                f"cannot hold {value!r:.40}. Change the value or the annotation."
            )
        (part._floats if self.kind is float else part._ints)[self.word] = self.kind(value)

    def numba_type(self, part: Any) -> Any:
        return _NUMBA_TYPES[self.kind]


class Reference:
    """Any other field. Python keeps its value alive, and only Python can replace it."""

    def __init__(self, name: str, word: int) -> None:
        self.name, self.word = name, word

    def __set__(self, part: Any, value: Any) -> None:
        state, title = vars(part), f"{type(part).__name__}.{self.name}"
        value = _shareable(title, value)
        if state.get("_numba_type_") and type_of(value) != type_of(state[self.name]):
            raise TypeError(f"{title} cannot change type once in use.")
        blocks: list[np.ndarray] = []
        words = _words(value, blocks)
        state[self.name], part._blocks[self.name] = value, blocks
        part._memory[self.word : self.word + len(words)] = words

    def numba_type(self, part: Any) -> Any:
        """None if the value is a plain Python object."""
        if self.name not in vars(part):
            raise CompileError(
                f"The field {type(part).__name__}.{self.name} has no value. Set it in __init__, "
                "and call super().__init__ there."
            )
        return type_of(vars(part)[self.name])


def declared_fields(cls: type) -> dict[str, Number | Reference]:
    """A field for each name that a class or a base annotates, unless one calls it a ClassVar."""
    annotations = [
        (name, _evaluated(annotation, base))
        for base in reversed(cls.__mro__)
        for name, annotation in inspect.get_annotations(base).items()
    ]
    constants = {name for name, annotation in annotations if "ClassVar" in str(annotation)}
    fields: dict[str, Number | Reference] = {}
    for name, annotation in dict(annotations).items():
        if name not in constants:
            word, kind = SLOT * len(fields), _NUMBERS.get(annotation)
            fields[name] = Number(name, word, kind) if kind else Reference(name, word)
    return fields


def _evaluated(annotation: Any, cls: type) -> Any:
    """What an annotation stands for. `from __future__ import annotations` makes each one text."""
    namespace = {"np": np} | getattr(sys.modules.get(cls.__module__), "__dict__", {})
    with contextlib.suppress(NameError, AttributeError, TypeError):  # as for a later class
        while isinstance(annotation, str):
            annotation = eval(annotation, namespace)
    return annotation


def _shareable(title: str, value: Any) -> Any:
    """`value`, with any array in it laid out as kernels expect."""
    if type(value) is tuple:
        return tuple(_shareable(title, item) for item in value)
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim >= SLOT:
        raise CompileError(
            f"{title} has {value.ndim} dimensions, and a field can have at most {SLOT - 1}. "
            "Merge two of its axes with reshape."
        )
    return np.require(np.asarray(value), requirements=["C", "W", "A"])


def _number_kind(value: Any) -> type | None:
    if isinstance(value, bool | np.bool_):
        return bool
    if isinstance(value, int | np.integer):
        return int if -(2**63) <= value < 2**63 else None
    return float if isinstance(value, float | np.floating) else None


def _words(value: Any, blocks: list[np.ndarray]) -> list[int]:
    """What a slot holds for a value. A tuple gets a block of slots, which joins `blocks`."""
    if isinstance(value, np.ndarray):
        return [value.ctypes.data, *value.shape]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.ctypes.bit_generator.value or 0]
    if type(value) is tuple:
        blocks.append(block := np.zeros((len(value), SLOT), np.int64))
        for slot, item in zip(block, value, strict=True):
            words = _words(item, blocks)
            slot[: len(words)] = words
        return [block.ctypes.data]
    if kind := _number_kind(value):
        return [int(np.float64(value).view(np.int64) if kind is float else value)]
    return [value._address] if isinstance(value, Memory) else []


def type_of(value: Any) -> Any:
    """The Numba type of a value, or None for a plain Python object."""
    if isinstance(value, Memory):
        return value._numba_type_  # type: ignore[attr-defined]
    if type(value) is tuple:
        kinds = [type_of(item) for item in value]
        return None if None in kinds else numba.types.Tuple(kinds)
    if isinstance(value, np.ndarray):
        return numba.typeof(value) if value.dtype.kind in "biufc" else None
    if value is None or isinstance(value, np.random.Generator):
        return numba.typeof(value)
    return _NUMBA_TYPES.get(_number_kind(value))  # type: ignore[arg-type]


def size_of(value: Any) -> int:
    """How many array entries a kernel can reach through an argument."""
    if isinstance(value, Memory):
        return value._size
    return value.size if isinstance(value, np.ndarray) else 0
