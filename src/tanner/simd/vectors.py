"""Aligned arrays whose elements are vectors."""

import math
import operator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numpy.typing import DTypeLike

from tanner.simd.memory import emit_load, emit_store
from tanner.simd.structs import Static, Struct, StructType
from tanner.simd.vector import I64, Array, Vec, VecType, is_constant, primitive

_CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """`np.zeros`, starting on a cache line."""
    size = math.prod(shape if isinstance(shape, tuple) else [shape]) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class Vectors(Struct):
    """An array of shape (count, lanes). In a kernel `vectors[i]` loads or stores row i, unchecked."""

    array: Array
    lanes: Static[int]

    @classmethod
    def full(cls, count: int, lanes: int, dtype: DTypeLike, value: Any = 0) -> Self:
        array = aligned_zeros((count, lanes), dtype)
        if np.any(value):
            array[:] = value
        return cls(array, lanes)

    if TYPE_CHECKING:

        def __getitem__(self, index: Any) -> Vec: ...

        def __setitem__(self, index: Any, value: Vec) -> None: ...


def _element(vectors: Any) -> VecType | None:
    if isinstance(vectors, StructType) and vectors.owner is Vectors:
        return VecType(vectors.members["array"].dtype, vectors.constants["lanes"])
    return None


def _array(context: Any, builder: Any, vectors: StructType, value: Any) -> Any:
    return context.make_array(vectors.members["array"])(context, builder, builder.extract_value(value, 0))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vectors = signature.args[0]
    offset = builder.mul(values[1], I64(vectors.constants["lanes"]))
    return builder.gep(_array(context, builder, vectors, values[0]).data, [offset], inbounds=True)


class _Indexing(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        vectors, index, *stored = arguments
        vec = _element(vectors)
        if vec is None or not isinstance(index, types.Integer) or stored not in ([], [vec]):
            return None
        return (types.none if stored else vec)(vectors, types.int64, *stored)


def _lower_get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    return emit_load(builder, address, context.get_value_type(signature.return_type))


def _lower_set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    emit_store(builder, _address(context, builder, signature, values), values[2])
    return context.get_dummy_value()


infer_global(operator.getitem)(_Indexing)
infer_global(operator.setitem)(_Indexing)
lower_builtin(operator.getitem, StructType, types.Integer)(_lower_get)
lower_builtin(operator.setitem, StructType, types.Integer, VecType)(_lower_set)


@primitive
def on_stack(typing: Any, like: Any, count: Any) -> Any:
    """`count` uninitialised vectors of the same type as `like`, which last until the caller returns.

    Where every index is known when compiling, as in unrolled loops, they become registers.
    """
    vec = _element(like)
    if vec is None or not is_constant(count):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = _array(context, builder, like, values[0])
        space = cgutils.alloca_once(builder, context.get_value_type(vec), count.literal_value)
        array.data = builder.bitcast(space, array.data.type)
        return builder.insert_value(values[0], array._getvalue(), 0)

    return like(like, count), emit
