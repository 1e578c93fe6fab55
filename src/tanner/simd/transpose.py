"""Moving values between a row per frame and a lane per frame."""

import numpy as np

from tanner.simd.decorators import inlined, kernel
from tanner.simd.lanes import cast, interleave, splat
from tanner.simd.masks import select
from tanner.simd.memory import load_part, store_part
from tanner.simd.target import native_lanes
from tanner.simd.vector import Array
from tanner.simd.vectors import Vectors, on_stack

_BYTES = native_lanes(np.uint8)
RADIX = 8
"""The vectors that `riffle` works on at once, in registers."""


@inlined
def riffle(group: Vectors, count: int) -> None:
    """Interleave the first `count` vectors, a power of two up to `RADIX`, lane by lane.

    A transpose is two rounds of this, whose counts multiply to the lanes. In each, for every i below
    lanes / count, the rows from i in steps of lanes / count become the consecutive rows from i * count.
    """
    mixed = on_stack(group, RADIX)
    for stage in range(3):
        if 1 << stage < count:
            for j in range(RADIX // 2):
                if j < count // 2:
                    mixed[2 * j], mixed[2 * j + 1] = interleave(group[j], group[j + count // 2])
            for j in range(RADIX):
                if j < count:
                    group[j] = mixed[j]


@inlined
def _round(tile: Vectors, source: int, target: int, count: int) -> None:
    group, step = on_stack(tile, RADIX), tile.lanes // count
    for i in range(step):
        for j in range(count):
            group[j] = tile[source + i + j * step]
        riffle(group, count)
        for j in range(count):
            tile[target + i * count + j] = group[j]


@inlined
def transpose(tile: Vectors) -> int:
    """Transpose the square in the first half of `tile`, and return the row at which the result starts."""
    count = min(RADIX, tile.lanes)
    _round(tile, 0, tile.lanes + 0, count)
    if count == tile.lanes:
        return count
    _round(tile, tile.lanes + 0, 0, tile.lanes // count)
    return 0


@inlined
def unpack_lane(words: Array, count: int, lane: int, bits: Array, at: int) -> None:
    """Write bit `lane` of the first `count` words to `bits` from offset `at`, a byte each."""
    chosen = np.uint64(1) << np.uint64(lane)
    for i in range(0, count, _BYTES):
        is_set = load_part(words, i, _BYTES, count - i) & chosen != 0
        store_part(bits, at + i, cast(is_set, np.uint8), count - i)


@kernel
def unpack_lanes(words: Array, skipped: int, bits: Array) -> None:
    """Fill the rows of `bits` from bit-sliced `words`: row 64 * g + j - skipped is bit j of `words[g]`."""
    rows, count = bits.shape
    for first in range(skipped & -8, skipped + rows, 8):
        start, shift = first // 64 * words.shape[1], first % 64
        for i in range(0, count, _BYTES):
            eight_rows = cast(load_part(words, start + i, _BYTES, count - i) >> shift, np.uint8)
            for row in range(max(first, skipped), min(first + 8, skipped + rows)):
                is_set = eight_rows & (1 << row - first) != 0
                store_part(bits, (row - skipped) * count + i, cast(is_set, np.uint8), count - i)


@kernel
def pack_lanes(bits: Array, words: Array) -> None:
    """Undo `unpack_lanes`, into `words` that are zero."""
    rows, count = bits.shape
    for first in range(0, rows, 8):
        start, shift = first // 64 * count, first % 64
        for i in range(0, count, _BYTES):
            eight_rows = splat(np.uint8(0), _BYTES)
            for row in range(first, min(first + 8, rows)):
                is_set = load_part(bits, row * count + i, _BYTES, count - i) != 0
                eight_rows = select(is_set, eight_rows | 1 << row - first, eight_rows)
            merged = load_part(words, start + i, _BYTES, count - i) | cast(eight_rows, np.uint64) << shift
            store_part(words, start + i, merged, count - i)
