"""Moving values between the bits sent and the bits that a decoder works on, a run at a time."""

from typing import Self

import numpy as np

from tanner.inputs import InputError
from tanner.simd import Array, Struct, inlined, kernel, load_part, native_lanes, peek, store_part

_BYTES = native_lanes(np.uint8)
_FLOATS = native_lanes(np.float32)


def runs_of(positions: Array, indices: Array | None = None) -> Array:
    """(first index, first position, length) of each run in which both are consecutive."""
    indices = np.arange(len(positions)) if indices is None else indices
    starts = np.flatnonzero((np.diff(positions, prepend=-2) != 1) | (np.diff(indices, prepend=-2) != 1))
    lengths = np.diff(starts, append=len(positions))
    return np.column_stack([indices[starts], positions[starts], lengths]).astype(np.int32)


class Gather(Struct):
    """`out = bits[:, positions]`."""

    runs: Array

    @classmethod
    def of(cls, positions: Array) -> Self:
        return cls(runs_of(positions))

    def apply(self, bits: Array, out: Array) -> Array:
        _gather(self.runs, bits, out)
        return out


@kernel
def _gather(runs: Array, bits: Array, out: Array) -> None:
    for frame in range(len(out)):
        for run in range(len(runs)):
            to, source, length = (
                frame * out.shape[1] + runs[run, 0],
                frame * bits.shape[1] + runs[run, 1],
                runs[run, 2],
            )
            if length == 1:
                out[frame, runs[run, 0]] = bits[frame, runs[run, 1]]
                continue
            for i in range(0, length, _BYTES):
                store_part(out, to + i, load_part(bits, source + i, _BYTES, length - i), length - i)


class Scatter(Struct):
    """Adds each received LLR to the position it was sent from. Positions never sent get 0, known ones +∞."""

    firsts: Array
    """Runs of the LLRs that are the first of their position."""
    repeats: Array
    unsent: Array
    known: Array

    @classmethod
    def of(cls, transmitted: Array, known: Array) -> Self:
        is_first = np.zeros(len(transmitted), bool)
        is_first[np.unique(transmitted, return_index=True)[1]] = True
        unsent = np.flatnonzero(np.bincount(transmitted) == 0)
        firsts, repeats = (runs_of(transmitted[some], np.flatnonzero(some)) for some in (is_first, ~is_first))
        tail = [[0, transmitted.max() + 1, np.iinfo(np.int32).max]]
        return cls(firsts, repeats, np.vstack([runs_of(unsent), tail]), runs_of(np.sort(known)))

    def apply(self, llr: Array, out: Array) -> Array:
        _scatter(self, llr, out)
        return out


@inlined
def _fill(runs: Array, value: float, row: Array) -> None:
    for run in range(len(runs)):
        for i in range(runs[run, 1], min(runs[run, 1] + runs[run, 2], len(row))):
            row[np.uint64(i)] = value


@inlined
def _move(runs: Array, adds: bool, llr: Array, row: Array) -> None:
    for at in range(0, runs.size, 3):
        source, to, length = peek(runs, at), peek(runs, at + 1), peek(runs, at + 2)
        if length == 1:
            row[np.uint64(to)] = llr[np.uint64(source)] + (row[np.uint64(to)] if adds else np.float32(0))
            continue
        for i in range(0, length, _FLOATS):
            x = load_part(llr, source + i, _FLOATS, length - i)
            store_part(
                row, to + i, x + load_part(row, to + i, _FLOATS, length - i) if adds else x, length - i
            )


@kernel
def _scatter(scatter: Scatter, llr: Array, out: Array) -> None:
    for frame in range(len(out)):
        _fill(scatter.unsent, 0.0, out[frame])
        _move(scatter.firsts, False, llr[frame], out[frame])
        _move(scatter.repeats, True, llr[frame], out[frame])
        _fill(scatter.known, np.inf, out[frame])


def reject_nan(received: Array, combined: Array) -> None:
    """`combined` holds the `received` LLRs after a `Scatter`, or is `received` itself."""
    if not np.isnan(combined.max(initial=0)):
        return
    if len(places := np.argwhere(np.isnan(received))):
        raise InputError(f"llr holds NaN, first in frame {places[0, 0]} at position {places[0, 1]}")
    frame, position = np.argwhere(np.isnan(combined))[0]
    raise InputError(f"in frame {frame}, code bit {position} is certain to be both 0 and 1")
