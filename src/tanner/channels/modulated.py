"""AWGN and Rayleigh fading with several bits per symbol."""

import numpy as np

from tanner.channels.binary import Channel
from tanner.channels.modems import MOST_BITS, Modem
from tanner.channels.random import LANES, next_normals, next_power, next_word, noise_state
from tanner.simd import (
    Array,
    Static,
    Vec,
    Vectors,
    Word,
    cast,
    fill,
    fma,
    inlined,
    iota,
    kernel,
    on_stack,
    select,
    sqrt,
)


class Modulated(Channel):
    """y = ax + σz, where z has a standard normal on each axis.

    With fading, each symbol has its own Rayleigh gain a, with E a² = 1. The receiver knows the gain, so its
    phase changes nothing and is not drawn.
    """

    modem: Modem
    fading: Static[bool]
    inverse_sigma: float

    def transmit(self, sent: Array, key: int, first_frame: int, llr: Array) -> None:
        _transmit(self, sent, np.uint64(key), first_frame, llr)


@inlined
def _pad(rows: Vectors, bits: int, left: int, random: Vec) -> None:
    """Fill a frame's last symbol with random bits, as the next frame would. Zeros would bias its energy."""
    for bit in range(bits):
        is_sent = iota(np.int32, LANES) * bits + bit < left
        rows[bit] = select(is_sent, rows[bit], cast(random >> bit & 1, np.float32))


@kernel
def _transmit(channel: Modulated, sent: Array, key: Word, first_frame: int, llr: Array) -> None:
    (frames, n), modem = sent.shape, channel.modem
    rows = on_stack(modem.row, MOST_BITS)
    for frame in range(frames):
        state = noise_state(key, first_frame + frame)
        for start in range(0, n, modem.span):
            at, left = frame * n + start, n - start
            modem.read_bits(sent, at, left, rows)
            if left < modem.span and left % modem.bits:
                state, random = next_word(state)
                _pad(rows, modem.bits, left, random)
            real, imaginary = modem.point(rows)
            size = fill(real, channel.inverse_sigma)
            if channel.fading:
                state, power = next_power(state)
                size *= sqrt(power)
            state, z = next_normals(state)
            real, imaginary = fma(real, size, z[0]), fma(imaginary, size, z[1])
            modem.demap(real * size, imaginary * size, size * size, rows)
            modem.write_llr(rows, llr, at, left)
