"""Products of small float32 matrices, inside a kernel.

BLAS starts threads for them, and rounds a row differently in batches of different sizes. Here each
sum is taken in one order, on one thread.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from paynme_env._core.compiler.jit import Array, entry, kernel, standalone

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
_LANES = 16 if "+avx512f" in _FEATURES else 8
_ROWS = 6  # of a block. Its sums, two vectors a row, must fit the processor's registers.
_I64, _I32 = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), _LANES)


def _in_every_lane(builder: Any, value: Any) -> Any:
    blank = ir.VectorType(value.type, _LANES)(None)
    first = builder.insert_element(blank, value, _I32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_I32, _LANES)(None))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _block(vectors: int) -> Any:
    """Adds a block of `left @ right` to `out`, from a row and a column on.

    A block of one vector stops at the last column. Past the last row, a block does that row again.
    """

    def build(context: Any, builder: Any, sig: Any, args: Any) -> None:
        out, left, right = (
            (kind, context.make_array(kind)(context, builder, value))
            for kind, value in zip(sig.args[:3], args, strict=False)
        )
        first_row, first_column = args[3:]
        height, width = cgutils.unpack_tuple(builder, out[1].shape)
        depth = cgutils.unpack_tuple(builder, right[1].shape)[0]
        lanes = ir.VectorType(_I64, _LANES)(list(range(_LANES)))
        remaining = _in_every_lane(builder, builder.sub(width, first_column))
        inside = builder.icmp_signed("<", lanes, remaining)

        def address(matrix: Any, row: Any, column: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, *matrix, [row, column])

        def load(place: Any) -> Any:
            if vectors > 1:
                return builder.load(builder.bitcast(place, _VECTOR.as_pointer()), align=4)
            name = f"llvm.masked.load.v{_LANES}f32.p0"
            return _call(builder, name, _VECTOR, place, _I32(4), inside, _VECTOR(None))

        def store(value: Any, place: Any) -> None:
            if vectors > 1:
                builder.store(value, builder.bitcast(place, _VECTOR.as_pointer()), align=4)
            else:
                name = f"llvm.masked.store.v{_LANES}f32.p0"
                _call(builder, name, ir.VoidType(), value, place, _I32(4), inside)

        last = builder.sub(height, _I64(1))
        rows = [builder.add(first_row, _I64(offset)) for offset in range(_ROWS)]
        rows = [_call(builder, "llvm.smin.i64", _I64, row, last) for row in rows]
        columns = [builder.add(first_column, _I64(_LANES * index)) for index in range(vectors)]
        places = [[address(out, row, column) for column in columns] for row in rows]
        sums = [[cgutils.alloca_once_value(builder, load(at)) for at in row] for row in places]
        with cgutils.for_range(builder, depth) as loop:
            factors = [load(address(right, loop.index, column)) for column in columns]
            for row, totals in zip(rows, sums, strict=True):
                scale = _in_every_lane(builder, builder.load(address(left, row, loop.index)))
                for factor, total in zip(factors, totals, strict=True):
                    terms = scale, factor, builder.load(total)
                    added = _call(builder, f"llvm.fmuladd.v{_LANES}f32", _VECTOR, *terms)
                    builder.store(added, total)
        for row_places, totals in zip(places, sums, strict=True):
            for place, total in zip(row_places, totals, strict=True):
                store(builder.load(total), place)

    @intrinsic
    def add_block(typing: Any, out: Any, left: Any, right: Any, row: Any, column: Any) -> Any:
        if out.layout != "C" or right.layout != "C":
            return None
        return types.none(out, left, right, types.int64, types.int64), build

    return add_block


_add_wide_block, _add_narrow_block = _block(2), _block(1)


@standalone
def add_product(out: Array, left: Array, right: Array) -> None:
    """`out += left @ right`. Only `left` may be a transpose."""
    height, width = out.shape
    wide = width - width % (2 * _LANES)
    for row in range(0, height, _ROWS):
        for column in range(0, wide, 2 * _LANES):
            _add_wide_block(out, left, right, row, column)
        for column in range(wide, width, _LANES):
            _add_narrow_block(out, left, right, row, column)


Work = tuple[Array, Array, Array, Array]  # two of a matrix's shape, and two squares of its width


@kernel
def _scale(target: Array, source: Array, factor: float) -> None:
    for i in range(target.size):
        target.flat[i] = source.flat[i] * np.float32(factor)


@entry
def apply_quintic(matrix: Array, terms: tuple[float, ...], times: int, work: Work) -> None:
    """Scale a matrix to length 1, and apply an odd quintic to its singular values so many times.

    The matrix is at least as high as wide, and may be a transpose.
    """
    (first, third, fifth), (tall, before, square, powers) = terms, work
    squares = 0.0
    for row in range(len(tall)):
        for column in range(tall.shape[1]):
            tall[row, column] = matrix[row, column]
            squares += matrix[row, column] ** 2
    _scale(tall, tall, 1 / (np.sqrt(squares) + 1e-7))
    for _ in range(times):
        _scale(before, tall, 1.0)
        for i in range(square.size):
            square.flat[i] = 0
        add_product(square, before.T, before)
        _scale(powers, square, third / fifth)
        add_product(powers, square, square)
        _scale(powers, powers, fifth)
        _scale(tall, before, first)
        add_product(tall, before, powers)
    for row in range(len(tall)):
        for column in range(tall.shape[1]):
            matrix[row, column] = tall[row, column]
