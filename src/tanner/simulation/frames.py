"""The frames of a simulation. Frame i depends only on the code, the noise level, the seed and i."""

import dataclasses

import numpy as np

from tanner.channels.noise import Noise, noise_levels
from tanner.channels.random import random_messages
from tanner.codes.base import GROUP, Code
from tanner.decoders.engine import Buffers, NewArrays
from tanner.decoders.result import AnyDecoder
from tanner.inputs import InputError, whole_number
from tanner.simd import Array, unpack_lanes


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """One simulated frame, or several along the first axis."""

    message: Array
    sent: Array
    """The n bits sent."""
    llr: Array
    """The n LLRs received."""


class FrameSource:
    def __init__(self, code: Code, noise: Noise, seed: int) -> None:
        self._code, self._channel, self._key = code, noise.model(), noise.key(seed)

    def frames(self, first: int, count: int, buffers: Buffers) -> Frame:
        """Frames `first` to `first + count - 1`."""
        code, (group, skipped) = self._code, divmod(first, GROUP)
        words = buffers.take("message words", (-(-(skipped + count) // GROUP), code.k), np.uint64)
        random_messages(np.uint64(self._key), group, words)
        message = buffers.take("sent message", (count, code.k), np.uint8)
        sent = buffers.take("sent", (count, code.n), np.uint8)
        unpack_lanes(words, skipped, message)
        unpack_lanes(code.encode_words(words), skipped, sent)
        llr = buffers.take("received", (count, code.n), np.float32)
        self._channel.transmit(sent, self._key, first, llr)
        return Frame(message, sent, llr)


def frame(
    code: Code | AnyDecoder,
    index: int,
    *,
    channel: str = "awgn",
    ebn0: float | None = None,
    esn0: float | None = None,
    sigma: float | None = None,
    p: float | None = None,
    seed: int = 0,
) -> Frame:
    """Frame `index` of the simulation with this code, noise level and seed.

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
    levels = noise_levels(channel, code.rate, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    if len(levels) > 1:
        raise InputError("a frame belongs to one noise level, but several were given")
    source = FrameSource(code, levels[0], whole_number("seed", seed, 0, 2**64 - 1))
    made = source.frames(whole_number("the frame's index", index), 1, NewArrays())
    return Frame(made.message[0], made.sent[0], made.llr[0])
