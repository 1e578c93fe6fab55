"""Random LLRs from a channel, and what samples of LLRs say."""

import math

import numpy as np

from tanner.simd import Array
from tanner.thresholds.channels import SymmetricChannel

_QUANTILES = 1 << 16
_STEP, _CELLS = 0.25, 120


def quantiles(channel: SymmetricChannel, noise: float) -> Array:
    """65,536 equally likely LLRs, given that 0 is sent. Those above 30 count as 30."""
    magnitudes, masses = channel.magnitudes(noise, _STEP, _CELLS)
    wrong = masses / (1 + np.exp(magnitudes))
    values = np.concatenate([-magnitudes[::-1], magnitudes, [_STEP * _CELLS]]).astype(np.float32)
    below = np.cumsum(np.concatenate([[0], wrong[::-1], masses - wrong])).clip(0, 1)
    return np.repeat(values, np.diff(np.rint(below * _QUANTILES).astype(np.int64), append=_QUANTILES))


def drawn(values: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Independent draws from 65,536 values."""
    count = math.prod(shape)
    return values.take(rng.bit_generator.random_raw(count // 4 + 1).view(np.uint16)[:count]).reshape(shape)


def received(
    values: Array, repeats: Array, shares: Array, shape: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """Sums of draws from `values`: `repeats[r]` of them with probability `shares[..., r]`.

    The leading axes of `shares` broadcast to `shape`. Where they sum to less than 1, the bit is known.
    """
    if repeats.tolist() == [1] and (shares == 1).all():
        return drawn(values, shape, rng)
    chance = rng.random(shape, np.float32) if (shares % 1).any() else 0
    llr, sums, summed, below = np.full(shape, _STEP * _CELLS, np.float32), np.zeros_like(values), 0, 0
    for times, share in zip(repeats.tolist(), np.moveaxis(shares, -1, 0), strict=True):
        for _ in range(times - summed):
            sums = values + (rng.permutation(sums) if sums.any() else 0)
        np.copyto(
            llr, drawn(sums, shape, rng) if times else 0, where=(below <= chance) & (chance < below + share)
        )
        summed, below = times, below + share
    return llr


def mean_entropy(llr: Array) -> float:
    """1 less the mutual information between a bit that is 0 and its LLR, from the magnitudes alone."""
    magnitudes = np.abs(llr)
    wrong = np.exp(-magnitudes)
    return float(np.mean(np.log(1 + wrong) + magnitudes * wrong / (1 + wrong))) / math.log(2)
