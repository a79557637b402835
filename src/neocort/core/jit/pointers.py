"""How compiled code sees a `Struct`: one pointer to a table of 64-bit slots.

A number takes one slot, a nested struct one (its table's address), and an array one for its
address and one for each dimension. A tuple of structs is a table of its length and their addresses.
Numba's own `structref` counts a reference at each access, and its named tuples copy every array
descriptor at each call; both cost more than the short functions of a kernel do.
"""

import operator
import zlib
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, type_callable, unbox
from numba.np.arrayobj import populate_array

_SLOT = ir.IntType(64)
_POINTER = ir.IntType(8).as_pointer()


class StructType(types.Type):
    """The Numba type of a struct: each field's name, type and first slot."""

    def __init__(self, name: str, fields: dict[str, tuple[Any, int]]) -> None:
        self.fields = fields
        super().__init__(f"{name}_{zlib.crc32(repr(fields).encode()):08x}")


class StructTupleType(types.Type):
    """The Numba type of a tuple of like structs, of any length."""

    def __init__(self, item: StructType) -> None:
        self.item = item
        super().__init__(f"{item}_tuple")


register_model(StructType)(models.OpaqueModel)
register_model(StructTupleType)(models.OpaqueModel)


def _slot(builder: Any, table: Any, index: Any, kind: Any) -> Any:
    slots = builder.bitcast(table, _SLOT.as_pointer())
    return builder.bitcast(builder.gep(slots, [index]), kind.as_pointer())


def _constant(builder: Any, table: Any, index: Any, kind: Any) -> Any:
    """Load a slot that only Python changes, so that LLVM may lift the load out of loops."""
    value = builder.load(_slot(builder, table, index, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@unbox(StructType)
def _unbox(_: StructType, struct: Any, boxer: Any) -> Any:
    address = boxer.pyapi.object_getattr_string(struct, "_address")
    table = boxer.pyapi.long_as_voidptr(address)
    boxer.pyapi.decref(address)
    return NativeValue(table)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][0] if name in struct.fields else None


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: StructType, table: Any, name: str) -> Any:
    kind, first = struct.fields[name]
    if isinstance(kind, types.Number):
        return builder.load(_slot(builder, table, _SLOT(first), context.get_value_type(kind)))
    if not isinstance(kind, types.Array):
        return _constant(builder, table, _SLOT(first), _POINTER)
    element = context.get_data_type(kind.dtype)
    shape = [_constant(builder, table, _SLOT(first + 1 + axis), _SLOT) for axis in range(kind.ndim)]
    strides = [_SLOT(context.get_abi_sizeof(element))]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    array = context.make_array(kind)(context, builder)
    data = _constant(builder, table, _SLOT(first), element.as_pointer())
    populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, first = signature.args[0].fields[name]
    if not isinstance(kind, types.Number):
        raise TypeError(f"compiled code can assign only numbers to a struct, not {name}")
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    builder.store(value, _slot(builder, arguments[0], _SLOT(first), value.type))


@type_callable(len)
def _type_length(_: Any) -> Any:
    return lambda structs: types.int64 if isinstance(structs, StructTupleType) else None


@lower_builtin(len, StructTupleType)
def _length(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _constant(builder, arguments[0], _SLOT(0), _SLOT)


@type_callable(operator.getitem)
def _type_item(_: Any) -> Any:
    return lambda structs, index: structs.item if isinstance(structs, StructTupleType) else None


@lower_builtin(operator.getitem, StructTupleType, types.Integer)
def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return _constant(builder, arguments[0], builder.add(index, _SLOT(1)), _POINTER)
