"""The arithmetics that BCJR runs in.

Each holds two kinds of number. A weight stands for a probability, and has `plus` and `times`. A belief stands
for the LLR of a bit.
"""

import math
from typing import Any, ClassVar

import numpy as np

from tanner.decoders import quantiser
from tanner.simd import (
    Array,
    Struct,
    Vec,
    Vectors,
    adds,
    exp2_parts,
    fma,
    inlined,
    load_part,
    log,
    select,
    sign_bit,
    subs,
    view,
)
from tanner.simd.bundles import Bundle, fold, pairwise

SURE_LLR = 10.0
"""Log-MAP has not converged while a posterior is below this."""
SURE_STEPS = 48
"""The same for max-log-MAP, after the frame's gain."""
TRUSTED_LLR = 40.0
"""`Probabilities` gives LLRs up to this size in full, and larger ones only as larger."""

_LARGEST_LLR = 1e30  # caps finite inputs, so that no sum of them overflows
_EXPONENT = 0x7F800000
_TOTAL_EXPONENT = 52  # α and β each sum to about 2**52, so that their products use float32's upper range too
_LEAST_EVIDENCE = 2.0 ** (2 * _TOTAL_EXPONENT - 40)
_SURE_RATIO = math.exp(-SURE_LLR)
_LOUDEST_STEPS = 63
_CERTAIN_STEPS = 127


class Arithmetic(Struct):
    """The defaults suit weights that are costs, -log P, and beliefs that are LLRs."""

    dtype: ClassVar[Any] = np.float32
    silent: ClassVar[Any] = 0
    """The belief that says nothing."""
    possible: ClassVar[Any] = 0
    impossible: ClassVar[Any] = np.inf
    """The weights of states at the ends of a trellis."""
    period: ClassVar[int] = 4
    """The steps between normalisations: a power of two."""
    warm_up: ClassVar[int] = 0
    """With 0, β is exact. Otherwise it starts this far past each block, from the last iteration's value."""
    has_gain: ClassVar[bool] = False
    """Each frame is scaled to a usual size, as the result does not depend on the scale."""
    sure: ClassVar[Any] = SURE_LLR

    # Weights

    def plus(self, x: Vec, y: Vec) -> Vec:
        return min(x, y)

    def times(self, x: Vec, y: Vec) -> Vec:
        return adds(x, y)

    def add_product(self, total: Vec, x: Vec, y: Vec) -> Vec:
        return self.plus(total, self.times(x, y))

    def normalise(self, metrics: Bundle) -> Bundle:
        return pairwise(subs, metrics, min(fold(min, metrics), 1e38))

    # Beliefs

    def weights(self, belief: Vec) -> Bundle:
        """The weights of 0 and of 1. The likelier has probability 1."""
        return max(-belief, 0), max(belief, 0)

    def extrinsic(self, weights: Bundle) -> Any:
        """The weights of 0 and of 1, in the form that `combine` takes."""
        return select(weights[0] == weights[1], 0, weights[1] - weights[0])

    def damp(self, extrinsic: Any, scale: float) -> Any:
        return extrinsic * scale

    def combine(self, belief: Vec, extrinsic: Any) -> Vec:
        return select(abs(belief) == np.inf, belief, belief + extrinsic)

    def is_one(self, belief: Vec) -> Vec:
        return belief < 0

    def confidence(self, belief: Vec) -> Vec:
        """Grows with the size of the LLR, and is compared with `sure`."""
        return abs(belief)

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        """The lanes in which a bit's prior and extrinsic weights leave no path that this arithmetic holds."""
        prior = self.weights(belief)
        return min(prior[0] + weights[0], prior[1] + weights[1]) == np.inf

    def is_certain(self, channel: Vec) -> Vec:
        return abs(channel) == np.inf

    # Entering and leaving

    def admit(
        self, llr: Array, start: int, count: int, gain: float, finite: bool, tile: Vectors, row: int
    ) -> None:
        """Turn up to a vector's worth of LLRs into a row of beliefs."""
        x = load_part(llr, start, tile.lanes, count)
        tile[row] = select(abs(x) == np.inf, x, max(min(x * gain, _LARGEST_LLR), -_LARGEST_LLR))

    def to_llr(self, beliefs: Array, gains: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(beliefs / gains[:, None], np.float32)


class MaxLogFloat(Arithmetic):
    has_gain = True
    sure = SURE_STEPS


class Logarithms(Arithmetic):
    """Log-MAP for LLRs of any size."""

    def plus(self, x: Vec, y: Vec) -> Vec:
        return min(x, y) - log(1 + _exp_of_minus(abs(x - y)))


class MaxLogInt8(Arithmetic):
    """Costs are unsigned and saturate. The best path stays near 0, so only hopeless paths clip."""

    dtype = np.int8
    impossible = -1
    period = 16
    warm_up = 16
    has_gain = True
    sure = SURE_STEPS

    def plus(self, x: Vec, y: Vec) -> Vec:
        return view(min(view(x, np.uint8), view(y, np.uint8)), np.int8)

    def times(self, x: Vec, y: Vec) -> Vec:
        return view(adds(view(x, np.uint8), view(y, np.uint8)), np.int8)

    def less(self, x: Vec, y: Vec) -> Vec:
        return x - y

    def normalise(self, metrics: Bundle) -> Bundle:
        return pairwise(self.less, metrics, fold(self.plus, metrics))

    def weights(self, belief: Vec) -> Bundle:
        one = max(belief, 0)
        return one - belief, one

    def extrinsic(self, weights: Bundle) -> Vec:
        return subs(weights[1] ^ -128, weights[0] ^ -128)

    def damp(self, extrinsic: Vec, scale: float) -> Vec:
        # x86 has no byte multiply, so bytes go in pairs. An odd factor makes no halves to round unevenly.
        factor, pairs = int(256 * scale) - 1 | 1, view(extrinsic, np.int16)
        even, odd = (pairs << 8 >> 8) * factor + 128, (pairs >> 8) * factor + 128
        return view(view(even, np.uint16) >> 8 | view(odd, np.uint16) & 0xFF00, np.int8)

    def combine(self, belief: Vec, extrinsic: Vec) -> Vec:
        return adds(belief, extrinsic)

    def confidence(self, belief: Vec) -> Vec:
        return view(abs(belief), np.uint8)

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        return belief != belief

    def is_certain(self, channel: Vec) -> Vec:
        return abs(channel) == _CERTAIN_STEPS

    def admit(
        self, llr: Array, start: int, count: int, gain: float, finite: bool, tile: Vectors, row: int
    ) -> None:
        quantiser.quantise(llr, start, count, gain, _LOUDEST_STEPS, finite, tile.array, row * tile.lanes)


class Probabilities(Arithmetic):
    """Log-MAP without logarithms. A belief is exp(-|LLR|), with the sign of the LLR.

    A probability below 2**-126 becomes 0. That cannot matter unless the rest of the frame speaks strongly for
    the path that was dropped, which leaves little weight on the others: `is_lost` looks for that.
    """

    silent = 1
    possible = 2.0**_TOTAL_EXPONENT
    impossible = 0
    sure = -_SURE_RATIO

    def plus(self, x: Vec, y: Vec) -> Vec:
        return x + y

    def times(self, x: Vec, y: Vec) -> Vec:
        return x * y

    def add_product(self, total: Vec, x: Vec, y: Vec) -> Vec:
        return fma(x, y, total)

    def normalise(self, metrics: Bundle) -> Bundle:
        # The factor is a power of two, which takes no division and rounds nothing.
        exponent = view(max(fold(self.plus, metrics), 1), np.uint32) & _EXPONENT
        return pairwise(self.times, metrics, view((254 + _TOTAL_EXPONENT << 23) - exponent, np.float32))

    def weights(self, belief: Vec) -> Bundle:
        return select(sign_bit(belief), -belief, 1), select(sign_bit(belief), 1, belief)

    def extrinsic(self, weights: Bundle) -> Bundle:
        return weights

    def damp(self, extrinsic: Bundle, scale: float) -> Bundle:
        return extrinsic

    def combine(self, belief: Vec, extrinsic: Bundle) -> Vec:
        zero, one = pairwise(self.times, self.weights(belief), extrinsic)
        return select(one > zero, -zero, one) / max(zero, one)

    def is_one(self, belief: Vec) -> Vec:
        return sign_bit(belief)

    def confidence(self, belief: Vec) -> Vec:
        return -abs(belief)

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        zero, one = pairwise(self.times, self.weights(belief), weights)
        return max(zero, one) < _LEAST_EVIDENCE

    def is_certain(self, channel: Vec) -> Vec:
        return channel == 0

    def admit(
        self, llr: Array, start: int, count: int, gain: float, finite: bool, tile: Vectors, row: int
    ) -> None:
        x = load_part(llr, start, tile.lanes, count)
        tile[row] = _exp_of_minus(abs(x)) | x & -0.0

    def to_llr(self, beliefs: Array, gains: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.copysign(np.log(abs(beliefs)), beliefs))


@inlined
def _exp_of_minus(size: Vec) -> Vec:
    """exp(-size), or 0 where that is not a normal float or `size` is NaN."""
    factor, exponent = exp2_parts(-min(size, 88))
    return factor * view(exponent + 127 << 23, np.float32)
