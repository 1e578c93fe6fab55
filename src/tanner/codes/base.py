"""What every code offers."""

import abc
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tanner.inputs import bit_frames
from tanner.simd import Array, pack_lanes, unpack_lanes

GROUP = 64
"""Encoders are bit-sliced: bit j of a word belongs to frame j of a group of this many."""


class Code(abc.ABC):
    """A binary linear code that sends `n` bits for every `k` message bits."""

    family: ClassVar[str]
    """`ldpc` or `turbo`."""
    name: str
    n: int

    @property
    @abc.abstractmethod
    def k(self) -> int:
        """The number of message bits."""

    @property
    def rate(self) -> float:
        """Message bits per bit sent. Eb/N0 uses this rate."""
        return self.k / self.n

    @property
    @abc.abstractmethod
    def fingerprint(self) -> str:
        """A hash of everything that affects the code's frames and their decoding, and not of its name."""

    @abc.abstractmethod
    def encode_words(self, messages: Array) -> Array:
        """Encode bit-sliced uint64 messages of shape (groups, k) into words of shape (groups, n)."""

    @abc.abstractmethod
    def describe(self) -> dict[str, object]:
        """The facts that `tanner info` shows, as plain values."""

    def encode(self, message: ArrayLike) -> Array:
        """The `n` bits sent for each message of `k` bits. Any leading axes are frames.

        >>> import tanner
        >>> tanner.LDPCCode([[1, 1, 0], [0, 1, 1]]).encode([1])
        array([1, 1, 1], dtype=uint8)
        """
        message = bit_frames("the message", message, self.k)
        rows = message.reshape(-1, self.k)
        words = np.zeros((-(-len(rows) // GROUP), self.k), np.uint64)
        pack_lanes(rows, words)
        sent = np.empty((len(rows), self.n), np.uint8)
        unpack_lanes(self.encode_words(words), 0, sent)
        return sent.reshape(*message.shape[:-1], self.n)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: n={self.n}, k={self.k}>"
