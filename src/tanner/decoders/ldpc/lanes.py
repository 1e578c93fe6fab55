"""Moving frames into the lanes of a schedule, and decisions out."""

from typing import NamedTuple, Self

import numpy as np

from tanner.decoders.engine import Buffers
from tanner.decoders.ldpc.schedules import Schedule
from tanner.simd import (
    RADIX,
    Array,
    Struct,
    Vectors,
    Word,
    aligned_zeros,
    from_bits,
    keep_rolled,
    kernel,
    load,
    on_stack,
    peek,
    riffle,
    to_bits,
)


class Outputs(NamedTuple):
    """A row for each frame."""

    bits: Array
    converged: Array
    iterations: Array
    finite: Array
    """Whether every input was."""

    @classmethod
    def taken_from(cls, buffers: Buffers, frames: int, columns: int) -> Self:
        return cls(
            buffers.take("codeword", (frames, columns), np.uint8),
            buffers.take("converged", (frames,), np.bool_),
            buffers.take("iterations", (frames,), np.int32),
            buffers.take("finite", (frames,), np.bool_),
        )


class Staging(Struct):
    """Channel values on their way in: lane j takes its slots from `rows`, starting at `row_of[j]`."""

    rows: Array
    stride: int
    row_of: Array
    tile: Vectors

    @classmethod
    def make(cls, schedule: Schedule) -> Self:
        lanes, dtype = schedule.messages.lanes, schedule.rule.dtype
        # An odd number of cache lines apart, the rows do not compete for a cache set.
        line = 64 // np.dtype(dtype).itemsize
        stride = (schedule.graph.slots // line + 2 | 1) * line
        return cls(
            aligned_zeros(lanes * stride, dtype),
            stride,
            np.zeros(lanes, np.int64),
            Vectors.full(lanes, lanes, dtype),
        )


@kernel
def admit(schedule: Schedule, staging: Staging, fresh_lanes: Word) -> None:
    """Start the fresh lanes from their rows."""
    tile, slots = staging.tile, schedule.graph.slots
    fresh, group = from_bits(fresh_lanes, tile.lanes), on_stack(tile, RADIX)
    count = min(RADIX, tile.lanes)
    step = tile.lanes // count
    for first in range(0, slots, tile.lanes):
        for i in range(step):
            keep_rolled()
            for j in range(count):
                group[j] = load(staging.rows, peek(staging.row_of, i + j * step) + first, tile.lanes)
            riffle(group, count)
            for j in range(count):
                tile[i * count + j] = group[j]
        for i in range(count):
            keep_rolled()
            for j in range(step):
                group[j] = tile[i + j * count]
            riffle(group, step)
            for j in range(step):
                if first + i * step + j < slots:
                    schedule.admit(first + i * step + j, fresh, group[j])


@kernel
def decide(schedule: Schedule, decisions: Array, needed: Array) -> Word:
    """Set a bit of `decisions[slot]` for each lane that decides 1.

    Returns the lanes that are undecided in a slot where `needed` has their bit.
    """
    undecided = np.uint64(0)
    for slot in range(schedule.graph.slots):
        belief = schedule.belief(slot)
        decisions[slot] = to_bits(belief < schedule.rule.silent)
        undecided |= to_bits(belief == schedule.rule.silent) & needed[slot]
    return undecided


@kernel
def posterior_llrs(schedule: Schedule, out: Vectors) -> None:
    for slot in range(schedule.graph.slots):
        out[slot] = schedule.llr(slot)
