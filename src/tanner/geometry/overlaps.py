"""Pairs of terms that share two or more variables. No other pair adds to the second-order error."""

import dataclasses
import functools
from typing import Self

import numpy as np
import scipy.sparse

from tanner.geometry.model import Model
from tanner.geometry.parts import UnavailableError
from tanner.simd import Array

MOST_ENTRIES = 20_000_000
_MOST_MEETINGS = 200_000_000


def check_entries(count: int, most: int = MOST_ENTRIES) -> None:
    if count > most:
        raise UnavailableError(f"the checks overlap in {count:,} places, past the limit of {most:,}")


@dataclasses.dataclass(frozen=True, eq=False)
class Overlaps:
    """An *entry* is a pair and one variable of either scope. Entries are sorted by pair, then by variable."""

    pairs: Array
    """The two members of each pair."""
    starts: Array
    variables: Array
    edges: Array
    """Indexed by [which member, entry], and -1 outside that member's scope."""

    @classmethod
    def find(cls, model: Model) -> Array:
        check_entries(int((model.degrees**2).sum()), _MOST_MEETINGS)
        incidence = model.by_member(np.ones(model.edges, np.int32))
        shared = (incidence @ incidence.T).tocoo()
        is_pair = (shared.data > 1) & (shared.row < shared.col)
        return np.unique(np.column_stack([shared.row[is_pair], shared.col[is_pair]]).astype(np.int64), axis=0)

    @classmethod
    def of(cls, model: Model, pairs: Array) -> Self:
        check_entries(int(np.diff(model.starts)[pairs].sum()))
        numbers = model.by_member(np.arange(1, model.edges + 1))
        both = scipy.sparse.csr_array(numbers[pairs[:, 0]] + numbers[pairs[:, 1]] * 2**32)
        both.sort_indices()
        edges = np.stack([both.data % 2**32, both.data // 2**32]) - 1
        return cls(pairs, both.indptr.astype(np.int64), both.indices.astype(np.int64), edges)

    @functools.cached_property
    def owners(self) -> Array:
        """The pair of each entry."""
        return np.repeat(np.arange(len(self.pairs)), np.diff(self.starts))

    @functools.cached_property
    def is_shared(self) -> Array:
        shared: Array = self.edges.min(axis=0) >= 0
        return shared

    def totals(self, values: Array) -> Array:
        return np.bincount(self.owners, values, len(self.pairs))

    def messages(self, xi: Array) -> Array:
        """Indexed like `edges`, with 0 outside a scope."""
        return np.where(self.edges >= 0, xi[self.edges], 0)
