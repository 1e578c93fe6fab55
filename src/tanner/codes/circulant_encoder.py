"""Encoding by circulants whose size z is a power of two, in O(n log z) steps and with no dense generator.

The last few blocks of parity, the core, solve a system A p = s of sparse circulants. Cut each block into
halves, and A becomes [[U, V], [V, U]], where U + V is A with its shifts taken mod z/2. So
(U + V) f = s₀ + s₁ gives f = p₀ + p₁, and then (U + V) p₀ = s₀ + V f: two sparse systems of half the size.
"""

import functools

import numpy as np

from tanner.codes import gf2
from tanner.codes.circulants import lift
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Lists, Matrix, from_ones
from tanner.inputs import positions
from tanner.simd import (
    Array,
    Struct,
    inlined,
    kernel,
    load,
    load_part,
    native_lanes,
    splat,
    store,
    store_part,
)

_WORDS = native_lanes(np.uint64)
_CORE_BLOCKS = 4
_LEAF = 8  # blocks of this size are solved by the inverse


@inlined
def _add(word: Array, to: int, source: int, count: int) -> None:
    for i in range(0, count, _WORDS):
        both = load_part(word, to + i, _WORDS, count - i) ^ load_part(word, source + i, _WORDS, count - i)
        store_part(word, to + i, both, count - i)


class _Encoder(Struct):
    """A table has a line for each circulant: the starts of its target and its source, and its shift."""

    z: int
    core: int
    """The first column of the core."""
    before: Array
    """Gives the message's share of the parity outside the core, and then s in the place of the core."""
    after: Array
    """Adds the core's share of the other parity."""
    system: Array
    leaf_inverse: Lists
    """For each block, where its terms start in a copy of the leaf that holds each block twice over."""

    def add_products(self, circulants: Array, word: Array) -> None:
        for line in range(len(circulants)):
            to, source, shift = circulants[line, 0], circulants[line, 1], circulants[line, 2]
            _add(word, to, source + shift, self.z - shift)
            _add(word, to + self.z - shift, source, shift)

    def add_halves(self, word: Array, low: int, half: int) -> None:
        for block in range(low, low + _CORE_BLOCKS * self.z, self.z):
            _add(word, block + half, block, half)

    def add_crossing(self, word: Array, low: int, half: int) -> None:
        """Add V times the high halves to the low halves."""
        for line in range(len(self.system)):
            to, source = low + self.system[line, 0], low + self.system[line, 1] + half
            shift, crosses = self.system[line, 2] & half - 1, self.system[line, 2] & half
            if crosses:
                _add(word, to, source + shift, half - shift)
            else:
                _add(word, to + half - shift, source, shift)

    def solve_leaf(self, word: Array, at: int, doubled: Array) -> None:
        for block in range(_CORE_BLOCKS):
            values = load(word, at + block * self.z, _LEAF)
            store(doubled, 2 * block * _LEAF, values)
            store(doubled, (2 * block + 1) * _LEAF, values)
        for block in range(_CORE_BLOCKS):
            total = splat(np.uint64(0), _LEAF)
            for term in self.leaf_inverse.span(block):
                total ^= load(doubled, self.leaf_inverse.entry(term), _LEAF)
            store(word, at + block * self.z, total)

    def solve(self, word: Array, doubled: Array) -> None:
        """Turn s into p, in place. The recursion is unrolled: it visits the leaves from last to first."""
        size = self.z
        for end in range(self.z, 0, -_LEAF):
            while size > _LEAF:
                size >>= 1
                self.add_halves(word, self.core + end - 2 * size, size)
            start = end - _LEAF
            self.solve_leaf(word, self.core + start, doubled)
            while size < self.z and not start & size:
                self.add_halves(word, self.core + start, size)
                size <<= 1
            if start:
                self.add_crossing(word, self.core + start - size, size)


@kernel
def _encode(encoder: _Encoder, words: Array, doubled: Array) -> None:
    for group in range(len(words)):
        encoder.add_products(encoder.before, words[group])
        encoder.solve(words[group], doubled)
        encoder.add_products(encoder.after, words[group])


def _circulants(first_rows: Matrix, z: int, first_target: int = 0, first_source: int = 0) -> Array:
    """The table of a block matrix mod 2, given the first row of each block."""
    ones = first_rows.tocoo()
    block, column = (side[ones.data % 2 == 1].astype(np.int64) for side in ones.coords)
    return np.column_stack([first_target + block * z, first_source + column - column % z, column % z])


def _leaf_inverse(system: Array, z: int) -> Lists:
    size, blocks = _CORE_BLOCKS * _LEAF, (_CORE_BLOCKS, _CORE_BLOCKS)
    leaf = lift(system[:, 0] // z, system[:, 1] // z, system[:, 2], _LEAF, blocks).toarray() % 2
    both = gf2.pack(np.hstack([leaf, np.eye(size)]).astype(np.uint8))
    gf2.row_reduce(both, size)
    block, column = np.nonzero(gf2.unpack(both, 2 * size)[::_LEAF, size:])
    return Lists.rows_of(from_ones(block, column + column // _LEAF * _LEAF, (_CORE_BLOCKS, 2 * size)))


class CirculantCode(LDPCCode):
    """A code of full rank with the message first and a core of four blocks last, as CCSDS's are.

    Each block of checks but the last four gives one more block of parity, from the message and the core.
    """

    def __init__(self, h: Matrix, z: int, punctured: Array, name: str) -> None:
        self._z, self._k = z, h.shape[1] - h.shape[0]
        super().__init__(h, punctured, message_positions=np.arange(self._k), name=name)
        self.message_positions = positions("message_positions", np.arange(self._k), h.shape[1])

    @functools.cached_property
    def _by_circulants(self) -> _Encoder:
        h, z, k = self.parity_check, self._z, self._k
        core = h.shape[1] - _CORE_BLOCKS * z
        pivots, leftover = h[: core - k], h[core - k :: z]
        system = _circulants(leftover[:, core:] + leftover[:, k:core] @ pivots[:, core:], z)
        before = np.vstack([_circulants(pivots[::z, :k], z, k), _circulants(leftover[:, :core], z, core)])
        after = _circulants(pivots[::z, core:], z, k, core)
        return _Encoder(z, core, before, after, system, _leaf_inverse(system, z))

    def codeword_words(self, messages: Array) -> Array:
        words = np.zeros((len(messages), self.parity_check.shape[1]), np.uint64)
        words[:, : self._k] = messages
        _encode(self._by_circulants, words, np.empty(2 * _CORE_BLOCKS * _LEAF, np.uint64))
        return words
