"""Progressive edge growth, after Hu, Eleftheriou and Arnold (2005).

Each new edge of a column goes to a row that is as far from it as any, and among those to the emptiest. Ties
go to the row whose path has the most edges leading off it (Xiao and Banihashemi, 2004), then to chance.
"""

import numpy as np

from tanner.codes.random_graphs import seeded
from tanner.codes.sparse import Matrix, check_size, from_ones
from tanner.inputs import InputError
from tanner.simd import Array, Struct, inlined, kernel, peek

MAX_WORK = 20_000_000_000
"""Ones times rows, to which the time is proportional."""
_SPARE_SLOTS = 8  # how far a row may grow past the largest degree asked for
_COLUMNS_PER_CALL = 128  # so that an interrupt is seen

# A distance is origin + steps * _STEP + edges leading off the path. Each column's origin lies _FAR below the
# last one's, so what earlier searches wrote reads as unreached, and nothing is cleared.
_STEP = 1 << 22
_FAR = _STEP << 18
_ROOM = 1 << 20  # more than any degree


class _Growth(Struct):
    starts: Array
    """Where each column's edges start in `rows`."""
    rows: Array
    columns: Array
    """The columns of each row so far, of which there are `filled`."""
    filled: Array
    room: Array
    """The edges that each row still lacks."""
    row_distance: Array
    column_distance: Array
    queue: Array

    def search(self, root: int, origin: int, farthest: int) -> None:
        """Shorten the distances that a new edge to row `root` shortens, where they are below `farthest`."""
        self.queue[0], self.row_distance[root] = root, origin
        head, tail = 0, 1
        while head < tail:
            row = np.uint64(peek(self.queue, head))
            onward = self.row_distance[row] + _STEP
            if onward >= farthest:
                break
            head += 1
            for slot in range(self.filled[row]):
                column = np.uint64(self.columns[row, np.uint64(slot)])
                if onward >= self.column_distance[column]:
                    continue
                self.column_distance[column] = onward
                first, last = peek(self.starts, column), peek(self.starts, column + np.uint64(1))
                distance = onward + max(last - first - 2, 0)
                for edge in range(first, last):
                    other = np.uint64(peek(self.rows, edge))
                    before = self.row_distance[other]
                    self.row_distance[other] = min(before, distance)
                    self.queue[np.uint64(tail)] = other
                    tail += before >= (distance | _STEP - 1)

    def choose(self, start: int, origin: int, most_room: int) -> int:
        """The best row for the next edge, the first from `start` on if several tie. -1 if all are full."""
        best, best_merit, count = -1, -1, len(self.room)
        unbeatable = _merit(_FAR, most_room)
        for turn in range(start, start + count):
            row = turn - count * (turn >= count)
            merit = _merit(min(peek(self.row_distance, row) - origin, _FAR), peek(self.room, row))
            if merit > best_merit and self.filled[row] < self.columns.shape[1]:
                best, best_merit = row, merit
                if merit == unbeatable:
                    break
        return best if best_merit >= _merit(_STEP, -_ROOM) else -1


@inlined
def _merit(distance: int, room: int) -> int:
    return (distance & -_STEP) * 2 * _ROOM + (room + _ROOM) * _STEP + (distance & _STEP - 1)


@kernel
def _grow(graph: _Growth, first: int, last: int, luck: Array) -> bool:
    most_room = holders = 0
    for column in range(first, last):
        origin, edges = -_FAR * (column + 1), range(graph.starts[column], graph.starts[column + 1])
        for edge in edges:
            if not holders:
                most_room = -_ROOM
                for room in graph.room:
                    holders = 1 if room > most_room else holders + (room == most_room)
                    most_room = max(most_room, room)
            row = graph.choose(luck[edge], origin, most_room)
            if row < 0:
                return False
            holders -= graph.room[row] == most_room
            graph.rows[edge] = row
            graph.room[row] -= 1
            if edge + 1 < edges.stop:
                graph.search(row, origin, graph.row_distance[row] | _STEP - 1)
        for edge in edges:
            row = graph.rows[edge]
            graph.columns[row, graph.filled[row]] = column
            graph.filled[row] += 1
    return True


def grown_matrix(column_degrees: Array, row_degrees: Array, seed: int) -> Matrix:
    """A matrix with exactly these column degrees, and nearly these row degrees: long cycles come first."""
    (height, width), edges = (len(row_degrees), len(column_degrees)), int(column_degrees.sum())
    check_size(height, width, edges)
    if edges * height > MAX_WORK:
        raise InputError(
            f"{edges:,} ones times {height:,} checks is past peg's limit of {MAX_WORK:,}; "
            "at this length, regular and irregular are as good"
        )
    order = np.argsort(column_degrees, kind="stable")
    graph = _Growth(
        starts=np.cumsum([0, *column_degrees[order]]).astype(np.int32),
        rows=np.zeros(edges, np.int32),
        columns=np.zeros((height, row_degrees.max() + _SPARE_SLOTS), np.int32),
        filled=np.zeros(height, np.int32),
        room=row_degrees.astype(np.int32),
        row_distance=np.zeros(height, np.int64),
        column_distance=np.zeros(width, np.int64),
        queue=np.zeros(height + 1, np.int32),
    )
    luck = seeded(seed).randint(height, size=edges, dtype=np.int64)
    for first in range(0, width, _COLUMNS_PER_CALL):
        if not _grow(graph, first, min(first + _COLUMNS_PER_CALL, width), luck):
            raise InputError("found no matrix with these degrees: they are too large for this length")
    return from_ones(graph.rows, np.repeat(order, column_degrees[order]), (height, width))
