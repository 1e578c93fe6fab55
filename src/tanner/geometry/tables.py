"""A user's own terms, each given by its values over a few binary variables."""

import functools

import numpy as np
import scipy.special
from numpy.typing import ArrayLike

from tanner.geometry.checks import scopes_of
from tanner.geometry.parts import IMPOSSIBLE, Jacobian, Part, log_chances, numbers
from tanner.geometry.patterns import sum_over_bits, totals_by_bit
from tanner.inputs import InputError
from tanner.simd import Array

MOST_VARIABLES = 12


class Tables(Part):
    """c_r = values[r][b_0, b_1, ...], where b_j is the bit of variable `scopes[r][j]`.

    Args:
        scopes: A row of up to 12 variables for each term. Terms of another size go in another `Tables`.
        values: Of shape (2, 2, ...), shared by all terms, or one such array for each. -∞ forbids a pattern.

    >>> not_both = Tables([(0, 1)], [[0, 0], [0, -np.inf]])
    >>> np.exp(2 * not_both.messages(np.zeros(2))).round(6)
    array([2., 2.])
    """

    def __init__(self, scopes: ArrayLike, values: ArrayLike) -> None:
        self._scopes = scopes_of("scopes", scopes)
        members, size = self._scopes.shape
        if size > MOST_VARIABLES:
            raise InputError(f"a table over {size} variables is past the limit of {MOST_VARIABLES}")
        given, shape = numbers("values", values), (2,) * size
        if given.shape not in (shape, (members, *shape)):
            raise InputError(f"values must have shape {shape} or {(members, *shape)}, not {given.shape}")
        by_member = np.broadcast_to(given, (members, *shape))
        self._values = by_member.transpose(0, *range(size, 0, -1)).reshape(members, -1)
        if not np.isfinite(self._values.max(axis=1)).all():
            raise InputError("a table must allow some pattern, and cannot hold +inf")
        self.starts, self.variables = np.arange(members + 1) * size, self._scopes.ravel()
        self.is_hard = bool(np.isinf(given).any())

    def _given_each_bit(self, members: Array | slice, fields: Array, j: int) -> Array:
        """Log weights without variable j's own field, indexed by [member, bit j, pattern]."""
        chances = log_chances(fields.reshape(-1, self._scopes.shape[1]))
        chances[:, j] = 0
        weights = np.maximum(self._values[members], -IMPOSSIBLE) + sum_over_bits(chances)
        has_bit = np.arange(weights.shape[1]) >> j & 1 == np.arange(2)[:, None]
        return np.where(has_bit, weights[:, None], -np.inf)

    def _messages(self, members: Array | slice, fields: Array) -> Array:
        totals = [
            scipy.special.logsumexp(self._given_each_bit(members, fields, j), axis=2)
            for j in range(self._scopes.shape[1])
        ]
        return np.column_stack([(total[:, 0] - total[:, 1]) / 2 for total in totals])

    def messages(self, fields: Array) -> Array:
        return self._messages(slice(None), fields).ravel()

    @functools.cached_property
    def _layers(self) -> list[Array]:
        """Groups of members that share no variable. Taking them in turn is taking the members in turn."""
        depth_reached, depths = np.zeros(self.variables.max() + 1, int), np.empty(self.members, int)
        for member, scope in enumerate(self._scopes):
            depths[member] = depth_reached[scope].max()
            depth_reached[scope] = depths[member] + 1
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])

    def sweep(self, posterior: Array, xi: Array) -> None:
        rows = xi.reshape(self._scopes.shape)
        for layer in self._layers:
            fields = posterior[self._scopes[layer]] - rows[layer]
            rows[layer] = self._messages(layer, fields).clip(-self.limit, self.limit)
            posterior[self._scopes[layer]] = fields + rows[layer]

    def log_gains(self, fields: Array) -> Array:
        chances = sum_over_bits(log_chances(fields.reshape(self._scopes.shape)))
        return np.asarray(scipy.special.logsumexp(self._values + chances, axis=1))

    def jacobian(self, fields: Array) -> Jacobian:
        size = self._scopes.shape[1]
        says_one = (fields + self.messages(fields)).reshape(-1, size) < 0
        blocks = np.empty((self.members, size, size))
        for i in range(size):
            given = totals_by_bit(scipy.special.softmax(self._given_each_bit(slice(None), fields, i), axis=2))
            change = given[:, 0] - given[:, 1]
            # The chance of the unlikely bit is the one that is held to full relative accuracy.
            blocks[:, i] = np.where(says_one, change[..., 0], -change[..., 1])
            blocks[:, i, i] = 0
        return _Blocks(blocks)

    def terms(self, members: Array, patterns: Array) -> Array:
        terms: Array = self._values[members[:, None], patterns]
        return terms


class _Blocks(Jacobian):
    def __init__(self, blocks: Array) -> None:
        self._blocks, self._size = blocks, blocks.shape[1]

    def times(self, v: Array) -> Array:
        result: Array = (self._blocks @ v.reshape(-1, self._size, 1)).ravel()
        return result

    def entries(self, rows: Array, columns: Array) -> Array:
        result: Array = self._blocks[rows // self._size, rows % self._size, columns % self._size]
        return result
