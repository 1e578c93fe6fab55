"""Greedy ordering of a sparse linear system, so that most unknowns follow by substitution."""

from typing import NamedTuple

import numpy as np

from tanner.codes.sparse import Lists, Matrix
from tanner.simd import Array, kernel


class Triangle(NamedTuple):
    """Row `rows[i]` gives column `pivots[i]` from earlier pivots and from columns that are no pivot."""

    rows: Array
    pivots: Array
    leftover: Array
    """The other rows that have ones. Their number is the gap of Richardson and Urbanke."""


@kernel
def order_rows(
    rows: Lists, columns: Lists, open_: Array, degrees: Array, queue: Array, pivot_of: Array, order: Array
) -> int:
    # queue[0] heads a stack of rows for each degree, queue[1] links the entries, queue[2] holds their rows.
    entries = solved = 0
    for row in range(rows.count() - 1, -1, -1):
        queue[1, entries], queue[2, entries] = queue[0, degrees[row]], row
        queue[0, degrees[row]] = entries
        entries += 1
    degree = 1
    while degree <= columns.count():
        entry = queue[0, degree]
        if entry < 0:
            degree += 1
            continue
        queue[0, degree], row = queue[1, entry], queue[2, entry]
        if degrees[row] != degree:
            continue
        lightest = 1 << 62
        for at in rows.span(row):
            column = rows.entry(at)
            if not open_[column]:
                continue
            open_[column] = False
            if len(columns.span(column)) <= lightest:
                pivot_of[row], lightest = column, len(columns.span(column))
            for down in columns.span(column):
                other = columns.entry(down)
                degrees[other] -= 1
                if degrees[other] > 0 and other != row:
                    queue[1, entries], queue[2, entries] = queue[0, degrees[other]], other
                    queue[0, degrees[other]] = entries
                    entries += 1
                    degree = min(degree, degrees[other])
        order[solved] = row
        solved += 1
    return solved


def triangulate(h: Matrix, unknown: Array) -> Triangle:
    """Take pivots among the `unknown` columns (a mask), always from a row with the fewest of them left.

    That row's lightest unknown is its pivot, and its other unknowns are set aside. Peeling alone solves a
    triangular or staircase matrix, which leaves no gap.
    """
    height, width = h.shape
    degrees = (h @ unknown.astype(np.int32)).astype(np.int32)
    queue = np.full((3, max(h.nnz + height, width) + 1), -1, np.int32)
    pivot_of, order = np.full(height, -1), np.empty(height, np.int64)
    solved = order_rows(Lists.rows_of(h), Lists.rows_of(h.T), unknown.copy(), degrees, queue, pivot_of, order)
    rows = order[:solved]
    return Triangle(rows, pivot_of[rows], np.flatnonzero((pivot_of < 0) & (np.diff(h.indptr) > 0)))
