"""SIMD: thirty-two array elements as one value, for compiled code.

`load` gives lanes. Arithmetic works lane by lane, in the element's own width, with other lanes or
a number. A comparison gives a mask: an integer with one bit for each lane. LLVM maps all of it to
the vector instructions that the processor has. Loops written this way do not depend on the
automatic vectoriser, which widens small integers and cannot produce masks.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32


def padded(count: int) -> int:
    """`count`, rounded up to whole lanes."""
    return -(-count // LANES) * LANES


class LanesType(types.Type):
    """The Numba type of `LANES` elements of one type."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"lanes_of_{element}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.element].get_value_type(), LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the lanes lie that the first two arguments, a row and a start, name."""
    kind = signature.args[0]
    row, start = context.make_array(kind)(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, row.nitems)
    vector = context.get_value_type(LanesType(kind.dtype))
    return builder.bitcast(builder.gep(row.data, [start]), vector.as_pointer())


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def splat(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector that holds `value` so many times."""
    empty, word = ir.VectorType(value.type, count)(None), ir.IntType(32)
    first = builder.insert_element(empty, value, word(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(word, count)(None))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    """`value` as lanes: a number is repeated in each."""
    if kind == lanes:
        return value
    return splat(builder, context.cast(builder, value, kind, lanes.element), LANES)


def _compare(builder: Any, lanes: LanesType, relation: str, left: Any, right: Any) -> Any:
    if isinstance(lanes.element, types.Float):
        return builder.fcmp_ordered(relation, left, right)
    return (builder.icmp_signed if lanes.element.signed else builder.icmp_unsigned)(relation, left, right)


@intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """`row[start : start + LANES]`, from a C-ordered array read as flat."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return (LanesType(row.dtype)(row, types.int64), emit) if row.layout == "C" else None


@intrinsic
def store(_: Any, row: Any, start: Any, value: Any) -> Any:
    """`row[start : start + LANES] = value`, which is lanes or a number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _spread(context, builder, arguments[2], value, LanesType(row.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return (types.none(row, types.int64, value), emit) if row.layout == "C" else None


@intrinsic
def prefetch(_: Any, row: Any, start: Any) -> Any:
    """Start to bring `row[start]` into the cache. A start out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(row)(context, builder, arguments[0]).data
        address, word = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), ir.IntType(32)
        hints = word(0), word(3), word(1)  # to read, kept close, as data
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)
        return context.get_dummy_value()

    return types.none(row, types.int64), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """The lanes of `chosen` where `mask` has a bit, and of `other` (or that number) elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(
            builder.trunc(arguments[0], ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES)
        )
        return builder.select(flags, arguments[1], _spread(context, builder, arguments[2], other, chosen))

    return chosen(types.int64, chosen, other), emit


@intrinsic
def gather(_: Any, table: Any, row: Any, start: Any) -> Any:
    """The mask of the flags `table[row[start : start + LANES]]`, each of which is 0 or 1."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = context.make_array(table)(context, builder, arguments[0])
        indices = _address(context, builder, types.none(row), arguments[1:])
        word, width = ir.IntType(64), row.dtype.bitwidth
        words, together = builder.bitcast(indices, word.as_pointer()), 64 // width
        lanes = ir.VectorType(ir.IntType(8), LANES)(None)
        for lane in range(LANES):
            if lane % together == 0:  # loads are what limits this, so one fetches several indices
                packed = builder.load(builder.gep(words, [word(lane // together)]), align=1)
            index = builder.and_(builder.lshr(packed, word(lane % together * width)), word(2**width - 1))
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, index, flags.nitems)
            lanes = builder.insert_element(lanes, builder.load(builder.gep(flags.data, [index])), word(lane))
        return _mask(builder, builder.icmp_signed(">", lanes, lanes.type(None)))

    return types.int64(table, row, types.int64), emit


@intrinsic
def least(_: Any, lanes: Any) -> Any:
    """The least of lanes of integers that are not negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = arguments[0].type.element
        found = call(builder, f"llvm.vector.reduce.umin.v{LANES}{element}", element, *arguments)
        return builder.zext(found, ir.IntType(64))

    return types.int64(lanes), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of lanes of floats. Halves are added to each other, so every machine rounds alike."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, word = arguments[0], ir.IntType(32)
        while half := sums.type.count // 2:
            picks = (
                ir.VectorType(word, half)([*map(word, range(start, start + half))]) for start in (0, half)
            )
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, pick) for pick in picks))
        return builder.extract_element(sums, word(0))

    return lanes.element(lanes), emit


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _define(function: Any, emit: Callable[[Any, LanesType, Any, Any], Any], result: Any = None) -> None:
    """Let `function` take lanes with like lanes or with a number."""

    def typer(left: Any, right: Any) -> Any:
        lanes, other = (left, right) if isinstance(left, LanesType) else (right, left)
        if isinstance(lanes, LanesType) and (other == lanes or isinstance(other, types.Number)):
            return result or lanes
        return None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, LanesType))
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, lanes, *(_spread(context, builder, value, kind, lanes) for value, kind in pairs))

    type_callable(function)(lambda _: typer)
    for kinds in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *kinds)(lower)


def _arithmetic(function: Any, instruction: str) -> None:
    def emit(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        return getattr(builder, "f" * isinstance(lanes.element, types.Float) + instruction)(left, right)

    _define(function, emit)


def _comparison(function: Any, relation: str) -> None:
    _define(function, lambda b, lanes, x, y: _mask(b, _compare(b, lanes, relation, x, y)), types.int64)


def _extreme(function: Any, relation: str) -> None:
    _define(function, lambda b, lanes, x, y: b.select(_compare(b, lanes, relation, x, y), x, y))


_arithmetic(operator.add, "add")
_arithmetic(operator.sub, "sub")
_arithmetic(operator.mul, "mul")
_arithmetic(operator.truediv, "div")
_arithmetic(operator.or_, "or_")
_define(operator.rshift, lambda b, lanes, x, y: b.ashr(x, y) if lanes.element.signed else b.lshr(x, y))
_comparison(operator.eq, "==")
_comparison(operator.gt, ">")
_comparison(operator.ge, ">=")
_comparison(operator.lt, "<")
_extreme(min, "<")
_extreme(max, ">")
