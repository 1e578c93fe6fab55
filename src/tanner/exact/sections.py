"""The sections of a minimal trellis, and the forward-backward sweep over them.

The generator's rows are first given the shortest spans. An edge of section i is then a choice of message bit
for each row whose span holds i, and its label is the parity of those that have a 1 there.

Some long rows are *held* outside the trellis, and each choice of their bits is a coset that is swept alone.
That costs little, since they span the wide middle anyway. Cosets fill the lanes, and keep the memory small.
"""

import math
from typing import Self

import numpy as np

from tanner.codes import gf2
from tanner.exact.semirings import Semiring
from tanner.simd import Array, Struct, Vectors, count_ones, kernel, peek

LANE_BITS = 3
LANES = 1 << LANE_BITS
MAX_STATES = 1 << 22
"""Each state takes 64 bytes."""


def shortest_spans(generator: Array) -> Array:
    """Rows for the same code, no two of which start in one column, and no two end in one."""
    packed = gf2.pack(generator)
    gf2.row_reduce(packed, generator.shape[1])
    ending_at: dict[int, int] = {}
    for words in packed[::-1]:
        row = int.from_bytes(words.tobytes(), "little")
        while row.bit_length() in ending_at:
            row ^= ending_at[row.bit_length()]
        ending_at[row.bit_length()] = row
    rows = b"".join(ending_at[end].to_bytes(packed[0].nbytes, "little") for end in sorted(ending_at)[::-1])
    return gf2.unpack(np.frombuffer(rows, np.uint64).reshape(packed.shape), generator.shape[1])


def _spans(rows: Array) -> tuple[Array, Array]:
    """The first column of each row, and the one after its last."""
    return rows.argmax(axis=1), rows.shape[1] - rows[:, ::-1].argmax(axis=1)


def rows_to_hold(rows: Array) -> tuple[list[int], float]:
    """The rows whose cosets are quickest to sweep, and the seconds that a frame then takes."""
    starts, stops = _spans(rows)
    cuts = rows.shape[1] + 1
    edges = 2.0 ** (np.bincount(starts, minlength=cuts) - np.bincount(stops, minlength=cuts)).cumsum()
    held: list[int] = []
    count, least = 0, math.inf
    while len(held) < min(len(rows), 62):
        before = np.concatenate([[0], edges.cumsum()])
        covered = before[stops] - before[starts]
        covered[held] = -1
        held.append(int(covered.argmax()))
        edges[starts[held[-1]] : stops[held[-1]]] /= 2
        size = edges.sum()
        if len(held) >= min(LANE_BITS, len(rows)) and size <= MAX_STATES:
            per_edge = np.interp(math.log2(size), [14, 16, 19, 20], [2.5e-9, 3.5e-9, 4.5e-9, 6e-9])
            seconds = 2.0 ** max(len(held) - LANE_BITS, 0) * (size + 8 * cuts) * per_edge + 2e-7 * cuts
            if seconds < least:
                count, least = len(held), float(seconds)
    return held[:count], least


class Sections(Struct):
    """An edge's bits are its rows', with the row that ends first on top."""

    offsets: Array
    """Where the states of each cut begin."""
    labels: Array
    """The bits of an edge whose parity is its label."""
    starting: Array
    """The bit of the row that starts in each section, or 0."""
    ending: Array
    coset_labels: Array

    @classmethod
    def of(cls, rows: Array, held: list[int]) -> Self:
        free = np.delete(rows, held, axis=0)
        (starts, stops), columns = _spans(free), rows.shape[1]
        labels, starting, ending = np.zeros((3, columns), np.int64)
        states = np.ones(columns + 1, np.int64)
        for column in range(columns):
            active = np.flatnonzero((starts <= column) & (column < stops))
            bits = 1 << np.arange(len(active))
            labels[column] = bits @ free[active, column]
            starting[column] = bits @ (starts[active] == column)
            ending[column] = bits @ (stops[active] == column + 1)
            states[column + 1] = 1 << len(active) - bool(ending[column])
        coset_labels = (1 << np.arange(len(held))) @ rows[held]
        return cls(np.concatenate([[0], states.cumsum()]), labels, starting, ending, coset_labels)

    def cuts(self, section: int) -> tuple[int, int, int]:
        """Where the states before a section begin, and where those after it begin and end."""
        return peek(self.offsets, section), peek(self.offsets, section + 1), peek(self.offsets, section + 2)


@kernel
def sweep(
    ring: Semiring,
    trellis: Sections,
    cosets: Array,
    weights: Vectors,
    sums: Vectors,
    states: Vectors,
    gates: Vectors,
) -> None:
    """Add to `sums` the weight of the paths with each label in each section.

    `weights` and `sums` run over frames, sections and labels. Backward sums overwrite the forward ones.
    """
    count = len(trellis.labels)
    one, zero = ring.one(gates[0]), ring.zero(gates[0])
    gates[0], gates[1], gates[2] = one, zero, one
    for first in range(0, len(weights.array), 2 * count):
        for coset in cosets:
            states[0] = one
            for i in range(count):
                before, after, end = trellis.cuts(i)
                mask, top, low = trellis.labels[i], trellis.ending[i], trellis.starting[i] - 1
                zeros = first + 2 * i + (count_ones(coset & trellis.coset_labels[i]) & 1)
                for edge in range(end - after):
                    label = zeros ^ count_ones(edge & mask) & 1
                    path = ring.times(states[before + (edge & low | edge >> 1 & ~low)], weights[label])
                    if top:
                        rival = edge | top
                        other = states[before + (rival & low | rival >> 1 & ~low)]
                        path = ring.plus(path, ring.times(other, weights[label ^ 1]))
                    states[after + edge] = path
            states[trellis.offsets[count]] = one
            for i in range(count - 1, -1, -1):
                before, after, end = trellis.cuts(i)
                mask, new, kept = trellis.labels[i], trellis.starting[i], end - after - 1
                zeros = first + 2 * i + (count_ones(coset & trellis.coset_labels[i]) & 1)
                even = odd = zero
                for state in range(after - before):
                    edge = state + (state & -new)
                    label = count_ones(edge & mask) & 1
                    past = states[before + state]
                    if new:
                        edge |= new * label
                        if_even = ring.times(states[after + (edge & kept)], weights[zeros])
                        if_odd = ring.times(states[after + ((edge ^ new) & kept)], weights[zeros ^ 1])
                        future = ring.plus(if_even, if_odd)
                    else:
                        future = ring.times(states[after + (edge & kept)], weights[zeros ^ label])
                        if_even, if_odd = (
                            ring.times(future, gates[label]),
                            ring.times(future, gates[label + 1]),
                        )
                    even, odd = (
                        ring.plus(even, ring.times(past, if_even)),
                        ring.plus(odd, ring.times(past, if_odd)),
                    )
                    states[before + state] = future
                sums[zeros], sums[zeros ^ 1] = ring.plus(sums[zeros], even), ring.plus(sums[zeros ^ 1], odd)
