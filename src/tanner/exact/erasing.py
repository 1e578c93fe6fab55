"""Check erasing: a code cut down to the checks near one bit, where BP is exact if they form a tree."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Matrix, from_ones
from tanner.exact.averages import Estimate, disorder_average
from tanner.exact.glass import Gibbs, SpinGlass, as_linear
from tanner.inputs import InputError, whole_number
from tanner.simd import Array

_MOST_SINGLE_STEPS = 64
_ROOTS_AT_ONCE = 512


@dataclasses.dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The checks within some number of layers of a bit. In that many iterations BP hears only these."""

    checks: Array
    """Their rows, nearest first."""
    depths: Array
    """The layer of each check, from 1."""
    bits: Array
    """Their columns, with the root first."""
    parity_check: Matrix
    """Those rows and columns."""

    @property
    def is_tree(self) -> bool:
        return bool(self.parity_check.nnz == len(self.checks) + len(self.bits) - 1)

    @property
    def code(self) -> LDPCCode:
        """The code that is left. Its bit 0 is the root."""
        return LDPCCode(self.parity_check)


def _layers(h: Matrix, bit: int) -> Iterator[Array]:
    bits, seen = np.arange(h.shape[1]) == bit, np.zeros(h.shape[0], bool)
    while (new := (h @ bits > 0) & ~seen).any():
        yield np.flatnonzero(new)
        seen, bits = seen | new, h.T @ new > 0


def _cut(h: Matrix, bit: int, checks: Array, depths: Array) -> Neighbourhood:
    rows = h[checks]
    bits = np.concatenate([[bit], np.setdiff1d(rows.indices, bit)])
    return Neighbourhood(checks, depths, bits, rows[:, bits])


def _around(h: Matrix, bit: int, depth: int | None) -> Neighbourhood:
    bit = whole_number("bit", bit, 0, h.shape[1] - 1)
    layers = [*itertools.islice(_layers(h, bit), None if depth is None else whole_number("depth", depth))]
    depths = np.repeat(np.arange(1, len(layers) + 1), np.array([len(layer) for layer in layers], int))
    return _cut(h, bit, np.concatenate([np.empty(0, int), *layers]), depths)


def neighbourhood(code: Any, bit: int, depth: int) -> Neighbourhood:
    """Erase every check of a code or matrix that is more than `depth` layers of checks from `bit`.

    >>> chain = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]]
    >>> near = neighbourhood(chain, bit=3, depth=2)
    >>> near.checks, near.bits, near.is_tree
    (array([2, 1]), array([3, 1, 2]), True)
    """
    return _around(as_linear(code).parity_check, bit, depth)


def tree_fraction(code: Any, depth: int) -> float:
    """The share of the bits whose neighbourhood of this depth is a tree.

    >>> tree_fraction([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]], depth=1)
    0.5
    """
    h, depth = as_linear(code).parity_check, whole_number("depth", depth)
    (_, columns), degrees, trees = h.shape, np.diff(h.indptr), 0
    links, back = h.astype(bool), scipy.sparse.csr_array(h.T.astype(bool))
    for first in range(0, columns, _ROOTS_AT_ONCE):
        roots = np.arange(first, min(first + _ROOTS_AT_ONCE, columns))
        bits = from_ones(roots - first, roots, (len(roots), columns)).astype(bool)
        for _ in range(depth):
            checks = bits @ back
            reached = bits + checks @ links
            is_tree = checks @ (degrees - 1) == np.diff(reached.indptr) - 1
            is_growing, bits = reached.nnz > bits.nnz, reached[np.flatnonzero(is_tree)]
            if not is_growing:
                break
        trees += bits.shape[0]
    return trees / columns


@dataclasses.dataclass(frozen=True, eq=False)
class CheckErasing:
    """A bit's mean magnetisation as the checks return, nearest first. Arrays have an entry for each step."""

    bit: int
    checks: Array
    """How many have returned."""
    depths: Array
    """The layer of the last of them."""
    is_tree: Array
    magnetisation: Estimate
    """First the channel's own, then BP's after each whole layer that leaves a tree, and at last MAP's."""


def check_erasing(glass: SpinGlass, bit: int, depth: int | None = None, **averaging: Any) -> CheckErasing:
    """Erase all checks, and put them back one at a time, or a layer at a time if there are more than 64.

    Every step sees the same noise. `depth` limits the layers, which lets a long code take part. Other
    keywords go to `disorder_average`.

    >>> glass = SpinGlass([[1, 1, 0], [0, 1, 1]], channel="bec", p=0.5)
    >>> check_erasing(glass, bit=0, points=2).magnetisation.mean
    array([0.5  , 0.75 , 0.875])
    """
    if not isinstance(glass, SpinGlass):
        raise InputError(f"expected a SpinGlass, not a {type(glass).__name__}")
    present = np.flatnonzero(glass.t)
    h = glass.parity_check[present]
    whole = _around(h, bit, depth)
    counts = np.arange(len(whole.checks) + 1)
    if len(whole.checks) > _MOST_SINGLE_STEPS:
        counts = np.bincount(whole.depths).cumsum()
    parts = [_cut(h, whole.bits[0], whole.checks[:count], whole.depths[:count]) for count in counts]
    glasses = [SpinGlass(part.parity_check, glass.t[present[part.checks]]) for part in parts]

    def magnetisations(state: Gibbs) -> Array:
        found = []
        # The largest goes first, so that one out of reach is refused at once.
        for part, small in zip(parts[::-1], glasses[::-1], strict=True):
            soft = np.searchsorted(glass.soft_checks, present[part.checks[small.soft_checks]])
            found.append(Gibbs(small, state.fields[:, part.bits], state.couplings[:, soft]).average(0))
        return np.column_stack(found[::-1])

    is_tree, depths = np.array([part.is_tree for part in parts]), np.append(0, whole.depths)[counts]
    magnetisation = disorder_average(glass, magnetisations, **averaging)
    return CheckErasing(int(whole.bits[0]), counts, depths, is_tree, magnetisation)
