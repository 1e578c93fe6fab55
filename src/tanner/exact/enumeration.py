"""Exact marginals by listing every codeword."""

import math

import numpy as np
import scipy.special

from tanner.codes.linear import LinearCode
from tanner.exact.marginals import BIG_UNIT, Marginals, costs_of, on_grid, split
from tanner.simd import Array

MAX_ENTRIES = 1 << 25
"""Of the list: codewords times columns."""
_WORKING_VALUES = 1 << 16
_SMALLEST_SAFE = 1e-280


def log2_seconds(code: LinearCode) -> float:
    return code.code.k + math.log2(8e-9 + 2e-10 * code.columns)


def fits(code: LinearCode) -> bool:
    return code.columns << code.code.k <= MAX_ENTRIES


class Enumeration:
    name = "enumeration"

    def __init__(self, code: LinearCode) -> None:
        words = np.zeros((1, code.columns), np.uint8)
        for row in code.generator():
            words = np.concatenate([words, words ^ row])
        self._has = np.stack([1 - words, words], axis=-1).reshape(len(words), -1).astype(np.float64)
        """Whether word w has value b in column c, at [w, 2c + b]."""
        self.seconds = 2 ** log2_seconds(code)
        self.batch = max(1, _WORKING_VALUES // max(self._has.shape))

    def _energies(self, llr: Array, best: bool) -> tuple[Array, Array]:
        """The least cost of a codeword, and how much more each one costs."""
        big, small = split(costs_of(llr))
        energy, least = self._summed(on_grid(small) if best else small), np.zeros(len(llr))
        if big.any():
            barred = np.isinf(big)
            coarse = self._summed(np.where(barred, 0, big))
            if barred.any():
                coarse[self._summed(barred) > 0] = np.inf
            least = coarse.min(axis=1)
            energy += (coarse - least[:, None]) * BIG_UNIT
        rest = energy.min(axis=1)
        return least * BIG_UNIT + rest, energy - rest[:, None]

    def _summed(self, costs: Array) -> Array:
        return np.asarray(costs.reshape(len(costs), -1) @ self._has.T)

    def marginals(self, llr: Array, best: bool) -> Marginals:
        least, excess = self._energies(llr, best)
        if best:
            logs = np.column_stack([-excess[:, has > 0].min(axis=1, initial=np.inf) for has in self._has.T])
            return Marginals(logs[:, ::2] - logs[:, 1::2], -least, np.zeros(len(llr)))
        weights = np.exp(-excess)
        sums, total = weights @ self._has, weights.sum(axis=1)
        logs, underflowed = np.log(sums), sums < _SMALLEST_SAFE
        for value in np.flatnonzero(underflowed.any(axis=0)):
            frames, words = underflowed[:, value], self._has[:, value] > 0
            if words.any():
                logs[frames, value] = scipy.special.logsumexp(-excess[frames][:, words], axis=1)
        mean_excess = np.einsum("fw,fw->f", weights, np.minimum(excess, 1e3)) / total
        entropy = np.log2(total) + mean_excess / math.log(2)
        return Marginals(logs[:, ::2] - logs[:, 1::2], np.log(total) - least, entropy)
