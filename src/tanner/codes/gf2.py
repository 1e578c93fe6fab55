"""Dense matrices over GF(2), with rows packed into uint64 words: column c is bit c % 64 of word c // 64."""

import numpy as np

from tanner.simd import Array, inlined, kernel, load_part, native_lanes, store_part

_WORDS = native_lanes(np.uint64)
_STRIP = 8  # columns eliminated at once, by a table of all sums of their pivot rows


def words_for(bits: int) -> int:
    return -(-bits // 64)


def pack(bits: Array) -> Array:
    """Pack the last axis of an array of zeros and ones."""
    packed = np.zeros((*bits.shape[:-1], 8 * words_for(bits.shape[-1])), np.uint8)
    packed[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Array, columns: int) -> Array:
    return np.unpackbits(
        np.ascontiguousarray(words).view(np.uint8), axis=-1, count=columns, bitorder="little"
    )


def identity(size: int) -> Array:
    rows, index = np.zeros((size, words_for(size)), np.uint64), np.arange(size)
    rows[index, index // 64] = np.uint64(1) << (index % 64).astype(np.uint64)
    return rows


@inlined
def _sum_rows(out: Array, row: int, x: Array, x_row: int, y: Array, y_row: int, start: int) -> None:
    width = out.shape[1]
    for i in range(start, width, _WORDS):
        left = width - i
        both = load_part(x, x_row * width + i, _WORDS, left) ^ load_part(y, y_row * width + i, _WORDS, left)
        store_part(out, row * width + i, both, left)


@inlined
def _strip_bits(rows: Array, row: int, strip: int) -> int:
    return np.int64(rows[row, strip >> 6] >> np.uint64(strip & 63)) & 255  # type: ignore[return-value]


@kernel
def reduce_into(rows: Array, columns: int, pivots: Array, sums: Array) -> int:
    """`row_reduce` for compiled callers: returns the rank. `sums` is 256 rows of scratch, the first zero."""
    rank = 0
    for strip in range(0, columns, _STRIP):
        top, start = rank, strip >> 6
        for column in range(strip, min(strip + _STRIP, columns)):
            for row in range(rank, len(rows)):
                bits = _strip_bits(rows, row, strip)
                for pivot in range(top, rank):
                    if bits >> pivots[pivot] - strip & 1:
                        bits ^= _strip_bits(rows, pivot, strip)
                if not bits >> column - strip & 1:
                    continue
                for i in range(start, rows.shape[1]):
                    rows[rank, i], rows[row, i] = rows[row, i], rows[rank, i]
                for pivot in range(top, rank):
                    if _strip_bits(rows, rank, strip) >> pivots[pivot] - strip & 1:
                        _sum_rows(rows, rank, rows, rank, rows, pivot, start)
                for pivot in range(top, rank):
                    if _strip_bits(rows, pivot, strip) >> column - strip & 1:
                        _sum_rows(rows, pivot, rows, pivot, rows, rank, start)
                pivots[rank] = column
                rank += 1
                break
        found = 0
        for pivot in range(top, rank):
            bit = 1 << pivots[pivot] - strip
            for subset in range(found + 1):
                if subset & found == subset:
                    _sum_rows(sums, subset | bit, sums, subset, rows, pivot, start)
            found |= bit
        for row in range(len(rows) if found else 0):
            subset = _strip_bits(rows, row, strip) & found
            if subset and not top <= row < rank:
                _sum_rows(rows, row, rows, row, sums, subset, start)
    return rank


def row_reduce(rows: Array, columns: int) -> Array:
    """Bring the first `columns` columns of `rows` to reduced echelon form, in place, and return the pivots.

    Later columns take part in the row operations, so an identity placed there records them.
    """
    pivots = np.empty(min(len(rows), columns), np.int64)
    sums = np.zeros((1 << _STRIP, rows.shape[1]), np.uint64)
    return pivots[: reduce_into(rows, columns, pivots, sums)]


@inlined
def multiply_sliced(matrix: Array, x: Array, out: Array, sums: Array) -> None:
    """out = matrix · x for 64 vectors at once: `x` and `out` hold a word per entry.

    `sums` is scratch of shape (8, 256), with zeros in column 0. Zero words of `matrix` cost one test.
    """
    for row in range(len(out)):
        out[row] = 0
    for word in range(matrix.shape[1]):
        for column in range(64 * word, min(64 * word + 64, len(x))):
            table, bit = column >> 3 & 7, 1 << (column & 7)
            for subset in range(bit):
                sums[table, bit + subset] = sums[table, subset] ^ x[column]
        for row in range(len(out)):
            bits, value = matrix[row, word], out[row]
            if bits:
                for table in range(8):
                    value ^= sums[table, bits >> np.uint64(8 * table) & np.uint64(255)]
                out[row] = value
