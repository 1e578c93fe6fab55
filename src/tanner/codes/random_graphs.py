"""Seeded random Tanner graphs with exact degrees."""

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Lists, Matrix, check_size, from_ones
from tanner.inputs import InputError, whole_number
from tanner.simd import Array, Struct, kernel

_REPEATED_EDGE = 1 << 32  # outweighs any number of 4-cycles
_CYCLE_WORK = 2e9  # the edge visits that removing 4-cycles may take


def seeded(seed: int) -> np.random.RandomState:
    """NumPy's legacy generator, whose stream is frozen, so that a spec gives the same code for ever."""
    return np.random.RandomState(whole_number("seed", seed, 0, 2**32 - 1))


class _Sockets(Struct):
    """A graph whose edge e joins row `row_of[e]` to column `rows.entries[e]`."""

    rows: Lists
    row_of: Array
    columns: Lists
    """The edges of each column."""
    marks: Array

    def faults(self, edge: int, count_cycles: bool) -> int:
        """The repeats of an edge and the 4-cycles through it."""
        column, row, found = self.rows.entry(edge), self.row_of[edge], 0
        for at in self.rows.span(row):
            self.marks[self.rows.entry(at)] = True
        self.marks[column] = False
        for down in self.columns.span(column):
            other = self.columns.entry(down)
            if self.row_of[other] == row:
                found += _REPEATED_EDGE * (other != edge)
            elif count_cycles:
                for at in self.rows.span(self.row_of[other]):
                    found += self.marks[self.rows.entry(at)]
        for at in self.rows.span(row):
            self.marks[self.rows.entry(at)] = False
        return found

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


def random_matrix(
    column_degrees: Array, row_degrees: Array, seed: int, *, avoid_cycles: bool = True
) -> Matrix:
    """A random matrix with exactly these degrees, whose sums are equal.

    With `avoid_cycles`, edges are swapped to remove 4-cycles: all of them, unless the matrix is too dense.
    """
    shape, edges = (len(row_degrees), len(column_degrees)), int(row_degrees.sum())
    check_size(*shape, edges)
    rng = seeded(seed)
    column_of = rng.permutation(np.repeat(np.arange(shape[1]), column_degrees)).astype(np.uint32)
    row_of = np.repeat(np.arange(shape[0]), row_degrees)
    rows = Lists(np.cumsum([0, *row_degrees]).astype(np.uint32), column_of)
    columns = Lists.rows_of(from_ones(column_of, np.arange(edges), (shape[1], edges)))
    graph = _Sockets(rows, row_of, columns, np.zeros(shape[1], np.uint8))
    if all(_mend(graph, rng.randint(edges, size=edges, dtype=np.int64), False) for _ in range(2000)):
        raise InputError("found no matrix with these degrees: they are too large for this length")
    work = np.square(column_degrees, dtype=float).sum() * row_degrees.max()
    for _ in range(int(min(300, _CYCLE_WORK / work)) if avoid_cycles else 0):
        if not _mend(graph, rng.randint(edges, size=edges, dtype=np.int64), True):
            break
    return from_ones(row_of, column_of, shape)


def regular(dv: int, dc: int, n: int, seed: int = 0, girth: int = 6) -> LDPCCode:
    """A random code with `dv` ones in every column and `dc` in every row.

    It has no 4-cycles if it is long enough to avoid them. With `girth=4` they are left as they fall.
    """
    dv, dc, n = whole_number("dv", dv, 1, 200), whole_number("dc", dc, 2, 2000), whole_number("n", n, 2)
    if girth not in (4, 6):
        raise InputError(f"girth must be 4 or 6, not {girth}")
    if not dv < dc <= n:
        raise InputError(f"a regular code needs dv < dc <= n, but dv={dv}, dc={dc} and n={n}")
    step = dc // np.gcd(dv, dc)
    if n % step:
        raise InputError(f"n must be a multiple of {step} for these degrees, such as {n + -n % step}")
    check_size(n * dv // dc, n, n * dv)
    h = random_matrix(np.full(n, dv), np.full(n * dv // dc, dc), seed, avoid_cycles=girth == 6)
    return LDPCCode(h, name=f"regular:dv={dv},dc={dc},n={n},seed={seed}")
