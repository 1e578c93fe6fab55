"""The arithmetics that BCJR runs in.

Each holds two kinds of number. A weight stands for a probability, and has `plus` and `times`. A belief stands
for the LLR of a bit. Each float algorithm has an arithmetic that holds any input, and a quicker one that says
when a frame is beyond it: that frame is *lost*, and is decoded again in the first.
"""

import math
from typing import Any, ClassVar

import numpy as np

from tanner.decoders.quantiser import to_steps
from tanner.simd import (
    Array,
    Struct,
    Vec,
    adds,
    exp2_parts,
    fill,
    fma,
    inlined,
    log,
    select,
    sign_bit,
    subs,
    to_bits,
    view,
)
from tanner.simd.bundles import Bundle, fold, pairwise
from tanner.simd.scaling import scale_bytes

SURE_LLR = 10.0
"""Log-MAP has not converged while a posterior is below this."""
SURE_STEPS = 48
"""The same for max-log-MAP, after the frame's gain."""
TRUSTED_LLR = 40.0
"""`Probabilities` gives LLRs up to this size in full, and larger ones only as larger."""

_SURE_RATIO = math.exp(-SURE_LLR)
_LARGEST_LLR = 1e30  # caps finite inputs, so that no sum of them overflows
_LARGEST_SIGNED_STEPS = 4096  # a louder input would round away the others
_LOUDEST_STEPS = 63
_CERTAIN_STEPS = 127
_EXPONENT = 0x7F800000
_TOTAL_EXPONENT = 52  # α and β each sum to about 2**52, so that their products use float32's upper range too
_LEAST_EVIDENCE = 2.0 ** (2 * _TOTAL_EXPONENT - 40)


class Arithmetic(Struct):
    """Max-log-MAP for any input, and the others' defaults: weights are costs, -log P; beliefs are LLRs."""

    dtype: ClassVar[Any] = np.float32
    silent: ClassVar[Any] = 0
    """The belief that says nothing."""
    possible: ClassVar[Any] = 0
    impossible: ClassVar[Any] = np.inf
    """The weights of states at the ends of a trellis."""
    no_doubt: ClassVar[Any] = -np.inf
    period: ClassVar[int] = 4
    """The steps between normalisations: a power of two."""
    may_warm_up: ClassVar[bool] = False
    """β need not be exact."""
    has_gain: ClassVar[bool] = True
    """The scale of the LLRs means nothing, so sizes are judged after a gain that each frame sets."""

    # Weights

    def plus(self, x: Vec, y: Vec) -> Vec:
        return min(x, y)

    def times(self, x: Vec, y: Vec) -> Vec:
        return x + y

    def join(self, x: Vec, y: Vec) -> Vec:
        """`times`, for the weights of two single bits."""
        return self.times(x, y)

    def add_product(self, total: Vec, x: Vec, y: Vec) -> Vec:
        return self.plus(total, self.times(x, y))

    def normalise(self, metrics: Bundle) -> Bundle:
        return pairwise(subs, metrics, min(fold(min, metrics), 1e38))

    # Beliefs

    def weights(self, belief: Vec) -> Bundle:
        """The weights of 0 and of 1."""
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

    def is_certain(self, channel: Vec) -> Vec:
        return abs(channel) == np.inf

    def doubt(self, belief: Vec) -> Vec:
        """Falls as the size of the LLR grows."""
        return -abs(belief)

    def is_sure(self, doubt: float, gain: float) -> bool:
        return -doubt * gain >= SURE_STEPS

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        """The lanes in which a bit's prior and extrinsic weights leave no path that this arithmetic holds."""
        prior = self.weights(belief)
        return min(prior[0] + weights[0], prior[1] + weights[1]) == np.inf

    # Entering and leaving

    def admit(self, llr: Vec, gain: float, finite: bool) -> Vec:
        """LLRs of one frame, as beliefs. `finite` promises that they are."""
        return select(abs(llr) == np.inf, llr, max(min(llr, _LARGEST_LLR), -_LARGEST_LLR))

    def holds(self, llr: Vec, gain: float) -> bool:
        """False if these LLRs lose their frame."""
        return True

    def to_llr(self, beliefs: Array, gains: Array) -> Array:
        return np.ascontiguousarray(beliefs)


class SignedCosts(Arithmetic):
    """Max-log-MAP in which a 0 costs nothing and a 1 its LLR, so that many sums vanish when compiling."""

    period = 8

    one: np.float32 = np.float32(1)

    def add_product(self, total: Vec, x: Vec, y: Vec) -> Vec:
        return min(total, fma(x, self.one, y))  # a CPU's multipliers share the work of its adders

    def normalise(self, metrics: Bundle) -> Bundle:
        return pairwise(subs, metrics, metrics[0])

    def weights(self, belief: Vec) -> Bundle:
        return fill(belief, -0.0), belief

    def extrinsic(self, weights: Bundle) -> Vec:
        return weights[1] - weights[0]

    def combine(self, belief: Vec, extrinsic: Vec) -> Vec:
        return belief + extrinsic

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        return belief < belief

    def admit(self, llr: Vec, gain: float, finite: bool) -> Vec:
        return llr

    def holds(self, llr: Vec, gain: float) -> bool:
        return not to_bits(abs(llr) * gain > _LARGEST_SIGNED_STEPS)


class ByteCosts(Arithmetic):
    """Max-log-MAP on unsigned costs that saturate. The best stays near 0, so only hopeless paths clip."""

    dtype = np.int8
    impossible = -1
    no_doubt = -128
    period = 16
    may_warm_up = True

    def plus(self, x: Vec, y: Vec) -> Vec:
        return view(min(view(x, np.uint8), view(y, np.uint8)), np.int8)

    def times(self, x: Vec, y: Vec) -> Vec:
        return view(adds(view(x, np.uint8), view(y, np.uint8)), np.int8)

    def join(self, x: Vec, y: Vec) -> Vec:
        return x + y  # 128 and 127 at most, and plain sums have twice the units of saturating ones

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
        return scale_bytes(extrinsic, scale)

    def combine(self, belief: Vec, extrinsic: Vec) -> Vec:
        return adds(belief, extrinsic)

    def is_certain(self, channel: Vec) -> Vec:
        return abs(channel) == _CERTAIN_STEPS

    def is_sure(self, doubt: float, gain: float) -> bool:
        return -doubt >= SURE_STEPS

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        return belief < belief

    def admit(self, llr: Vec, gain: float, finite: bool) -> Vec:
        steps = to_steps(llr, gain, _LOUDEST_STEPS)
        return steps if finite else select(abs(llr) == np.inf, to_steps(llr, 1, _CERTAIN_STEPS), steps)

    def to_llr(self, beliefs: Array, gains: Array) -> Array:
        return np.divide(beliefs, gains[:, None], order="C")


class Logarithms(Arithmetic):
    """Log-MAP for any input."""

    has_gain = False

    def plus(self, x: Vec, y: Vec) -> Vec:
        return min(x, y) - log(1 + _exp_of_minus(abs(x - y)))

    def is_sure(self, doubt: float, gain: float) -> bool:
        return -doubt >= SURE_LLR


class Probabilities(Arithmetic):
    """Log-MAP without logarithms. A belief is exp(-|LLR|), with the sign of the LLR.

    A probability below 2**-126 becomes 0. That cannot matter unless the rest of the frame speaks strongly for
    the path that was dropped, which leaves little weight on the others: `is_lost` looks for that.
    """

    silent = 1
    possible = 2.0**_TOTAL_EXPONENT
    impossible = 0
    has_gain = False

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

    def doubt(self, belief: Vec) -> Vec:
        return abs(belief)

    def is_sure(self, doubt: float, gain: float) -> bool:
        return doubt <= _SURE_RATIO

    def is_lost(self, belief: Vec, weights: Bundle) -> Vec:
        zero, one = pairwise(self.times, self.weights(belief), weights)
        return max(zero, one) < _LEAST_EVIDENCE

    def is_certain(self, channel: Vec) -> Vec:
        return channel == 0

    def admit(self, llr: Vec, gain: float, finite: bool) -> Vec:
        return _exp_of_minus(abs(llr)) | llr & -0.0

    def to_llr(self, beliefs: Array, gains: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.copysign(np.log(abs(beliefs)), beliefs), order="C")


@inlined
def _exp_of_minus(size: Vec) -> Vec:
    """exp(-size), or 0 where that is not a normal float or `size` is NaN."""
    factor, exponent = exp2_parts(-min(size, 88))
    return factor * view(exponent + 127 << 23, np.float32)
