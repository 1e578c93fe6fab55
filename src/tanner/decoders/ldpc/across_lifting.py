"""The layout for quasi-cyclic matrices: one frame at a time, with lanes across the lifting."""

from typing import Self

import numpy as np

from tanner.decoders.ldpc.lanes import Outputs, Staging, admit, decide, posterior_llrs
from tanner.decoders.ldpc.layers import Layers
from tanner.decoders.ldpc.lifted_graph import slots_and_lanes
from tanner.decoders.ldpc.schedules import Schedule
from tanner.simd import (
    Array,
    Struct,
    Vectors,
    Word,
    aligned_zeros,
    inlined,
    keep_rolled,
    kernel,
    load,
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
    """(column, slot, length): lane j has that many columns from `column + j * length`, from that slot."""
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
        side, stride = layers.lifting.columns, layers.lifting.z // width
        starts = stride * np.arange(
            min(layers.columns // side.z, side.blocks - side.dealt + bool(side.dealt))
        )
        runs = np.column_stack([starts * width, starts, np.diff(starts, append=schedule.graph.slots)])
        needed = np.zeros(schedule.graph.slots, np.uint64)
        np.add.at(needed, slot[message_positions], np.uint64(1) << lane[message_positions].astype(np.uint64))
        return cls(
            schedule,
            staging,
            aligned_zeros(layers.columns + 2 * _CHUNK, schedule.rule.dtype),
            runs,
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


# Runs are copied in whole chunks, in such an order that what spills over is covered later.


@inlined
def _deal(work: AcrossLifting) -> None:
    prepared, rows, stride = work.prepared, work.staging.rows, work.staging.stride
    for run in range(len(work.runs)):
        column, slot, length = work.runs[run, 0], work.runs[run, 1], work.runs[run, 2]
        for i in range(0, length, _CHUNK):
            for lane in range(len(work.lane_bits)):
                store(rows, lane * stride + slot + i, load(prepared, column + lane * length + i, _CHUNK))


@inlined
def _collect(work: AcrossLifting, bits: Array, start: int, columns: int) -> None:
    lane_bits, stride = work.lane_bits, work.staging.stride
    unpack_lanes(work.decisions, stride - stride, lane_bits)
    for run in range(len(work.runs)):
        column, slot, length = work.runs[run, 0], work.runs[run, 1], work.runs[run, 2]
        for i in range((length - 1) // _CHUNK * _CHUNK, -1, -_CHUNK):
            for lane in range(len(lane_bits)):
                keep_rolled()
                to = column + lane * length + i
                store_part(bits, start + to, load(lane_bits, lane * stride + slot + i, _CHUNK), columns - to)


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
