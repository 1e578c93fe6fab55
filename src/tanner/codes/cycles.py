"""Short cycles of a Tanner graph."""

from typing import Any

import numpy as np
import scipy.sparse

from tanner.codes.sparse import Lists, Matrix
from tanner.simd import Array, inlined, kernel


@kernel
def _count_four_cycles(rows: Lists, columns: Lists, last_seen: Array, shared: Array) -> int:
    count = 0
    for row in range(rows.count()):
        for across in rows.span(row):
            for down in columns.span(rows.entry(across)):
                other = columns.entry(down)
                if other >= row:
                    break
                if last_seen[other] != row:
                    last_seen[other], shared[other] = row, 0
                count += shared[other]
                shared[other] += 1
    return count


def four_cycles(h: Matrix) -> int:
    """The number of cycles of length 4: pairs of rows and of columns that meet in four ones."""
    rows, columns = Lists.rows_of(h), Lists.rows_of(h.T)
    if (
        np.square(np.diff(rows.starts), dtype=float).sum()
        < np.square(np.diff(columns.starts), dtype=float).sum()
    ):
        rows, columns = columns, rows
    return _count_four_cycles(rows, columns, np.full(rows.count(), -1), np.zeros(rows.count(), np.int64))


@inlined
def _remove(graph: Lists, node: int, degrees: Array, stack: Array) -> None:
    """Remove a node, and every node that is then on no cycle. Removed nodes have degree 0."""
    stack[0], size, degrees[node] = node, 1, 0
    while size:
        size -= 1
        for at in graph.span(stack[size]):
            other = graph.entry(at)
            if degrees[other] > 2:
                degrees[other] -= 1
            elif degrees[other]:
                stack[size], degrees[other] = other, 0
                size += 1


@kernel
def _shortest_cycle(graph: Lists, degrees: Array, queue: Array, visitor: Array, depths: Array) -> int:
    for node in range(graph.count()):
        if degrees[node] == 1:
            _remove(graph, node, degrees, queue)
    best = 0
    for root in range(graph.count()):
        if not degrees[root]:
            continue
        queue[0], visitor[root], depths[root] = root, root, 0
        head, tail = 0, 1
        while head < tail and (not best or 2 * depths[queue[head]] + 2 < best):
            node = queue[head]
            head += 1
            for at in graph.span(node):
                other = graph.entry(at)
                if degrees[other] and visitor[other] != root:
                    queue[tail], visitor[other], depths[other] = other, root, depths[node] + 1
                    tail += 1
                elif degrees[other] and depths[other] > depths[node]:
                    best = 2 * depths[other]
        _remove(graph, root, degrees, queue)
    return best


def girth(h: Matrix) -> int | None:
    """The length of the shortest cycle, or None if there is no cycle."""
    blocks: Any = [[None, h], [h.T, None]]
    graph = Lists.rows_of(scipy.sparse.block_array(blocks))
    queue, visitor, depths = np.full((3, graph.count()), -1)
    return _shortest_cycle(graph, np.diff(graph.starts).astype(np.int64), queue, visitor, depths) or None
