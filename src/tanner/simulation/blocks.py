"""Simulating one block of consecutive frames: the unit of work that threads and Dask workers are given."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tanner.channels.noise import Noise
from tanner.codes.base import GROUP, Code
from tanner.decoders.decoder import Decoder
from tanner.decoders.engine import Buffers, PerThread
from tanner.decoders.result import AnyDecoder, Decoded
from tanner.inputs import InputError, bit_frames, real_array
from tanner.simd import Array, compile_listeners, count_ones, kernel, load_part, native_lanes, to_bits
from tanner.simulation.frames import Frame, FrameSource

COUNTS = 6
FRAMES, FRAME_ERRORS, BIT_ERRORS, UNDETECTED, ML_HALVES, ITERATIONS = range(COUNTS)

_BYTES = native_lanes(np.uint8)
_FOREIGN_BATCH_VALUES = 1 << 18

_compilations: list[None] = []
compile_listeners.append(lambda: _compilations.append(None))


class Task(NamedTuple):
    noise: Noise
    first: int
    frames: int
    listed: int
    """How many failures to report one by one."""


@dataclasses.dataclass(frozen=True, eq=False)
class Block:
    totals: Array
    """The `COUNTS` of the whole block."""
    failures: Array
    """The `COUNTS` as they stood after each of the first failed frames, so that a point can end at one."""
    seconds: float
    compile_seconds: float = 0.0
    """Time spent before those `seconds`, in a first attempt that had to compile kernels."""


@kernel
def _count(
    sent: Array, decoded: Array, converged: Array, iterations: Array, totals: Array, rows: Array
) -> int:
    """Add a batch to `totals`, copying them to the next of `rows` at each failure. Returns the failures."""
    frames, k = sent.shape
    found = 0
    for frame in range(frames):
        wrong = 0
        for i in range(0, k, _BYTES):
            at = frame * k + i
            wrong += count_ones(
                to_bits(load_part(sent, at, _BYTES, k - i) != load_part(decoded, at, _BYTES, k - i))
            )
        totals[FRAMES] += 1
        totals[ITERATIONS] += iterations[frame]
        if wrong:
            totals[FRAME_ERRORS] += 1
            totals[BIT_ERRORS] += wrong
            totals[UNDETECTED] += converged[frame]
            for column in range(COUNTS):
                rows[found, column] = totals[column]
            found += 1
    return found


def _ml_halves(code: Code, batch: Frame, messages: Array, frames: Array) -> Array:
    """For each of `frames`, 2 if its message's codeword is more likely than the sent one, and 1 for a tie."""
    sent, llr = batch.sent[frames], batch.llr[frames]
    differs = code.encode(messages[frames]) != sent
    log_ratio = np.where(differs, np.where(sent, llr, -llr), 0).sum(axis=1, dtype=np.float64)
    return np.asarray(1 + np.sign(log_ratio), np.int64)


def _per_frame(returned: Any, name: str, frames: int, dtype: type) -> Array:
    given = getattr(returned, name, None)
    values = real_array(f"the decoder's {name}", 0 if given is None else given)
    if values.shape not in ((), (frames,)):
        raise InputError(f"the decoder was given {frames} frames, but its {name} has shape {values.shape}")
    return np.full(frames, values, dtype)


def adopt(returned: Any, frames: int, k: int) -> Decoded:
    """What a user's decoder returned, checked and completed."""
    message = bit_frames("the decoder's message", getattr(returned, "message", returned), k)
    if message.shape != (frames, k):
        raise InputError(
            f"the decoder was given {frames} frames, but returned messages of shape {message.shape}"
        )
    return Decoded(
        message,
        _per_frame(returned, "converged", frames, np.bool_),
        _per_frame(returned, "iterations", frames, np.int32),
    )


class Experiment:
    """A decoder and a seed, ready to run any block at any noise level."""

    def __init__(self, decoder: AnyDecoder, seed: int) -> None:
        self.decoder, self.seed, self._memory = decoder, seed, PerThread()
        # A subclass may override `decode`, so only Decoder itself is run through its engine.
        self._engine = decoder.engine if type(decoder) is Decoder else None
        self.is_thread_safe = bool(getattr(decoder, "thread_safe", self._engine is not None))
        # Plain BP ends in a codeword only if it converges. Any other decoder's message names one.
        self._always_ends_in_codeword = type(decoder) is not Decoder or decoder.settings.osd is not None
        batch = getattr(self._engine or decoder, "batch", None)
        is_stated = isinstance(batch, int | np.integer) and batch > 0
        self.batch: int = batch if is_stated else max(1, _FOREIGN_BATCH_VALUES // decoder.code.n)  # type: ignore[assignment]
        self.least_block = min(GROUP, self.batch) if self._engine else 1

    def _decode(self, llr: Array, buffers: Buffers) -> Decoded:
        if self._engine:
            return self._engine.decode(llr, False, buffers)
        # The copy is the decoder's to keep or change.
        return adopt(self.decoder.decode(llr.copy()), len(llr), self.decoder.code.k)

    def run(self, task: Task, abandoned: Callable[[], bool] = bool) -> Block:
        """Simulate the task's frames, or as many as were done when `abandoned` became true."""
        compilations = len(_compilations)
        block = self._run(task, abandoned)
        if len(_compilations) > compilations and self.is_thread_safe:
            return dataclasses.replace(self._run(task, abandoned), compile_seconds=block.seconds)
        return block

    def _run(self, task: Task, abandoned: Callable[[], bool]) -> Block:
        started, code = time.perf_counter(), self.decoder.code
        source = FrameSource(code, task.noise, self.seed, task.first + task.frames)
        buffers = self._memory.get("buffers", Buffers)
        totals, rows = np.zeros(COUNTS, np.int64), buffers.take("failures", (self.batch, COUNTS), np.int64)
        failures, unlisted = [rows[:0]], task.listed
        for done in range(0, task.frames, self.batch):
            if abandoned():
                break
            batch = source.frames(task.first + done, min(self.batch, task.frames - done), buffers)
            out, undetected = self._decode(batch.llr, buffers), totals[UNDETECTED]
            found = _count(batch.message, out.message, out.converged, out.iterations, totals, rows)
            if not found:
                continue
            if self._always_ends_in_codeword or totals[UNDETECTED] > undetected:
                failed, halves = rows[:found, FRAMES] - done - 1, np.zeros(found, np.int64)
                is_codeword = out.converged[failed] | self._always_ends_in_codeword
                halves[is_codeword] = _ml_halves(code, batch, out.message, failed[is_codeword])
                rows[:found, ML_HALVES] += halves.cumsum()
                totals[ML_HALVES] += halves.sum()
            if unlisted:
                failures.append(rows[: min(found, unlisted)].copy())
                unlisted -= len(failures[-1])
        return Block(totals, np.concatenate(failures), time.perf_counter() - started)
