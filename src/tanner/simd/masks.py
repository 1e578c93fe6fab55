"""Masks, which are vectors of booleans, and the words that hold them as bits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from tanner.simd.vector import I64, VecType, as_integers, broadcast, common_vector, is_constant, primitive


@primitive
def select(typing: Any, mask: Any, x: Any, y: Any) -> Any:
    """`x` in the lanes where `mask` holds and `y` elsewhere. At least one of the two is a vector."""
    vec = common_vector(x, y)
    if vec is None or mask != VecType(types.boolean, vec.lanes):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = broadcast(context, builder, values[1], x, vec)
        return builder.select(values[0], chosen, broadcast(context, builder, values[2], y, vec))

    return vec(mask, x, y), emit


@primitive
def sign_bit(typing: Any, x: Any) -> Any:
    """The mask of the lanes whose top bit is set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = as_integers(builder, values[0])
        return builder.icmp_signed("<", bits, ir.Constant(bits.type, None))

    return VecType(types.boolean, x.lanes)(x), emit


@primitive
def to_bits(typing: Any, mask: Any) -> Any:
    """A mask of at most 64 lanes as a uint64, lane 0 in bit 0."""
    if mask.dtype != types.boolean or mask.lanes > 64:
        return None
    return types.uint64(mask), lambda c, b, s, values: b.zext(
        b.bitcast(values[0], ir.IntType(mask.lanes)), I64
    )


@primitive
def from_bits(typing: Any, bits: Any, lanes: Any) -> Any:
    """The mask held in the low `lanes` bits of an integer."""
    if not is_constant(lanes) or lanes.literal_value > 64:
        return None
    vec = VecType(types.boolean, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], ir.IntType(vec.lanes)), context.get_value_type(vec))

    return vec(types.uint64, lanes), emit


@primitive
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word, or 64 if it has none."""
    return types.int64(types.uint64), lambda c, b, s, values: b.cttz(values[0], cgutils.false_bit)


@primitive
def count_ones(typing: Any, word: Any) -> Any:
    """How many bits of a word are set."""
    return types.int64(types.uint64), lambda c, b, s, values: b.ctpop(values[0])
