"""What the exact methods compute, and how they keep small LLRs accurate beside huge ones.

A bit *costs* |L| where it differs from the hard decision, and nothing where it agrees. A codeword's weight is
exp(-cost), so no weight is above 1 and an infinite LLR needs no special case.
"""

from typing import NamedTuple, Self

import numpy as np

from tanner.simd import Array

BIG_UNIT = 2.0**20
"""Big parts are counted in this unit, so that sums of the largest floats do not overflow."""
_BIG_STEP = 64
_BIG_DIGITS = 40


class Marginals(NamedTuple):
    """A row for each frame."""

    llr: Array
    """Of each column. If the best words are wanted: the cost of the best with a 1, less the best with a 0."""
    log_weight: Array
    """ln Σ exp(-cost) over the codewords. It is NaN if the certain bits fit no codeword."""
    entropy: Array
    """In bits, so that on erasures it is a whole number."""

    @classmethod
    def empty(cls, frames: int, columns: int) -> Self:
        return cls(np.empty((frames, columns)), np.empty(frames), np.empty(frames))

    def put(self, frames: Array | slice, part: Marginals) -> None:
        for whole, values in zip(self, part, strict=True):
            whole[frames] = values


def costs_of(llr: Array) -> Array:
    """The cost of a 0 and of a 1, along a new last axis."""
    return np.stack([np.maximum(-llr, 0), np.maximum(llr, 0)], axis=-1)


def split(costs: Array) -> tuple[Array, Array]:
    """Costs as `BIG_UNIT * big + small`, where sums of big parts are exact and small parts are at most 32.

    The big parts that rival codewords share then cancel without a trace. Costs past 7e13 keep 40 bits.
    """
    with np.errstate(invalid="ignore"):
        steps = np.rint(costs / _BIG_STEP)
        small = np.where(steps < 2.0**_BIG_DIGITS, costs - steps * _BIG_STEP, 0)
    mantissa, exponent = np.frexp(steps)
    big = np.ldexp(np.rint(mantissa * 2.0**_BIG_DIGITS), exponent - _BIG_DIGITS) * (_BIG_STEP / BIG_UNIT)
    return big, small


def on_grid(costs: Array) -> Array:
    """Round away the last bits of each frame's costs, so that sums are exact and ties are found."""
    total = np.sum(np.abs(costs), axis=(1, 2), where=np.isfinite(costs), keepdims=True)
    digits = 50 - np.frexp(total)[1]
    return np.asarray(np.ldexp(np.rint(np.ldexp(costs, digits)), -digits))
