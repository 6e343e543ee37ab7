"""The few machine operations that kernels need and Numba lacks."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.types.common import SimpleIteratorType
from numba.core.types.misc import EphemeralPointer
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 16
_CACHE_LINE = 64
_I64 = ir.IntType(64)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


@intrinsic
def popcount(typing: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, sig, args: builder.ctpop(args[0])


@intrinsic
def lowest(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), build


@intrinsic
def highest(typing: Any, bits: Any) -> Any:
    """The place of the highest set bit; -1 if there is none."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.sub(_I64(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), build


@intrinsic
def scratch(typing: Any, dtype: Any) -> Any:
    """An uninitialised record of a structured dtype, which lives until the kernel returns."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        space = cgutils.alloca_once(builder, _I64, size=-(-dtype.dtype.size // 8))
        return builder.bitcast(space, context.get_value_type(dtype.dtype))

    return dtype.dtype(dtype), build


@intrinsic
def copy_record(typing: Any, target: Any, source: Any) -> Any:
    """Make one record equal to another of its dtype."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], _I64(target.size), 1)

    return (types.none(target, source), build) if target == source else None


@intrinsic
def prefetch(typing: Any, records: Any, index: Any) -> Any:
    """Start to load a record into the processor's cache. It reads nothing, so any index is safe."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        array, size = context.make_array(records)(context, builder, args[0]), records.dtype.size
        pointer, number = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.gep(
            builder.bitcast(array.data, pointer), [builder.mul(args[1], _I64(size))]
        )
        for offset in range(0, size, _CACHE_LINE):  # to read, to keep, as data
            builder.call(hint, [builder.gep(start, [_I64(offset)]), *map(number, (0, 3, 1))])

    return types.none(records, types.int64), build


def _address(context: Any, builder: Any, kind: Any, value: Any, start: Any, count: int) -> Any:
    """The address of `count` elements of a flat array, checked when bounds checks are on."""
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _I64(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])


@intrinsic
def overlay(typing: Any, array: Any, start: Any, dtype: Any) -> Any:
    """The elements of a flat array from `start` on, seen as one record of a structured dtype."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        count = dtype.dtype.size * 8 // array.dtype.bitwidth
        address = _address(context, builder, array, args[0], args[1], count)
        return builder.bitcast(address, context.get_value_type(dtype.dtype))

    return dtype.dtype(array, types.int64, dtype), build


def _lanes(context: Any, builder: Any, array: Any, args: Any) -> tuple[Any, Any]:
    vector = ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)
    address = _address(context, builder, array, args[0], args[1], LANES)
    return vector, builder.bitcast(address, vector.as_pointer())


@intrinsic
def spread(typing: Any, array: Any, start: Any, ones: Any, twos: Any) -> Any:
    """Set `array[start + i]` to bit i of `ones` plus twice bit i of `twos`, for 16 places."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        vector, address = _lanes(context, builder, array, args)
        low, high = (
            builder.zext(builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), _FLAGS), vector)
            for bits in args[2:]
        )
        builder.store(builder.add(low, builder.add(high, high)), address, align=1)

    return types.none(array, types.int64, types.int64, types.int64), build


@intrinsic
def gather(typing: Any, array: Any, start: Any, test: Any) -> Any:
    """16 bits, of which bit i says whether `array[start + i] & test` is not zero."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        vector, address = _lanes(context, builder, array, args)
        zeros, first = vector(None), ir.IntType(32)(0)
        tests = builder.insert_element(zeros, builder.trunc(args[2], vector.element), first)
        tests = builder.shuffle_vector(tests, zeros, ir.VectorType(first.type, LANES)(None))
        values = builder.load(address, align=1, typ=vector)
        hits = builder.icmp_unsigned("!=", builder.and_(values, tests), zeros)
        return builder.zext(builder.bitcast(hits, ir.IntType(LANES)), _I64)

    return types.int64(array, types.int64, types.int64), build


# A `for` loop over the set bits of a word


class _Members(SimpleIteratorType):
    """The iterator of `each`. It points at the bits that are still to come."""

    def __init__(self) -> None:
        super().__init__("members", types.int64)


_MEMBERS = _Members()


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("rest", EphemeralPointer(types.int64))])


@intrinsic
def each(typing: Any, mask: Any) -> Any:
    """`for card in each(mask)` visits the members, the lowest first."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        members = context.make_helper(builder, sig.return_type)
        members.rest = cgutils.alloca_once_value(builder, args[0])
        return members._getvalue()

    return _MEMBERS(types.int64), build


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    rest = context.make_helper(builder, sig.args[0], args[0]).rest
    bits = builder.load(rest)
    result.set_valid(cgutils.is_not_null(builder, bits))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), rest)
