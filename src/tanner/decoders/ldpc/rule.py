"""Node arithmetic: the interface that schedules are written against."""

from typing import Any, ClassVar, Self

import numpy as np

from tanner.decoders.engine import Settings
from tanner.simd import (
    Array,
    Struct,
    Vec,
    Vectors,
    adds,
    fma,
    load_part,
    native_lanes,
    select,
    splat,
    store,
    subs,
    to_bits,
)

FLOATS = native_lanes(np.float32)


class Rule(Struct):
    """The arithmetic of messages. A subclass supplies the check node; the defaults suit float LLRs.

    A check takes in every input (`begin`, `absorb`), prepares (`turn`), and answers each edge in reverse
    order (`reply`). Before it takes in an input it makes a `note`, which it gets back to reply.
    """

    dtype: ClassVar[Any] = np.float32
    silent: ClassVar[Any] = np.float32(0)
    """The message that says nothing. A belief below it decides 1."""
    certain: ClassVar[Any] = np.float32(np.inf)
    """The input to a check that changes none of its replies."""
    keeps_certainty: ClassVar[bool] = True
    """No messages can overrule an infinite channel value."""
    notes_state: ClassVar[bool] = True
    """If not, a note depends on its input alone, and can be made again rather than stored."""

    @classmethod
    def make(cls, settings: Settings, lanes: int, slots: int, mean_degree: float) -> Self:
        """The rule, with working memory for `slots` vectors of variables."""
        raise NotImplementedError

    def begin(self, like: Vec) -> Any:
        raise NotImplementedError

    def absorb(self, state: Any, incoming: Vec) -> Any:
        raise NotImplementedError

    def note(self, state: Any, incoming: Vec) -> Vec:
        raise NotImplementedError

    def turn(self, state: Any, degree: int) -> Any:
        raise NotImplementedError

    def reply(self, state: Any, incoming: Vec, note: Vec) -> tuple[Any, Vec]:
        raise NotImplementedError

    def extrinsic(self, belief: Vec, message: Vec) -> Vec:
        """What a variable tells a check: its belief, less that check's last message."""
        return subs(belief, message)

    # Entering and leaving

    def prepare(
        self, llr: Array, start: int, count: int, out: Array, at: int, first_lane: int, last_lane: int
    ) -> bool:
        """Convert a frame's LLRs for these lanes, padded to a whole vector. True if all are finite."""
        probe = splat(np.float32(0), FLOATS)
        for i in range(0, count, FLOATS):
            x = load_part(llr, start + i, FLOATS, count - i)
            store(out, at + i, x)
            probe = fma(x, 0, probe)
        return not to_bits(probe != 0)

    def llr_of(self, total: Any) -> Vec:
        return total

    # Flooding: a total is the channel value and any number of messages, and its summary is the belief.

    def total_of(self, channel: Vec) -> Any:
        return channel

    def include(self, total: Any, message: Vec, j: int) -> Any:
        return total + message

    def summary(self, total: Any) -> Vec:
        return total

    # Layered: the totals are kept, in `posteriors`.

    def enter(self, posteriors: Vectors, slot: int, fresh: Vec, channel: Vec) -> None:
        posteriors[slot] = select(fresh, channel, posteriors[slot])

    def kept_total(self, posteriors: Vectors, slot: int) -> Any:
        return posteriors[slot]

    def kept_belief(self, posteriors: Vectors, slot: int) -> Vec:
        return posteriors[slot]

    def read(self, graph: Any, posteriors: Vectors, edge: int) -> Vec:
        return graph.read(posteriors, edge)

    def revise(self, graph: Any, posteriors: Vectors, edge: int, incoming: Vec, old: Vec, new: Vec) -> Vec:
        """Replace a message in its variable's posterior, and return the message to remember."""
        graph.write(posteriors, edge, adds(incoming, new))
        return new
