"""The entropy that is left after each further erasure, from one elimination."""

import bisect

import numpy as np

from tanner.codes import gf2
from tanner.codes.linear import LinearCode
from tanner.codes.sparse import Lists
from tanner.exact.elimination import Peeler, dense_cost, fill_system, peel, refuse_dense
from tanner.exact.reach import MAX_SECONDS
from tanner.simd import Array


class ErasureOrders:
    def __init__(self, code: LinearCode) -> None:
        self._code = code
        self._peeler = Peeler.of(Lists.rows_of(code.parity_check), Lists.rows_of(code.parity_check.T))

    def entropies(self, times: Array) -> Array:
        """The entropy in bits after 0 to n erasures, of which sent bit j is number `times[j]`."""
        code, peeler = self._code, self._peeler
        lost_at = np.zeros(code.columns, np.int64)
        np.maximum.at(lost_at, code.code.transmitted, times)
        lost_at[code.known] = len(times) + 1
        order = np.argsort(lost_at)[: code.columns - len(code.known)]
        place = np.full(code.columns, code.columns)
        place[order] = np.arange(len(order))
        # The columns that peeling alone recovers are independent, and only the later ones need dense work.
        easy = bisect.bisect(range(1, len(order) + 1), False, key=lambda n: peel(peeler, place < n) < n)
        solved, later = peel(peeler, place < easy), order[easy:]
        leftover = np.flatnonzero(peeler.pivot_of < 0)
        if not 0 <= (cost := dense_cost(len(peeler.rows.entries), len(leftover), len(later))) <= MAX_SECONDS:
            raise refuse_dense(cost, MAX_SECONDS)
        system = np.empty((len(leftover), gf2.words_for(len(later))), np.uint64)
        fill_system(peeler, solved, later, leftover, system)
        dependent = np.delete(later, gf2.row_reduce(system, len(later)))
        return np.bincount(lost_at[dependent], minlength=len(times) + 1).cumsum()
