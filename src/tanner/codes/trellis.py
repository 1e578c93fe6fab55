"""Recursive systematic convolutional codes, the constituents of a turbo code."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Self

import numpy as np

from tanner.inputs import InputError, whole_number
from tanner.simd import Array

MAX_MEMORY = 4
MAX_PARITIES = 3


@dataclasses.dataclass(frozen=True)
class Trellis:
    """An encoder that sends its input and one parity bit for each `forward` polynomial.

    Every polynomial has `memory + 1` bits, with D⁰ in the top one. A state holds the last `memory` bits that
    entered the register, the newest in its top bit. The encoder starts in state 0.

    >>> trellis = Trellis.of(0o7, 0o5)
    >>> trellis.next_state.tolist()
    [[0, 2], [2, 0], [3, 1], [1, 3]]
    >>> trellis.outputs[0].tolist()
    [[0, 0], [1, 1]]
    """

    feedback: int
    forward: tuple[int, ...]

    @classmethod
    def of(cls, feedback: int, forward: int | Iterable[int]) -> Self:
        """The trellis of these polynomials, once they are checked."""
        feedback = whole_number("feedback", feedback, 1)
        several = isinstance(forward, Iterable) and not isinstance(forward, str)
        given: Iterable[object] = forward if several else [forward]  # type: ignore[assignment]
        polynomials = tuple(whole_number("forward", each, 1) for each in given)
        if feedback.bit_count() < 2:
            raise InputError(f"feedback {feedback:o} (octal) feeds nothing back: it needs a term besides 1")
        if feedback.bit_length() > MAX_MEMORY + 1:
            raise InputError(
                f"feedback {feedback:o} (octal) needs {2 ** (feedback.bit_length() - 1):,} states,"
                f" past the limit of {2**MAX_MEMORY}"
            )
        if not 1 <= len(polynomials) <= MAX_PARITIES:
            raise InputError(f"give 1 to {MAX_PARITIES} forward polynomials, not {len(polynomials)}")
        for each in polynomials:
            if each.bit_length() > feedback.bit_length():
                raise InputError(
                    f"forward {each:o} (octal) has more bits than feedback {feedback:o}:"
                    " D⁰ is the top bit, so end the feedback with zero bits to match"
                )
            if each == feedback:
                raise InputError(f"forward and feedback are both {each:o} (octal), which repeats the input")
        return cls(feedback, polynomials)

    @property
    def memory(self) -> int:
        return self.feedback.bit_length() - 1

    @property
    def states(self) -> int:
        return 1 << self.memory

    @functools.cached_property
    def tail_input(self) -> Array:
        """The input that each state gets during termination: `memory` of these reach state 0."""
        return _frozen(np.bitwise_count(np.arange(self.states) & self.feedback) & 1, np.int64)

    @functools.cached_property
    def _registers(self) -> Array:
        entering = self.tail_input[:, None] ^ np.arange(2)
        return _frozen(entering << self.memory | np.arange(self.states)[:, None], np.int64)

    @functools.cached_property
    def next_state(self) -> Array:
        """Indexed by [state, input]."""
        return _frozen(self._registers >> 1, np.int64)

    @functools.cached_property
    def outputs(self) -> Array:
        """The bits of each branch, indexed by [state, input, output]. Output 0 is the input itself."""
        taps = np.array([self.feedback, *self.forward])
        return _frozen(np.bitwise_count(self._registers[..., None] & taps) & 1, np.uint8)

    def in_d(self, polynomial: int) -> str:
        """A polynomial in octal and written out, as in `13 (1 + D^2 + D^3)`."""
        powers = [power for power in range(self.memory + 1) if polynomial >> self.memory - power & 1]
        terms = [{0: "1", 1: "D"}.get(power, f"D^{power}") for power in powers]
        return f"{polynomial:o} ({' + '.join(terms)})"


def _frozen(values: Array, dtype: type) -> Array:
    array: Array = values.astype(dtype)
    array.flags.writeable = False
    return array
