"""Interleavers: permutations p of 0 to k - 1, read as out[i] = bits[p[i]]."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from tanner.inputs import InputError, positions, real_array, whole_number
from tanner.simd import Array, inlined, kernel

LEAST_K = 4
MOST_K = 100_000
_TRIED_POSITIONS = 200_000


def message_length(k: object) -> int:
    return whole_number("k", k, LEAST_K, MOST_K)


def standard_length(standard: str, k: object, sizes: Collection[int]) -> int:
    """`k`, if it is one of a standard's `sizes`."""
    length = whole_number("k", k)
    if length in sizes:
        return length
    nearest = [size for size in sizes if size < length][-1:] + [size for size in sizes if size > length][:1]
    named = f"sizes are {nearest[0]} and {nearest[1]}" if len(nearest) > 1 else f"size is {nearest[0]}"
    raise InputError(f"{standard} has no turbo code with k={length}; the nearest {named}")


def checked(interleaver: ArrayLike) -> Array:
    """`interleaver` as a read-only permutation."""
    values = real_array("the interleaver", interleaver)
    if values.ndim != 1:
        raise InputError(f"the interleaver must be a list of positions, but has shape {values.shape}")
    k = whole_number("the interleaver's length", len(values), LEAST_K, MOST_K)
    if values.min() == 1 and values.max() == k:
        raise InputError("the interleaver counts from 1: subtract 1, as positions count from 0")
    return positions("the interleaver", values, k)


def _shuffled(k: int, source: np.random.PCG64) -> Array:
    # NumPy keeps the raw stream of a bit generator from release to release, but not its shuffles.
    return np.argsort(source.random_raw(k), kind="stable")


def random_interleaver(k: int, seed: int = 0) -> Array:
    """A uniformly random permutation.

    >>> sorted(random_interleaver(5, seed=1).tolist())
    [0, 1, 2, 3, 4]
    """
    return _shuffled(message_length(k), np.random.PCG64(whole_number("seed", seed, 0, 2**64 - 1)))


def qpp_interleaver(k: int, f1: int, f2: int) -> Array:
    """The quadratic permutation polynomial p[i] = (f1·i + f2·i²) mod k.

    >>> qpp_interleaver(40, 3, 10)[:6]
    array([ 0, 13,  6, 19, 12, 25])
    """
    k, f1, f2 = message_length(k), whole_number("f1", f1), whole_number("f2", f2)
    i = np.arange(k, dtype=np.int64)
    order = (f1 % k * i + f2 % k * i * i) % k
    if np.bincount(order).max() > 1:
        raise InputError(
            f"f1={f1} and f2={f2} do not permute {k} positions;"
            " they do if f1 shares no factor with k and every prime factor of k divides f2"
        )
    return order


def s_random_interleaver(k: int, spread: int | None = None, seed: int = 0) -> Array:
    """A random permutation in which positions at most `spread` apart go more than `spread` apart.

    The spread is √(k/2) by default, rounded down, or less if that is not found. Much more is refused.

    >>> order = s_random_interleaver(200)
    >>> int(abs(np.diff(order)).min()) > 10
    True
    """
    k = message_length(k)
    usual = math.isqrt(k // 2)
    wanted = usual if spread is None else whole_number("spread", spread, 0, k)
    source = np.random.PCG64(whole_number("seed", seed, 0, 2**64 - 1))
    for tried in range(usual, -1, -1) if spread is None else [wanted]:
        can_exist = tried * (tried + 1) < k
        for _ in range(max(3, min(_TRIED_POSITIONS // k, 5000)) if can_exist else 0):
            order = _shuffled(k, source)
            if _spread_out(order, tried, np.zeros(k, np.int32)):
                return order
    raise InputError(
        f"found no interleaver of {k:,} positions with spread {wanted}: try {min(usual, wanted - 1)}"
    )


@inlined
def _fits(order: Array, at: int, value: int, spread: int) -> bool:
    for other in range(max(at - spread, 0), at + spread + 1):
        if other != at and abs(order[other] - value) <= spread:
            return False
    return True


@inlined
def _mark(blocked: Array, value: int, spread: int, change: int) -> None:
    for near in range(max(value - spread, 0), min(value + spread + 1, len(blocked))):
        blocked[np.uint64(near)] += change


@kernel
def _spread_out(order: Array, spread: int, blocked: Array) -> bool:
    """Reorder in place. `blocked` counts, for each value, the last `spread` choices that lie near it."""
    k, earlier = len(order), 0
    for i in range(k):
        chosen = i
        while chosen < k and blocked[order[chosen]]:
            chosen += 1
        # At a dead end, a value that is left over takes the place of an earlier one that fits here.
        for _ in range(i - spread if chosen == k else 0):
            earlier = (earlier + 1) % (i - spread)
            if not blocked[order[earlier]] and _fits(order, earlier, order[i], spread):
                chosen = earlier
                break
        if chosen == k:
            return False
        order[i], order[chosen] = order[chosen], order[i]
        _mark(blocked, order[i], spread, 1)
        if i >= spread:
            _mark(blocked, order[i - spread], spread, -1)
    return True
