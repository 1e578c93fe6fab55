"""A systematic encoder for any parity-check matrix, after Richardson and Urbanke (2001).

Most parity bits follow from one check each, by substitution. The few checks left over make a small dense
system for the remaining *core* bits. A triangular or staircase matrix has no core.
"""

import numpy as np

from tanner.codes import gf2
from tanner.codes.sparse import Lists, Matrix, from_ones
from tanner.codes.triangulation import Triangle, triangulate
from tanner.inputs import InputError
from tanner.simd import Array, Struct, Word, inlined, kernel, peek, unpack_lanes

MAX_GAP = 40_000
_SMALL_GAP = 1024  # up to here, a message at the front of the codeword is worth more than a smaller core


class Encoder(Struct):
    message_positions: Array
    pivots: Array
    sources: Lists
    """For each pivot, the columns whose sum it is."""
    leftover: Lists
    core: Array
    core_solver: Array
    """The packed matrix that takes the sums of the leftover checks to the core bits."""

    def substitute(self, word: Array) -> None:
        for i in range(len(self.pivots)):
            word[self.pivots[i]] = _row_sum(self.sources, i, word)


@inlined
def _row_sum(rows: Lists, row: int, word: Array) -> Word:
    value = np.uint64(0)
    for at in rows.span(row):
        value ^= word[rows.entries[np.uint64(at)]]
    return value


@kernel
def _encode(
    encoder: Encoder, messages: Array, words: Array, syndrome: Array, core: Array, sums: Array
) -> None:
    for group in range(len(messages)):
        word = words[group]
        for i in range(messages.shape[1]):
            word[encoder.message_positions[i]] = messages[group, i]
        encoder.substitute(word)
        if len(core):
            for row in range(len(syndrome)):
                syndrome[row] = _row_sum(encoder.leftover, row, word)
            gf2.multiply_sliced(encoder.core_solver, syndrome, core, sums)
            for i in range(len(core)):
                word[encoder.core[i]] = core[i]
            encoder.substitute(word)


def encode_words(encoder: Encoder, messages: Array, columns: int) -> Array:
    """Bit-sliced codewords of shape (groups, columns)."""
    words = np.zeros((len(messages), columns), np.uint64)
    syndrome, core = np.empty(encoder.leftover.count(), np.uint64), np.empty(len(encoder.core), np.uint64)
    _encode(encoder, messages, words, syndrome, core, np.zeros((8, 256), np.uint64))
    return words


@kernel
def _eliminate_pivots(pivots: Array, sources: Lists, leftover: Lists, weights: Array, word: Array) -> None:
    """Sum leftover checks in the 64 ways that `weights` gives, and substitute every pivot away."""
    for row in range(len(weights)):
        for at in leftover.span(row):
            word[leftover.entry(at)] ^= weights[row]
    for i in range(len(pivots) - 1, -1, -1):
        value = word[peek(pivots, i)]
        if value:
            for at in sources.span(i):
                word[sources.entry(at)] ^= value


class _GapSystem:
    """The leftover checks of a triangle, as equations in the columns that are no pivot."""

    def __init__(self, h: Matrix, triangle: Triangle) -> None:
        self.width, self.gap = h.shape[1], len(triangle.leftover)
        own = from_ones(np.arange(len(triangle.rows)), triangle.pivots, (len(triangle.rows), self.width))
        self.pivots = triangle.pivots.astype(np.uint32)
        self.sources = Lists.rows_of(h[triangle.rows] - own)
        self.leftover = Lists.rows_of(h[triangle.leftover])

    def solve(self, sums: Array, columns: Array) -> tuple[Array, Array]:
        """Row-reduce the `sums` of leftover checks on `columns`. Returns the pivots and the reduced sums."""
        left = gf2.words_for(len(columns))
        rows = np.hstack([np.zeros((len(sums), left), np.uint64), sums])
        for first in range(0, len(sums), 64):
            weights = gf2.pack(gf2.unpack(sums[first : first + 64], self.gap).T).ravel()
            word = np.zeros(self.width, np.uint64)
            _eliminate_pivots(self.pivots, self.sources, self.leftover, weights, word)
            bits = np.empty((min(64, len(sums) - first), len(columns)), np.uint8)
            unpack_lanes(word[columns][None], 0, bits)
            rows[first : first + 64, :left] = gf2.pack(bits)
        return columns[gf2.row_reduce(rows, len(columns))], rows[:, left:]

    def core(self, candidates: Array) -> tuple[Array, Array]:
        """The earliest `candidates` that the leftover checks determine, and the sums that give them."""
        core, sums = self.solve(gf2.identity(self.gap), candidates[: self.gap + 64])
        # The sums that came out zero are redundant checks, unless they involve a later candidate.
        more, _ = self.solve(sums[len(core) :], candidates[self.gap + 64 :])
        if len(more):
            core, sums = self.solve(gf2.identity(self.gap), np.concatenate([core, more]))
        return core, np.ascontiguousarray(sums[: len(core)])


def _choose_triangle(h: Matrix, free: Array) -> Triangle:
    """Parity bits at the end of the word if that is cheap, and otherwise wherever they are."""
    last = np.zeros_like(free)
    last[np.flatnonzero(free)[::-1][: np.count_nonzero(np.diff(h.indptr))]] = True
    triangle = triangulate(h, last)
    if len(triangle.leftover) > _SMALL_GAP:
        anywhere = triangulate(h, free)
        if 2 * len(anywhere.leftover) < len(triangle.leftover) or len(triangle.leftover) > MAX_GAP:
            return anywhere
    return triangle


def build_encoder(h: Matrix, known: Array, message_positions: Array | None) -> Encoder:
    """The encoder whose `known` columns are 0. It chooses the message positions if none are given."""
    free = np.ones(h.shape[1], bool)
    free[known] = False
    if message_positions is None:
        triangle = _choose_triangle(h, free)
    else:
        parity = free.copy()
        parity[message_positions] = False
        triangle = triangulate(h, parity)
    if len(triangle.leftover) > MAX_GAP:
        raise InputError(
            f"encoding this matrix leaves {len(triangle.leftover):,} checks to solve together, "
            f"past the limit of {MAX_GAP:,}"
        )
    free[triangle.pivots] = False
    candidates = np.flatnonzero(free)[::-1]
    if message_positions is not None:
        candidates = candidates[np.argsort(~parity[candidates], kind="stable")]
    system = _GapSystem(h, triangle)
    core, solver = system.core(candidates)
    free[core] = False
    if message_positions is None:
        message_positions = np.flatnonzero(free)
    elif free.sum() != len(message_positions) or not free[message_positions].all():
        raise InputError(f"message_positions must be {free.sum()} columns that determine all the others")
    as_index = message_positions.astype(np.uint32), system.pivots
    return Encoder(*as_index, system.sources, system.leftover, core.astype(np.uint32), solver)
