"""Finding the circulants of a quasi-cyclic matrix."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from tanner.codes.sparse import Matrix, from_ones
from tanner.simd import Array

_SAMPLES = 64
_LEAST_Z_WITH_GAP = 16


class Blocks(NamedTuple):
    """Rows or columns in blocks of z. The last `dealt` blocks take theirs in turn, as DVB-S2's checks do."""

    size: int
    z: int
    dealt: int

    @property
    def blocks(self) -> int:
        return self.size // self.z

    def locate(self, indices: Array) -> tuple[Array, Array]:
        """The block of each index, and its place in that block."""
        block, place = np.divmod(indices.astype(np.int64), self.z)
        if self.dealt:
            plain = self.blocks - self.dealt
            turn, hand = np.divmod(indices - plain * self.z, self.dealt)
            return np.where(block < plain, block, plain + hand), np.where(block < plain, place, turn)
        return block, place

    def index_of(self, block: Array, place: Array) -> Array:
        plain = self.blocks - self.dealt
        if_dealt = plain * self.z + place * self.dealt + block - plain
        return np.asarray(np.where(block < plain, block * self.z + place, if_dealt))


class Protograph(NamedTuple):
    base: Matrix
    """The number of edges between each class of checks and each class of columns."""
    column_class: Array
    z: int


@dataclasses.dataclass(frozen=True, eq=False)
class Lifting:
    """Circulant c joins place t of block `block_rows[c]` to place t + `shifts[c]` of `block_columns[c]`.

    The circulants are sorted. A block may hold several, and one edge in all may be missing.
    """

    rows: Blocks
    columns: Blocks
    block_rows: Array
    block_columns: Array
    shifts: Array
    circulant_of: Array
    """For each one of the matrix, row by row."""

    @property
    def z(self) -> int:
        return self.rows.z

    def protograph(self) -> Protograph:
        base = from_ones(self.block_rows, self.block_columns, (self.rows.blocks, self.columns.blocks))
        return Protograph(base, self.columns.locate(np.arange(self.columns.size))[0], self.z)


def _seems_cyclic(h: Matrix, row_of: Array, rows: Blocks, columns: Blocks) -> bool:
    """Whether a sample of the ones, but for one, moves onto ones when every block turns by a place."""
    sample = np.unique(np.linspace(0, h.nnz - 1, _SAMPLES).astype(np.int64))
    moved = []
    for side, indices in (rows, row_of[sample]), (columns, h.indices[sample]):
        block, place = side.locate(indices)
        moved.append(side.index_of(block, (place + 1) % side.z))
    return bool(h[moved[0], moved[1]].sum() >= len(sample) - 1)


def _fit(h: Matrix, row_of: Array, rows: Blocks, columns: Blocks) -> Lifting | None:
    z = rows.z
    (block_row, row_place), (block_column, column_place) = rows.locate(row_of), columns.locate(h.indices)
    keys = (block_row * columns.blocks + block_column) * z + (column_place - row_place) % z
    circulants, circulant_of = np.unique(keys, return_inverse=True)
    if len(circulants) * z - h.nnz > (z >= _LEAST_Z_WITH_GAP):
        return None
    block_rows, block_columns = np.divmod(circulants // z, columns.blocks)
    return Lifting(rows, columns, block_rows, block_columns, circulants % z, circulant_of.astype(np.int32))


def find_lifting(h: Matrix) -> Lifting | None:
    """The largest circulants that make up `h`, in consecutive blocks or in DVB-S2's order."""
    (height, width), common = h.shape, math.gcd(*h.shape)
    if not h.nnz:
        return None
    row_of = np.repeat(np.arange(height), np.diff(h.indptr))
    sizes = np.arange(common, 1, -1)
    for z in sizes[(common % sizes == 0) & (-h.nnz % sizes <= 1)].tolist():
        for dealt in (0, height // z) if z < height <= width else (0,):
            rows, columns = Blocks(height, z, dealt), Blocks(width, z, dealt)
            if _seems_cyclic(h, row_of, rows, columns) and (lifting := _fit(h, row_of, rows, columns)):
                return lifting
    return None
