"""The distribution of LLRs when the all-zero word is sent, to sample from or to integrate over."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.special

from tanner.inputs import InputError
from tanner.simd import Array

CHANNELS = ("awgn", "bsc", "bec")
MAX_NODES = 1 << 23

Rule = tuple[Array, Array]
"""The LLRs at which to evaluate, and their probabilities."""


def _gaussian(sigma: Array, z: Array) -> Array:
    return np.asarray(2 / sigma**2 + 2 * z / sigma)


def _discrete(channel: str, p: Array, struck: Array) -> Array:
    if channel == "bec":
        return np.where(struck, 0, np.inf)
    return np.where(struck, 1, -1) * scipy.special.logit(p)


def sampled_llr(channel: str, noise: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` rows, for bits with these levels of noise. The same draws serve at every level."""
    if channel == "awgn":
        return _gaussian(noise, rng.standard_normal((count, len(noise))))
    return _discrete(channel, noise, rng.random((count, len(noise))) < noise)


def rule(channel: str, noise: float, points: int) -> Rule:
    """Gauss-Hermite quadrature for the Gaussian channel, and the exact sum for the others."""
    if channel == "awgn":
        z, weights = scipy.special.roots_hermitenorm(points)
        return _gaussian(np.array(noise), z), weights / weights.sum()
    weights = np.array([1 - noise, noise])
    return _discrete(channel, np.array(noise), np.array([False, True]))[weights > 0], weights[weights > 0]


def product_rule(rules: Sequence[Rule], batch: int) -> Iterator[Rule]:
    """Every combination of the rules' nodes, in rows of at most `batch`."""
    sizes = [len(nodes) for nodes, _ in rules]
    if (total := math.prod(sizes)) > MAX_NODES:
        raise InputError(
            f"quadrature over {len(rules):,} random values needs about 2^{math.log2(total):.0f} nodes,"
            f" past the limit of 2^{math.log2(MAX_NODES):.0f}: give fewer points, or samples in their place"
        )
    for first in range(0, total, batch):
        rest = np.arange(first, min(first + batch, total))
        llr, probability = np.empty((len(rest), len(rules))), np.ones(len(rest))
        for index, (nodes, weights) in enumerate(rules):
            rest, digit = np.divmod(rest, len(nodes))
            llr[:, index], probability = nodes[digit], probability * weights[digit]
        yield llr, probability
