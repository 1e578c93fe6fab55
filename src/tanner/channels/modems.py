"""Mapping bits to symbols and samples to LLRs, a symbol in each lane.

With y = hx + noise of variance σ² on each axis, the log-likelihood of a point x is, up to a constant,
Re(x* matched) - power |x|²/2, where matched = h* y/σ² and power = |h|²/σ². That is the point's score.
"""

import functools

import numpy as np

from tanner.channels.constellations import BITS_PER_SYMBOL, axis_levels, constellation
from tanner.channels.random import LANES
from tanner.simd import (
    Array,
    Static,
    Struct,
    Vec,
    Vectors,
    cast,
    exp2_parts,
    fma,
    inlined,
    load,
    load_part,
    on_stack,
    select,
    splat,
    store,
    store_part,
    view,
)
from tanner.simd.reshape import transposed

MOST_BITS = 8
_MOST_SCORES = 2 * 16
_NEGLIGIBLE = -20.0  # exp of this is lost in rounding


@inlined
def _log1p_exp(x: Vec) -> Vec:
    """log(1 + exp x) for x ≤ 0, to within 4e-7."""
    factor, exponent = exp2_parts(max(x, _NEGLIGIBLE))
    t = view(view(factor, np.int32) + (exponent << 23), np.float32)
    p = fma(fma(fma(t, 0.0107642963, -0.0551444659), t, 0.134673569), t, -0.225897388)
    return fma(fma(fma(p, t, 0.328241999), t, -0.499471754), t, 0.999981137) * t


class Modem(Struct):
    """A constellation and its demapper. `rows` holds bits or LLRs: a vector for each bit of a symbol."""

    bits: Static[int]
    span: Static[int]
    """The bits of one vector of symbols."""
    padded_span: Static[int]
    exact: Static[bool]
    row: Vectors
    """Only gives `on_stack` its type."""

    def point(self, rows: Vectors) -> tuple[Vec, Vec]:
        """The real and imaginary parts of the symbols with these bits."""
        raise NotImplementedError

    def demap(self, real: Vec, imaginary: Vec, power: Vec, rows: Vectors) -> None:
        """Fill `rows` with the LLRs of the matched samples."""
        raise NotImplementedError

    def read_bits(self, bits: Array, at: int, left: int, rows: Vectors) -> None:
        stream = load_part(bits, at, self.padded_span, left)
        store(rows.array, 0, cast(transposed(stream, LANES, self.bits), np.float32))

    def write_llr(self, rows: Vectors, llr: Array, at: int, left: int) -> None:
        """Also writes past these symbols, but within `left`, where the next ones then go."""
        store_part(llr, at, transposed(load(rows.array, 0, self.padded_span), self.bits, LANES), left)

    def either(self, a: Vec, b: Vec) -> Vec:
        """The score of two sets of points together."""
        larger = max(a, b)
        return larger + _log1p_exp(min(a, b) - larger) if self.exact else larger

    def first_bit(self, scores: Vectors, count: int) -> Vec:
        """The LLR of the first bit of `count` labels. That bit is then summed out of the scores."""
        for node in range(count - 2):  # a tree above the scores, whose last two nodes are their halves
            scores[count + node] = self.either(scores[2 * node], scores[2 * node + 1])
        for label in range(count // 2):
            scores[label] = self.either(scores[label], scores[count // 2 + label])
        return scores[2 * count - 4] - scores[2 * count - 3]

    def marginalise(self, scores: Vectors, bits: int, rows: Vectors, first: int, step: int) -> None:
        """From the score of each label of `bits` bits, put the LLRs in every `step`-th row from `first`."""
        last = first + (bits - 1) * step
        if bits > 3:  # as a loop, this would keep the scores in memory
            rows[last - 3 * step] = self.first_bit(scores, 16)
        if bits > 2:
            rows[last - 2 * step] = self.first_bit(scores, 8)
        if bits > 1:
            rows[last - step] = self.first_bit(scores, 4)
        rows[last] = scores[0] - scores[1]


class SquareQAM(Modem):
    """Each axis carries half of the bits, and is demapped alone."""

    least_level: float
    levels: Array
    half_energies: Array

    def level(self, rows: Vectors, axis: int) -> Vec:
        level = splat(np.float32(0), LANES)
        for depth in range(self.bits // 2):
            is_one = rows[self.bits - 2 - 2 * depth + axis] != 0
            level = (1 << depth) - level
            level = select(is_one, -level, level)
        return level * self.least_level

    def point(self, rows: Vectors) -> tuple[Vec, Vec]:
        return self.level(rows, 0), self.level(rows, 1)

    def demap(self, real: Vec, imaginary: Vec, power: Vec, rows: Vectors) -> None:
        scores = on_stack(self.row, _MOST_SCORES)
        for axis in range(2):
            matched = imaginary if axis else real
            for label in range(1 << self.bits // 2):
                scores[label] = matched * self.levels[label]
                if self.bits > 2:
                    scores[label] = fma(power, -self.half_energies[label], scores[label])
            self.marginalise(scores, self.bits // 2, rows, axis, 2)


class PSK(Modem):
    """Every point has the same energy, which drops out of the scores."""

    real: Array
    imaginary: Array

    def point(self, rows: Vectors) -> tuple[Vec, Vec]:
        labels = real = imaginary = splat(np.float32(0), LANES)
        for bit in range(self.bits):
            labels = fma(labels, 2, rows[bit])
        for label in range(1 << self.bits):
            real = select(labels == label, self.real[label], real)
            imaginary = select(labels == label, self.imaginary[label], imaginary)
        return real, imaginary

    def demap(self, real: Vec, imaginary: Vec, power: Vec, rows: Vectors) -> None:
        scores = on_stack(self.row, _MOST_SCORES)
        for label in range(1 << self.bits):
            scores[label] = fma(real, self.real[label], imaginary * self.imaginary[label])
        self.marginalise(scores, self.bits, rows, 0, 1)


@functools.cache
def modem(modulation: str, demapper: str = "exact") -> Modem:
    bits = BITS_PER_SYMBOL[modulation]
    spans = bits * LANES, LANES << (bits - 1).bit_length()
    common = bits, *spans, demapper == "exact", Vectors.full(1, LANES, np.float32)
    if bits % 2:
        points = constellation(modulation)
        return PSK(*common, points.real.astype(np.float32), points.imag.astype(np.float32))
    levels = axis_levels(bits // 2)
    tables = levels.astype(np.float32), (levels**2 / 2).astype(np.float32)
    return SquareQAM(*common, float(abs(levels).min()), *tables)
