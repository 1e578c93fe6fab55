"""Functions of a few bits, as tables whose last axis runs over all patterns. Bit j of the index is bit j."""

import numpy as np

from tanner.simd import Array

MOST_BITS = 20
"""The most variables that are enumerated."""


def sum_over_bits(values: Array) -> Array:
    """The table of Σ_j values[..., j, bit j]."""
    table = np.zeros((*values.shape[:-2], 1))
    for j in range(values.shape[-2]):
        table = np.concatenate([table + values[..., j, :1], table + values[..., j, 1:]], axis=-1)
    return table


def totals_by_bit(table: Array) -> Array:
    """Indexed by [..., j, b]: the total over the patterns whose bit j is b."""
    bits = table.shape[-1].bit_length() - 1
    totals = np.empty((*table.shape[:-1], bits, 2))
    for j in reversed(range(bits)):
        halves = table.reshape(*table.shape[:-1], 2, 1 << j)
        totals[..., j, :] = halves.sum(axis=-1)
        table = halves.sum(axis=-2)
    return totals


def means(chances: Array) -> Array:
    """E[x_j] under each table of probabilities."""
    totals = totals_by_bit(chances)
    result: Array = totals[..., 0] - totals[..., 1]
    return result
