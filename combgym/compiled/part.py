"""Parts: objects whose fields and kernel methods are shared with compiled code."""

import copy
import functools
import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numba

from combgym.compiled.cache import is_ours
from combgym.compiled.diagnostics import CompileError
from combgym.compiled.fields import Memory, Number, Reference, declared_fields
from combgym.compiled.lowering import Field, PartType

P = TypeVar("P", bound=type["Part"])
Names = Sequence[str] | Mapping[str, str]

_PRIVATE = ("_memory", "_ints", "_floats", "_address", "_blocks", "_size", "_numba_type_")


class Part(Memory):
    """The base of structures, rewards, families, oracles and agents.

    A subclass marked `@compiled` runs its `@kernel` methods as machine code, provided that
    every part that it holds does too. Otherwise the same bodies run as plain Python.

    A part that learns declares what an agent file must hold. Each class adds to its bases' lists.
    """

    #: The attributes that hold what was learnt; or a dict from each key in the file to its
    #: attribute, which can then be renamed. One that is a part stands for that part's state.
    state_fields: ClassVar[Names] = ()
    #: Those of them that are arrays whose first axis can change length.
    growing_fields: ClassVar[Names] = ()
    #: The attributes that change but need no saving: buffers, and what `after_load` rebuilds.
    scratch_fields: ClassVar[Names] = ()

    #: Whether its kernels use buffers of a Problem, so that threads take turns even in Python.
    _shares_buffers: ClassVar[bool] = False
    _fields: ClassVar[dict[str, Number | Reference]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _argument_checks: ClassVar[dict[str, Callable[..., tuple[Any, ...]]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._argument_checks = {
            name: method
            for base in reversed(cls.__mro__)
            for method in vars(base).values()
            for name in getattr(method, "checked_kernels", ())
        }

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._allocate_memory(len(cls._fields))
        for name, value in cls._defaults.items():
            if getattr(cls, name) is cls._fields[name]:  # unless a plain subclass has its own
                setattr(self, name, copy.copy(value))
        return self

    @property
    def is_compiled(self) -> bool:
        """Whether this part's kernels run as machine code, once that pays."""
        return self._numba_type_ is not None

    def after_load(self) -> None:
        """Check a state that was just read from a file, and rebuild what follows from it.

        Raise ValueError if kernels could not rely on it. The parts that it holds come first.
        """

    @functools.cached_property
    def _numba_type_(self) -> PartType | None:
        cls = type(self)
        if numba.config.DISABLE_JIT or not is_marked_compiled(cls):
            return None
        fields = {}
        for name, field in cls._fields.items():
            if (kind := field.numba_type(self)) is None:
                _warn_of_plain_value(cls, name, getattr(self, name))
                return None
            fields[name] = Field(field.word, kind, isinstance(field, Number))
        return PartType(cls, fields)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in _PRIVATE}
        numbers = (name for name, field in self._fields.items() if isinstance(field, Number))
        return state | {name: getattr(self, name) for name in numbers}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)


def compiled(cls: P) -> P:
    """Share the annotated attributes of a Part, and of its bases, with its kernels.

    Kernels may assign to a field that is annotated as int, float or bool, which starts at zero.
    Any other field holds an array, a generator, a part, a constant or a tuple of these. Only
    Python may replace it, and only by a value of the same type.
    """
    if not (isinstance(cls, type) and issubclass(cls, Part)):
        raise CompileError(
            f"@compiled cannot take {getattr(cls, '__name__', cls)!r:.60}. Give it a subclass of "
            "agents.Agent, Structure, Reward, Family or Part. For a function, use @jit."
        )
    cls._fields, cls._defaults = declared_fields(cls), dict(cls._defaults)
    for name, field in cls._fields.items():
        default = inspect.getattr_static(cls, name, field)
        if not hasattr(default, "__get__") and not isinstance(default, Reference):
            cls._defaults[name] = default
        setattr(cls, name, field)
    return cls


def is_marked_compiled(cls: type) -> bool:
    """Whether this very class, and not just a base, has `@compiled`."""
    return "_fields" in vars(cls)


def _warn_of_plain_value(cls: type, name: str, value: Any) -> None:
    """A plain Python part is a choice, but a list or a dict in a field is probably a slip."""
    if not is_ours(cls) and not isinstance(value, Part):
        warnings.warn(
            f"{cls.__name__} runs as plain Python, because its field {name!r} holds a "
            f"{type(value).__name__}. Use a numeric array, or take the annotation away.",
            stacklevel=4,
        )
