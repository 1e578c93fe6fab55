"""A Tanner graph in the form that the sweeps read."""

from typing import Self

import numpy as np

from tanner.decoders.ldpc.layers import Layers
from tanner.simd import Array, Static, Struct, Vec, Vectors, peek, prefetch

UNROLLED = 10
"""A check keeps this many inputs in registers. A degree up to this shared by a side is compiled in."""
_AHEAD = 24  # edges
_FAR_BYTES = 1 << 19  # messages beyond this size do not stay near the core, so prefetching pays


class Graph(Struct):
    """Edges are numbered check by check. A slot is a vector of variables: here, one of many frames."""

    checks: int
    slots: int
    check_starts: Array
    slot_of: Array
    variable_starts: Array
    variable_edge: Array
    """The edges again, slot by slot."""
    check_degree: Static[int]
    variable_degree: Static[int]
    prefetches: Static[bool]

    @classmethod
    def of(cls, layers: Layers, vector_bytes: int) -> Self:
        order = np.lexsort([layers.rank, layers.row, layers.layer])
        edges = layers.row[order], layers.column[order], layers.rank[order]
        return cls(*edge_tables(*edges, layers.columns, vector_bytes))

    def check_edges(self, check: int) -> tuple[int, int]:
        """The first edge and the degree."""
        if self.check_degree:
            return check * self.check_degree, self.check_degree
        first = peek(self.check_starts, check)
        return first, peek(self.check_starts, check + 1) - first

    def variable_edges(self, slot: int) -> tuple[int, int]:
        if self.variable_degree:
            return slot * self.variable_degree, self.variable_degree
        first = peek(self.variable_starts, slot)
        return first, peek(self.variable_starts, slot + 1) - first

    def read(self, values: Vectors, edge: int) -> Vec:
        """The values of an edge's variables, in the lanes of its checks."""
        if self.prefetches:
            prefetch(values.array, peek(self.slot_of, edge + _AHEAD) * values.lanes)
        return self.read_again(values, edge)

    def read_again(self, values: Vectors, edge: int) -> Vec:
        return values[peek(self.slot_of, edge)]

    def write(self, values: Vectors, edge: int, x: Vec) -> None:
        values[peek(self.slot_of, edge)] = x

    def where_present(self, edge: int, x: Vec, otherwise: float) -> Vec:
        """`x` in the lanes that have this edge."""
        return x

    def message_to_variable(self, messages: Vectors, at: int) -> Vec:
        if self.prefetches:
            prefetch(messages.array, peek(self.variable_edge, at + _AHEAD) * messages.lanes)
        return messages[peek(self.variable_edge, at)]


def _common_degree(starts: Array) -> int:
    degrees = np.unique(np.diff(starts))
    return int(degrees[0]) if len(degrees) == 1 and degrees[0] <= UNROLLED else 0


def edge_tables(
    check_of: Array, slot_of: Array, rank: Array, slots: int, vector_bytes: int
) -> tuple[int, int, Array, Array, Array, Array, int, int, bool]:
    """The fields of a `Graph`, from its edges in order."""
    check_starts = np.append(np.flatnonzero(np.diff(check_of, prepend=-1)), len(check_of))
    by_slot = np.lexsort([rank, slot_of])
    variable_starts = np.searchsorted(slot_of[by_slot], np.arange(slots + 1))
    return (
        len(check_starts) - 1,
        slots,
        check_starts.astype(np.uint32),
        np.pad(slot_of, (0, _AHEAD)).astype(np.uint32),
        variable_starts.astype(np.uint32),
        np.pad(by_slot, (0, _AHEAD)).astype(np.uint32),
        _common_degree(check_starts),
        _common_degree(variable_starts),
        len(slot_of) * vector_bytes > _FAR_BYTES,
    )
