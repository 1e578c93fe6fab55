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
    keep_rolled,
    kernel,
    load,
    load_part,
    peek,
    prefetch,
    splat,
    store,
    to_bits,
    transpose,
)
from tanner.simd.denormals import flush_denormals, restore_denormals

UNDAMPED_PASSES = 3
"""Max-log-MAP's last passes do better without `scale`."""

_ONE = np.uint64(1)
_LINE = 16
_AHEAD = 64
_RUN = 16
_SAMPLE = 64 * _RUN
_GROUP_SIZE = 4


class Outputs(NamedTuple):
    """A row for each frame."""

    words: Array
    """The decisions, bit-sliced: a row for each 64 frames."""
    converged: Array
    passes: Array
    """On the way in, the most that the frame may have."""
    lost: Array
    """The arithmetic could hold no path through a trellis."""
    gains: Array
    beliefs: Array
    """The posteriors, indexed by [vector of frames, bit, lane], unless this is empty."""


class Lanes(Struct):
    constituents: Constituents
    row_of: Array
    """The row of `channel` for each LLR of a frame."""
    tile: Vectors
    sample: Array

    @classmethod
    def make(cls, code: TurboCode, positions: Array, arithmetic: Arithmetic, lanes: int) -> Self:
        """Room for frames whose LLRs belong to these distinct positions of the mother codeword."""
        return cls(
            Constituents.make(code, arithmetic, lanes),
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
def _admit(work: Lanes, llr: Array, gains: Array, first: int, count: int) -> tuple[bool, Word]:
    """Put `count` frames in the lanes. Returns whether every LLR is finite, and the lanes that are lost."""
    tile, channel, arithmetic = work.tile, work.constituents.channel, work.constituents.section.arithmetic
    n, finite, lost = llr.shape[1], True, np.uint64(0)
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
def _restore_certain_bits(work: Constituents, words: Array, shift: Word) -> Word:
    """Put back each certain bit that saturating arithmetic overruled, and return those lanes."""
    arithmetic, overruled = work.section.arithmetic, np.uint64(0)
    for row in range(work.k):
        keep_rolled()
        differs = to_bits(arithmetic.is_one(work.channel[row])) ^ words[row] >> shift
        wrong = to_bits(arithmetic.is_certain(work.channel[row])) & differs
        words[row] ^= wrong << shift
        overruled |= wrong
    return overruled


@kernel
def decode_frames(work: Lanes, llr: Array, out: Outputs, scale: float, early_stop: bool) -> bool:
    """True if every LLR is finite. Each frame stops by itself, so its neighbours do not affect it."""
    inner, lanes, arithmetic = work.constituents, work.tile.lanes, work.constituents.section.arithmetic
    mode, all_finite, soft = flush_denormals(), True, out.beliefs.size > 0
    for first in range(0, len(llr), lanes):
        count, words, shift = min(lanes, len(llr) - first), out.words[first // 64], np.uint64(first % 64)
        finite, lost = _admit(work, llr, out.gains, first, count)
        restart(inner)
        busy, made, limit = ~np.uint64(0) >> np.uint64(64 - count) & ~lost, 0, out.passes[first]
        converged = np.uint64(0)
        while busy:
            damping, wanted = scale if made < limit - UNDAMPED_PASSES else 1.0, busy if soft else np.uint64(0)
            changed, failed = bcjr(inner, made & 1, damping, out.beliefs[first // lanes], wanted)
            made, lost, done = made + 1, lost | failed & busy, np.uint64(0)
            for lane in range(count):
                keep_rolled()
                bit, frame = _ONE << np.uint64(lane), np.uint64(first + lane)
                is_sure = arithmetic.is_sure(inner.doubts.array[0, lane], out.gains[frame])
                is_settled = made > 1 and is_sure and not (changed | lost) & bit
                if busy & bit and (made == out.passes[frame] or lost & bit or (early_stop and is_settled)):
                    out.passes[frame], done = made, done | bit
                    converged |= np.uint64(is_settled) << np.uint64(lane)
            for row in range(inner.k if done else 0):
                words[row] = words[row] & ~(done << shift) | (inner.decisions[row] & done) << shift
            busy &= ~done
        if not finite:
            all_finite, converged = False, converged & ~_restore_certain_bits(inner, words, shift)
        for lane in range(count):
            keep_rolled()
            out.converged[first + lane] = converged >> np.uint64(lane) & _ONE
            out.lost[first + lane] = lost >> np.uint64(lane) & _ONE
    restore_denormals(mode)
    return all_finite
