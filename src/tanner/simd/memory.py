"""Unchecked access to C-contiguous arrays, by flat offset."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tanner.simd import target
from tanner.simd.vector import I32, I64, VecType, broadcast, call, is_constant, primitive, suffix


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype != types.boolean


def _can_store(array: Any, x: Any) -> bool:
    return _is_flat(array) and array.mutable and isinstance(x, VecType) and x.dtype == array.dtype


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address that the first two arguments, an array and an offset, name."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)], inbounds=True)


def _first_lanes(context: Any, builder: Any, count: Any, lanes: int) -> Any:
    counts = broadcast(context, builder, count, types.int64, VecType(types.int32, lanes))
    return builder.icmp_signed("<", ir.Constant(counts.type, [*range(lanes)]), counts)


def emit_load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


def emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


@primitive
def load(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The `lanes` elements from `offset`."""
    if not _is_flat(array) or not is_constant(lanes):
        return None
    vec = VecType(array.dtype, lanes.literal_value)
    return vec(array, offset, lanes), lambda c, b, s, v: emit_load(
        b, _address(c, b, s, v), c.get_value_type(vec)
    )


@primitive
def store(typing: Any, array: Any, offset: Any, x: Any) -> Any:
    """Write the lanes of `x` from `offset`."""
    if not _can_store(array, x):
        return None
    return types.none(array, offset, x), lambda c, b, s, v: emit_store(b, _address(c, b, s, v), v[2])


def _emit_partial_copy(builder: Any, source: Any, destination: Any, count: Any, itemsize: int) -> None:
    count = builder.select(builder.icmp_signed(">", count, I64(0)), count, I64(0))
    cgutils.raw_memcpy(builder, destination, source, count, itemsize)


def _masks_natively(vec: VecType) -> bool:
    """Elsewhere LLVM turns a masked access into a branch per lane, which is slow to compile and to run."""
    return target.has("avx512bw") or (target.has("avx2") and vec.dtype.bitwidth >= 32)


@primitive
def load_part(typing: Any, array: Any, offset: Any, lanes: Any, count: Any) -> Any:
    """Like `load`, but reads at most `count` elements. The other lanes are 0."""
    if not _is_flat(array) or not is_constant(lanes):
        return None
    vec = VecType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, vector = _address(context, builder, signature, values), context.get_value_type(vec)
        result, zeros = cgutils.alloca_once(builder, vector), ir.Constant(vector, None)
        with builder.if_else(builder.icmp_signed(">=", values[3], I64(vec.lanes)), likely=True) as (
            whole,
            part,
        ):
            with whole:
                builder.store(emit_load(builder, address, vector), result)
            with part:
                if _masks_natively(vec):
                    mask = _first_lanes(context, builder, values[3], vec.lanes)
                    name = f"llvm.masked.load.{suffix(vector)}.p0"
                    builder.store(call(builder, name, vector, address, I32(1), mask, zeros), result)
                else:
                    buffer = cgutils.alloca_once_value(builder, zeros)
                    _emit_partial_copy(builder, address, buffer, values[3], vec.dtype.bitwidth // 8)
                    builder.store(builder.load(buffer), result)
        return builder.load(result)

    return vec(array, offset, lanes, types.int64), emit


@primitive
def store_part(typing: Any, array: Any, offset: Any, x: Any, count: Any) -> Any:
    """Like `store`, but writes at most `count` elements."""
    if not _can_store(array, x):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, value = _address(context, builder, signature, values), values[2]
        with builder.if_else(builder.icmp_signed(">=", values[3], I64(x.lanes)), likely=True) as (
            whole,
            part,
        ):
            with whole:
                emit_store(builder, address, value)
            with part:
                if _masks_natively(x):
                    mask = _first_lanes(context, builder, values[3], x.lanes)
                    name = f"llvm.masked.store.{suffix(value.type)}.p0"
                    call(builder, name, ir.VoidType(), value, address, I32(1), mask)
                else:
                    buffer = cgutils.alloca_once_value(builder, value)
                    _emit_partial_copy(builder, buffer, address, values[3], x.dtype.bitwidth // 8)

    return types.none(array, offset, x, types.int64), emit


@primitive
def peek(typing: Any, table: Any, offset: Any) -> Any:
    """An entry of an integer table as an int64, without the test for a negative index."""
    if not _is_flat(table):
        return None
    return types.int64(table, offset), lambda c, b, s, v: c.cast(
        b, b.load(_address(c, b, s, v)), table.dtype, types.int64
    )


@primitive
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at `offset`, which need not exist."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return types.none(array, offset), emit
