"""Decoding frames a vector at a time: into the lanes, through the iterations, and out."""

from typing import NamedTuple, Self

import numpy as np

from tanner.codes.turbo import TurboCode
from tanner.decoders.quantiser import choose_gain
from tanner.decoders.turbo.arithmetic import Arithmetic
from tanner.decoders.turbo.bcjr import Constituents, bcjr, channel_rows, restart
from tanner.simd import (
    Array,
    Struct,
    Vectors,
    Word,
    fma,
    inlined,
    kernel,
    load,
    load_part,
    native_lanes,
    peek,
    prefetch,
    splat,
    store,
    store_part,
    to_bits,
    transpose,
    unpack_lanes,
)
from tanner.simd.denormals import flush_denormals, restore_denormals

UNDAMPED_PASSES = 3
"""Max-log-MAP's last passes do better without `scale`."""

_ONE = np.uint64(1)
_FLOATS = native_lanes(np.float32)
_RUN = 16
_SAMPLE = 64 * _RUN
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
    """The posteriors, unless this has no rows."""


class Lanes(Struct):
    constituents: Constituents
    row_of: Array
    """The row of `channel` for each LLR of a frame."""
    tile: Vectors
    sample: Array
    final: Array
    """Each lane's decisions from the pass at which it stopped."""
    posteriors: Vectors

    @classmethod
    def make(cls, code: TurboCode, positions: Array, arithmetic: Arithmetic, lanes: int) -> Self:
        """Room for frames whose LLRs belong to these distinct positions of the mother codeword."""
        return cls(
            Constituents.make(code, arithmetic, lanes),
            channel_rows(code)[positions],
            Vectors.full(2 * lanes, lanes, arithmetic.dtype),
            np.zeros(_SAMPLE, np.float32),
            np.zeros((1, code.k), np.uint64),
            Vectors.full(code.k + lanes, lanes, arithmetic.dtype),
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
def _admit(work: Lanes, llr: Array, gains: Array, first: int, count: int) -> bool:
    """Put `count` frames in the lanes. True if every LLR is finite."""
    tile, channel, n, all_finite = work.tile, work.constituents.channel, llr.shape[1], True
    for at in range(0, n, tile.lanes):
        values = min(tile.lanes, n - at)
        for lane in range(count):
            start, probe = (first + lane) * n + at, splat(np.float32(0), _FLOATS)
            for i in range(0, tile.lanes, _FLOATS):
                prefetch(llr, start + i + 64)
                probe = fma(load_part(llr, start + i, _FLOATS, values - i), 0, probe)
            finite = not to_bits(probe != 0)
            work.constituents.section.arithmetic.admit(
                llr, start, values, gains[first + lane], finite, tile, lane
            )
            all_finite &= finite
        top = transpose(tile)
        for i in range(values):
            channel[peek(work.row_of, at + i)] = tile[top + i]
    return all_finite


@inlined
def _restore_certain_bits(work: Lanes, soft: bool) -> Word:
    """Put back each certain bit that saturating arithmetic overruled, and return those lanes."""
    arithmetic, overruled = work.constituents.section.arithmetic, np.uint64(0)
    for row in range(work.constituents.k):
        received = work.constituents.channel[row]
        wrong = to_bits(arithmetic.is_certain(received)) & (
            to_bits(arithmetic.is_one(received)) ^ work.final[0, row]
        )
        work.final[0, row] ^= wrong
        overruled |= wrong
    return overruled


@inlined
def _write_posteriors(work: Lanes, beliefs: Array, first: int, count: int) -> None:
    tile, k = work.tile, work.constituents.k
    for at in range(0, k, tile.lanes):
        for i in range(tile.lanes):
            tile[i] = work.posteriors[at + i]
        top = transpose(tile)
        for lane in range(count):
            store_part(beliefs, (first + lane) * k + at, tile[top + lane], k - at)


@kernel
def decode_frames(work: Lanes, llr: Array, out: Outputs, scale: float, early_stop: bool) -> bool:
    """True if every LLR is finite. Each frame stops by itself, so its neighbours do not affect it."""
    mode, all_finite, soft = flush_denormals(), True, len(out.beliefs) > 0
    for first in range(0, len(llr), work.tile.lanes):
        count = min(work.tile.lanes, len(llr) - first)
        finite = _admit(work, llr, out.gains, first, count)
        restart(work.constituents)
        busy, made, limit = ~np.uint64(0) >> np.uint64(64 - count), 0, out.passes[first]
        while busy:
            damping = scale if made < limit - UNDAMPED_PASSES else 1.0
            unsettled, lost = bcjr(
                work.constituents, made & 1, damping, work.posteriors, busy if soft else np.uint64(0)
            )
            made += 1
            done = np.uint64(0)
            for lane in range(count):
                bit, frame = _ONE << np.uint64(lane), first + lane
                if busy & bit:
                    out.lost[frame] = lost & bit != 0
                    out.converged[frame] = made > 1 and (unsettled | lost) & bit == 0
                    if made == out.passes[frame] or out.lost[frame] or (early_stop and out.converged[frame]):
                        out.passes[frame], done = made, done | bit
            for row in range(work.constituents.k if done else 0):
                work.final[0, row] = work.final[0, row] & ~done | work.constituents.decisions[row] & done
            busy &= ~done
        if not finite:
            all_finite, overruled = False, _restore_certain_bits(work, soft)
            for lane in range(count):
                out.converged[first + lane] &= overruled >> np.uint64(lane) & _ONE == 0
        unpack_lanes(work.final, first - first, out.message[first : first + count])
        if soft:
            _write_posteriors(work, out.beliefs, first, count)
    restore_denormals(mode)
    return all_finite
