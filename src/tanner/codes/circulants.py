"""Quasi-cyclic matrices: blocks that are sums of shifted identities."""

import numpy as np

from tanner.codes.sparse import Matrix, check_size, from_ones
from tanner.simd import Array


def lift(rows: Array, columns: Array, shifts: Array, z: int, blocks: tuple[int, int]) -> Matrix:
    """The matrix of `blocks` blocks of size z with a circulant at each (row, column, shift).

    Shift s puts the one of row i in column (i + s) mod z. A block may hold several circulants.
    """
    shape = blocks[0] * z, blocks[1] * z
    check_size(*shape, len(shifts) * z)
    i = np.arange(z)
    across = columns[:, None] * z + (shifts[:, None] % z + i) % z
    return from_ones((rows[:, None] * z + i).ravel(), across.ravel(), shape)


def expand(base: Array, z: int) -> Matrix:
    """Lift a base matrix of shifts, in which -1 is an empty block."""
    rows, columns = np.nonzero(base >= 0)
    return lift(rows, columns, base[rows, columns], z, (base.shape[0], base.shape[1]))
