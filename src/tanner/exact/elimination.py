"""Exact decoding of erasures: peeling, and Gaussian elimination on the little that it leaves.

When no check has a single unknown, some unknowns are set aside as *inactive*, and peeling goes on in terms of
them. The checks that solved nothing then make a small dense system in the inactive bits.
"""

import math
from typing import Self

import numpy as np

from tanner.codes import gf2
from tanner.codes.linear import LinearCode
from tanner.codes.sparse import Lists, Matrix
from tanner.codes.triangulation import order_rows
from tanner.exact.marginals import Marginals
from tanner.exact.reach import OutOfReach, too_slow
from tanner.simd import Array, Struct, Word, compiled, kernel

MAX_DENSE_BYTES = 1 << 28
_ONE = np.uint64(1)


class Peeler(Struct):
    """A matrix, and the memory in which one pattern of erasures at a time is solved."""

    rows: Lists
    columns: Lists
    degrees: Array
    queue: Array
    unknown: Array
    pivot_of: Array
    order: Array
    words: Array
    """A word for each column, so that 64 assignments of the inactive bits are followed at once."""

    @classmethod
    def of(cls, rows: Lists, columns: Lists) -> Self:
        height, width = rows.count(), columns.count()
        queue = np.empty((3, max(len(rows.entries) + height, width) + 1), np.int32)
        pivot_of, order = np.empty((2, height), np.int64)
        degrees, unknown = np.empty(height, np.int32), np.empty(width, np.bool_)
        return cls(rows, columns, degrees, queue, unknown, pivot_of, order, np.empty(width, np.uint64))

    def row_sum(self, row: int) -> Word:
        value = np.uint64(0)
        for at in self.rows.span(row):
            value ^= self.words[np.uint64(self.rows.entry(at))]
        return value


@kernel
def peel(peeler: Peeler, erased: Array) -> int:
    """Returns how many erased columns a row solves. The inactive ones are left marked in `unknown`."""
    for column in range(len(erased)):
        peeler.unknown[column], peeler.queue[0, column + 1] = erased[column], -1
    for row in range(len(peeler.degrees)):
        degree = 0
        for at in peeler.rows.span(row):
            degree += erased[np.uint64(peeler.rows.entry(at))]
        peeler.degrees[row], peeler.pivot_of[row] = degree, -1
    solved = order_rows(
        peeler.rows,
        peeler.columns,
        peeler.unknown,
        peeler.degrees,
        peeler.queue,
        peeler.pivot_of,
        peeler.order,
    )
    for column in range(len(erased)):
        peeler.unknown[column] = erased[column]
    for i in range(solved):
        peeler.unknown[peeler.pivot_of[peeler.order[i]]] = False
    return solved


@kernel
def _substitute(peeler: Peeler, solved: int) -> None:
    for i in range(solved):
        row = peeler.order[i]
        peeler.words[peeler.pivot_of[row]] ^= peeler.row_sum(row)


@kernel
def fill_system(peeler: Peeler, solved: int, inactive: Array, leftover: Array, system: Array) -> None:
    """Write the `leftover` checks, in terms of the `inactive` columns, to the first words of `system`."""
    for column in range(len(peeler.words)):
        peeler.words[column] = 0
    for first in range(0, len(inactive), 64):
        for i in range(first, min(first + 64, len(inactive))):
            peeler.words[inactive[i]] = _ONE << np.uint64(i - first)
        _substitute(peeler, solved)
        for i in range(len(leftover)):
            system[i, first >> 6] = peeler.row_sum(leftover[i])
        for i in range(first, min(first + 64, len(inactive))):
            peeler.words[inactive[i]] = 0


@kernel
def dense_cost(edges: int, checks: int, unknowns: int) -> float:
    """The seconds that a dense system takes, or their negative if it does not fit in memory."""
    words = unknowns / 64 + 1
    seconds = 4e-9 * edges * words + 4e-11 * checks * min(checks, unknowns) * words
    return seconds if 8 * checks * words <= MAX_DENSE_BYTES else -seconds


def refuse_dense(seconds: float, max_seconds: float) -> OutOfReach:
    memory = f"more than {MAX_DENSE_BYTES >> 20} MB"
    need = too_slow(math.log2(seconds), max_seconds) if seconds > 0 else memory
    return OutOfReach(f"the erasures that peeling leaves take {need}: use a shorter code, or fewer erasures")


@kernel
def _places(flags: Array, out: Array) -> int:
    count = 0
    for i in range(len(flags)):
        out[count] = i
        count += flags[i]
    return count


@compiled
def _solve(peeler: Peeler, llr: Array, erased: Array, ones: Array, nullity: Array, limit: float) -> float:
    """Replace `llr` by the posteriors, and `ones` by a codeword. Returns 0, or a cost that is too high.

    The nullity is -1 where no codeword fits.
    """
    height, width, words = len(peeler.order), llr.shape[1], peeler.words
    inactive, leftover, pivots = (
        np.empty(width + 1, np.int64),
        np.empty(height, np.int64),
        np.empty(width, np.int64),
    )
    for frame in range(len(llr)):
        solved = peel(peeler, erased[frame])
        unknowns, checks = _places(peeler.unknown, inactive), 0
        for row in range(height):
            if peeler.pivot_of[row] < 0:
                leftover[checks] = row
                checks += 1
        cost = dense_cost(len(peeler.rows.entries), checks, unknowns)
        if not 0 <= cost <= limit:
            return cost
        last = (unknowns + 63) >> 6
        system = np.empty((checks, last + 1), np.uint64)
        fill_system(peeler, solved, inactive[:unknowns], leftover[:checks], system)
        for column in range(width):
            words[column] = ones[frame, column]
        _substitute(peeler, solved)
        for i in range(checks):
            system[i, last] = peeler.row_sum(leftover[i])
        rank = gf2.reduce_into(
            system, unknowns, pivots, np.zeros((256 if unknowns else 1, last + 1), np.uint64)
        )
        nullity[frame] = unknowns - rank
        for i in range(rank, checks):
            if system[i, last]:
                nullity[frame] = -1
        for i in range(rank):
            words[inactive[pivots[i]]], peeler.unknown[inactive[pivots[i]]] = system[i, last], False
        _substitute(peeler, solved)
        for column in range(width):
            ones[frame, column] = words[column]
            llr[frame, column], words[column] = -np.inf if words[column] else np.inf, 0
        # A bit is undecided if any word of the null space holds it. Each free column gives one such word.
        for word in range(last):
            free = np.uint64(0)
            for i in range(unknowns):
                is_free = i >> 6 == word and peeler.unknown[inactive[i]]
                words[inactive[i]] = np.uint64(is_free) << np.uint64(i & 63)
                free |= words[inactive[i]]
            if free:
                for i in range(rank):
                    words[inactive[pivots[i]]] = system[i, word] & free
                _substitute(peeler, solved)
                for column in range(width):
                    if words[column]:
                        llr[frame, column] = 0
    return 0.0


class Elimination:
    name = "elimination"

    def __init__(self, code: LinearCode, max_seconds: float) -> None:
        h: Matrix = code.parity_check
        self._lists, self._max_seconds = (Lists.rows_of(h), Lists.rows_of(h.T)), max_seconds
        self.seconds = 3e-8 * h.nnz
        self.batch = max(1, (1 << 17) // code.columns)

    def solve(self, llr: Array) -> tuple[Marginals, Array]:
        """The marginals for LLRs that are all 0 or infinite, and one of the codewords that fit."""
        posterior, nullity = np.empty(llr.shape), np.empty(len(llr), np.int64)
        erased, ones = np.ascontiguousarray(llr == 0), np.ascontiguousarray(llr < 0).view(np.uint8)
        if cost := _solve(Peeler.of(*self._lists), posterior, erased, ones, nullity, self._max_seconds):
            raise refuse_dense(cost, self._max_seconds)
        entropy = np.where(nullity < 0, np.nan, nullity)
        return Marginals(posterior, entropy * math.log(2), entropy), ones

    def marginals(self, llr: Array, best: bool) -> Marginals:
        return self.solve(llr)[0]
