"""Moving values between a row per frame and a lane per frame."""

import numpy as np

from tanner.simd.decorators import inlined, kernel
from tanner.simd.lanes import cast, interleave, splat
from tanner.simd.masks import select
from tanner.simd.memory import load_part, store_part
from tanner.simd.target import native_lanes
from tanner.simd.vector import Array
from tanner.simd.vectors import Vectors

_BYTES = native_lanes(np.uint8)


@inlined
def transpose(tile: Vectors) -> int:
    """Transpose the square in the first half of `tile`, and return the row at which the result starts.

    `tile` holds 2 * lanes vectors. Each perfect shuffle moves one bit of the index from row to lane.
    """
    source, remaining, quarter = 0, tile.lanes + 0, tile.lanes // 4
    while remaining >= 4:
        target = tile.lanes - source
        for i in range(quarter):
            even_low, even_high = interleave(tile[source + i], tile[source + i + 2 * quarter])
            odd_low, odd_high = interleave(tile[source + i + quarter], tile[source + i + 3 * quarter])
            tile[target + 4 * i], tile[target + 4 * i + 1] = interleave(even_low, odd_low)
            tile[target + 4 * i + 2], tile[target + 4 * i + 3] = interleave(even_high, odd_high)
        source, remaining = target, remaining // 4
    if remaining == 2:
        target, half = tile.lanes - source, tile.lanes // 2
        for i in range(half):
            tile[target + 2 * i], tile[target + 2 * i + 1] = interleave(
                tile[source + i], tile[source + i + half]
            )
        source = target
    return source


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
