"""Symmetric LLR densities as masses on a lattice of magnitudes.

A density is the masses of |L| = 0, Δ, ..., KΔ, then that of infinity; symmetry fixes the signs. Its
spectrum is the cosine transform of the even function a(L) exp(-L/2), in which convolution is a product.
"""

import abc
import functools
import math

import numpy as np
import scipy.fft

from tanner.simd import Array, fma, kernel, load, store
from tanner.thresholds.channels import BEC, SymmetricChannel, entropy_of
from tanner.thresholds.products import Plan
from tanner.thresholds.quadrature import fixed_rule

BAND = 16
"""The check rule takes two lattice points to within this many neighbouring ones."""


def box_plus(a: Array, b: Array) -> Array:
    """The check rule on finite magnitudes."""
    exact = np.minimum(a, b) + np.log1p(np.exp(-a - b)) - np.log1p(np.exp(-np.abs(a - b)))
    return np.maximum(exact, 0)  # type: ignore[no-any-return]


class Lattice(abc.ABC):
    """The arithmetic of densities, apart from how a magnitude between lattice points is stored."""

    def __init__(self, step: float, cells: int) -> None:
        self.step, self.cells, self.size = step, cells, cells + 2
        self.magnitudes = step * np.arange(cells + 1)
        self.entropy = np.append(entropy_of(self.magnitudes), 0)
        self.bhattacharyya = np.append(1 / np.cosh(self.magnitudes / 2), 0)
        self.mmse = self.bhattacharyya**2
        self.error_rate = np.append(1 / (1 + np.exp(self.magnitudes)), 0)
        self.llrs = np.concatenate([-self.magnitudes[:0:-1], self.magnitudes, [np.inf]])
        self.erased, self.perfect = np.eye(1, self.size)[0], np.eye(1, self.size, cells + 1)[0]
        self._to_even = self.bhattacharyya[:-1] / np.where(self.magnitudes > 0, 2, 1)
        self._points = scipy.fft.next_fast_len(2 * cells, real=True) + 1 if cells else 1

    @abc.abstractmethod
    def quantised(self, magnitudes: Array, masses: Array) -> Array:
        """The density of these masses, with the rest of the probability beyond the lattice."""

    @abc.abstractmethod
    def _run_checks(self, steps: Array, registers: Array) -> None: ...

    def channel(self, channel: SymmetricChannel, noise: float) -> Array:
        return self.quantised(*channel.magnitudes(noise, self.step, self.cells))

    def converted(self, densities: Array, source: Lattice) -> Array:
        """Densities from a coarse lattice, on this one."""
        rows = [self.quantised(each, np.ones(1)) for each in source.magnitudes[:, None]]
        return np.asarray(densities @ np.array([*rows, self.perfect]))

    def spectrum(self, densities: Array) -> Array:
        even = densities[..., :-1] * self._to_even
        return scipy.fft.dct(even, 1, self._points) if self.cells else even

    def _finite_masses(self, spectra: Array) -> Array:
        even = scipy.fft.idct(spectra, 1) if self.cells else spectra
        return even[..., : self.cells + 1] / self._to_even  # type: ignore[no-any-return]

    def density(self, spectra: Array) -> Array:
        return self._completed(self._finite_masses(spectra))

    def _completed(self, finite: Array) -> Array:
        return np.concatenate([finite, 1 - finite.sum(-1, keepdims=True)], -1)

    def signed(self, densities: Array) -> Array:
        """The probability of each of `llrs`."""
        wrong = densities * np.where(self.erased, 0, self.error_rate)
        return np.maximum(np.concatenate([wrong[..., -2:0:-1], densities - wrong], -1), 0)  # type: ignore[no-any-return]

    def at_checks(self, densities: Array, plan: Plan) -> Array:
        """The ⊠ products that a plan asks for."""
        registers = np.zeros((len(densities) + 1 + len(plan.steps), self.size + BAND))
        registers[: len(densities), : self.size] = densities
        registers[len(densities), self.size - 1] = 1
        self._run_checks(plan.steps, registers)
        return registers[plan.results, : self.size]

    def at_bits(self, spectra: Array, plan: Plan) -> Array:
        """The ⊛ products that a plan asks for, as spectra."""
        registers = np.empty((len(spectra) + 1 + len(plan.steps), spectra.shape[1]))
        registers[: len(spectra)], registers[len(spectra)] = spectra, 1
        _multiply(plan.steps, registers)
        return registers[plan.results]


class CoarseLattice(Lattice):
    """Spreads a magnitude over `order` neighbours by Lagrange interpolation.

    Smooth functionals, such as the entropy, are then right to order step^order. Some masses are negative,
    so these densities must never be clipped, sampled or plotted.
    """

    def __init__(self, step: float, cells: int, order: int) -> None:
        super().__init__(step, cells)
        self._offsets = np.arange(1 - order // 2, 1 + order // 2)
        roots = [np.delete(self._offsets, i) - 0.5 for i in range(order)]
        self._lagrange = np.column_stack(
            [
                np.poly(others) / np.prod(own - 0.5 - others)
                for own, others in zip(self._offsets, roots, strict=True)
            ]
        )
        self._forward = super().spectrum(np.eye(self.size))
        self._inverse = super()._finite_masses(np.eye(self._points))
        self._band_starts = np.maximum(np.arange(self.size) - order // 2 - 1, 0)
        self._band_starts[-1] = self.size - 1
        self._check_table = self._tabulate_checks()

    def _spread(self, magnitudes: Array) -> tuple[Array, Array]:
        """The slots that each magnitude goes to, and its weights there."""
        cell, within = np.divmod(magnitudes / self.step, 1)
        slots = np.minimum(np.abs(cell.astype(np.int64)[:, None] + self._offsets), self.size - 1)
        return slots, np.vander(within - 0.5, len(self._offsets)) @ self._lagrange

    def _projection(self, magnitudes: Array) -> Array:
        slots, weights = self._spread(magnitudes)
        slots += self.size * np.arange(len(slots))[:, None]
        return np.bincount(slots.ravel(), weights.ravel(), self.size * len(slots)).reshape(-1, self.size)

    def _tabulate_checks(self) -> Array:
        """The band of the output for each pair of slots i ≤ j, halved where i = j."""
        i, j = np.triu_indices(self.size)
        outputs, is_finite = np.eye(self.size, self.size + BAND)[i], j <= self.cells
        exact = box_plus(self.magnitudes[i[is_finite]], self.magnitudes[j[is_finite]])
        outputs[is_finite, : self.size] = self._projection(exact)
        bands = np.take_along_axis(outputs, self._band_starts[i, None] + np.arange(BAND), 1)
        return bands / np.where(i == j, 2, 1)[:, None]

    @functools.cached_property
    def _smooth_rule(self) -> tuple[Array, Array]:
        nodes, weights = fixed_rule(self.step, self.cells)
        return nodes, weights[:, None] * self._projection(nodes)[:, :-1]

    def quantised(self, magnitudes: Array, masses: Array) -> Array:
        slots, weights = self._spread(magnitudes)
        return self._completed(
            np.bincount(slots.ravel(), (masses[:, None] * weights).ravel(), self.size)[:-1]
        )

    def channel(self, channel: SymmetricChannel, noise: float) -> Array:
        if channel is BEC:
            return self._completed(noise * self.erased[:-1])
        if channel.is_built_in and channel.density:
            nodes, projection = self._smooth_rule
            return self._completed(channel.magnitude_density(nodes, noise) @ projection)
        return super().channel(channel, noise)

    def spectrum(self, densities: Array) -> Array:
        return densities @ self._forward

    def _finite_masses(self, spectra: Array) -> Array:
        return spectra @ self._inverse

    def _run_checks(self, steps: Array, registers: Array) -> None:
        _check_products(self._check_table, self._band_starts, steps, registers)

    def smooth_error_rate(self, densities: Array) -> Array:
        """P(L < 0), for densities whose spectra have died away by π/step, as after the Gaussian channel."""
        frequencies = np.linspace(0, math.pi / self.step, self._points)
        integrand = self.spectrum(densities) / (1 + 4 * frequencies**2)
        return np.asarray(2 / math.pi * np.trapezoid(integrand, frequencies))


@functools.cache
def coarse_lattice(is_erasure: bool = False, finer: bool = False) -> CoarseLattice:
    """On the erasure channel, the two slots 0 and infinity are exact."""
    if is_erasure:
        return CoarseLattice(1, 0, 2)
    return CoarseLattice(0.4, 75, 14) if finer else CoarseLattice(0.5, 50, 12)


@kernel
def _multiply(steps: Array, registers: Array) -> None:
    first = len(registers) - len(steps)
    for step in range(len(steps)):
        a, b, product = registers[steps[step, 0]], registers[steps[step, 1]], registers[first + step]
        for i in range(len(product)):
            product[i] = a[i] * b[i]


@kernel
def _check_products(table: Array, band_starts: Array, steps: Array, registers: Array) -> None:
    size, first = len(band_starts), len(registers) - len(steps)
    for step in range(len(steps)):
        a, b, product = registers[steps[step, 0]], registers[steps[step, 1]], registers[first + step]
        pair = 0
        for i in range(size):
            a_i, b_i = a[i], b[i]
            band = load(table, pair * BAND, BAND) * (2 * a_i * b_i)
            for j in range(1, size - i):
                mass = a_i * b[np.uint64(i + j)] + b_i * a[np.uint64(i + j)]
                band = fma(load(table, (pair + j) * BAND, BAND), mass, band)
            pair += size - i
            store(product, band_starts[i], load(product, band_starts[i], BAND) + band)
