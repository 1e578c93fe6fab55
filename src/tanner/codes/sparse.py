"""Sparse binary matrices, checked and in the form that kernels read."""

from typing import Any, Self

import numpy as np
import scipy.sparse

from tanner.inputs import InputError, real_array
from tanner.simd import Array, Struct, peek

type Matrix = scipy.sparse.csr_array[Any]

MAX_SIDE = 2_000_000
MAX_ONES = 20_000_000


def check_size(rows: int, columns: int, ones: int = 0) -> None:
    if max(rows, columns) > MAX_SIDE:
        raise InputError(
            f"a {rows:,} by {columns:,} matrix is past the limit of {MAX_SIDE:,} rows or columns"
        )
    if ones > MAX_ONES:
        raise InputError(f"a matrix with {ones:,} ones is past the limit of {MAX_ONES:,}")


def from_ones(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """The matrix with a one at each (row, column). A pair that occurs twice gives a 2."""
    return scipy.sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def binary_matrix(h: Any) -> Matrix:
    """A read-only CSR copy of `h`, with sorted indices and only ones stored."""
    if not scipy.sparse.issparse(h):
        h = real_array("the parity-check matrix", h)
        h = h.astype(np.float32) if h.dtype == np.float16 else h
    if h.ndim != 2 or h.shape[1] == 0:
        raise InputError(f"the parity-check matrix must have rows and columns, but has shape {h.shape}")
    check_size(*h.shape)
    given = scipy.sparse.csr_array(h, copy=True)
    given.sum_duplicates()
    given.eliminate_zeros()
    check_size(given.shape[0], given.shape[1], given.nnz)
    if len(others := np.flatnonzero(given.data != 1)):
        row = np.searchsorted(given.indptr, others[0], side="right") - 1
        raise InputError(
            f"the parity-check matrix must hold only zeros and ones, but has {given.data[others[0]]} "
            f"in row {row}, column {given.indices[others[0]]} (counted from 0)"
        )
    # int32 entries, so that users' products with uint8 words do not wrap.
    parts = np.ones(given.nnz, np.int32), given.indices.astype(np.int32), given.indptr.astype(np.int32)
    matrix = scipy.sparse.csr_array(parts, shape=given.shape)
    matrix.sum_duplicates()  # records that the form is canonical, which SciPy would otherwise write later
    for part in matrix.data, matrix.indices, matrix.indptr:
        part.flags.writeable = False
    return matrix


class Lists(Struct):
    """The positions of the ones in each row of a matrix."""

    starts: Array
    entries: Array

    @classmethod
    def rows_of(cls, matrix: Any) -> Self:
        rows = scipy.sparse.csr_array(matrix)
        return cls(rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32))

    def count(self) -> int:
        return len(self.starts) - 1

    def span(self, row: int) -> range:
        return range(peek(self.starts, row), peek(self.starts, row + 1))

    def entry(self, at: int) -> int:
        return peek(self.entries, at)  # type: ignore[no-any-return]
