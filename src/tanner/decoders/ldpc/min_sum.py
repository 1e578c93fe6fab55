"""Min-sum: a check answers with the least of its other inputs, as max(scale * least - offset, 0)."""

import math
from typing import Any, ClassVar, Self

import numpy as np

from tanner.decoders import quantiser
from tanner.decoders.engine import Settings
from tanner.decoders.ldpc.rule import Rule
from tanner.simd import (
    Array,
    Static,
    Vec,
    Vectors,
    adds,
    cast,
    fill,
    permute,
    permute_steps,
    select,
    sign_bit,
    subs,
    view,
)

_LARGEST_FLOAT = 1e30  # caps messages, so that no sum of them overflows
_LOUDEST_STEPS = 44  # caps int8 channel values, which leaves a posterior room for messages


class _MinSum(Rule):
    no_minimum: ClassVar[Any]
    notes_state = False

    def ordered(self, size: Vec) -> Vec:
        """An absolute value, as a type that compares rightly."""
        return size

    def shrink(self, least: Vec) -> Vec:
        raise NotImplementedError

    def negate_if(self, sign: Vec, message: Vec) -> Vec:
        """-message in the lanes where the top bit of `sign` is set."""
        raise NotImplementedError

    def begin(self, like: Vec) -> Any:
        nothing = fill(self.ordered(like), self.no_minimum)
        return nothing, nothing, fill(like, 0)

    def absorb(self, state: Any, incoming: Vec) -> Any:
        least, second, signs = state
        size = self.ordered(abs(incoming))
        return min(least, size), min(second, max(least, size)), signs ^ incoming

    def note(self, state: Any, incoming: Vec) -> Vec:
        return abs(incoming)

    def turn(self, state: Any, degree: int) -> Any:
        least, second, signs = state
        return least, self.negate_if(signs, self.shrink(least)), self.negate_if(signs, self.shrink(second))

    def reply(self, state: Any, incoming: Vec, note: Vec) -> tuple[Any, Vec]:
        least, to_others, to_least = state
        return state, self.negate_if(incoming, select(self.ordered(note) == least, to_least, to_others))


class MinSumFloat(_MinSum):
    no_minimum = np.float32(np.inf)

    scale: float
    offset: float

    @classmethod
    def make(cls, settings: Settings, lanes: int, slots: int, mean_degree: float) -> Self:
        return cls(settings.scale, settings.offset)

    def shrink(self, least: Vec) -> Vec:
        return min(max(least * self.scale - self.offset, 0), _LARGEST_FLOAT)

    def negate_if(self, sign: Vec, message: Vec) -> Vec:
        return message ^ sign & -0.0


class MinSumInt8(_MinSum):
    """Each frame has its own gain, in steps per unit of LLR, and so its own offset in steps.

    Scaled messages round to nearest, and halves to odd. At a scale of 3/4 every fourth input gives a half,
    so rounding all of those one way would act as another scale.
    """

    dtype = np.int8
    silent = np.int8(0)
    certain = np.int8(127)
    no_minimum = np.uint8(255)
    keeps_certainty = False

    factor: int
    """The scale, in 256ths."""
    first_half: int
    """The inputs whose products end in a half are the odd multiples of this power of two."""
    largest_input: int
    offset: float
    group_size: int
    gains: Vectors
    offsets: Vectors
    products: Vectors
    """Each input times the scale."""
    by_table: Static[bool]

    @classmethod
    def make(cls, settings: Settings, lanes: int, slots: int, mean_degree: float) -> Self:
        # A saturated posterior, less the largest message, must still count as the largest input.
        largest_input = int(max(60, min(45 / settings.scale, 127 / (1 + settings.scale))))
        gains, offsets = Vectors.full(1, lanes, np.float32, 1), Vectors.full(1, lanes, np.uint8)
        factor, group_size = round(256 * settings.scale), max(1, round(mean_degree))
        first_half = 128 // math.gcd(factor, 256) or 128  # no input is as large as 128
        exact = np.arange(lanes) * factor
        products = Vectors.full(1, lanes, np.uint8, exact + 127 >> 8 | (exact & 255 == 128))
        by_table = largest_input < lanes and permute_steps(1) == 1
        return cls(
            factor, first_half, largest_input, settings.offset, group_size, gains, offsets, products, by_table
        )

    def ordered(self, size: Vec) -> Vec:
        return view(size, np.uint8)  # unsigned, so that -128 is 128

    def shrink(self, least: Vec) -> Vec:
        return view(subs(self.scaled(min(least, self.largest_input)), self.offsets[0]), np.int8)

    def scaled(self, size: Vec) -> Vec:
        if self.by_table:
            return permute(self.products[0], size)
        pairs = view(size, np.uint16)  # x86 has no byte multiply
        even, odd = (pairs & 255) * self.factor + 127, (pairs >> 8) * self.factor + 127
        is_half = size & 2 * self.first_half - 1 == self.first_half
        return view(even >> 8 | odd & 0xFF00, np.uint8) | cast(is_half, np.uint8)

    def negate_if(self, sign: Vec, message: Vec) -> Vec:
        return select(sign_bit(sign), -message, message)

    def prepare(
        self, llr: Array, start: int, count: int, out: Array, at: int, first_lane: int, last_lane: int
    ) -> bool:
        gain, finite = quantiser.choose_gain(llr, start, count, self.group_size)
        largest_message = self.largest_input * self.factor + 127 >> 8
        steps = min(np.rint(gain * self.offset), largest_message // 2)
        if steps >= 1:  # bend the gain, so that the offset is a whole number of steps
            gain = min(steps / self.offset, 1.34 * gain)
        # One message must be able to overrule a channel value, or bits of degree 1 stay wrong.
        loudest = min(_LOUDEST_STEPS, largest_message - steps - 1)
        quantiser.quantise(llr, start, count, gain, loudest, finite, out, at)
        for lane in range(first_lane, last_lane + 1):
            self.gains.array[0, lane], self.offsets.array[0, lane] = gain, steps
        return finite

    def llr_of(self, total: Vec) -> Vec:
        return cast(total, np.float32) / self.gains[0]

    def total_of(self, channel: Vec) -> Vec:
        return cast(channel, np.int16)

    def include(self, total: Vec, message: Vec, j: int) -> Vec:
        return adds(total, cast(message, np.int16))

    def summary(self, total: Vec) -> Vec:
        return cast(max(min(total, 127), -128), np.int8)

    def revise(self, graph: Any, posteriors: Vectors, edge: int, incoming: Vec, old: Vec, new: Vec) -> Vec:
        posterior = adds(incoming, new)
        graph.write(posteriors, edge, posterior)
        return posterior - incoming  # remember what was really added, or saturation erodes the posterior
