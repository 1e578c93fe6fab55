"""Bundles: tuples of vectors, such as the metrics of a trellis's states.

These operations are unrolled when compiling, so a bundle stays in registers. The functions that they take
are methods of a `Struct`, or anything else that compiled code can call.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils

from tanner.simd.vector import I64, VecType, is_constant, primitive

type Bundle = Any


def _caller(
    context: Any, builder: Any, function: Any, value: Any, kinds: Sequence[Any]
) -> Callable[..., Any]:
    """Emits calls of a function, given its type, its value and the types of its arguments."""
    signature = context.typing_context.resolve_function_type(function, tuple(kinds), {})
    call = context.get_function(function, signature)
    receiver = [value] if signature.recvr else []
    return lambda *arguments: call(builder, [*receiver, *arguments])


@primitive
def take(typing: Any, bundle: Any, indices: Any) -> Any:
    """`bundle[i] for i in indices`. With constant indices this costs nothing."""
    result = types.UniTuple(bundle.dtype, len(indices))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        space = cgutils.alloca_once(builder, context.get_value_type(bundle.dtype), len(bundle))
        for index, vector in enumerate(cgutils.unpack_tuple(builder, values[0])):
            builder.store(vector, builder.gep(space, [I64(index)]))
        taken = [builder.load(builder.gep(space, [i])) for i in cgutils.unpack_tuple(builder, values[1])]
        return context.make_tuple(builder, result, taken)

    return result(bundle, indices), emit


@primitive
def pairwise(typing: Any, function: Any, xs: Any, ys: Any) -> Any:
    """`function(x, y) for x, y in zip(xs, ys)`. If `ys` is one vector, every x gets it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _caller(context, builder, function, values[0], [xs.dtype] * 2)
        second = (
            [values[2]] * len(xs) if isinstance(ys, VecType) else cgutils.unpack_tuple(builder, values[2])
        )
        return context.make_tuple(
            builder, xs, [*map(call, cgutils.unpack_tuple(builder, values[1]), second, strict=True)]
        )

    return xs(function, xs, ys), emit


@primitive
def fold(typing: Any, function: Any, bundle: Any) -> Any:
    """Reduce a bundle of a power-of-two length to one vector, as a balanced tree."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _caller(context, builder, function, values[0], [bundle.dtype] * 2)
        terms = cgutils.unpack_tuple(builder, values[1])
        while len(terms) > 1:
            terms = [*map(call, terms[::2], terms[1::2], strict=True)]
        return terms[0]

    return bundle.dtype(function, bundle), emit


@primitive
def dots(typing: Any, times: Any, add_product: Any, xs: Any, ys: Any, count: Any) -> Any:
    """Cut `xs` and `ys` into `count` equal parts, and give the dot product of each pair of parts.

    A part's first term is `times(x, y)`, and each later one joins by `add_product(total, x, y)`.
    """
    if not is_constant(count):
        return None
    result, size = types.UniTuple(xs.dtype, count.literal_value), len(xs) // count.literal_value

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _caller(context, builder, times, values[0], [xs.dtype] * 2)
        later = _caller(context, builder, add_product, values[1], [xs.dtype] * 3)
        pairs = [*zip(*(cgutils.unpack_tuple(builder, each) for each in values[2:4]), strict=True)]
        totals = [
            functools.reduce(
                lambda total, pair: later(total, *pair), pairs[at + 1 : at + size], first(*pairs[at])
            )
            for at in range(0, len(pairs), size)
        ]
        return context.make_tuple(builder, result, totals)

    return result(times, add_product, xs, ys, count), emit


def _rows(builder: Any, index: Any, count: int) -> list[Any]:
    return [builder.add(builder.mul(index, I64(count)), I64(row)) for row in range(count)]


@primitive
def load_bundle(typing: Any, vectors: Any, index: Any, count: Any) -> Any:
    """Bundle `index` of a `Vectors` that holds bundles of `count` rows."""
    if not is_constant(count):
        return None
    get = typing.resolve_function_type(operator.getitem, (vectors, types.int64), {})
    result = types.UniTuple(get.return_type, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = context.get_function(operator.getitem, get)
        rows = _rows(builder, values[1], len(result))
        return context.make_tuple(builder, result, [call(builder, [values[0], row]) for row in rows])

    return result(vectors, types.int64, count), emit


@primitive
def store_bundle(typing: Any, vectors: Any, index: Any, bundle: Any) -> Any:
    """Undo `load_bundle`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        call = context.get_function(operator.setitem, types.none(vectors, types.int64, bundle.dtype))
        rows = _rows(builder, values[1], len(bundle))
        for row, vector in zip(rows, cgutils.unpack_tuple(builder, values[2]), strict=True):
            call(builder, [values[0], row, vector])

    return types.none(vectors, types.int64, bundle), emit
