"""The order of the bits that makes a code's minimal trellis small.

With the first i bits read, the trellis has 2^w states, where w = rank G[:, :i] + rank G[:, i:] - k.
"""

import math
from typing import Any, Self

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

from tanner.codes import gf2
from tanner.codes.random_graphs import seeded
from tanner.codes.sparse import Matrix
from tanner.simd import Array, Struct, kernel

MAX_WIDTH = 63
"""Orders wider than this are past the help of annealing."""
_REACH = 40  # the most places that a bit moves at once
_FIRST_HEAT, _LAST_HEAT = 0.25, 0.004


class _Echelon(Struct):
    """Rows that all start in different columns, when these are read in the present order."""

    rows: Array
    row_of: Array
    """The row that starts in each column, or -1."""

    @classmethod
    def of(cls, generator: Array, order: Array) -> Self:
        reduced = gf2.pack(generator[:, order])
        pivots = gf2.row_reduce(reduced, len(order))
        row_of = np.full(len(order), -1)
        row_of[order[pivots]] = np.arange(len(pivots))
        return cls(gf2.pack(gf2.unpack(reduced, len(order))[:, np.argsort(order)]), row_of)

    def exchange(self, earlier: int, later: int) -> None:
        """Read two neighbouring columns the other way round."""
        row, other = self.row_of[earlier], self.row_of[later]
        if row >= 0 and self.rows[row, later >> 6] >> np.uint64(later & 63) & np.uint64(1):
            if other < 0:
                self.row_of[earlier], self.row_of[later] = -1, row
            else:
                for word in range(self.rows.shape[1]):
                    self.rows[row, word] ^= self.rows[other, word]


class BitOrder(Struct):
    order: Array
    widths: Array
    """Of the n + 1 cuts."""
    forward: _Echelon
    backward: _Echelon

    @classmethod
    def of(cls, generator: Array, order: Array) -> Self:
        order = order.astype(np.int64)
        forward, backward = _Echelon.of(generator, order), _Echelon.of(generator, order[::-1])
        steps = (forward.row_of[order] >= 0).astype(np.int64) - (backward.row_of[order] >= 0)
        return cls(order, np.concatenate([[0], steps.cumsum()]), forward, backward)

    def log2_states(self) -> float:
        return float(np.logaddexp2.reduce(self.widths))

    def exchange(self, at: int) -> float:
        """Exchange the bits at `at` and after it, which alters one cut. Returns the growth in states."""
        earlier, later = self.order[at], self.order[at + 1]
        self.forward.exchange(earlier, later)
        self.backward.exchange(later, earlier)
        self.order[at], self.order[at + 1] = later, earlier
        old = self.widths[at + 1]
        new = self.widths[at] + (self.forward.row_of[later] >= 0) - (self.backward.row_of[later] >= 0)
        self.widths[at + 1] = new
        return _POWERS[new] - _POWERS[old]  # type: ignore[no-any-return]


_POWERS = 2.0 ** np.arange(1000)


@kernel
def _anneal(state: BitOrder, slack: Array, draws: Array, best: Array) -> None:
    """Slide a random bit along, and leave it at any place where the states grow by at most its `slack`."""
    n, states, fewest = len(state.order), 0.0, math.inf
    for move in range(len(slack)):
        if move % n == 0:  # afresh, since rounding errors add up
            states = 0.0
            for width in state.widths:
                states += _POWERS[width]
            if states < fewest:
                fewest = states
                for at in range(n):
                    best[at] = state.order[at]
        place, leftward = draws[move, 0] % n, draws[move, 1] & 1
        first, step = place - leftward, 1 - 2 * leftward
        distance = min(_REACH, place if leftward else n - 1 - place)
        allowed, growth, chosen, options = states * slack[move], 0.0, 0, 1
        for slid in range(distance):
            growth += state.exchange(first + step * slid)
            if growth <= allowed:
                options += 1
                if (draws[move, 1] >> 1) * (slid + 1) % 65521 * options < 65521:
                    chosen = slid + 1
            elif growth > 4 * states:
                distance = slid + 1
                break
        for slid in range(distance - 1, chosen - 1, -1):
            growth += state.exchange(first + step * slid)
        states += growth


def annealed(generator: Array, start: BitOrder, sweeps: int, seed: int) -> BitOrder:
    """The best order met in `sweeps` moves for each bit. It is never worse than `start`."""
    moves, rng = sweeps * len(start.order) + 1, seeded(seed)
    slack = np.expm1(np.geomspace(_FIRST_HEAT, _LAST_HEAT, moves) * rng.standard_exponential(moves))
    best = start.order.copy()
    _anneal(BitOrder.of(generator, best), slack, rng.randint(2**31, size=(moves, 2), dtype=np.int64), best)
    return BitOrder.of(generator, best)


def first_guess(generator: Array, h: Matrix) -> BitOrder:
    """The best of the code's own order, one that suits chains, and one that suits trees."""
    columns = h.shape[1]
    blocks: Any = [[None, h.T], [h, None]]
    graph = scipy.sparse.csr_array(scipy.sparse.block_array(blocks))
    banded = scipy.sparse.csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)
    _, part_of = scipy.sparse.csgraph.connected_components(graph, directed=False)
    roots = np.unique(part_of, return_index=True)[1]
    deep = np.concatenate(
        [scipy.sparse.csgraph.depth_first_order(graph, root, return_predecessors=False) for root in roots]
    )
    orders = np.arange(columns), banded[banded < columns], deep[deep < columns]
    return min((BitOrder.of(generator, order) for order in orders), key=BitOrder.log2_states)
