"""The Numba type of a vector, and the helpers that emit LLVM IR for it."""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

# Numba checks lane types and integer widths when it compiles; mypy cannot.
type Vec = Any
type Word = Any
"""A uint64 that holds one bit per lane or per frame."""
type Array = NDArray[Any]

I32 = ir.IntType(32)
I64 = ir.IntType(64)


class VecType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vec({dtype}, {lanes})")

    @property
    def kind(self) -> str:
        """`f` for float lanes, `s` for signed, `u` for unsigned or boolean."""
        if isinstance(self.dtype, types.Float):
            return "f"
        return "s" if getattr(self.dtype, "signed", False) else "u"


class _VecModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vec: VecType) -> None:
        element = manager.lookup(vec.dtype).get_value_type()
        super().__init__(manager, vec, ir.VectorType(element, vec.lanes))


register_model(VecType)(_VecModel)


def primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba intrinsic: `define` maps argument types to a signature and an emitter, or to None."""
    return intrinsic(prefer_literal=True)(define)  # type: ignore[no-any-return]


def is_constant(count: Any) -> bool:
    return isinstance(count, types.IntegerLiteral)


def common_vector(*operands: Any) -> VecType | None:
    """The one vector type among operands that are otherwise scalars."""
    vectors = {operand for operand in operands if isinstance(operand, VecType)}
    if len(vectors) == 1 and all(isinstance(t, VecType | types.Number | types.Boolean) for t in operands):
        return vectors.pop()
    return None


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def shuffle(builder: Any, x: Any, y: Any, order: Iterable[int]) -> Any:
    order = list(order)
    return builder.shuffle_vector(x, y, ir.Constant(ir.VectorType(I32, len(order)), order))


def broadcast(context: Any, builder: Any, value: Any, given: Any, vec: VecType) -> Any:
    if isinstance(given, VecType):
        return value
    empty = ir.Constant(context.get_value_type(vec), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, vec.dtype), I32(0))
    return shuffle(builder, first, empty, [0] * vec.lanes)


def as_integers(builder: Any, value: Any) -> Any:
    """The bits of float lanes as integers of the same width."""
    if isinstance(value.type.element, ir.IntType):
        return value
    width = 32 if isinstance(value.type.element, ir.FloatType) else 64
    return builder.bitcast(value, ir.VectorType(ir.IntType(width), value.type.count))
