"""Kernels: the methods of a part that compiled code can call."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from combgym.compiled import threads
from combgym.compiled.diagnostics import CompileError, heading
from combgym.compiled.dispatch import jit
from combgym.compiled.part import Part

F = TypeVar("F", bound=Callable[..., Any])

_NO_LOCK = contextlib.nullcontext()


def kernel(body: F) -> F:
    """Mark a method of a Part as one that compiled code can call, with positional arguments."""
    machine_code: Any = jit(body)
    name = body.__name__
    is_parallel = hasattr(body, "is_parallel")  # a lock in the closure could not be pickled

    warmup = getattr(machine_code, "warmup", None)  # only a built-in kernel has one
    call_compiled = machine_code if warmup is None else warmup.machine_code

    @functools.wraps(body)
    def method(self: Part, *args: Any) -> Any:
        if warmup and not warmup.compiled and warmup.is_inlined():
            return body(self, *args)  # as between kernels in machine code: no check, and no copy
        if name in self._argument_checks:
            args = self._argument_checks[name](self, *args)
        kind: Any = self._numba_type_
        function: Any = body if kind is None else call_compiled
        for argument in args:
            if isinstance(argument, Part) and not argument.is_compiled:
                function = body
        if function is not body and warmup and kind._code not in warmup.compiled:
            function = body if warmup.is_inlined() else functools.partial(warmup.run, kind._code)
        # An array may be a view of the part's own buffer, which the next call overwrites.
        if function is body and not self._shares_buffers:
            result = body(self, *args)
            return result.copy() if type(result) is np.ndarray else result
        with _NO_LOCK if is_parallel else threads.TURN:
            try:
                result = function(self, *args)
            except (ValueError, SystemError) as error:
                _raise_plainly(error)
                raise
            return result.copy() if type(result) is np.ndarray else result

    # By the number that Numba gives each type.
    entry_points: dict[int, Any] = warmup.entry_points if warmup else {}

    @functools.wraps(body)
    def method_without_arguments(self: Part) -> Any:
        """Skips Numba's search for the version that fits, which costs more than a small round."""
        if (kind := self._numba_type_) is None:
            return method(self)
        if (entry_point := entry_points.get(kind._code)) is None:
            result = method(self)
            if not warmup or kind._code in warmup.compiled:
                entry_points[kind._code] = machine_code.overloads[(kind,)].entry_point
            return result
        with _NO_LOCK if is_parallel else threads.TURN:
            try:
                result = entry_point(self)
            except (ValueError, SystemError) as error:
                _raise_plainly(error)
                raise
            return result.copy() if type(result) is np.ndarray else result

    chosen: Any = (
        method_without_arguments if len(inspect.signature(body).parameters) == 1 else method
    )
    chosen.machine_code = machine_code
    return cast(F, chosen)


def _raise_plainly(error: BaseException) -> None:
    """Raise what lies behind an error that came through Numba, if that is something else."""
    if isinstance(error, CompileError):
        raise error.with_traceback(None) from None  # the frames are all Numba's
    # A Ctrl-C that came while machine code ran is raised as Numba hands the result back to
    # Python. Numba then replaces it by an error of its own.
    if str(error).startswith("subtype is NULL"):
        raise KeyboardInterrupt from None
    while isinstance(error, SystemError) and error.__context__:
        error = error.__context__
        if isinstance(error, KeyboardInterrupt):
            raise error from None


def required(stub: F) -> F:
    """Mark a method that subclasses must write: as a kernel, if they are compiled."""

    @functools.wraps(stub)
    def missing(self: Part, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define {heading(stub)}.")

    missing.is_required = True  # type: ignore[attr-defined]
    return cast(F, missing)


def checks_arguments_of(*kernels: str) -> Callable[[F], F]:
    """Mark a method that vets the arguments of these kernels whenever Python calls them.

    It takes a kernel's arguments and returns them as a tuple, converted as needed. It serves
    subclasses too. Calls from compiled code skip it, and so cost nothing.
    """

    def mark(check: F) -> F:
        check.checked_kernels = kernels  # type: ignore[attr-defined]
        return check

    return mark


def is_kernel(method: Any) -> bool:
    return hasattr(method, "machine_code")
