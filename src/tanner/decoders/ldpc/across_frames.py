"""The layout for any matrix: a frame in each lane, and a lane is refilled when its frame ends."""

from typing import Self

import numpy as np

from tanner.decoders.ldpc.graph import UNROLLED
from tanner.decoders.ldpc.lanes import Outputs, Staging, admit, decide, posterior_llrs
from tanner.decoders.ldpc.schedules import Schedule
from tanner.simd import (
    Array,
    Struct,
    Vectors,
    Word,
    count_ones,
    inlined,
    keep_rolled,
    kernel,
    lowest_one,
    peek,
    unpack_lane,
)

_ONE = np.uint64(1)


class AcrossFrames(Struct):
    schedule: Schedule
    staging: Staging
    frame_of: Array
    decisions: Array
    needed: Array
    """All ones for each message bit: a frame has not converged while one is undecided."""
    soft: Vectors

    @classmethod
    def make(cls, schedule: Schedule, message_positions: Array) -> Self:
        lanes, slots = schedule.messages.lanes, schedule.graph.slots
        needed = np.zeros(slots, np.uint64)
        needed[message_positions] = ~np.uint64(0)
        soft = Vectors.full(slots, lanes, np.float32)
        return cls(
            schedule, Staging.make(schedule), np.zeros(lanes, np.int64), np.zeros_like(needed), needed, soft
        )

    def decode(self, llr: Array, out: Outputs, soft: Array | None, limit: int, early_stop: bool) -> None:
        _decode(self, llr, out, soft, limit, early_stop)


@inlined
def _unsatisfied(work: AcrossFrames, failing: Word) -> Word:
    """`failing`, and the lanes whose decisions fail a check."""
    graph = work.schedule.graph
    for check in range(graph.checks):
        if not ~failing:
            break
        first, degree = graph.check_edges(check)
        parity = np.uint64(0)
        for j in range(UNROLLED):
            if j < degree:
                parity ^= work.decisions[np.uint64(peek(graph.slot_of, first + j))]
        for edge in range(first + UNROLLED, first + degree):
            keep_rolled()
            parity ^= work.decisions[np.uint64(peek(graph.slot_of, edge))]
        failing |= parity
    return failing


@kernel
def _refill(work: AcrossFrames, llr: Array, out: Outputs, taken: int, idle: Word) -> Word:
    """Admit the frames from `taken` on into idle lanes, and return those lanes."""
    staging, n, fresh = work.staging, llr.shape[1], np.uint64(0)
    for lane in range(len(staging.row_of)):
        staging.row_of[lane] = 0
    for frame in range(taken, min(taken + count_ones(idle), len(llr))):
        lane, at = lowest_one(idle & ~fresh), (frame - taken) * staging.stride
        out.finite[frame] = work.schedule.rule.prepare(llr, frame * n, n, staging.rows, at, lane, lane)
        work.frame_of[lane], staging.row_of[lane], out.iterations[frame] = frame, at, 0
        fresh |= _ONE << np.uint64(lane)
    admit(work.schedule, staging, fresh)
    return fresh


@kernel
def _decode(
    work: AcrossFrames, llr: Array, out: Outputs, soft: Array | None, limit: int, early_stop: bool
) -> None:
    lanes, slots = work.soft.lanes, work.schedule.graph.slots
    everyone = ~np.uint64(0) >> np.uint64(64 - lanes)
    taken, busy = len(llr) - len(llr), np.uint64(0)  # a literal 0 would compile _refill twice
    while busy or taken < len(llr):
        fresh = expired = np.uint64(0)
        # Admitting costs a pass over the variables, so it waits for a few lanes.
        if taken < len(llr) and 8 * count_ones(everyone & ~busy) >= lanes:
            fresh = _refill(work, llr, out, taken, everyone & ~busy)
            taken, busy = taken + count_ones(fresh), busy | fresh
        if limit:
            work.schedule.iterate(fresh)
        for lane in range(lanes):
            if busy >> np.uint64(lane) & _ONE:
                out.iterations[work.frame_of[lane]] += limit > 0
                expired |= np.uint64(out.iterations[work.frame_of[lane]] == limit) << np.uint64(lane)
        tested = busy if early_stop else expired
        if not tested:
            continue
        converged = ~_unsatisfied(work, ~tested | decide(work.schedule, work.decisions, work.needed))
        done = converged | expired
        busy &= ~done
        if soft is not None and done:
            posterior_llrs(work.schedule, work.soft)
        while done:
            lane = lowest_one(done)
            frame, done = work.frame_of[lane], done & done - _ONE
            out.converged[frame] = converged >> np.uint64(lane) & _ONE
            unpack_lane(work.decisions, slots, lane, out.bits, frame * out.bits.shape[1])
            if soft is not None:
                for slot in range(slots):
                    soft[frame, slot] = work.soft.array[slot, lane]
