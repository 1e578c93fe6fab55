"""Two recursive systematic encoders, the second of which reads the message through an interleaver."""

import functools
import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes import interleavers
from tanner.codes.base import Code
from tanner.codes.trellis import MAX_MEMORY, Trellis
from tanner.inputs import InputError, frames_of, positions, real_array
from tanner.simd import Array, kernel, peek

MAX_SENT = 10_000_000


class TurboCode(Code):
    """A parallel turbo code. Encoder 2 reads `message[interleaver[i]]` at step i.

    The mother codeword is x, z, z′ for each step, then (x, z) for each tail step of encoder 1, then of
    encoder 2. With several forward polynomials, each z and z′ is a bit for each.

    Args:
        interleaver: A permutation of 0 to k - 1, with k from 4 to 100,000.
        feedback: The recursion's polynomial, with D⁰ in its top bit, for 2 to 16 states.
        forward: The parity's polynomial, or up to three.
        terminated: Drive both encoders back to state 0, and send the bits that do so.
        puncture: A pattern that repeats along the message, with a row for each of x, z and z′, in which
            1 means sent. Rate 1/2 is `[[1, 1], [1, 0], [0, 1]]`. Tail bits are all sent.
        transmitted: In place of `puncture`, the mother position of each bit sent. Repeats are allowed.

    Attributes:
        trellis: The constituent code, as the tables `next_state` and `outputs`.
        trellis_positions: The mother position of each encoder's outputs, indexed by [encoder, step, output].
            Output 0 is the input bit, and the steps past k are the tail.

    >>> code = TurboCode([2, 0, 3, 1], feedback=0o7, forward=0o5, terminated=False)
    >>> code.encode([1, 0, 0, 0]).reshape(4, 3).T
    array([[1, 0, 0, 0],
           [1, 1, 1, 0],
           [0, 1, 1, 1]], dtype=uint8)
    """

    family = "turbo"

    def __init__(
        self,
        interleaver: ArrayLike,
        feedback: int = 0o13,
        forward: int | Iterable[int] = 0o15,
        *,
        terminated: bool = True,
        puncture: ArrayLike | None = None,
        transmitted: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        self.interleaver = interleavers.checked(interleaver)
        self.trellis = Trellis.of(feedback, forward)
        self.terminated = bool(terminated)
        self.trellis_positions = _lay_out(self.interleaver, self.trellis, self.terminated)
        self.message_positions = self.trellis_positions[0, : self.k, 0]
        self.mother_length = int(self.trellis_positions.max()) + 1
        self.known = positions("known", (), 0)
        if puncture is not None and transmitted is not None:
            raise InputError("give puncture or transmitted, not both")
        if transmitted is None:
            transmitted = np.arange(self.mother_length) if puncture is None else self._kept_by(puncture)
        self.transmitted = positions("transmitted", transmitted, self.mother_length, repeats=True)
        self.n = len(self.transmitted)
        if not 0 < self.n <= MAX_SENT:
            raise InputError(f"the code must send from 1 to {MAX_SENT:,} bits, not {self.n:,}")
        self.sends_all_in_order = np.array_equal(self.transmitted, np.arange(self.mother_length))
        polynomials = ", ".join(f"{each:o}" for each in (self.trellis.feedback, *self.trellis.forward))
        self.name = name or f"({polynomials}) turbo code"

    @property
    def k(self) -> int:
        return len(self.interleaver)

    def _kept_by(self, puncture: ArrayLike) -> Array:
        pattern, rows = real_array("puncture", puncture), 1 + 2 * len(self.trellis.forward)
        if (
            pattern.ndim != 2
            or len(pattern) != rows
            or not pattern.size
            or not np.isin(pattern, (0, 1)).all()
        ):
            raise InputError(f"puncture must be {rows} rows of zeros and ones, for x, z and z′; 1 means sent")
        is_sent = np.ones(self.mother_length, bool)
        is_sent[: rows * self.k] = np.resize(pattern.T, rows * self.k)
        return np.flatnonzero(is_sent)

    @property
    def punctured(self) -> Array:
        """The mother positions that are not sent."""
        return np.delete(np.arange(self.mother_length), self.transmitted)

    def sending(self, transmitted: ArrayLike, name: str | None = None) -> TurboCode:
        """The same mother code, sending these positions of it."""
        trellis = self.trellis
        return TurboCode(
            self.interleaver,
            trellis.feedback,
            trellis.forward,
            terminated=self.terminated,
            transmitted=transmitted,
            name=name or self.name,
        )

    def mother_llr(self, llr: ArrayLike) -> Array:
        """Received LLRs as float64 LLRs of the mother codeword: repeats add, and bits not sent get 0."""
        received = frames_of("llr", llr, self.n)
        mother = np.zeros((*received.shape[:-1], self.mother_length))
        with np.errstate(invalid="ignore"):
            np.add.at(mother.T, self.transmitted, received.T)
        return mother

    @functools.cached_property
    def fingerprint(self) -> str:
        digest, trellis = hashlib.sha256(b"turbo"), self.trellis
        for part in [self.terminated, trellis.feedback, *trellis.forward], self.interleaver, self.transmitted:
            digest.update(np.concatenate([[len(part)], part]).astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def codeword_words(self, messages: Array) -> Array:
        """Like `encode_words`, with a word for every position of the mother codeword."""
        trellis = self.trellis
        aligned = np.array([trellis.feedback, *trellis.forward])[:, None] << MAX_MEMORY - trellis.memory
        taps = -(aligned >> np.arange(MAX_MEMORY, -1, -1) & 1)
        words = np.empty((len(messages), self.mother_length), np.uint64)
        _encode(taps.astype(np.uint64), self.trellis_positions, np.ascontiguousarray(messages), words)
        return words

    def encode_words(self, messages: Array) -> Array:
        words = self.codeword_words(messages)
        return words if self.sends_all_in_order else words.take(self.transmitted, axis=1)

    def describe(self) -> dict[str, object]:
        punctured = len(self.punctured)
        return {
            "code": self.name,
            "n": self.n,
            "k": self.k,
            "rate": self.rate,
            "states": self.trellis.states,
            "feedback": self.trellis.in_d(self.trellis.feedback),
            "forward": ", ".join(map(self.trellis.in_d, self.trellis.forward)),
            "terminated": self.terminated,
            "mother_length": self.mother_length,
            "punctured": punctured,
            "repeated": self.n - self.mother_length + punctured,
        }


def _lay_out(interleaver: Array, trellis: Trellis, terminated: bool) -> Array:
    k, parities, tail = len(interleaver), len(trellis.forward), trellis.memory * terminated
    body = np.arange(k * (1 + 2 * parities)).reshape(k, -1)
    second = np.column_stack([body[interleaver, 0], body[:, 1 + parities :]])
    tails = body.size + np.arange(2 * tail * (1 + parities)).reshape(2, tail, 1 + parities)
    places = np.concatenate([np.stack([body[:, : 1 + parities], second]), tails], axis=1)
    places.flags.writeable = False
    return places


@kernel
def _encode(taps: Array, places: Array, messages: Array, words: Array) -> None:
    """`taps[j, d]` is all ones if polynomial j has the term D^d. Polynomial 0 is the feedback."""
    (_, steps, outputs), k = places.shape, messages.shape[1]
    for group in range(len(messages)):
        for t in range(k):
            words[group, np.uint64(peek(places, t * outputs))] = messages[group, t]
        for encoder in range(2):
            d1 = d2 = d3 = d4 = np.uint64(0)
            for t in range(steps):
                at = (encoder * steps + t) * outputs
                source = np.uint64(peek(places, at))
                fed_back = d1 & taps[0, 1] ^ d2 & taps[0, 2] ^ d3 & taps[0, 3] ^ d4 & taps[0, 4]
                if t >= k:
                    words[group, source] = fed_back
                d0 = words[group, source] ^ fed_back
                for j in range(1, outputs):
                    early = d0 & taps[j, 0] ^ d1 & taps[j, 1] ^ d2 & taps[j, 2]
                    words[group, np.uint64(peek(places, at + j))] = early ^ d3 & taps[j, 3] ^ d4 & taps[j, 4]
                d1, d2, d3, d4 = d0, d1, d2, d3
