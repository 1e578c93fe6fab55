"""Moving values between the bits sent and the bits that a decoder works on, a run at a time."""

from typing import Self

import numpy as np

from tanner.inputs import InputError
from tanner.simd import Array, Struct, kernel, load_part, native_lanes, store_part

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

    runs: Array
    known: Array

    @classmethod
    def of(cls, transmitted: Array, known: Array) -> Self:
        return cls(runs_of(transmitted), runs_of(np.sort(known)))

    def apply(self, llr: Array, out: Array) -> Array:
        _scatter(self.runs, self.known, llr, out)
        return out


@kernel
def _scatter(runs: Array, known: Array, llr: Array, out: Array) -> None:
    for frame in range(len(out)):
        row = out[frame]
        for i in range(len(row)):
            row[i] = 0
        for run in range(len(known)):
            for i in range(known[run, 2]):
                row[np.uint64(known[run, 1] + i)] = np.inf
        for run in range(len(runs)):
            source, to, length = frame * llr.shape[1] + runs[run, 0], runs[run, 1], runs[run, 2]
            if length == 1:
                row[np.uint64(to)] += llr[frame, np.uint64(runs[run, 0])]
                continue
            for i in range(0, length, _FLOATS):
                both = load_part(row, to + i, _FLOATS, length - i) + load_part(
                    llr, source + i, _FLOATS, length - i
                )
                store_part(row, to + i, both, length - i)


def reject_nan(received: Array, combined: Array) -> None:
    """`combined` holds the `received` LLRs after a `Scatter`, or is `received` itself."""
    if not np.isnan(combined.max(initial=0)):
        return
    if len(places := np.argwhere(np.isnan(received))):
        raise InputError(f"llr holds NaN, first in frame {places[0, 0]} at position {places[0, 1]}")
    frame, position = np.argwhere(np.isnan(combined))[0]
    raise InputError(f"in frame {frame}, code bit {position} is certain to be both 0 and 1")
