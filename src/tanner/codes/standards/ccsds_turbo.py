"""The turbo codes of CCSDS 131.0-B-2, section 6."""

from fractions import Fraction

import numpy as np

from tanner.codes.interleavers import standard_length
from tanner.codes.turbo import TurboCode
from tanner.inputs import one_of
from tanner.simd import Array

SIZES = (1784, 3568, 7136, 8920)
_G0, _G1, _G2, _G3 = 0b10011, 0b11011, 0b10101, 0b11111
_A, _B = 0, 1
# The (encoder, output) pairs that each rate sends, step by step, in a cycle that runs on through the tail.
_OUTPUTS = {
    "1/2": [[(_A, 0), (_A, 1)], [(_A, 0), (_B, 1)]],
    "1/3": [[(_A, 0), (_A, 1), (_B, 1)]],
    "1/4": [[(_A, 0), (_A, 2), (_A, 3), (_B, 1)]],
    "1/6": [[(_A, 0), (_A, 1), (_A, 2), (_A, 3), (_B, 1), (_B, 3)]],
}


def ccsds_interleaver(k: int) -> Array:
    pair, odd = np.divmod(np.arange(k), 2)
    i, j = np.divmod(pair, k // 8)
    t = (19 * i + 1) % 4
    c = (np.array([31, 37, 43, 47])[t] * j + 21 * odd) % (k // 8)
    return np.asarray(2 * (t + 4 * c) + 1 - odd)


def ccsds_turbo(k: int, rate: Fraction = Fraction(1, 3)) -> TurboCode:
    """The CCSDS code of nominal rate 1/2, 1/3, 1/4 or 1/6. It sends (k + 4) / rate bits.

    >>> ccsds_turbo(1784, Fraction(1, 6))
    <TurboCode ccsds-turbo:k=1784,rate=1/6: n=10728, k=1784>
    """
    k = standard_length("CCSDS", k, SIZES)
    cycle = np.array(_OUTPUTS[one_of("rate", str(rate), _OUTPUTS)])
    mother = TurboCode(ccsds_interleaver(k), _G0, (_G1, _G2, _G3)[: cycle.max()])
    steps = np.arange(k + 4)
    encoder, output = cycle[steps % len(cycle)].transpose(2, 0, 1)
    sent = mother.trellis_positions[encoder, steps[:, None], output].ravel()
    return mother.sending(sent, f"ccsds-turbo:k={k},rate={rate}")
