"""Multiplying signed bytes by a fraction, for which x86 has no one instruction."""

from typing import Any

import numpy as np
from llvmlite import ir

from tanner.simd import target
from tanner.simd.decorators import inlined
from tanner.simd.lanes import fill, view
from tanner.simd.vector import Vec, call, primitive

_MULTIPLY_AND_ADD = {
    16: ("ssse3", "llvm.x86.ssse3.pmadd.ub.sw.128"),
    32: ("avx2", "llvm.x86.avx2.pmadd.ub.sw"),
    64: ("avx512bw", "llvm.x86.avx512.pmaddubs.w.512"),
}


@primitive
def _pair_products(typing: Any, signed: Any, unsigned: Any) -> Any:
    """Each int16 lane holds two bytes. Multiply those of the operands and add, which must not overflow."""

    def emit(context: Any, b: Any, signature: Any, values: Any) -> Any:
        x, y = values
        feature, instruction = _MULTIPLY_AND_ADD.get(2 * signed.lanes, ("", ""))
        if target.has(feature):
            octets = ir.VectorType(ir.IntType(8), 2 * signed.lanes)
            return call(b, instruction, x.type, b.bitcast(y, octets), b.bitcast(x, octets))
        eight = ir.Constant(x.type, [8] * signed.lanes)
        low = b.mul(b.ashr(b.shl(x, eight), eight), b.lshr(b.shl(y, eight), eight))
        return b.add(low, b.mul(b.ashr(x, eight), b.lshr(y, eight)))

    return signed(signed, unsigned), emit


@inlined
def scale_bytes(x: Vec, scale: float) -> Vec:
    """int8 lanes times `scale`, from 0 to 1, rounded to the nearest.

    The factor is an odd number of 256ths, which makes no halves, so that -x gives the opposite of x.
    """
    pairs, factor = view(x, np.int16), int(256 * scale) - 1 | 1
    even, odd = _pair_products(pairs, fill(pairs, factor)), _pair_products(pairs, fill(pairs, factor << 8))
    return view(view(even + 128, np.uint16) >> 8 | view(odd + 128, np.uint16) & 0xFF00, np.int8)
