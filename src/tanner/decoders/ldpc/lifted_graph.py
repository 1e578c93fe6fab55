"""A quasi-cyclic graph with lanes across the lifting.

With s = z / width, place `lane * s + k` of a block sits in that lane of the block's vector k. A circulant
then joins whole vectors, turned by some lanes, so every access is aligned and in place.
"""

from typing import Self

import numpy as np

from tanner.codes.lifting import Blocks
from tanner.decoders.ldpc.graph import Graph, edge_tables
from tanner.decoders.ldpc.layers import Layers
from tanner.simd import Array, Static, Vec, Vectors, peek, permute, select, sign_bit

_TO_CHECK, _TO_VARIABLE, _CHECK_LANES, _VARIABLE_LANES, _PATTERN = range(5)


def slots_and_lanes(side: Blocks, width: int, indices: Array) -> tuple[Array, Array]:
    """Where these columns sit. Each lane holds runs of consecutive columns in consecutive slots."""
    stride, plain = side.z // width, side.blocks - side.dealt
    block, place = side.locate(indices)
    lane, k = np.divmod(place, stride)
    return np.where(block < plain, block * stride + k, plain * stride + k * side.dealt + block - plain), lane


class LiftedGraph(Graph):
    """A check is a vector of checks of one layer, and a slot is a vector of variables of one block."""

    pattern_of: Array
    """For each edge, its first row in `patterns`."""
    patterns: Vectors
    """The turn each way, and on each side a negative number in the lanes that have the edge."""
    first_gapped: int
    """From this row on, patterns lack lanes."""
    has_gaps: Static[bool]

    @classmethod
    def lifted(cls, layers: Layers, width: int, lanes: int, itemsize: int) -> Self:
        lifting = layers.lifting
        assert lifting is not None
        stride = lifting.z // width
        check_lane, k = np.divmod(lifting.rows.locate(layers.row)[1], stride)
        slot, variable_lane = slots_and_lanes(lifting.columns, width, layers.column)
        check, circulants = layers.layer * stride + k, len(lifting.shifts)
        _, one, edge_of = np.unique(check * circulants + layers.rank, return_index=True, return_inverse=True)
        present = np.zeros(len(one), np.uint64)
        np.add.at(present, edge_of, np.uint64(1) << check_lane.astype(np.uint64))
        turns = ((variable_lane - check_lane)[one] % width).astype(np.uint64)
        kinds, kind_of = np.unique(np.column_stack([~present, turns]), axis=0, return_inverse=True)
        whole = np.count_nonzero(~kinds[:, 0] == 2**width - 1)
        return cls(
            *edge_tables(check[one], slot[one], layers.rank[one], layers.columns // width, 0),
            (_PATTERN * kind_of.ravel()).astype(np.uint32),
            _patterns(~kinds[:, 0], kinds[:, 1].astype(np.int64), width, lanes, itemsize),
            _PATTERN * int(whole),
            bool(whole < len(kinds)),
        )

    def read(self, values: Vectors, edge: int) -> Vec:
        return self.read_again(values, edge)

    def read_again(self, values: Vectors, edge: int) -> Vec:
        return permute(values[peek(self.slot_of, edge)], self.patterns[peek(self.pattern_of, edge)])

    def write(self, values: Vectors, edge: int, x: Vec) -> None:
        slot, pattern = peek(self.slot_of, edge), peek(self.pattern_of, edge)
        x = permute(x, self.patterns[pattern + _TO_VARIABLE])
        if self.has_gaps and pattern >= self.first_gapped:
            x = select(sign_bit(self.patterns[pattern + _VARIABLE_LANES]), x, values[slot])
        values[slot] = x

    def where_present(self, edge: int, x: Vec, otherwise: float) -> Vec:
        pattern = peek(self.pattern_of, edge)
        if self.has_gaps and pattern >= self.first_gapped:
            return select(sign_bit(self.patterns[pattern + _CHECK_LANES]), x, otherwise)
        return x

    def message_to_variable(self, messages: Vectors, at: int) -> Vec:
        edge = peek(self.variable_edge, at)
        return permute(messages[edge], self.patterns[peek(self.pattern_of, edge) + _TO_VARIABLE])


def _patterns(present: Array, turns: Array, width: int, lanes: int, itemsize: int) -> Vectors:
    patterns = Vectors.full(_PATTERN * len(turns), lanes, f"i{itemsize}")
    table, lane = patterns.array.reshape(-1, _PATTERN, lanes), np.arange(lanes)
    table[:, _TO_CHECK] = np.where(lane < width, (lane + turns[:, None]) % width, lane)
    table[:, _TO_VARIABLE] = np.where(lane < width, (lane - turns[:, None]) % width, lane)
    table[:, _CHECK_LANES] = np.where(present[:, None] >> lane.astype(np.uint64) & 1, -1, 0)
    table[:, _VARIABLE_LANES] = np.take_along_axis(table[:, _CHECK_LANES], table[:, _TO_VARIABLE], axis=1)
    return patterns
