"""The conditional entropy H(X|Y) of a real code and its slope, the MAP GEXIT function, by sampling."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special

from tanner.codes.linear import LinearCode
from tanner.codes.sparse import Matrix
from tanner.exact.averages import Estimate
from tanner.exact.disorder import sampled_llr
from tanner.exact.erasure_order import ErasureOrders
from tanner.exact.reach import MAX_SECONDS
from tanner.exact.solver import Solver
from tanner.simd import Array

_ROUND_SECONDS = 0.05
_SURE = 100  # an extrinsic LLR past this changes nothing
_DEVIATIONS = 10  # of the number of erasures, beyond which no probability is left


@dataclasses.dataclass(frozen=True, eq=False)
class EntropyCurve:
    """What even the optimal decoder cannot know, per bit sent. Arrays have an entry for each noise level."""

    code: str
    n: int
    rate: float
    channel: str
    noise: Array
    """Sigma, or the probability of a flip or an erasure, in rising order."""
    channel_entropy: Array
    """1 less the capacity."""
    entropy: Estimate
    """H(X|Y) / n in bits."""
    gexit: Estimate
    """The slope of `entropy`, in bits for each unit of noise."""
    normalised: Estimate
    """Its slope against `channel_entropy`, from 0 to 1."""
    area: Estimate | None
    """Under `normalised`, if the levels span all noise. By the area theorem it is the rate."""
    samples: int

    def to_dict(self) -> dict[str, Any]:
        """Each estimate as its mean, and its standard error under the same name with `_error`."""
        facts: dict[str, Any] = {}
        for name, value in vars(self).items():
            parts = (
                {name: value.mean, f"{name}_error": value.error}
                if isinstance(value, Estimate)
                else {name: value}
            )
            facts |= {key: np.asarray(part).tolist() for key, part in parts.items()}
        return facts


def _flip_slope(extrinsic: Array, p: float) -> Array:
    """The BSC's GEXIT kernel, averaged over the sign that an extrinsic LLR of each size may have."""
    size, channel = np.minimum(np.abs(extrinsic), _SURE), math.log((1 - p) / p)
    right, wrong = (np.logaddexp(0, channel - llr) - np.logaddexp(0, -channel - llr) for llr in (size, -size))
    return np.asarray((right + (wrong - right) * scipy.special.expit(-size)) / math.log(2))


def soft_rounds(
    code: LinearCode, channel: str, noise: Array, rng: np.random.Generator, most: int
) -> Iterator[Array]:
    """Samples of the entropy and its slope, with axes for draws, those two and the levels."""
    solver, sent = Solver(code, None, MAX_SECONDS), code.code.transmitted
    at_once = max(1, int(_ROUND_SECONDS / len(noise) / solver.method(False).seconds))
    for first in range(0, most, at_once):
        count, seed = min(at_once, most - first), rng.integers(2**63)
        found = np.empty((count, 2, len(noise)))
        for index, level in enumerate(noise):
            llr = sampled_llr(channel, np.full(len(sent), level), count, np.random.default_rng(seed))
            exact = solver.marginals(code.column_llr(llr))
            if channel == "awgn":  # by Nishimori, 1 - m² has the mean of 1 - m, and it varies less
                slopes = (1 - np.tanh(exact.llr[:, sent] / 2) ** 2) / level**3 / math.log(2)
            else:
                slopes = _flip_slope(exact.llr[:, sent] - llr, level)
            found[:, 0, index], found[:, 1, index] = (
                exact.entropy / len(sent),
                slopes.mean(axis=1),
            )
        yield found


def _binomial(n: int, noise: Array) -> Matrix:
    """The probability of each number of erasures among n bits, in a row for each level."""
    counts, weights = [], []
    for p in noise:
        reach = _DEVIATIONS * (math.sqrt(n * p * (1 - p)) + 2)
        counts.append(np.arange(max(0, int(n * p - reach)), min(n, int(n * p + reach)) + 1))
        odds = np.log((n - counts[-1][:-1]) / counts[-1][1:] * (p / (1 - p)))
        weights.append(scipy.special.softmax(np.append(0, odds.cumsum())))
    starts = np.cumsum([0, *map(len, counts)])
    return scipy.sparse.csr_array(
        (np.concatenate(weights), np.concatenate(counts), starts), (len(noise), n + 1)
    )


def erasure_rounds(code: LinearCode, noise: Array, rng: np.random.Generator, most: int) -> Iterator[Array]:
    """Like `soft_rounds`. One order of erasing the bits serves for every level."""
    orders, n = ErasureOrders(code), code.code.n
    of_all, of_others = _binomial(n, noise), _binomial(n - 1, noise)
    for _ in range(most):
        entropies = orders.entropies(rng.permutation(n) + 1)
        yield np.array([[of_all @ entropies / n, of_others @ np.diff(entropies)]])
