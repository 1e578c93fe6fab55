"""The frames of a simulation. Frame i depends only on the code, the noise level, the seed and i."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from tanner.channels.noise import Noise, noise_levels
from tanner.channels.random import random_messages
from tanner.codes.base import GROUP, Code
from tanner.decoders.engine import Buffers, NewArrays
from tanner.decoders.result import AnyDecoder
from tanner.inputs import InputError, whole_number
from tanner.simd import Array, unpack_lanes
from tanner.simulation.results import Point

_ENCODED_WORDS = 1 << 16


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """One simulated frame, or several along the first axis."""

    message: Array
    sent: Array
    """The n bits sent."""
    llr: Array
    """The n LLRs received."""


class FrameSource:
    """If `end` says how far it will be read, it encodes several batches' messages at a time."""

    def __init__(self, code: Code, noise: Noise, seed: int, end: int = 0) -> None:
        self._code, self._channel, self._key = code, noise.model(), noise.key(seed)
        self._groups, self._end_group = range(0), -(-end // GROUP)

    def _encode(self, groups: range) -> None:
        self._groups, self._messages = groups, np.empty((len(groups), self._code.k), np.uint64)
        random_messages(np.uint64(self._key), groups.start, self._messages)
        self._words = self._code.encode_words(self._messages)

    def frames(self, first: int, count: int, buffers: Buffers) -> Frame:
        """Frames `first` to `first + count - 1`."""
        code, start, stop = self._code, first // GROUP, -(-(first + count) // GROUP)
        if not self._groups.start <= start < stop <= self._groups.stop:
            ahead = min(self._end_group, start + _ENCODED_WORDS // (code.k + code.n))
            self._encode(range(start, max(stop, ahead)))
        skipped = first - GROUP * self._groups.start
        message = buffers.take("sent message", (count, code.k), np.uint8)
        sent = buffers.take("sent", (count, code.n), np.uint8)
        unpack_lanes(self._messages, skipped, message)
        unpack_lanes(self._words, skipped, sent)
        llr = buffers.take("received", (count, code.n), np.float32)
        self._channel.transmit(sent, self._key, first, llr)
        return Frame(message, sent, llr)


def frame(
    code: Code | AnyDecoder,
    index: int,
    *,
    channel: str = "awgn",
    modulation: str = "bpsk",
    demapper: str = "exact",
    ebn0: float | None = None,
    esn0: float | None = None,
    sigma: float | None = None,
    p: float | None = None,
    seed: int = 0,
) -> Frame:
    """Frame `index` of the simulation with this code, channel, noise level and seed.

    >>> import tanner
    >>> code = tanner.code("regular:dv=3,dc=6,n=96")
    >>> failed = tanner.simulate(code, ebn0=1, errors=1)[0].failed_frames[0]
    >>> again = tanner.frame(code, failed, ebn0=1)
    >>> bool((tanner.Decoder(code).decode(again.llr).message != again.message).any())
    True
    """
    code = getattr(code, "code", code)
    if not isinstance(code, Code):
        raise InputError(f"expected a code or a decoder, not a {type(code).__name__}")
    levels = noise_levels(
        channel, code.rate, modulation=modulation, demapper=demapper, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p
    )
    if len(levels) > 1:
        raise InputError("a frame belongs to one noise level, but several were given")
    source = FrameSource(code, levels[0], whole_number("seed", seed, 0, 2**64 - 1))
    made = source.frames(whole_number("the frame's index", index), 1, NewArrays())
    return Frame(made.message[0], made.sent[0], made.llr[0])


def frame_of(code: Code, settings: Mapping[str, Any], point: Point, index: int) -> Frame:
    """Frame `index` of a point of the curve that has these settings."""
    link = {
        name: settings[name] for name in ("channel", "modulation", "demapper", "seed") if settings.get(name)
    }
    link[point.noise_kind] = point.noise
    return frame(code, index, **link)
