"""The layout for quasi-cyclic matrices: one frame at a time, with lanes across the lifting."""

from typing import Self

import numpy as np

from tanner.decoders.ldpc.lanes import Outputs, Staging, admit, decide, posterior_llrs
from tanner.decoders.ldpc.layers import Layers
from tanner.decoders.ldpc.lifted_graph import slots_and_lanes
from tanner.decoders.ldpc.schedules import Schedule
from tanner.decoders.mapping import runs_of
from tanner.simd import (
    Array,
    Struct,
    Vectors,
    Word,
    aligned_zeros,
    inlined,
    kernel,
    load,
    peek,
    store,
    store_part,
    to_bits,
    unpack_lanes,
)

_EVERY_LANE = ~np.uint64(0)
_CHUNK = 16


class AcrossLifting(Struct):
    schedule: Schedule
    staging: Staging
    prepared: Array
    """The frame's channel values, by column."""
    runs: Array
    """(column, offset in the staging rows, length) of stretches that one lane holds."""
    runs_by_offset: Array
    used_lanes: Word
    decisions: Array
    needed: Array
    lane_bits: Array
    """The decisions, a byte each, laid out like the staging rows."""
    soft: Vectors
    soft_offsets: Array

    @classmethod
    def make(cls, schedule: Schedule, layers: Layers, width: int, message_positions: Array) -> Self:
        assert layers.lifting is not None
        lanes, staging = schedule.messages.lanes, Staging.make(schedule)
        slot, lane = slots_and_lanes(layers.lifting.columns, width, np.arange(layers.columns))
        staging.row_of[:width] = staging.stride * np.arange(width)
        runs = runs_of(lane * staging.stride + slot)
        needed = np.zeros(schedule.graph.slots, np.uint64)
        np.add.at(needed, slot[message_positions], np.uint64(1) << lane[message_positions].astype(np.uint64))
        return cls(
            schedule,
            staging,
            aligned_zeros(layers.columns + 2 * _CHUNK, schedule.rule.dtype),
            runs,
            runs[np.argsort(runs[:, 1])],
            np.uint64(2**width - 1),
            np.zeros((1, staging.stride), np.uint64),
            needed,
            aligned_zeros((width, staging.stride), np.uint8),
            Vectors.full(schedule.graph.slots, lanes, np.float32),
            (slot * lanes + lane).astype(np.uint32),
        )

    def decode(self, llr: Array, out: Outputs, soft: Array | None, limit: int, early_stop: bool) -> None:
        _decode(self, llr, out, soft, limit, early_stop)


@inlined
def _is_satisfied(work: AcrossLifting) -> bool:
    schedule, graph, silent = work.schedule, work.schedule.graph, work.schedule.rule.silent
    for check in range(graph.checks):
        first, degree = graph.check_edges(check)
        parity = np.uint64(0)
        for edge in range(first, first + degree):
            parity ^= to_bits(graph.where_present(edge, schedule.belief_on(edge), silent) < silent)
        if parity & work.used_lanes:
            return False
    return True


# Runs are copied in whole chunks, in the order of their destinations, so each covers the last one's spill.


@inlined
def _deal(work: AcrossLifting) -> None:
    runs, prepared, rows = work.runs_by_offset, work.prepared, work.staging.rows
    for at in range(0, runs.size, 3):
        column, offset = peek(runs, at), peek(runs, at + 1)
        store(rows, offset, load(prepared, column, _CHUNK))
        for i in range(_CHUNK, peek(runs, at + 2), _CHUNK):
            store(rows, offset + i, load(prepared, column + i, _CHUNK))


@inlined
def _collect(work: AcrossLifting, bits: Array, start: int, columns: int) -> None:
    runs, lane_bits = work.runs, work.lane_bits
    unpack_lanes(work.decisions, runs.size - runs.size, lane_bits)
    for at in range(0, runs.size, 3):
        column, offset = peek(runs, at), peek(runs, at + 1)
        store_part(bits, start + column, load(lane_bits, offset, _CHUNK), columns - column)
        for i in range(_CHUNK, peek(runs, at + 2), _CHUNK):
            store_part(bits, start + column + i, load(lane_bits, offset + i, _CHUNK), columns - column - i)


@kernel
def _decode(
    work: AcrossLifting, llr: Array, out: Outputs, soft: Array | None, limit: int, early_stop: bool
) -> None:
    schedule, (frames, n) = work.schedule, llr.shape
    for frame in range(frames):
        out.finite[frame] = schedule.rule.prepare(llr, frame * n, n, work.prepared, 0, 0, work.soft.lanes - 1)
        _deal(work)
        admit(schedule, work.staging, _EVERY_LANE)
        iterations, converged = 0, False
        while True:
            if limit:
                schedule.iterate(np.uint64(0) if iterations else _EVERY_LANE)
                iterations += 1
            is_last = iterations == limit
            if early_stop or is_last:
                converged = _is_satisfied(work)
                if converged or is_last:
                    converged &= not decide(schedule, work.decisions[0], work.needed)
                if converged or is_last:
                    break
        out.iterations[frame], out.converged[frame] = iterations, converged
        _collect(work, out.bits, frame * out.bits.shape[1], n)
        if soft is not None:
            posterior_llrs(schedule, work.soft)
            for column in range(n):
                soft[frame, column] = work.soft.array.flat[work.soft_offsets[column]]
