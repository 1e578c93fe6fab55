"""Simulating one block of consecutive frames: the unit of work that threads are given."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tanner.channels.noise import Noise
from tanner.decoders.decoder import Decoder
from tanner.decoders.engine import Buffers, PerThread
from tanner.decoders.result import AnyDecoder, Decoded
from tanner.inputs import InputError, bit_frames
from tanner.simd import Array, count_ones, kernel, load_part, native_lanes, to_bits
from tanner.simulation.frames import FrameSource

FAILURE = np.dtype([("frame", "i8"), ("bit_errors", "i8"), ("undetected", "i8"), ("iterations", "i8")])
"""A failed frame. `iterations` sums the block's frames up to this one, so that counts can end here."""

_BYTES = native_lanes(np.uint8)
_FOREIGN_BATCH_VALUES = 1 << 18


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    first: int
    frames: int
    iterations: int
    failures: Array
    seconds: float


@kernel
def _count(
    sent: Array, decoded: Array, converged: Array, iterations: Array, first: int, spent: int, failures: Array
) -> tuple[int, int]:
    frames, k = sent.shape
    found = 0
    for frame in range(frames):
        wrong = 0
        for i in range(0, k, _BYTES):
            at = frame * k + i
            wrong += count_ones(
                to_bits(load_part(sent, at, _BYTES, k - i) != load_part(decoded, at, _BYTES, k - i))
            )
        spent += iterations[frame]
        if wrong:
            failure = failures[found]
            failure.frame, failure.bit_errors = first + frame, wrong
            failure.undetected, failure.iterations = converged[frame], spent
            found += 1
    return found, spent


def _adopt(returned: Any, frames: int, k: int) -> Decoded:
    """What a user's decoder returned, checked and completed."""
    message = bit_frames("the decoder's message", getattr(returned, "message", returned), k)
    if message.shape != (frames, k):
        raise InputError(
            f"the decoder was given {frames} frames, but returned messages of shape {message.shape}"
        )
    converged = np.full(frames, getattr(returned, "converged", False), np.bool_)
    return Decoded(message, converged, np.full(frames, getattr(returned, "iterations", 0), np.int32))


class Experiment:
    """A decoder and a seed, ready to run any block at any noise level."""

    def __init__(self, decoder: AnyDecoder, seed: int) -> None:
        self.decoder, self.seed, self._memory = decoder, seed, PerThread()
        # A subclass may override `decode`, so only Decoder itself is run through its engine.
        self._engine = decoder.engine if type(decoder) is Decoder else None
        self.batch = self._engine.batch if self._engine else max(1, _FOREIGN_BATCH_VALUES // decoder.code.n)
        self.least_block = min(64, self.batch) if self._engine else 1

    def run(self, noise: Noise, first: int, frames: int, abandoned: Callable[[], bool] = bool) -> Block:
        """Simulate `frames` frames from `first`, or as many as were done when `abandoned` became true."""
        started, code = time.perf_counter(), self.decoder.code
        source, buffers = FrameSource(code, noise, self.seed), self._memory.get("buffers", Buffers)
        done, iterations, failures = 0, 0, [np.empty(0, FAILURE)]
        while done < frames and not abandoned():
            count = min(self.batch, frames - done)
            batch = source.frames(first + done, count, buffers)
            if self._engine:
                out = self._engine.decode(batch.llr, False, buffers)
            else:
                out = _adopt(self.decoder.decode(batch.llr), count, code.k)
            rows = buffers.take("failures", (count,), FAILURE)
            found, iterations = _count(
                batch.message, out.message, out.converged, out.iterations, first + done, iterations, rows
            )
            failures.append(rows[:found].copy())
            done += count
        return Block(first, done, iterations, np.concatenate(failures), time.perf_counter() - started)
