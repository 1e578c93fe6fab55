"""Making, converting and rearranging the lanes of a vector."""

from typing import Any

from llvmlite import ir
from numba import types

from tanner.simd import target
from tanner.simd.vector import I32, VecType, broadcast, call, is_constant, primitive, shuffle


@primitive
def splat(typing: Any, x: Any, lanes: Any) -> Any:
    """`lanes` copies of the scalar `x`, as in `splat(np.int8(0), 64)`."""
    if not is_constant(lanes):
        return None
    vec = VecType(types.unliteral(x), lanes.literal_value)
    return vec(x, lanes), lambda c, b, s, values: broadcast(c, b, values[0], x, vec)


@primitive
def fill(typing: Any, like: Any, x: Any) -> Any:
    """A vector of the same type as `like`, with the scalar `x` in every lane."""
    return like(like, x), lambda c, b, s, values: broadcast(c, b, values[1], x, like)


@primitive
def iota(typing: Any, dtype: Any, lanes: Any) -> Any:
    """0, 1, ..., lanes - 1."""
    if not is_constant(lanes):
        return None
    vec = VecType(dtype.dtype, lanes.literal_value)
    return vec(dtype, lanes), lambda c, b, s, values: ir.Constant(c.get_value_type(vec), [*range(vec.lanes)])


@primitive
def lane(typing: Any, x: Any, index: Any) -> Any:
    """One lane of `x` as a scalar."""
    return x.dtype(x, index), lambda c, b, s, values: b.extract_element(*values)


@primitive
def total(typing: Any, x: Any) -> Any:
    """The sum of a power-of-two number of lanes, added in the same order on every CPU."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, add = values[0], builder.fadd if x.kind == "f" else builder.add
        while (half := value.type.count // 2) > 0:
            value = add(*(shuffle(builder, value, value, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(value, I32(0))

    return x.dtype(x), emit


@primitive
def cast(typing: Any, x: Any, dtype: Any) -> Any:
    """Convert each lane. Narrowing wraps. Floats truncate, and must be in range."""
    out = VecType(dtype.dtype, x.lanes)

    def emit(context: Any, b: Any, signature: Any, values: Any) -> Any:
        wider = out.dtype.bitwidth > getattr(x.dtype, "bitwidth", 1)
        between_integers = b.trunc if not wider else b.sext if x.kind == "s" else b.zext
        between_floats = b.fpext if wider else b.fptrunc
        with_floats = {"fs": b.fptosi, "fu": b.fptoui, "sf": b.sitofp, "uf": b.uitofp, "ff": between_floats}
        return with_floats.get(x.kind + out.kind, between_integers)(values[0], context.get_value_type(out))

    return out(x, dtype), emit


@primitive
def view(typing: Any, x: Any, dtype: Any) -> Any:
    """The same bytes as lanes of `dtype`."""
    out = VecType(dtype.dtype, x.lanes * x.dtype.bitwidth // dtype.dtype.bitwidth)
    return out(x, dtype), lambda c, b, s, values: b.bitcast(values[0], c.get_value_type(out))


@primitive
def interleave(typing: Any, x: Any, y: Any) -> Any:
    """x0, y0, x1, y1, ... as two vectors: the first half and the second."""
    if x != y:
        return None
    order = [i // 2 + i % 2 * x.lanes for i in range(2 * x.lanes)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = [shuffle(builder, *values, order[at : at + x.lanes]) for at in (0, x.lanes)]  # type: ignore[call-arg]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(x, 2)(x, y), emit


def permute_steps(itemsize: int) -> int | None:
    """About how many instructions `permute` takes on a full register, or None if it goes lane by lane."""
    if not (target.IS_ARM or target.has("ssse3")):
        return None
    is_direct = itemsize == 4 or target.VECTOR_BYTES == 16 or target.has("avx512vbmi")
    return 1 if is_direct else target.VECTOR_BYTES // 8


def _permute_bytes(builder: Any, x: Any, index: Any) -> Any | None:
    count = x.type.count
    if count == 64 and target.has("avx512vbmi"):
        return call(builder, "llvm.x86.avx512.permvar.qi.512", x.type, x, index)
    if count == 16 and target.IS_ARM:
        return call(builder, "llvm.aarch64.neon.tbl1.v16i8", x.type, x, index)
    feature, instruction = {
        16: ("ssse3", "llvm.x86.ssse3.pshuf.b.128"),
        32: ("avx2", "llvm.x86.avx2.pshuf.b"),
        64: ("avx512bw", "llvm.x86.avx512.pshuf.b.512"),
    }.get(count, ("", ""))
    if not target.has(feature):
        return None
    # These instructions look up within 16 bytes, so each 16 bytes of the source get a turn.
    result = None
    for start in range(0, count, 16):
        part = shuffle(builder, x, x, [*range(start, start + 16)] * (count // 16))
        found = call(builder, instruction, x.type, part, index)
        reaches = builder.icmp_signed(">=", index, ir.Constant(index.type, [start] * count))
        result = found if result is None else builder.select(reaches, found, result)
    return result


def _permute_words(builder: Any, x: Any, index: Any) -> Any | None:
    words = builder.bitcast(x, index.type)
    if x.type.count == 16 and target.has("avx512f"):
        return builder.bitcast(
            call(builder, "llvm.x86.avx512.permvar.si.512", index.type, words, index), x.type
        )
    if x.type.count == 8 and target.has("avx2"):
        return builder.bitcast(call(builder, "llvm.x86.avx2.permd", index.type, words, index), x.type)
    spread = builder.mul(index, ir.Constant(index.type, [0x04040404] * x.type.count))
    spread = builder.add(spread, ir.Constant(index.type, [0x03020100] * x.type.count))
    octets = ir.VectorType(ir.IntType(8), 4 * x.type.count)
    result = _permute_bytes(builder, builder.bitcast(x, octets), builder.bitcast(spread, octets))
    return None if result is None else builder.bitcast(result, x.type)


@primitive
def permute(typing: Any, x: Any, index: Any) -> Any:
    """Lane k of the result is lane `index[k]` of `x`. Indices are in range, and as wide as the lanes.

    This needs code per CPU: LLVM has no variable shuffle, and stops recognising the lane-by-lane form as
    soon as `index` is invariant in a loop.
    """
    if x.lanes != index.lanes or x.dtype.bitwidth != index.dtype.bitwidth:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        native = {8: _permute_bytes, 32: _permute_words}.get(x.dtype.bitwidth)
        result = native(builder, *values) if native else None
        if result is None:
            result = ir.Constant(values[0].type, ir.Undefined)
            for k in map(I32, range(x.lanes)):
                chosen = builder.extract_element(values[0], builder.extract_element(values[1], k))
                result = builder.insert_element(result, chosen, k)
        return result

    return x(x, index), emit
