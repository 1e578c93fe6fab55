"""Choosing the shifts of circulants so that the lifted graph has few short cycles.

A closed walk of the base graph lifts to a cycle if its shifts, with alternating signs, sum to 0 mod z
(Fossorier, 2004). Each shift in turn is set to the value that closes the fewest, the shortest counting most.
"""

import numpy as np

from tanner.codes.random_graphs import Random
from tanner.codes.sparse import Lists, from_ones
from tanner.inputs import InputError
from tanner.simd import Array, Struct, kernel

_LONGEST = 8
_WALKS_PER_SWEEP = 2e7
_WALKS_IN_ALL = 3e8
_WEIGHTS = np.ldexp(1.0, -8 * np.arange(_LONGEST + 1))  # exact, so that every machine breaks ties alike


class _Walks(Struct):
    """Edge e joins the nodes `ends[0, e]`, a row, and `ends[1, e]`, a column."""

    edges_at: Lists
    ends: Array
    shifts: Array
    weights: Array
    """The cost of a cycle of each length."""
    closed: Array
    """The weight of closed walks, by their net uses of the edge in hand and the sum of the other shifts."""
    path: Array
    """For each step: the edge, the next edge to try after it, the net uses and the sum so far."""

    def tally(self, edge: int, longest: int) -> None:
        """Fill `closed` with the walks that start along `edge` and never turn straight back."""
        path, z, depth = self.path, self.closed.shape[1], 0
        path[0, 0], path[0, 1] = edge, self.edges_at.starts[self.ends[1, edge]]
        path[0, 2], path[0, 3] = 1, 0
        while depth >= 0:
            last, at, side = path[depth, 0], path[depth, 1], 1 - depth % 2
            if at == self.edges_at.starts[self.ends[side, last] + 1]:
                depth -= 1
                continue
            path[depth, 1] += 1
            step, sign = self.edges_at.entry(at), 1 - 2 * side
            if step == last:
                continue
            uses = path[depth, 2] + sign * (step == edge)
            total = path[depth, 3] + sign * self.shifts[step] * (step != edge)
            reached = self.ends[1 - side, step]
            if reached == self.ends[0, edge] and step != edge:
                self.closed[uses, total % z] += self.weights[depth + 2]
            if depth + 2 < longest:
                depth += 1
                path[depth, 0], path[depth, 1] = step, self.edges_at.starts[reached]
                path[depth, 2], path[depth, 3] = uses, total


@kernel
def _sweep(walks: _Walks, longest: int, luck: Array) -> float:
    """Choose each shift again. Returns the weight of the cycles left through the worst edge."""
    z, worst = walks.closed.shape[1], 0.0
    for edge in range(len(luck)):
        walks.tally(edge, longest)
        least = np.inf
        for shift in range(luck[edge], luck[edge] + z):
            cost = 0.0
            for uses in range(-1, len(walks.closed) - 1):
                cost += walks.closed[uses, -uses * shift % z]
            if cost < least:
                walks.shifts[edge], least = shift % z, cost
                if not cost:
                    break
        worst = max(worst, least)
        for uses in range(len(walks.closed)):
            for total in range(z):
                walks.closed[uses, total] = 0
    return worst


def _walk_counts(ends: Array) -> Array:
    """The number of walks of up to each length that never turn straight back."""
    walks, counts = np.ones(ends.shape[1]), [0.0]
    for length in range(1, _LONGEST + 1):
        counts.append(counts[-1] + walks.sum())
        nodes = ends[length % 2]
        walks = np.bincount(nodes, walks)[nodes] - walks
    return np.array(counts)


def choose_shifts(rows: Array, columns: Array, z: int, rng: Random) -> Array:
    """A shift for each edge of a base graph, which may have parallel edges."""
    ends, edges = np.stack([rows, rows.max() + 1 + columns]).astype(np.int64), len(rows)
    nodes = int(ends.max()) + 1
    edges_at = Lists.rows_of(from_ones(ends.ravel(), np.tile(np.arange(edges), 2), (nodes, edges)))
    shifts, counts = rng.randint(z, size=edges, dtype=np.int64), _walk_counts(ends) + edges * z
    if counts[4] > _WALKS_IN_ALL:
        raise InputError("this base matrix is too large or too dense to lift")
    scratch = np.zeros((_LONGEST // 2 + 2, z)), np.zeros((_LONGEST, 4), np.int64)
    walks = _Walks(edges_at, ends, shifts, _WEIGHTS, *scratch)
    # Each length is cleared before the next is looked at: a sweep costs many times more with each.
    for longest in range(4, _LONGEST + 1, 2):
        if longest > 4 and counts[longest] > _WALKS_PER_SWEEP:
            break
        sweeps = int(np.clip((_WALKS_IN_ALL if longest == 4 else _WALKS_PER_SWEEP) / counts[longest], 2, 300))
        if all(_sweep(walks, longest, rng.randint(z, size=edges, dtype=np.int64)) for _ in range(sweeps)):
            break
    return shifts
