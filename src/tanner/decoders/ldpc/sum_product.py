"""Sum-product on likelihood ratios, accurate at large LLRs and with no exp or log per edge.

- A message is a ratio P(0) / P(1) within 2**±62, which caps it at an LLR of 43.
- A check folds the chances that its inputs are wrong. No term is negative, so nothing cancels.
- A posterior is a mantissa and an int32 exponent, so it is never clamped. Checks read a copy limited to
  2**±125, which loses nothing: less any one message, that is still beyond the cap.
"""

from typing import Any, Self

import numpy as np

from tanner.decoders.engine import Settings
from tanner.decoders.ldpc.rule import Rule
from tanner.simd import (
    Vec,
    Vectors,
    cast,
    exp2_parts,
    fill,
    fma,
    inlined,
    log,
    select,
    sign_bit,
    split_exponent,
    view,
)

_LEAST = 2.0**-62  # the smallest chance of being wrong that a check believes
_LOUDEST = 1e6  # larger channel LLRs count as this: it takes 23,000 opposing checks to overrule it
_LN_2 = 0.6931471805599453

Wide = tuple[Vec, Vec]


@inlined
def _carry(mantissa: Vec, exponent: Vec) -> Wide:
    """The same number, with its mantissa in [1, 2)."""
    mantissa, excess = split_exponent(mantissa)
    return mantissa, exponent + excess


@inlined
def _narrow(mantissa: Vec, exponent: Vec) -> Vec:
    return view(view(mantissa, np.int32) + (max(min(exponent, 125), -125) << 23), np.float32)


@inlined
def _either(a: Vec, b: Vec) -> Vec:
    """The chance that exactly one of two independent events happens. Both chances are at most 1/2."""
    return fma(a, fma(b, -2, 1), b)


class SumProduct(Rule):
    """An input to a check is the chance that its decision is wrong, negated if that decision is 1."""

    silent = np.float32(1)
    certain = np.float32(0)

    exponents: Vectors

    @classmethod
    def make(cls, settings: Settings, lanes: int, slots: int, mean_degree: float) -> Self:
        return cls(Vectors.full(slots if settings.schedule == "layered" else 0, lanes, np.int32))

    def extrinsic(self, belief: Vec, message: Vec) -> Vec:
        both = belief + message
        return (
            max(min(belief, message), both * _LEAST) / both
            | view(view(belief, np.int32) - view(message, np.int32), np.float32) & -0.0
        )

    def begin(self, like: Vec) -> Any:
        return fill(like, 0), fill(like, 0)

    def absorb(self, state: Any, incoming: Vec) -> Any:
        odd_before, signs = state
        return _either(odd_before, abs(incoming)), signs ^ incoming

    def note(self, state: Any, incoming: Vec) -> Vec:
        return state[0]

    def turn(self, state: Any, degree: int) -> Any:
        return fill(state[0], 0), state[1]

    def reply(self, state: Any, incoming: Vec, note: Vec) -> tuple[Any, Vec]:
        odd_after, signs = state
        odd = max(_either(note, odd_after), _LEAST)
        says_one = sign_bit(signs ^ incoming)
        ratio = select(says_one, odd, 1 - odd) / select(says_one, 1 - odd, odd)
        return (_either(odd_after, abs(incoming)), signs), ratio

    def llr_of(self, total: Wide) -> Vec:
        return fma(cast(total[1], np.float32), _LN_2, log(total[0]))

    def total_of(self, channel: Vec) -> Wide:
        return exp2_parts(max(min(channel, _LOUDEST), -_LOUDEST))

    def include(self, total: Wide, message: Vec, j: int) -> Wide:
        if j and j % 2 == 0:  # float32 has room for two messages
            total = _carry(total[0], total[1])
        return total[0] * message, total[1]

    def summary(self, total: Wide) -> Vec:
        mantissa, exponent = _carry(total[0], total[1])
        return _narrow(mantissa, exponent)

    def enter(self, posteriors: Vectors, slot: int, fresh: Vec, channel: Vec) -> None:
        mantissa, exponent = self.total_of(channel)
        mantissa, exponent = _carry(mantissa, exponent)
        posteriors[slot] = select(fresh, mantissa, posteriors[slot])
        self.exponents[slot] = select(fresh, exponent, self.exponents[slot])

    def kept_total(self, posteriors: Vectors, slot: int) -> Wide:
        return posteriors[slot], self.exponents[slot]

    def kept_belief(self, posteriors: Vectors, slot: int) -> Vec:
        return _narrow(posteriors[slot], self.exponents[slot])

    def read(self, graph: Any, posteriors: Vectors, edge: int) -> Vec:
        return _narrow(graph.read(posteriors, edge), graph.read(self.exponents, edge))

    def revise(self, graph: Any, posteriors: Vectors, edge: int, incoming: Vec, old: Vec, new: Vec) -> Vec:
        mantissa, exponent = _carry(
            graph.read_again(posteriors, edge) * (new / old), graph.read_again(self.exponents, edge)
        )
        graph.write(posteriors, edge, mantissa)
        graph.write(self.exponents, edge, exponent)
        return new
