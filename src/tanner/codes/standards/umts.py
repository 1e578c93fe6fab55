"""The turbo code of 3GPP TS 25.212, section 4.2.3.2."""

import itertools
import math

import numpy as np

from tanner.codes.interleavers import standard_length
from tanner.codes.turbo import TurboCode
from tanner.simd import Array

SIZES = range(40, 5115)
_PRIMES = [p for p in range(7, 258) if all(p % divisor for divisor in range(2, p))]
_TWENTY_ROWS = [19, 9, 14, 4, 0, 2, 5, 7, 12, 18, 10, 8, 13, 17, 3, 1, 16, 6, 15, 11]
_OTHER_TWENTY_ROWS = [19, 9, 14, 4, 0, 2, 5, 7, 12, 18, 16, 13, 17, 15, 3, 1, 6, 11, 8, 10]


def _row_order(k: int) -> list[int]:
    if k < 160:
        return [*range(5)][::-1]
    if k <= 200 or 481 <= k <= 530:
        return [*range(10)][::-1]
    return _OTHER_TWENTY_ROWS if 2281 <= k <= 2480 or 3161 <= k <= 3210 else _TWENTY_ROWS


def _powers_of_least_primitive_root(p: int) -> Array:
    cycles = ([pow(root, j, p) for j in range(p - 1)] for root in itertools.count(2))
    return np.array(next(powers for powers in cycles if len(set(powers)) == p - 1))


def umts_interleaver(k: int) -> Array:
    """Write by rows, permute within each row and then the rows, and read by columns."""
    order = _row_order(k)
    rows = len(order)
    if 481 <= k <= 530:
        p = columns = 53
    else:
        p = next(p for p in _PRIMES if k <= rows * (p + 1))
        columns = max(p - 1, -(-k // rows))
    strides = np.empty(rows, np.int64)
    strides[order] = [1, *(q for q in _PRIMES if math.gcd(q, p - 1) == 1)][:rows]
    powers = _powers_of_least_primitive_root(p)[strides[:, None] * np.arange(p - 1) % (p - 1)]
    within = np.hstack([powers - (columns == p - 1), np.tile([0, p], (rows, 1))])[:, :columns]
    if columns == p + 1 and k == rows * columns:
        within[-1, [0, p]] = within[-1, [p, 0]]
    read: Array = (within + columns * np.arange(rows)[:, None])[order].T.ravel()
    return read[read < k]


def umts(k: int) -> TurboCode:
    """The UMTS code with `k` message bits, from 40 to 5114. It sends 3k + 12.

    >>> umts(40).interleaver[:5]
    array([39, 25, 17,  9,  1])
    """
    k = standard_length("UMTS", k, SIZES)
    return TurboCode(umts_interleaver(k), 0o13, 0o15, name=f"umts:k={k}")
