"""The matrix product, for compiled code.

Each sum is taken in order, so a row's result does not depend on the rows beside it or on threads.
BLAS promises neither, and one call to it costs more than a small network's whole step.
"""

from itertools import chain
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neocort.core.arrays import Reals
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import call, splat

_VECTOR_BYTES = 32
_DEPTH = 64  # terms of a sum taken at once, so that their rows stay in the cache


def _tile(rows: int, vectors: int, partial: bool = False) -> Any:
    """Code that keeps `rows` by `vectors` sums in registers. If `partial`, it stops at the last column."""

    @intrinsic
    def tile(_: Any, out: Any, left: Any, right: Any, fused: Any, place: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            sums, factors, terms = (
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(signature.args[:3], arguments, strict=False)
            )
            row, column, first, last, row_stride, term_stride = cgutils.unpack_tuple(builder, arguments[4])
            width, index, word = builder.extract_value(sums.shape, 1), row.type, ir.IntType(32)
            count = _VECTOR_BYTES * 8 // out.dtype.bitwidth
            vector = ir.VectorType(context.get_value_type(out.dtype), count)
            suffix = f"v{count}f{out.dtype.bitwidth}"
            masked_load, masked_store = (f"llvm.masked.{verb}.{suffix}.p0" for verb in ("load", "store"))
            lanes = ir.VectorType(index, count)([index(lane) for lane in range(count)])
            inside = builder.icmp_signed("<", lanes, splat(builder, builder.sub(width, column), count))

            def address(array: Any, line: Any, part: int) -> Any:
                start = builder.add(builder.mul(line, width), builder.add(column, index(part * count)))
                return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())

            def load(pointer: Any) -> Any:
                if partial:
                    return call(builder, masked_load, vector, pointer, word(1), inside, vector(None))
                return builder.load(pointer, align=1)

            def multiply_add(factor: Any, term: Any, total: Any) -> Any:
                if fused == types.none:
                    return builder.fadd(total, builder.fmul(term, factor))
                return call(builder, f"llvm.fmuladd.{suffix}", vector, factor, term, total)

            lines = [builder.add(row, index(offset)) for offset in range(rows)]
            homes = [[address(sums, line, part) for part in range(vectors)] for line in lines]
            totals = [[cgutils.alloca_once_value(builder, load(home)) for home in each] for each in homes]
            with cgutils.for_range(builder, last, start=first) as loop:
                loaded = [load(address(terms, loop.index, part)) for part in range(vectors)]
                for line, each in zip(lines, totals, strict=True):
                    at = builder.add(builder.mul(line, row_stride), builder.mul(loop.index, term_stride))
                    factor = splat(builder, builder.load(builder.gep(factors.data, [at])), count)
                    for term, total in zip(loaded, each, strict=True):
                        builder.store(multiply_add(factor, term, builder.load(total)), total)
            for home, total in zip(chain(*homes), chain(*totals), strict=True):
                if partial:
                    call(builder, masked_store, ir.VoidType(), builder.load(total), home, word(1), inside)
                else:
                    builder.store(builder.load(total), home, align=1)
            return context.get_dummy_value()

        return types.none(out, left, right, fused, types.UniTuple(types.int64, 6)), emit

    return tile


_block, _edge, _strip, _corner = _tile(4, 2), _tile(4, 1, True), _tile(1, 4), _tile(1, 1, True)


@compiled
def add_product(out: Reals, left: Reals, right: Reals, transposed: bool) -> None:
    """`out += left @ right`, or `left.T @ right`, for C-ordered arrays of one type."""
    _add_product(out, left, right, transposed, True)  # an entry would compile a copy for each constant


@compiled
def add_unfused_product(out: Reals, left: Reals, right: Reals) -> None:
    """`out += left @ right`, with each term rounded before it is added, so that all processors agree."""
    _add_product(out, left, right, False, None)


@compiled(entry=True)
def _add_product(out: Reals, left: Reals, right: Reals, transposed: bool, fused: bool | None) -> None:
    """The type of `fused` chooses the instructions, so the inner loops need no test."""
    rows, columns = out.shape
    depth, count = len(right), _VECTOR_BYTES // out.itemsize
    if right.shape[1] != columns or left.shape != ((depth, rows) if transposed else (rows, depth)):
        raise ValueError("the shapes of a product do not agree")
    row_stride, term_stride = (1, rows) if transposed else (depth, 1)
    blocked = rows - rows % 4
    for first in range(0, depth, _DEPTH):
        last = min(first + _DEPTH, depth)
        whole = columns - columns % (2 * count)
        for column in range(0, whole, 2 * count):
            for row in range(0, blocked, 4):
                _block(out, left, right, fused, (row, column, first, last, row_stride, term_stride))
        for column in range(whole, columns, count):
            for row in range(0, blocked, 4):
                _edge(out, left, right, fused, (row, column, first, last, row_stride, term_stride))
        whole = columns - columns % (4 * count)
        for row in range(blocked, rows):
            for column in range(0, whole, 4 * count):
                _strip(out, left, right, fused, (row, column, first, last, row_stride, term_stride))
            for column in range(whole, columns, count):
                _corner(out, left, right, fused, (row, column, first, last, row_stride, term_stride))
