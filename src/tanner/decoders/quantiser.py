"""LLRs to int8, with a gain taken from the frame alone."""

import numpy as np

from tanner.simd import (
    Array,
    Vec,
    cast,
    count_ones,
    fill,
    inlined,
    keep_rolled,
    load_part,
    prefetch,
    select,
    splat,
    store,
    to_bits,
    total,
    view,
)

_LANES = 16  # on every CPU, so that sums round alike
_STEPS_PER_MEAN = 12
_STEPS_PER_MINIMUM = 3
_NO_SCALE = 1e-30  # the gain of a frame that holds only zeros and infinities
_INFINITY_BITS = 0x7F800000
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits


@inlined
def choose_gain(llr: Array, start: int, count: int, group_size: int) -> tuple[float, bool]:
    """Steps per unit of LLR, and whether every LLR is finite.

    The gain is max(12 / mean |LLR|, 3 / mean least |LLR| of a group), ignoring zeros and infinities. Groups
    imitate checks: with G = count / group_size, group g is positions g, g + G, and so on. The mean alone is
    misled by fading and by a few huge values, and the minima alone by the BSC.
    """
    groups = -(-count // group_size)
    sizes = minima = splat(np.float32(0), _LANES)
    largest = counts = splat(np.uint32(0), _LANES)
    groups_counted = 0
    for group in range(0, groups, _LANES):
        least = fill(sizes, np.inf)
        for at in range(group, count, groups):
            keep_rolled()
            size = abs(load_part(llr, start + at, _LANES, min(groups - group, count - at)))
            bits = view(size, np.uint32)
            largest, ordinary = max(largest, bits), bits - 1 < _INFINITY_BITS - 1
            sizes, least = select(ordinary, sizes + size, sizes), select(ordinary, min(least, size), least)
            counts = select(ordinary, counts + 1, counts)
        minima = select(least < np.inf, minima + least, minima)
        groups_counted += count_ones(to_bits(least < np.inf))
    finite, counted = not to_bits(largest >= _INFINITY_BITS), total(counts)
    if not counted:
        return _NO_SCALE, finite
    gain = max(_STEPS_PER_MEAN * counted / total(sizes), _STEPS_PER_MINIMUM * groups_counted / total(minima))
    return min(max(gain, _NO_SCALE), 1 / _NO_SCALE), finite


@inlined
def to_steps(llr: Vec, gain: float, loudest: float) -> Vec:
    return cast(view(max(min(llr * gain, loudest), -loudest) + _ROUNDER, np.int32), np.int8)


@inlined
def quantise(
    llr: Array, start: int, count: int, gain: float, loudest: float, finite: bool, out: Array, at: int
) -> None:
    """Round to the nearest step within ±loudest. Infinities become ±127. `out` is padded to 16 values."""
    for i in range(0, count, _LANES):
        prefetch(llr, start + count + i)  # the next frame, which `choose_gain` reads in too many streams
        x = load_part(llr, start + i, _LANES, count - i)
        steps = to_steps(x, gain, loudest)
        if not finite:
            steps = select(abs(x) == np.inf, to_steps(x, 1, 127), steps)
        store(out, at + i, steps)
