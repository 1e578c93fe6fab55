"""exp and log on float32 lanes, to within a few units in the last place."""

import numpy as np

from tanner.simd.arithmetic import fma
from tanner.simd.decorators import inlined
from tanner.simd.lanes import cast, view
from tanner.simd.vector import Vec

_LOG2_E = 1.4426950408889634
_LN_2 = 0.6931471805599453
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits
_ROUNDER_BITS = 0x4B400000
_ONE_BITS = 0x3F800000
_ROOT_HALF_BITS = 0x3F3504F3


@inlined
def exp2_parts(x: Vec) -> tuple[Vec, Vec]:
    """exp(x) as (factor, int32 exponent of 2), with the factor near [0.7, 1.42]. |x| is at most 2e6."""
    shifted = fma(x, _LOG2_E, _ROUNDER)
    f = fma(x, _LOG2_E, _ROUNDER - shifted)
    p = fma(fma(fma(f, 1.32647423e-3, 9.67151798e-3), f, 0.0555073376), f, 0.24022242)
    return fma(fma(p, f, 0.693146978), f, 1), view(shifted, np.int32) - _ROUNDER_BITS


@inlined
def split_exponent(x: Vec) -> tuple[Vec, Vec]:
    """A positive, normal `x` as (mantissa in [1, 2), int32 exponent of 2)."""
    bits = view(x, np.int32)
    return view(bits & 0x007FFFFF | _ONE_BITS, np.float32), (bits >> 23) - 127


@inlined
def log(x: Vec) -> Vec:
    """The natural logarithm of a positive, normal `x`."""
    bits = view(x, np.int32)
    exponent = bits - _ROOT_HALF_BITS >> 23
    mantissa = view(bits - (exponent << 23), np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    series = fma(fma(fma(fma(z, 2 / 9, 2 / 7), z, 2 / 5), z, 2 / 3), z, 2)
    return fma(cast(exponent, np.float32), _LN_2, series * s)
