"""Seeded random Tanner graphs with exact degrees."""

from collections.abc import Iterator

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Lists, Matrix, check_size, from_ones
from tanner.inputs import InputError, whole_number
from tanner.simd import Array, Struct, inlined, kernel

Random = np.random.RandomState

MAX_SQUARED_DEGREES = 2_000_000_000
_REPEATED_EDGE = 1 << 32  # outweighs any number of 4-cycles
_CYCLE_WORK = 2e9  # the edge visits that removing 4-cycles may take
_LOOP_WORK = 2e7  # the row visits of one search for cycles of degree-2 columns


def seeded(seed: int) -> Random:
    """NumPy's legacy generator, whose stream is frozen, so that a spec gives the same code for ever."""
    return np.random.RandomState(whole_number("seed", seed, 0, 2**32 - 1))


class _Sockets(Struct):
    """A graph whose edge e joins row `row_of[e]` to column `rows.entries[e]`."""

    rows: Lists
    row_of: Array
    columns: Lists
    """The edges of each column."""
    marks: Array

    def repeats(self, edge: int) -> int:
        column, found = self.rows.entry(edge), -1
        for at in self.rows.span(self.row_of[edge]):
            found += self.rows.entry(at) == column
        return found

    def faults(self, edge: int, count_cycles: bool) -> int:
        """The repeats of an edge and the 4-cycles through it."""
        column, row, found = self.rows.entry(edge), self.row_of[edge], _REPEATED_EDGE * self.repeats(edge)
        if not count_cycles:
            return found
        for at in self.rows.span(row):
            self.marks[self.rows.entry(at)] = True
        self.marks[column] = False
        for down in self.columns.span(column):
            other = self.row_of[self.columns.entry(down)]
            if other != row:
                for at in self.rows.span(other):
                    found += self.marks[self.rows.entry(at)]
        for at in self.rows.span(row):
            self.marks[self.rows.entry(at)] = False
        return found

    def far_row(self, edge: int) -> int:
        """The row at the other end of a degree-2 column."""
        down = self.columns.starts[self.rows.entry(edge)]
        return self.row_of[self.columns.entry(down) + self.columns.entry(down + 1) - edge]  # type: ignore[no-any-return]

    def swap(self, first: int, second: int) -> None:
        """Exchange the columns of two edges."""
        for edge, other in (first, second), (second, first):
            for down in self.columns.span(self.rows.entry(edge)):
                if self.columns.entry(down) == edge:
                    self.columns.entries[down] = other
                    break
        self.rows.entries[first], self.rows.entries[second] = (
            self.rows.entries[second],
            self.rows.entries[first],
        )


@kernel
def _mend(graph: _Sockets, partners: Array, count_cycles: bool) -> int:
    """Swap each faulty edge with its partner unless that is worse. Returns how many were faulty."""
    faulty = 0
    for edge in range(len(partners)):
        before, partner = graph.faults(edge, count_cycles), partners[edge]
        faulty += before > 0
        if before and graph.rows.entry(edge) != graph.rows.entry(partner):
            before += graph.faults(partner, count_cycles)
            graph.swap(edge, partner)
            if graph.faults(edge, count_cycles) + graph.faults(partner, count_cycles) > before:
                graph.swap(edge, partner)
    return faulty


@inlined
def _closes_loop(graph: _Sockets, edge: int, queue: Array) -> bool:
    """In a graph of degree-2 columns, whether an edge is on a cycle within the nearest `len(queue)` rows."""
    column, size, head, found = graph.rows.entry(edge), 1, 0, False
    queue[0], goal = graph.row_of[edge], graph.far_row(edge)
    graph.marks[queue[0]] = True
    while head < size and not found:
        for at in graph.rows.span(queue[head]):
            row = graph.far_row(at)
            if graph.rows.entry(at) != column and not graph.marks[row] and size < len(queue):
                graph.marks[row], queue[size] = True, row
                size += 1
                found |= row == goal
        head += 1
    for row in queue[:size]:
        graph.marks[row] = False
    return found or goal == queue[0]


@kernel
def _open_loops(graph: _Sockets, partners: Array, suspect: Array, queue: Array) -> int:
    """Swap each edge on a short cycle with its partner if that frees both. Returns how many were on one."""
    faulty = 0
    for edge in range(len(partners)):
        suspect[edge] = suspect[edge] and _closes_loop(graph, edge, queue)
        if suspect[edge]:
            faulty, partner = faulty + 1, partners[edge]
            if graph.rows.entry(edge) != graph.rows.entry(partner):
                graph.swap(edge, partner)
                if _closes_loop(graph, edge, queue) or _closes_loop(graph, partner, queue):
                    graph.swap(edge, partner)
    return faulty


def _squared_degrees(nodes: Array) -> float:
    return float(np.square(np.bincount(nodes), dtype=float).sum())


class RandomGraph:
    """A graph that is improved by exchanging the columns of two edges, which keeps every degree.

    Edges come sorted by row. Where a method takes `kinds`, only edges of one kind are exchanged.
    """

    def __init__(self, row_of: Array, column_of: Array, shape: tuple[int, int], rng: Random) -> None:
        self.row_of, self.column_of = row_of, column_of.astype(np.uint32)
        self.shape, self._rng = shape, rng

    def _sockets(self) -> _Sockets:
        (height, width), edges = self.shape, len(self.row_of)
        rows = Lists(np.searchsorted(self.row_of, np.arange(height + 1)).astype(np.uint32), self.column_of)
        columns = Lists.rows_of(from_ones(self.column_of, np.arange(edges), (width, edges)))
        return _Sockets(rows, self.row_of, columns, np.zeros(max(self.shape), np.uint8))

    def _partners(self, kinds: Array | None, rounds: int) -> Iterator[Array]:
        edges = len(self.row_of)
        if kinds is None:
            yield from (self._rng.randint(edges, size=edges, dtype=np.int64) for _ in range(rounds))
        else:
            order, counts = np.argsort(kinds, kind="stable"), np.bincount(kinds)
            first, choices = (np.cumsum(counts) - counts)[kinds], counts[kinds]
            for _ in range(rounds):
                yield order[first + (self._rng.random_sample(edges) * choices).astype(np.int64)]

    def remove_repeats(self, kinds: Array | None = None) -> None:
        if (work := _squared_degrees(self.row_of)) > MAX_SQUARED_DEGREES:
            raise InputError(
                f"this matrix is too dense: its squared row degrees sum to {work:,.0f}, "
                f"past the limit of {MAX_SQUARED_DEGREES:,}"
            )
        graph, rounds = self._sockets(), int(np.clip(_CYCLE_WORK / work, 20, 2000))
        if all(_mend(graph, partners, False) for partners in self._partners(kinds, rounds)):
            raise InputError("found no matrix with these degrees: they are too large for this length")

    def remove_four_cycles(self, kinds: Array | None = None) -> None:
        """All of them, unless the graph is too dense."""
        graph, work = self._sockets(), _squared_degrees(self.column_of) * np.bincount(self.row_of).max()
        edges = before = len(self.row_of)
        rounds = int(np.clip(_CYCLE_WORK / work, 8, 300)) if work < 2 * _CYCLE_WORK else 0
        for done, partners in enumerate(self._partners(kinds, rounds)):
            faulty = _mend(graph, partners, True)
            is_stuck = done * work > _CYCLE_WORK / 20 and faulty > max(0.995 * before, edges / 20)
            if not faulty or is_stuck:
                break
            before = faulty

    def lengthen_loops(self, edges: Array) -> None:
        """Remove the short cycles among `edges`, those of the degree-2 columns: each is a light codeword."""
        part = RandomGraph(self.row_of[edges], self.column_of[edges], self.shape, self._rng)
        graph, suspect = part._sockets(), np.ones(len(edges), bool)
        queue = np.empty(int(np.clip(min(self.shape[0] / 3, _LOOP_WORK / len(edges)), 8, 1000)), np.int64)
        for partners in part._partners(None, 50):
            if not _open_loops(graph, partners, suspect, queue):
                break
        self.column_of[edges] = part.column_of

    def matrix(self) -> Matrix:
        return from_ones(self.row_of, self.column_of, self.shape)


def random_matrix(column_degrees: Array, row_degrees: Array, seed: int, girth: int = 6) -> Matrix:
    """A random matrix with exactly these degrees, whose sums are equal.

    With a `girth` of 6, edges are swapped to remove 4-cycles, and short cycles of degree-2 columns.
    """
    if girth not in (4, 6):
        raise InputError(f"girth must be 4 or 6, not {girth}; the peg family has longer cycles")
    shape, rng = (len(row_degrees), len(column_degrees)), seeded(seed)
    check_size(*shape, int(row_degrees.sum()))
    column_of = rng.permutation(np.repeat(np.arange(shape[1]), column_degrees))
    graph = RandomGraph(np.repeat(np.arange(shape[0]), row_degrees), column_of, shape, rng)
    graph.remove_repeats()
    if girth == 6:
        kinds = None
        if len(light := np.flatnonzero(column_degrees[graph.column_of] == 2)):
            graph.lengthen_loops(light)
            kinds = np.zeros(len(column_of), np.int64)
            kinds[light] = 1 + np.arange(len(light))  # each is alone of its kind, and so stays
        graph.remove_four_cycles(kinds)
    return graph.matrix()


def regular(dv: int, dc: int, n: int, seed: int = 0, girth: int = 6) -> LDPCCode:
    """A random code with `dv` ones in every column and `dc` in every row.

    It has no 4-cycles if it is long enough to avoid them. With `girth=4` they are left as they fall.
    """
    dv, dc, n = whole_number("dv", dv, 1, 200), whole_number("dc", dc, 2, 2000), whole_number("n", n, 2)
    if not dv < dc <= n:
        raise InputError(f"a regular code needs dv < dc <= n, but dv={dv}, dc={dc} and n={n}")
    step = dc // np.gcd(dv, dc)
    if n % step:
        raise InputError(f"n must be a multiple of {step} for these degrees, such as {n + -n % step}")
    check_size(n * dv // dc, n, n * dv)
    h = random_matrix(np.full(n, dv), np.full(n * dv // dc, dc), seed, girth)
    return LDPCCode(h, name=f"regular:dv={dv},dc={dc},n={n},seed={seed}" + ",girth=4" * (girth == 4))
