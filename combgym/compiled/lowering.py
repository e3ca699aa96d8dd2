"""How Numba sees a Part: a bare pointer to a block of words, with a slot for each field.

Python owns the block and all that it points to. Compiled code therefore counts no references,
which would otherwise cost more than the arithmetic of a small round.
"""

import functools
import hashlib
import inspect
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np import numpy_support

from combgym.compiled import diagnostics
from combgym.compiled.cache import is_ours
from combgym.compiled.dispatch import constants_of, with_bounds_checks
from combgym.compiled.fields import SLOT

_WORD = ir.IntType(64)


class Field(NamedTuple):
    word: int
    kind: types.Type
    is_assignable: bool


class PartType(types.Type):
    """A class and the types of its fields. Each combination is compiled separately."""

    def __init__(self, cls: type, fields: dict[str, Field]) -> None:
        self.cls, self.fields = cls, fields
        self.ours = is_ours(cls) and all(map(_is_ours, (f.kind for f in fields.values())))
        identity = f"{cls.__module__} {[(name, field.kind) for name, field in fields.items()]}"
        if not is_ours(cls):  # a notebook can redefine the class, or a constant that it reads
            members = (m for base in cls.__mro__ if not is_ours(base) for m in vars(base).values())
            kernels = [m.machine_code for m in members if hasattr(m, "machine_code")]
            identity += f" {id(cls)} {[constants_of(code) for code in kernels]}"
        super().__init__(f"{cls.__name__}_{hashlib.sha256(identity.encode()).hexdigest()[:16]}")


def _is_ours(kind: types.Type) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_ours, kind))
    return getattr(kind, "ours", True)


@register_model(PartType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, part: PartType) -> None:
        super().__init__(manager, part, _WORD)


@unbox(PartType)
def _unbox(part: PartType, obj: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(obj, "_address")
    word = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return NativeValue(word)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        if name in part.fields:
            return part.fields[name].kind
        if not hasattr(getattr(part.cls, name, None), "machine_code"):
            raise diagnostics.not_shared(part.cls, name)
        _lower_method(name)

        class Method(templates.AbstractTemplate):
            key = (PartType, name)

            def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
                diagnostics.check_arguments(part.cls, name, len(args), kws)
                args = (part, *map(types.unliteral, args))
                signature = _method(part, name).get_call_type(self.context, args, kws)
                if not is_ours(part.cls):
                    diagnostics.check_result(part.cls, name, signature.return_type)
                return signature.as_method()

        return types.BoundFunction(Method, part)


def _method(part: PartType, name: str) -> types.Dispatcher:
    return types.Dispatcher(getattr(part.cls, name).machine_code)


@functools.cache
def _lower_method(name: str) -> None:
    """Let compiled code call the kernels that have this name."""

    @lower_builtin((PartType, name), PartType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        # Only users' functions check bounds. What they call must be as safe as a call from Python.
        method, is_for_user = getattr(sig.args[0].cls, name), context.enable_boundscheck
        code, takes_index = method.machine_code, _takes_index(method)
        if is_for_user and takes_index:
            code = with_bounds_checks(code)
            code.get_call_template(sig.args, {})  # compiles it
        function = context.get_function(types.Dispatcher(code), sig)
        context.add_linking_libs(getattr(function, "libs", ()))
        result, kind = function(builder, args), sig.return_type
        if is_for_user and isinstance(kind, types.Array) and not takes_index:
            return _copied(context, builder, kind, result)  # it may be a buffer that is used again
        return result


def _takes_index(method: Any) -> bool:
    return list(inspect.signature(method).parameters)[1:2] in (["arm"], ["unit"])


def _copied(context: Any, builder: Any, kind: types.Array, array: Any) -> Any:
    fresh = kind.copy(layout="C", readonly=False)
    copy = context.compile_internal(builder, _copy, fresh(kind), [array])
    context.nrt.decref(builder, kind, array)
    return context.cast(builder, copy, fresh, kind)


def _copy(array: Any) -> Any:
    return array.copy()


def _pointer(builder: Any, address: Any, word: int, kind: Any = _WORD) -> Any:
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [_WORD(word)])


@lower_getattr_generic(PartType)
def _get(context: Any, builder: Any, part: PartType, address: Any, name: str) -> Any:
    return _load(context, builder, part.fields[name].kind, address, part.fields[name].word)


def _load(context: Any, builder: Any, kind: types.Type, address: Any, word: int) -> Any:
    if kind == types.none:
        return context.get_dummy_value()
    if kind == types.float64:
        return builder.load(_pointer(builder, address, word, ir.DoubleType()))
    first = builder.load(_pointer(builder, address, word))
    if isinstance(kind, types.Array):
        shape = [builder.load(_pointer(builder, address, word + 1 + i)) for i in range(kind.ndim)]
        return unowned_array(context, builder, kind, first, shape)
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return _generator(context, builder, kind, first)
    if isinstance(kind, types.BaseTuple):
        items = [_load(context, builder, item, first, SLOT * i) for i, item in enumerate(kind)]
        return context.make_tuple(builder, kind, items)
    return builder.trunc(first, cgutils.bool_t) if kind == types.boolean else first


@lower_setattr_generic(PartType)
def _set(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    word, kind, is_assignable = sig.args[0].fields[name]
    if not is_assignable:
        raise diagnostics.not_assignable(sig.args[0].cls, name)
    stored = types.int64 if kind == types.boolean else kind
    value = context.cast(builder, args[1], sig.args[1], stored)
    builder.store(value, _pointer(builder, args[0], word, value.type))


def unowned_array(
    context: Any, builder: Any, kind: types.Array, data: Any, shape: list[Any]
) -> Any:
    """Numba's header of an array: no owner, the count and size of items, data, shape, strides."""
    layout = context.get_value_type(kind)
    strides = [_WORD(numpy_support.as_dtype(kind.dtype).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    count = functools.reduce(builder.mul, shape) if shape else _WORD(1)
    array = builder.insert_value(layout(None), count, 2)
    array = builder.insert_value(array, strides[-1], 3)
    array = builder.insert_value(array, builder.inttoptr(data, layout.elements[4]), 4)
    for axis, length in enumerate(shape):
        array = builder.insert_value(array, length, [5, axis])
        array = builder.insert_value(array, strides[axis], [6, axis])
    return array


def _generator(context: Any, builder: Any, kind: Any, bitgen: Any) -> Any:
    """Unpack NumPy's `bitgen_t`: a state, then the functions that advance it."""
    source_type = context.data_model_manager[kind].get_member_fe_type("bit_generator")
    source = cgutils.create_struct_proxy(source_type)(context, builder)
    members = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
    for word, member in enumerate(members):
        setattr(source, member, builder.load(_pointer(builder, bitgen, word)))
    generator = cgutils.create_struct_proxy(kind)(context, builder)
    generator.bit_generator = source._getvalue()
    return generator._getvalue()
