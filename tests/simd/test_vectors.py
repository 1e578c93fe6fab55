"""Vector operations against NumPy."""

import numpy as np
import pytest

from tanner import simd
from tanner.simd import Static, Struct, Vectors, kernel, load, store

pytestmark = pytest.mark.kernels


class Width(Struct):
    lanes: Static[int]


def random_rows(dtype, rows, lanes):
    rng = np.random.default_rng(0)
    if dtype == np.float32:
        return rng.standard_normal((rows, lanes), dtype)
    limits = np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, (rows, lanes), dtype, endpoint=True)
    values[0, :2] = limits.min, limits.max
    return values


@kernel
def arithmetic(given, out):
    x, y = given[0], given[1]
    out[0], out[1], out[2], out[3] = x + y, x - 3, x * y, -x
    out[4], out[5], out[6] = min(x, y), max(x, 2), abs(x)
    out[7], out[8] = simd.adds(x, y), simd.subs(x, y)
    out[9] = simd.select((x < y) | (x == 0), x, 5)
    out[10] = simd.select(simd.from_bits(simd.to_bits(simd.sign_bit(x)), given.lanes), y, x)


@pytest.mark.parametrize(("dtype", "lanes"), [(np.int8, 64), (np.int16, 8), (np.float32, 16)])
def test_arithmetic(dtype, lanes):
    x, y = given = random_rows(dtype, 2, lanes)
    out = Vectors.full(11, lanes, dtype)
    arithmetic(Vectors(given, lanes), out)
    saturated = [x + y, x - y]
    if dtype != np.float32:
        saturated = np.clip([x + y.astype(int), x - y.astype(int)], np.iinfo(dtype).min, np.iinfo(dtype).max)
    expected = [x + y, x - 3, x * y, -x, np.minimum(x, y), np.maximum(x, 2), abs(x), *saturated]
    expected += [np.where((x < y) | (x == 0), x, 5), np.where(x < 0, y, x)]
    np.testing.assert_array_equal(out.array, expected)


@kernel
def rearrange(values, order, tile):
    values[1] = simd.permute(values[0], order[0])
    return simd.transpose(tile)


@pytest.mark.parametrize(("dtype", "index"), [(np.int8, np.int8), (np.float32, np.int32)])
@pytest.mark.parametrize("size", sorted({16, simd.VECTOR_BYTES}))
def test_permute_and_transpose(dtype, index, size):
    lanes = size // np.dtype(dtype).itemsize
    values, tile = random_rows(dtype, 2, lanes), random_rows(dtype, 2 * lanes, lanes)
    order, square = np.random.default_rng(1).integers(0, lanes, (1, lanes), index), tile[:lanes].copy()
    top = rearrange(Vectors(values, lanes), Vectors(order, lanes), Vectors(tile, lanes))
    np.testing.assert_array_equal(values[1], values[0][order[0]])
    np.testing.assert_array_equal(tile[top : top + lanes], square.T)


@kernel
def copy_part(width, source, count, out):
    x = simd.load_part(source, 1, width.lanes, count)
    store(out, 0, x)
    simd.store_part(out, width.lanes, x, count)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_partial_loads_and_stores_stay_in_bounds(dtype):
    lanes = simd.native_lanes(dtype)
    source = np.arange(lanes + 1, dtype=dtype)
    for count in range(-2, lanes + 3):
        out = np.full((3, lanes), 99, dtype)
        copy_part(Width(lanes), source, count, out)
        inside = np.arange(lanes) < count
        np.testing.assert_array_equal(
            out, np.where([inside, inside, inside & False], source[1:], [[0], [99], [99]])
        )


@kernel
def exp_and_log(x, factors, exponents, logs):
    for i in range(0, len(x), 16):
        factor, exponent = simd.exp2_parts(load(x, i, 16))
        store(factors, i, factor)
        store(exponents, i, exponent)
        store(logs, i, simd.log(abs(load(x, i, 16))))


def test_exp_and_log():
    x = np.concatenate([np.linspace(-80, 80, 800), np.geomspace(1e-30, 1, 224)]).astype(np.float32)
    factors, exponents, logs = np.empty_like(x), np.empty(len(x), np.int32), np.empty_like(x)
    exp_and_log(x, factors, exponents, logs)
    np.testing.assert_allclose(np.log(factors, dtype=float) + exponents * np.log(2), x, rtol=2e-7, atol=5e-7)
    np.testing.assert_allclose(logs, np.log(abs(x), dtype=float), rtol=5e-7, atol=1e-7)


@pytest.mark.parametrize(("rows", "columns", "skipped"), [(1, 1, 0), (64, 65, 3), (130, 200, 70)])
def test_bit_slices(rows, columns, skipped):
    bits = np.random.default_rng(0).integers(0, 2, (rows, columns), np.uint8)
    words, back = np.zeros((-(-rows // 64), columns), np.uint64), np.empty_like(bits[skipped:])
    simd.pack_lanes(bits, words)
    np.testing.assert_array_equal(words[-1] >> np.uint64((rows - 1) % 64), bits[-1])
    simd.unpack_lanes(words, skipped, back)
    np.testing.assert_array_equal(back, bits[skipped:])
