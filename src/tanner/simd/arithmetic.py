"""Lane-wise operators and functions. They are lowered directly: an overload would compile a function each."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tanner.simd.vector import Vec, VecType, as_integers, broadcast, call, common_vector, suffix

Emitter = Callable[..., Any]
Builder = ir.IRBuilder


def adds(x: Vec, y: Vec) -> Vec:
    """x + y, saturating for integers."""


def subs(x: Vec, y: Vec) -> Vec:
    """x - y, saturating for integers."""


def fma(x: Vec, y: Vec, z: Vec) -> Vec:
    """x * y + z, fused where the CPU can."""


def sqrt(x: Vec) -> Vec:
    """The square root."""


def rint(x: Vec) -> Vec:
    """The nearest whole number, ties to even."""


def floor(x: Vec) -> Vec:
    """The whole number below."""


def _lanewise(functions: Sequence[Any], arity: int, *, gives_mask: bool = False, **emitters: Emitter) -> None:
    """Define `functions` on vectors. Each keyword lists the lane kinds (f, s, u) that its emitter serves."""
    emitter_of = {kind: emitter for kinds, emitter in emitters.items() for kind in kinds}

    def result(*operands: Any) -> VecType | None:
        vec = common_vector(*operands)
        if vec is None or vec.kind not in emitter_of:
            return None
        return VecType(types.boolean, vec.lanes) if gives_mask else vec

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vec = common_vector(*signature.args)
        assert vec is not None
        operands = zip(values, signature.args, strict=True)
        return emitter_of[vec.kind](builder, *(broadcast(context, builder, *each, vec) for each in operands))

    typers = [lambda x: result(x), lambda x, y: result(x, y), lambda x, y, z: result(x, y, z)]
    for function in functions:
        type_callable(function)(lambda context: typers[arity - 1])
        for pattern in itertools.product((VecType, types.Number, types.Boolean), repeat=arity):
            if VecType in pattern:
                lower_builtin(function, *pattern)(lower)


def _llvm(name: str, *flags: Any) -> Emitter:
    return lambda b, *xs: call(b, f"llvm.{name}.{suffix(xs[0].type)}", xs[0].type, *xs, *flags)


def _operator(name: str, **emitters: Emitter) -> None:
    functions = [getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")]
    _lanewise(functions, 2, gives_mask=False, **emitters)


def _bitwise(emit: Emitter) -> Emitter:
    return lambda b, x, y: b.bitcast(emit(b, as_integers(b, x), as_integers(b, y)), x.type)


def _comparison(function: Any, symbol: str) -> None:
    _lanewise(
        [function],
        2,
        gives_mask=True,
        f=lambda b, x, y: (b.fcmp_unordered if symbol == "!=" else b.fcmp_ordered)(symbol, x, y),
        s=lambda b, x, y: b.icmp_signed(symbol, x, y),
        u=lambda b, x, y: b.icmp_unsigned(symbol, x, y),
    )


def _float_choice(symbol: str) -> Emitter:
    """Compare and select: one x86 instruction, in which a NaN gives the second operand."""
    return lambda b, x, y: b.select(b.fcmp_ordered(symbol, x, y), x, y)


_operator("add", f=Builder.fadd, su=Builder.add)
_operator("sub", f=Builder.fsub, su=Builder.sub)
_operator("mul", f=Builder.fmul, su=Builder.mul)
_operator("truediv", f=Builder.fdiv)
_operator("and", fsu=_bitwise(Builder.and_))
_operator("or", fsu=_bitwise(Builder.or_))
_operator("xor", fsu=_bitwise(Builder.xor))
_operator("lshift", su=Builder.shl)
_operator("rshift", s=Builder.ashr, u=Builder.lshr)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _comparison(getattr(operator, _name), _symbol)
_lanewise([min], 2, f=_float_choice("<"), s=_llvm("smin"), u=_llvm("umin"))
_lanewise([max], 2, f=_float_choice(">"), s=_llvm("smax"), u=_llvm("umax"))
_lanewise([abs], 1, f=_llvm("fabs"), s=_llvm("abs", cgutils.false_bit))  # abs(int8(-128)) is -128
_lanewise([operator.neg], 1, f=Builder.fneg, su=lambda b, x: b.sub(ir.Constant(x.type, None), x))
_lanewise([operator.invert], 1, su=Builder.not_)
_lanewise([adds], 2, f=Builder.fadd, s=_llvm("sadd.sat"), u=_llvm("uadd.sat"))
_lanewise([subs], 2, f=Builder.fsub, s=_llvm("ssub.sat"), u=_llvm("usub.sat"))
_lanewise([fma], 3, f=_llvm("fmuladd"))
_lanewise([sqrt], 1, f=_llvm("sqrt"))
_lanewise([rint], 1, f=_llvm("rint"))
_lanewise([floor], 1, f=_llvm("floor"))
