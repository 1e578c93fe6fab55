"""Encoding and decoding from one stream into another, in constant memory."""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np

from tanner.channels.binary import flip_llr
from tanner.channels.constellations import BITS_PER_SYMBOL, modulation_name
from tanner.channels.modulation import demap, modulate
from tanner.channels.noise import Noise, noise_levels
from tanner.codes.base import GROUP, Code
from tanner.codes.ldpc import LDPCCode
from tanner.decoders.decoder import Decoder
from tanner.decoders.result import Decoded
from tanner.formats.llr import llr_batches
from tanner.formats.outputs import name_of, replacing
from tanner.formats.stream_writers import frame_writer
from tanner.formats.streams import BATCH_VALUES, Frames, Source, batches
from tanner.formats.text import naming
from tanner.inputs import InputError, whole_number
from tanner.simd import Array
from tanner.simulation.workers import available_cores

MAX_BATCH_VALUES = 100_000_000
_MOST_JOBS = 1024


def _samples(n: int, modulation: str) -> Frames:
    """The symbols of a frame, the last of which may be padded."""
    bits = BITS_PER_SYMBOL[modulation]
    return Frames("reals", n) if bits == 1 else Frames("reals", 2 * -(-n // bits), pairs=True)


def _batch(given: int | None, usual: int, n: int) -> int:
    most = max(1, MAX_BATCH_VALUES // n)
    return min(usual, most) if given is None else whole_number("batch", given, 1, most)


def encode_stream(
    code: Code,
    source: Source,
    output: Source,
    *,
    format: str | None = None,
    output_format: str | None = None,
    modulation: str | None = None,
    batch: int | None = None,
) -> None:
    modulation = None if modulation is None else modulation_name(modulation)
    sent = _samples(code.n, modulation) if modulation else Frames("bits", code.n)
    batch = _batch(batch, GROUP * max(1, BATCH_VALUES // (GROUP * code.n)), code.n)
    messages = batches(source, Frames("bits", code.k), format, batch)
    with frame_writer(output, sent, output_format) as writer:
        for bits in map(code.encode, messages):
            if modulation:
                padding = -code.n % BITS_PER_SYMBOL[modulation]
                writer.write(modulate(np.pad(bits, ((0, 0), (0, padding))), modulation))
            else:
                writer.write(bits)


@dataclasses.dataclass(frozen=True)
class Reception:
    """What a stream holds: LLRs if no noise is given, hard bits for the BSC, and otherwise samples."""

    n: int
    flip_sign: bool = False
    noise: Noise | None = None

    @classmethod
    def of(
        cls, code: Code, flip_sign: bool, modulation: str, demapper: str, noise: Mapping[str, float | None]
    ) -> Self:
        if any(level is not None for level in noise.values()):
            channel = "awgn" if noise.get("p") is None else "bsc"
            (level,) = noise_levels(channel, code.rate, modulation=modulation, demapper=demapper, **noise)
            return cls(code.n, flip_sign, level)
        if modulation_name(modulation) != "bpsk":
            raise InputError(f"to demap {modulation} samples, give their noise as sigma, ebn0 or esn0")
        return cls(code.n, flip_sign)

    def batches(self, source: Source, format: str | None, batch: int) -> Iterator[Array]:
        if self.noise is None:
            return llr_batches(source, self.n, format=format, batch=batch)
        is_hard = self.noise.channel == "bsc"
        frames = Frames("bits", self.n) if is_hard else _samples(self.n, self.noise.modulation)
        return batches(source, frames, format, batch)

    def llr(self, values: Array) -> Array:
        noise = self.noise
        if noise and noise.channel == "bsc":
            values = (1 - 2 * values.astype(np.float32)) * flip_llr(noise.parameter)
        elif noise:
            samples = values.view(np.complex64) if noise.bits_per_symbol > 1 else values
            values = demap(samples, noise.modulation, sigma=noise.parameter, demapper=noise.demapper)[
                :, : self.n
            ]
        return -values if self.flip_sign else values


class Tally(NamedTuple):
    frames: int
    converged: int


def _result_frames(code: Code, result: str) -> Frames:
    if result == "message" or (result == "llr" and not isinstance(code, LDPCCode)):
        return Frames("reals" if result == "llr" else "bits", code.k)
    if not isinstance(code, LDPCCode):
        raise InputError("a turbo decoder decides only the message: encode that for the codeword")
    return Frames("reals" if result == "llr" else "bits", code.parity_check.shape[1])


def _status_rows(out: Decoded, first: int) -> bytes:
    columns = range(first, first + len(out.converged)), out.converged.tolist(), out.iterations.tolist()
    return "".join(map("{},{:d},{}\n".format, *columns, strict=True)).encode()


def decode_stream(
    decoder: Any,
    source: Source,
    output: Source,
    reception: Reception,
    *,
    result: str = "message",
    status: Source | None = None,
    format: str | None = None,
    output_format: str | None = None,
    jobs: int | None = None,
    batch: int | None = None,
) -> Tally:
    """Write the field `result` of each frame's `Decoded`, in order, whether it converged or not."""
    jobs = available_cores() if jobs is None else whole_number("jobs", jobs, 1, _MOST_JOBS)
    usual = decoder.engine.batch if isinstance(decoder, Decoder) else GROUP
    received = reception.batches(source, format, _batch(batch, usual, reception.n))
    with contextlib.ExitStack() as stack:
        report = stack.enter_context(replacing(status, keep_if_interrupted=True)) if status else None
        writer = stack.enter_context(
            frame_writer(output, _result_frames(decoder.code, result), output_format)
        )

        def finish(values: Array, previous: Future[Tally]) -> Tally:
            """Each batch writes itself when its turn comes, so results never wait for more input."""
            with naming(name_of(source, "input")):
                out = decoder.decode(reception.llr(values), soft=result == "llr")
            done, rows = previous.result(), getattr(out, result)
            writer.write(-rows if result == "llr" and reception.flip_sign else rows)
            if report:
                with naming(str(status)):
                    report.write(
                        b"frame,converged,iterations\n" * (not done.frames) + _status_rows(out, done.frames)
                    )
                    report.flush()
            return Tally(done.frames + len(rows), done.converged + int(out.converged.sum()))

        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        running = collections.deque([pool.submit(Tally, 0, 0)])
        for values in received:
            running.append(pool.submit(finish, values, running[-1]))
            while len(running) > jobs:
                running.popleft().result()
        return running[-1].result()
