"""Ordered-statistics decoding (Fossorier and Lin, 1995) of the frames on which BP fails.

BP's posteriors after some iterations, a *guide*, pick the k most reliable independent bits, the *basis*.
Every codeword within `order` flips of their decisions is tried, and the channel says which is most likely.
"""

import dataclasses
import math
from typing import Self

import numpy as np

from tanner.codes import gf2
from tanner.codes.base import Code
from tanner.codes.linear import LinearCode
from tanner.decoders.engine import Buffers, Engine, NewArrays, PerThread, Settings
from tanner.decoders.result import Decoded
from tanner.inputs import InputError
from tanner.simd import Array, Struct, Word, aligned_zeros, count_ones, inlined, kernel, lowest_one

MAX_COLUMNS = 1 << 14
_MAX_WORK = 4e10  # under a minute a frame
_CALL_WORK = 1e8  # Ctrl-C waits for a kernel to return
_REPAIR_VALUES = 1 << 15  # the rankings of this many LLRs stay in cache
_GUIDE_ITERATIONS = (1, 3, 10, 50)
_PLANES = 8
_TOP_LEVEL = 2**_PLANES - 1
_ONE = np.uint64(1)


def _candidates(code: Code, order: int) -> int:
    return sum(math.comb(code.k, flips) for flips in range(order + 1))


def work_per_frame(code: Code, order: int) -> float:
    """In operations on 64-bit words. Raises `InputError` if the code is too long for any order."""
    columns = LinearCode.of(code).columns
    if columns > MAX_COLUMNS:
        raise InputError(f"osd takes codes of up to {MAX_COLUMNS:,} columns, but {code.name} has {columns:,}")
    return len(_GUIDE_ITERATIONS) * (_candidates(code, order) + code.k**2 / 8) * gf2.words_for(columns)


class _Search(Struct):
    """Matrices hold word w of row r at [w, r], so that loops over the rows become vector code."""

    generator: Array
    rows: Array
    """The generator, reduced so that each row holds one bit of the basis."""
    basis: Array
    """The column of that bit, or -1."""
    masks: Array
    costs: Array
    """|LLR| of each column. A candidate is held as its differences from the hard decisions."""
    planes: Array
    """The binary digits of the costs, rounded down to 256 levels, which give quick lower bounds."""
    bounds: Array
    flipped: Array
    partial: Array
    """Row i is the candidate with the first i of the `flipped` rows added."""
    best: Array

    @classmethod
    def of(cls, generator: Array, columns: int, order: int) -> Self:
        (words, k), depth = generator.shape, max(order, 1)
        rows, masks, bounds = aligned_zeros((words, k), np.uint64), *aligned_zeros((2, k), np.uint64)
        planes, partial = np.zeros((words, _PLANES), np.uint64), np.zeros((depth, words), np.uint64)
        basis, flipped, best = np.zeros(k, np.int64), np.zeros(depth, np.int64), np.zeros(words, np.uint64)
        return cls(generator, rows, basis, masks, np.zeros(columns), planes, bounds, flipped, partial, best)

    def cost(self, word: int, bits: Word) -> float:
        total = 0.0
        while bits:
            total += self.costs[np.uint64(64 * word + lowest_one(bits))]
            bits &= bits - _ONE
        return total


@inlined
def _bit(words: Array, column: int) -> Word:
    return words[column >> 6] >> np.uint64(column & 63) & _ONE


@kernel
def _find_basis(search: _Search, by_reliability: Array) -> None:
    rows, masks, basis = search.rows, search.masks, search.basis
    words, k = rows.shape
    for word in range(words):
        for row in range(k):
            rows[word, row] = search.generator[word, row]
    for row in range(k):
        basis[row] = -1
    found = 0
    for column in by_reliability:
        holders, shift, pivot, count = rows[column >> 6], np.uint64(column & 63), -1, np.uint64(0)
        for row in range(k):
            has = holders[row] >> shift & _ONE
            masks[row], count = np.uint64(0) - has, count + has
            pivot = max(pivot, row | ~(np.int64(masks[row]) & basis[row] >> 63))
        if pivot < 0:
            continue
        basis[pivot], masks[pivot] = column, 0
        for word in range(words if count > _ONE else 0):
            added = rows[word, pivot]
            for row in range(k if added else 0):
                rows[word, row] ^= masks[row] & added
        found += 1
        if found == k:
            return


@kernel
def _set_planes(search: _Search, ceiling: float) -> float:
    """Returns the cost of one level."""
    costs, largest = search.costs, 0.0
    for cost in costs:
        largest = max(largest, min(cost, ceiling) if cost < math.inf else 0.0)
    step = largest / _TOP_LEVEL if largest else 1.0
    for word in range(len(search.planes)):
        for plane in range(_PLANES):
            search.planes[word, plane] = 0
    for column in range(len(costs)):
        level = np.uint64(min(costs[column] / step, _TOP_LEVEL))
        for plane in range(_PLANES):
            search.planes[column >> 6, plane] |= (level >> np.uint64(plane) & _ONE) << np.uint64(column & 63)
    return step


@inlined
def _levels(bits: Word, planes: tuple[Word, Word, Word, Word]) -> int:
    ones, twos, fours, eights = planes
    low = count_ones(bits & ones) + 2 * count_ones(bits & twos)
    return low + 4 * count_ones(bits & fours) + 8 * count_ones(bits & eights)  # type: ignore[no-any-return]


@inlined
def _try_last_flips(
    search: _Search, base: Array, first: int, step: float, least: float
) -> tuple[float, bool]:
    """Add each row from `first` on to `base`. Returns the least cost so far, and whether it is tied."""
    count, bounds, tied = len(search.basis) - first, search.bounds, False
    for i in range(count):
        bounds[i] = 0
    for word in range(len(base)):
        rows, start, p = search.rows[word, first:], base[word], search.planes[word]
        low, high = (p[0], p[1], p[2], p[3]), (p[4], p[5], p[6], p[7])
        for i in range(count):
            bounds[i] += np.uint64(_levels(start ^ rows[i], low) + 16 * _levels(start ^ rows[i], high))
    allowed = np.uint64(min(least / step + 1e-6, 1e18))
    for i in range(count):
        if bounds[i] > allowed:
            continue
        cost, differs = 0.0, False
        for word in range(len(base)):
            x = base[word] ^ search.rows[word, first + i]
            cost, differs = cost + search.cost(word, x), differs or x != search.best[word]
        if cost < least:
            least, tied = cost, False
            for word in range(len(base)):
                search.best[word] = base[word] ^ search.rows[word, first + i]
        elif cost == least and differs:
            tied = True
    return least, tied


@kernel
def _try_flips(search: _Search, order: int, step: float, least: float, tied: bool) -> tuple[float, bool]:
    """Visit every set of up to `order` rows, depth first."""
    flipped, partial, k = search.flipped, search.partial, len(search.basis)
    depth = first = 0
    while depth >= 0:
        cost, ties = _try_last_flips(search, partial[depth], first, step, least)
        least, tied = cost, ties or (tied and cost == least)
        if depth + 1 < order and first + 1 < k:
            flipped[depth] = first
        else:
            depth -= 1
            while depth >= 0 and flipped[depth] + 2 >= k:
                depth -= 1
            if depth < 0:
                break
            flipped[depth] += 1
        for word in range(partial.shape[1]):
            partial[depth + 1, word] = partial[depth, word] ^ search.rows[word, flipped[depth]]
        depth, first = depth + 1, flipped[depth] + 1
    return least, tied


@kernel
def _decode(
    search: _Search,
    order: int,
    costs: Array,
    hard: Array,
    ranks: Array,
    doubts: Array,
    out: Array,
    sure: Array,
) -> None:
    """For each frame and guide, `ranks` lists the columns and `doubts` marks where it denies `hard`."""
    base, rows = search.partial[0], search.rows
    for frame in range(len(costs)):
        for column in range(costs.shape[1]):
            search.costs[column] = costs[frame, column]
        least, tied = math.inf, False
        for guide in range(ranks.shape[1]):
            _find_basis(search, ranks[frame, guide])
            for row in range(len(search.basis)):
                one = _bit(hard[frame], search.basis[row]) ^ _bit(doubts[frame, guide], search.basis[row])
                search.masks[row] = np.uint64(0) - one
            cost, differs = 0.0, False
            for word in range(len(base)):
                x = hard[frame, word]
                for row in range(len(search.basis)):
                    x ^= search.masks[row] & rows[word, row]
                base[word], cost, differs = x, cost + search.cost(word, x), differs or x != search.best[word]
            if cost < least or guide == 0:
                least, tied = cost, False
                for word in range(len(base)):
                    search.best[word] = base[word]
            elif cost == least and differs:
                tied = True
            if order:
                least, tied = _try_flips(search, order, _set_planes(search, least), least, tied)
        for word in range(len(base)):
            out[frame, word] = search.best[word] ^ hard[frame, word]
        sure[frame] = not tied and least < math.inf and not _has_free_row(search)


@inlined
def _has_free_row(search: _Search) -> bool:
    """Whether some row lies wholly on erasures, which is a tie that even order 0 must report."""
    for row in range(len(search.basis)):
        if search.costs[search.basis[row]] == 0:
            cost = 0.0
            for word in range(len(search.rows)):
                cost += search.cost(word, search.rows[word, row])
            if cost == 0:
                return True
    return False


class OrderedStatistics(Engine):
    """Wraps an engine. A frame that this repairs has converged, unless two words tie as the best found."""

    def __init__(self, code: Code, settings: Settings, family: type[Engine]) -> None:
        self._order, self._code, self._memory = int(settings.osd or 0), LinearCode.of(code), PerThread()
        if (work := work_per_frame(code, self._order)) > _MAX_WORK:
            count = _candidates(code, self._order)
            raise InputError(f"osd={self._order} would try {count:.2g} codewords a frame: use a lower order")
        plain = dataclasses.replace(settings, osd=None)
        self._bp = family(code, plain)
        # The stages of a failed run rank the bits differently, and four rankings beat a higher order.
        counts = sorted({min(count, settings.iterations) for count in _GUIDE_ITERATIONS})
        self._guides = [family(code, dataclasses.replace(plain, iterations=count)) for count in counts]
        self._generator = np.ascontiguousarray(gf2.pack(self._code.generator()).T)
        self._at_once = max(1, int(_CALL_WORK / work))
        self.batch = min(self._bp.batch, 64 * self._at_once)

    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        out = self._bp.decode(llr, soft, results)
        failed = np.flatnonzero(~out.converged)
        together = max(16, _REPAIR_VALUES // self._code.columns)
        for first in range(0, len(failed), together):
            frames = failed[first : first + together]
            words, out.converged[frames] = self._best_words(llr[frames])
            out.message[frames] = words[:, self._code.code.message_positions]
            if out.codeword is not None:
                out.codeword[frames] = words
        return out

    def _best_words(self, llr: Array) -> tuple[Array, Array]:
        code, channel = self._code, self._code.column_llr(llr)
        beliefs = np.repeat(channel[:, None].astype(np.float32), len(self._guides), axis=1)
        seen = slice(None) if code.code.family == "ldpc" else code.code.message_positions
        for index, guide in enumerate(self._guides):
            beliefs[:, index, seen] = guide.decode(llr, True, NewArrays()).llr
        np.copyto(beliefs, channel[:, None], where=np.isinf(channel)[:, None], casting="same_kind")
        # Floats order like their bits. Sorting these with the column below them is a quick, stable argsort.
        keys = -np.abs(beliefs).view(np.int32).astype(np.int64) * MAX_COLUMNS + np.arange(code.columns)
        ranks = np.sort(keys, axis=-1) & MAX_COLUMNS - 1
        costs, hard = np.abs(channel), gf2.pack(channel < 0)
        doubts = gf2.pack(beliefs < 0) ^ hard[:, None]
        words, sure = np.empty_like(hard), np.empty(len(llr), np.bool_)
        search = self._memory.get("search", lambda: _Search.of(self._generator, code.columns, self._order))
        for first in range(0, len(llr), self._at_once):
            part = slice(first, first + self._at_once)
            _decode(
                search,
                self._order,
                costs[part],
                hard[part],
                ranks[part],
                doubts[part],
                words[part],
                sure[part],
            )
        return gf2.unpack(words, code.columns), sure
