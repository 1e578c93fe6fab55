"""Channels with one bit per symbol. BPSK sends 0 as +1."""

import math
from typing import Any, Self

import numpy as np

from tanner.channels.random import LANES, Four, next_normals, next_power, next_word, noise_state
from tanner.simd import (
    Array,
    Struct,
    Vec,
    Word,
    fma,
    kernel,
    load_part,
    select,
    splat,
    sqrt,
    store_part,
    to_bits,
)


class Channel(Struct):
    """A channel at one noise level."""

    def transmit(self, sent: Array, key: int, first_frame: int, llr: Array) -> None:
        """Fill `llr` with what is received for the rows of `sent`, which are consecutive frames."""
        raise NotImplementedError


class BinaryChannel(Channel):
    """A channel says what it draws for each position, and what LLR a bit then gets."""

    @classmethod
    def at(cls, parameter: float) -> Self:
        """The channel with this sigma or probability."""
        raise NotImplementedError

    def draw(self, state: Four) -> tuple[Four, Any]:
        """The generator's next state, and what two vectors of positions get."""
        raise NotImplementedError

    def llr(self, is_one: Vec, drawn: Any) -> Vec:
        raise NotImplementedError

    def transmit(self, sent: Array, key: int, first_frame: int, llr: Array) -> None:
        _transmit(self, sent, np.uint64(key), first_frame, llr)


@kernel
def _transmit(channel: BinaryChannel, sent: Array, key: Word, first_frame: int, llr: Array) -> None:
    frames, n = sent.shape
    following = noise_state(key, first_frame)
    for frame in range(frames):
        state, following = following, noise_state(key, first_frame + frame + 1)  # early, to hide its latency
        for start in range(0, n, 2 * LANES):
            state, drawn = channel.draw(state)
            for j in range(2):
                at, left = frame * n + start + j * LANES, n - start - j * LANES
                store_part(llr, at, channel.llr(load_part(sent, at, LANES, left) != 0, drawn[j]), left)


class Gaussian(BinaryChannel):
    """y = ±1 + σz, whose LLR 2y/σ² has this mean and spread."""

    mean: float
    spread: float

    @classmethod
    def at(cls, parameter: float) -> Self:
        return cls(2 / parameter**2, 2 / parameter)

    def draw(self, state: Four) -> tuple[Four, Any]:
        return next_normals(state)

    def llr(self, is_one: Vec, z: Any) -> Vec:
        return fma(z, self.spread, select(is_one, splat(np.float32(-self.mean), LANES), self.mean))


class Rayleigh(Gaussian):
    """y = ±a + σz, with an independent gain for each bit that the receiver knows. E a² = 1."""

    def draw(self, state: Four) -> tuple[Four, Any]:
        state, z = next_normals(state)
        state, first = next_power(state)
        state, second = next_power(state)
        return state, ((z[0], first), (z[1], second))

    def llr(self, is_one: Vec, drawn: Any) -> Vec:
        z, power = drawn
        return fma(z * sqrt(power), self.spread, select(is_one, -power, power) * self.mean)


class _Bernoulli(BinaryChannel):
    """Strikes each bit with probability (coarse + fine / 2**32) / 2**32."""

    coarse: np.uint32
    fine: np.uint32
    size: float
    """The LLR of a 0 that is not struck."""

    @classmethod
    def striking(cls, probability: float, size: float) -> Self:
        coarse, fine = divmod(min(round(probability * 2**64), 2**64 - 1), 2**32)
        return cls(np.uint32(coarse), np.uint32(fine), size)

    def draw(self, state: Four) -> tuple[Four, Any]:
        state, first = self.struck(state)
        state, second = self.struck(state)
        return state, (first, second)

    def struck(self, state: Four) -> tuple[Four, Vec]:
        state, coarse = next_word(state)
        below, tied = coarse < self.coarse, coarse == self.coarse
        if to_bits(tied):
            state, fine = next_word(state)
            below |= tied & (fine < self.fine)
        return state, below

    def clean(self, is_one: Vec) -> Vec:
        return select(is_one, splat(np.float32(-self.size), LANES), self.size)


def flip_llr(p: float) -> float:
    """The LLR of a received 0, when bits are flipped with this probability."""
    return math.log1p(-p) - math.log(p) if p else math.inf


class Symmetric(_Bernoulli):
    """Flips each bit with probability p."""

    @classmethod
    def at(cls, parameter: float) -> Self:
        return cls.striking(parameter, flip_llr(parameter))

    def llr(self, is_one: Vec, flipped: Any) -> Vec:
        return self.clean(is_one ^ flipped)


class Erasure(_Bernoulli):
    """Erases each bit with probability p."""

    @classmethod
    def at(cls, parameter: float) -> Self:
        return cls.striking(parameter, math.inf)

    def llr(self, is_one: Vec, erased: Any) -> Vec:
        return select(erased, 0, self.clean(is_one))
