"""Functions that turn into machine code when it pays."""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import errors, registry, sigutils, types

from combgym.compiled import diagnostics, nested, pipeline, waiting
from combgym.compiled.cache import enable_cache, is_ours, private_hooks
from combgym.compiled.diagnostics import CompileError
from combgym.compiled.warmup import Warmup

F = TypeVar("F", bound=Callable[..., Any])

_REFUSALS = (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError)


def jit(function: F) -> F:
    """Compile a function of numbers, arrays and generators. Kernels can call it.

    A function of your own is compiled on first use, and every array index in it is checked.
    """
    if numba.config.DISABLE_JIT:
        return function
    # Inlining lets LLVM see that a part's arrays have no owner, and drop their reference counts.
    options = {"nopython": True, "error_model": "numpy", "forceinline": True}
    options |= {"no_cfunc_wrapper": True, "boundscheck": not is_ours(function)}
    options |= {"nogil": hasattr(function, "is_parallel")}
    if not is_ours(function):
        return cast(F, _Dispatcher(function, {}, options))
    dispatcher = _BuiltIn(function, {}, options, pipeline.Compiler)
    enable_cache(dispatcher)
    return cast(F, dispatcher)


@functools.cache
def with_bounds_checks(dispatcher: Any) -> Any:
    """The same function, compiled so that it checks every array index."""
    if dispatcher.targetoptions["boundscheck"]:
        return dispatcher
    options = dispatcher.targetoptions | {"boundscheck": True}
    return _BuiltIn(dispatcher.py_func, {}, options, pipeline.Compiler)


class _Dispatcher(registry.CPUDispatcher):
    """Numba's dispatcher, with refusals in words."""

    constants: str | None = None  # `constants_of` the function when it was last looked at

    def compile(self, sig: Any) -> Any:
        function, arguments = self.py_func, tuple(sigutils.normalize_signature(sig)[0])
        is_new = arguments not in self.overloads
        try:
            with waiting.compiling():
                entry_point = super().compile(sig)
        except errors.ForceLiteralArg:  # not a refusal: Numba asks itself to try again
            raise
        except _REFUSALS as error:
            refusal = diagnostics.unsupported(function, error)
            refusal.call = diagnostics.call_text(function, arguments) if is_ours(function) else None
            raise refusal from None
        except CompileError as error:
            if error.call and not is_ours(function):
                raise diagnostics.bad_call(function, error.call) from None
            error.call = error.call and diagnostics.call_text(function, arguments)
            raise
        if is_new and not is_ours(function):
            try:
                diagnostics.check_assignments(function, self.overloads[arguments])
            except CompileError:
                self._reset_overloads()
                raise
            diagnostics.warn_of_unseeded_draws(function, self.overloads[arguments])
        return entry_point


class _BuiltIn(_Dispatcher):
    """A built-in function, which has machine code of its own only if Python calls it."""

    def __call__(self, *args: Any) -> Any:
        if None in self.warmup.compiled:
            return super().__call__(*args)
        return self.py_func(*args) if self.warmup.is_inlined() else self.warmup.run(None, *args)

    @functools.cached_property
    def warmup(self) -> Warmup:
        return Warmup(self.py_func, super().__call__, self._is_cached)

    def _is_cached(self, *args: Any) -> bool:
        with private_hooks():
            signature = tuple(map(self.typeof_pyval, args))
            return self._cache.path(signature, self.targetctx.codegen()).exists()
        return False

    @functools.cached_property
    def _nested(self) -> "_Nested":
        dispatcher = _Nested(self.py_func, {}, self.targetoptions, nested.Compiler)
        enable_cache(dispatcher, nested.Linkable)
        return dispatcher

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile the function again for each constant that it is called with.
        constants = types.IntegerLiteral | types.BooleanLiteral
        args = [types.unliteral(kind) if isinstance(kind, constants) else kind for kind in args]
        with private_hooks("compile quickly"):
            return self._nested.get_call_template(args, kws)
        return super().get_call_template(args, kws)

    def get_overload(self, sig: Any) -> Any:
        with contextlib.suppress(KeyError):  # compiled the slow way, for want of a private hook
            return self._nested.get_overload(sig)
        return super().get_overload(sig)


class _Nested(_Dispatcher):
    """A built-in function as compiled code calls it. Python cannot."""

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres


def constants_of(dispatcher: Any, callers: tuple[Any, ...] = ()) -> str:
    """A digest of the outer variables that a user's function reads, itself or through others.

    Machine code freezes their values. When a notebook changes one, this digest changes the type
    of each new part, so its kernels compile again. `@jit` functions that read it are reset here.
    """
    digest = hashlib.sha256()
    for value in _outer_values(dispatcher.py_func):
        if isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | str | tuple | np.number):
            digest.update(repr(value).encode())
        elif isinstance(value, _Dispatcher) and value not in (dispatcher, *callers):
            constants = (
                "" if is_ours(value.py_func) else constants_of(value, (dispatcher, *callers))
            )
            if value.constants not in (None, constants):
                value.recompile()
            value.constants = constants
            digest.update(f"{id(value)} {constants}".encode())
    return digest.hexdigest()


def _outer_values(function: Any) -> Iterator[Any]:
    """The globals and closure variables that a function names, and attributes such as config.c."""
    names = list(_names(function.__code__))
    values = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # a variable that has no value yet
            values.append(cell.cell_contents)
    yield from values
    for module in filter(inspect.ismodule, values):
        yield from (vars(module).get(name) for name in names)


def _names(code: Any) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
