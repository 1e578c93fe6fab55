"""The order of a matrix's checks and edges. It depends on the code alone, and every layout follows it."""

import dataclasses
import itertools
from typing import Self

import numpy as np

from tanner.codes.lifting import Lifting
from tanner.codes.sparse import Matrix
from tanner.simd import Array

_WIDEST = 64  # lanes, of any CPU


def largest_divisor(number: int, most: int) -> int:
    return max(divisor for divisor in range(1, most + 1) if number % divisor == 0)


@dataclasses.dataclass(frozen=True, eq=False)
class Layers:
    """A row per edge. Checks of one layer share no variable, so they can run at once; layers run in order.

    Each node takes its edges by `rank`, so that floats round alike in every layout.
    """

    row: Array
    column: Array
    layer: Array
    rank: Array
    columns: int
    lifting: Lifting | None
    width: int
    """A layout across the lifting must use a number of lanes that divides this."""

    @classmethod
    def of(cls, h: Matrix, lifting: Lifting | None, is_layered: bool, rows: Array, columns: int) -> Self:
        """The checks in the mask `rows`, which involve only the first `columns` columns."""
        row = np.repeat(np.arange(h.shape[0]), np.diff(h.indptr))
        kept = np.flatnonzero(rows[row])
        row, column = row[kept], h.indices[kept].astype(np.int64)
        if lifting is None:
            return cls(row, column, row, kept, columns, None, 1)
        layer_of, width = _lifted_order(lifting, is_layered)
        return cls(row, column, layer_of[row], lifting.circulant_of[kept], columns, lifting, width)


def _lifted_order(lifting: Lifting, is_layered: bool) -> tuple[Array, int]:
    """The layer of each row, and the width. This is the order of the rows if blocks are plain."""
    z, blocks = lifting.z, lifting.rows.blocks
    block, place = lifting.rows.locate(np.arange(lifting.rows.size))
    clashes = _clashes(lifting)
    if not is_layered or not (clashes or lifting.rows.dealt):
        return block, z
    width = largest_divisor(z, _WIDEST)
    stride, colours = z // width, np.zeros((blocks, width), np.int64)
    for block_row, distances in clashes.items():
        colours[block_row] = _colour_ring(width, sorted(d // stride for d in distances if d % stride == 0))
    # Dealt blocks take turns, which carries news along an accumulator as the order of its rows does.
    group = place % stride * blocks + block if lifting.rows.dealt else block * stride + place % stride
    return group * width + colours[block, place // stride], width


def _clashes(lifting: Lifting) -> dict[int, set[int]]:
    """For each block row with stacked circulants, how far apart are two checks that share a variable."""
    clashes: dict[int, set[int]] = {}
    circulants = np.column_stack([lifting.block_rows, lifting.block_columns, lifting.shifts]).tolist()
    for (block_row, _), stack in itertools.groupby(circulants, lambda circulant: circulant[:2]):
        for first, second in itertools.permutations(stack, 2):
            clashes.setdefault(block_row, set()).add((first[2] - second[2]) % lifting.z)
    return clashes


def _colour_ring(size: int, distances: list[int]) -> list[int]:
    """Few colours for a ring, such that places at any of these distances differ."""
    colours = [-1] * size
    for start, steps in itertools.product(range(size), repeat=2):
        place = (start + steps * (distances[0] if distances else 0)) % size
        if colours[place] < 0:
            near = {colours[(place + distance) % size] for distance in distances}
            colours[place] = next(colour for colour in range(size) if colour not in near)
    return colours
