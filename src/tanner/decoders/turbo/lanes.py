"""Decoding frames a vector at a time: into the lanes, through the iterations, and out."""

import dataclasses
from typing import NamedTuple, Self

import numpy as np

from tanner.codes.turbo import TurboCode
from tanner.decoders.quantiser import choose_gain
from tanner.decoders.turbo.arithmetic import Arithmetic
from tanner.decoders.turbo.bcjr import Constituents, bcjr, channel_rows, restart
from tanner.simd import (
    Array,
    Struct,
    Vec,
    Vectors,
    Word,
    count_ones,
    fill,
    fma,
    from_bits,
    inlined,
    keep_rolled,
    kernel,
    load,
    load_part,
    lowest_one,
    peek,
    permute,
    prefetch,
    select,
    splat,
    store,
    to_bits,
    transpose,
    unpack_lane,
)
from tanner.simd.denormals import flush_denormals, restore_denormals

UNDAMPED_PASSES = 3
"""Max-log-MAP's last passes do better without `scale`."""

_ONE = np.uint64(1)
_PASSES_WORTH_MERGING = 2
_LINE = 16
_AHEAD = 64
_RUN = 16
_SAMPLE = 32 * _RUN
_GROUP_SIZE = 4


class Outputs(NamedTuple):
    """A row for each frame."""

    message: Array
    converged: Array
    passes: Array
    """On the way in, the most that the frame may have."""
    lost: Array
    """The arithmetic could hold no path through a trellis."""
    gains: Array
    beliefs: Array
    """The posteriors, indexed by [vector of frames, bit, lane], unless this is empty."""


class Lanes(Struct):
    group: Constituents
    spare: Constituents
    origins: Vectors
    row_of: Array
    """The row of `channel` for each LLR of a frame."""
    tile: Vectors
    sample: Array

    @classmethod
    def make(cls, code: TurboCode, positions: Array, arithmetic: Arithmetic, lanes: int) -> Self:
        """Room for frames whose LLRs belong to these distinct positions of the mother codeword."""
        group = Constituents.make(code, arithmetic, lanes)
        return cls(
            group,
            dataclasses.replace(Constituents.make(code, arithmetic, lanes), alphas=group.alphas),
            Vectors.full(1, lanes, f"u{group.channel.array.itemsize}"),
            channel_rows(code)[positions],
            Vectors.full(2 * lanes, lanes, arithmetic.dtype),
            np.zeros(_SAMPLE, np.float32),
        )


@kernel
def choose_gains(llr: Array, loudness: float, sample: Array, gains: Array) -> None:
    """A gain for each frame. A long one is judged by runs of values from all along it."""
    n = llr.shape[1]
    for frame in range(len(llr)):
        gain = 0.0
        if n > _SAMPLE:
            for at in range(0, _SAMPLE, _RUN):
                store(sample, at, load(llr, frame * n + at * n // _SAMPLE, _RUN))
            gain = choose_gain(sample, frame - frame, _SAMPLE, _GROUP_SIZE)[0]
        if gain < 1e-29:
            gain = choose_gain(llr, frame * n, n, _GROUP_SIZE)[0]
        gains[frame] = gain * loudness


@inlined
def _admit(
    work: Lanes, group: Constituents, llr: Array, gains: Array, first: int, count: int
) -> tuple[bool, Word]:
    """Put `count` frames in the lanes. Returns whether every LLR is finite, and the lanes that are lost."""
    tile, channel, arithmetic = work.tile, group.channel, group.section.arithmetic
    n, finite, lost = llr.shape[1], True, np.uint64(0)
    for lane in range(count):
        keep_rolled()
        group.frames[lane] = first + lane
    at, probe = 0, splat(np.float32(0), tile.lanes)
    while at < n:
        values = min(tile.lanes, n - at)
        for lane in range(count):
            keep_rolled()
            start, gain = (first + lane) * n + at, gains[np.uint64(first + lane)]
            for i in range(0, tile.lanes, _LINE):
                prefetch(llr, start + i + _AHEAD)
            received = load_part(llr, start, tile.lanes, values)
            tile[lane], probe = arithmetic.admit(received, gain, finite), fma(received, 0, probe)
            if not arithmetic.holds(received, gain):
                lost |= _ONE << np.uint64(lane)
        if finite and to_bits(probe != 0):
            finite = False  # and these values are read again
            continue
        top = transpose(tile)
        for i in range(values):
            keep_rolled()
            channel[peek(work.row_of, at + i)] = tile[top + i]
        at += values
    return finite, lost


@inlined
def _restore_certain_bits(group: Constituents, lanes: Word) -> Word:
    """Put back the certain bits that saturation overruled in these lanes, and return where it had."""
    arithmetic, overruled = group.section.arithmetic, np.uint64(0)
    for row in range(group.k):
        keep_rolled()
        differs = to_bits(arithmetic.is_one(group.channel[row])) ^ group.decisions[row]
        wrong = to_bits(arithmetic.is_certain(group.channel[row])) & differs & lanes
        group.decisions[row] ^= wrong
        overruled |= wrong
    return overruled


@inlined
def _retire(
    group: Constituents,
    out: Outputs,
    made: int,
    busy: Word,
    unsettled: Word,
    lost: Word,
    early_stop: bool,
    finite: bool,
) -> Word:
    """Write out the frames that end after this many passes, and return the lanes that go on."""
    done = converged = np.uint64(0)
    for lane in range(group.doubts.lanes):
        keep_rolled()
        bit, frame = _ONE << np.uint64(lane), np.uint64(group.frames[lane])
        if busy & bit:
            is_sure = group.section.arithmetic.is_sure(group.doubts.array[0, lane], out.gains[frame])
            converged |= bit if is_sure and not (unsettled | lost) & bit else np.uint64(0)
            done |= bit if made == out.passes[frame] else np.uint64(0)
    done |= busy & lost | (converged if early_stop else np.uint64(0))
    if done and not finite:
        converged &= ~_restore_certain_bits(group, done)
    busy &= ~done
    while done:
        lane, done = lowest_one(done), done & done - _ONE
        frame = group.frames[lane]
        out.passes[frame], out.lost[frame] = made, lost >> np.uint64(lane) & _ONE
        out.converged[frame] = converged >> np.uint64(lane) & _ONE
        unpack_lane(group.decisions, group.k, lane, out.message, frame * group.k)
    return busy


@inlined
def _move_rows(source: Vectors, target: Vectors, taken: Vec, origins: Vec) -> None:
    for row in range(len(source.array)):
        keep_rolled()
        target[row] = select(taken, permute(source[row], origins), target[row])


@inlined
def _merge(work: Lanes, source: Constituents, moving: Word, target: Constituents, staying: Word) -> Word:
    """Move frames into free lanes of `target`, and return all of its busy lanes."""
    filled = staying
    while moving:
        origin, lane = lowest_one(moving), lowest_one(~filled)
        work.origins.array[0, lane], target.frames[lane] = origin, source.frames[origin]
        moving, filled = moving & moving - _ONE, filled | _ONE << np.uint64(lane)
    origins, taken = work.origins[0], from_bits(filled & ~staying, work.tile.lanes)
    _move_rows(source.channel, target.channel, taken, origins)
    _move_rows(source.priors, target.priors, taken, origins)
    if source.warms_up:
        _move_rows(source.edges, target.edges, taken, origins)
    for row in range(source.k):
        keep_rolled()
        ones = select(from_bits(source.decisions[row], work.tile.lanes), fill(origins, 1), 0)
        target.decisions[row] = (
            target.decisions[row] & staying | to_bits(permute(ones, origins) != 0) & ~staying
        )
    return filled


@kernel
def decode_frames(work: Lanes, llr: Array, out: Outputs, scale: float, early_stop: bool) -> bool:
    """True if every LLR is finite. Each frame stops by itself, so its neighbours do not affect it.

    A group of frames costs the same however few are still busy. So one that is half done is parked, and
    takes in the slow frames of later groups at the same pass, until it is full.
    """
    mode, finite, soft, lanes = flush_denormals(), True, out.beliefs.size > 0, work.tile.lanes
    group, parked, limit = work.group, work.spare, out.passes[0]
    busy = parked_busy = lost = np.uint64(0)
    taken = made = parked_made = limit - limit  # a literal 0 would compile the callees twice
    may_park = False
    while busy or parked_busy or taken < len(llr):
        if not busy and taken < len(llr):
            count = min(lanes, len(llr) - taken)
            are_finite, lost = _admit(work, group, llr, out.gains, taken, count)
            restart(group)
            finite, taken, made, may_park = finite and are_finite, taken + count, 0, not soft
            busy = ~np.uint64(0) >> np.uint64(64 - count)
        elif not busy:
            group, busy, made, parked_busy, may_park = parked, parked_busy, parked_made, np.uint64(0), False

        changed = ~np.uint64(0)
        if busy & ~lost:
            damping, wanted = scale if made < limit - UNDAMPED_PASSES else 1.0, busy if soft else np.uint64(0)
            changed, failed = bcjr(group, made & 1, damping, out.beliefs[(taken - 1) // lanes], wanted)
            lost |= failed
        made += 1
        busy = _retire(group, out, made, busy, changed if made > 1 else busy, lost, early_stop, finite)
        lost = np.uint64(0)

        if not busy or not may_park or made > limit - _PASSES_WORTH_MERGING:
            continue
        if parked_busy and made == parked_made and count_ones(busy) + count_ones(parked_busy) <= lanes:
            busy, parked_busy = np.uint64(0), _merge(work, group, busy, parked, parked_busy)
        elif 2 * count_ones(busy) <= lanes and taken < len(llr) and (not parked_busy or made >= parked_made):
            group, busy, made, parked, parked_busy, parked_made = (
                parked,
                parked_busy,
                parked_made,
                group,
                busy,
                made,
            )
            may_park = False
    restore_denormals(mode)
    return finite
