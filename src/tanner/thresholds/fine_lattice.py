"""A fine lattice of true, non-negative masses, which errs on one side only."""

import functools
import math

import numpy as np

from tanner.simd import Array, compiled, kernel
from tanner.thresholds.lattice import Lattice

_TOP = 25


class FineLattice(Lattice):
    """Replaces each density by a better channel (`upgrade`) or by a worse one, on multiples of `step`.

    Both work from the mass in each cell and its mean of e = 1 - tanh(|L|/2), twice the error probability.
    """

    def __init__(self, step: float, upgrade: bool) -> None:
        super().__init__(step, round(_TOP / step))
        self.upgrade = upgrade
        self.doubt = e = 2 * self.error_rate[:-1]
        # Slot i with the slots from firsts[i, m] on gives an output that is at most m cells below i.
        own = np.arange(self.cells + 1)[:, None]
        lower = np.maximum(own - np.arange(math.ceil(math.log(2) / step) + 2), 0)
        most_doubt = (e[lower] - e[own]) / np.maximum(1 - e[own], 1e-300)
        self._firsts = np.maximum(np.searchsorted(-e, -most_doubt), own)
        self._firsts[0, 1:] = 0

    def quantised(self, magnitudes: Array, masses: Array) -> Array:
        cells = np.minimum(magnitudes / self.step, self.cells - 1).astype(np.int64)
        doubts = masses * 2 / (1 + np.exp(magnitudes))
        density = np.zeros(self.size)
        in_cells, doubt_in_cells = (np.bincount(cells, each, self.cells) * 1.0 for each in (masses, doubts))
        _split(self.doubt, self.upgrade, in_cells, doubt_in_cells, density)
        return self._completed(density[:-1])

    def _completed(self, finite: Array) -> Array:
        density = super()._completed(np.maximum(finite, 0))
        if not self.upgrade:
            density[..., -2] += density[..., -1]
            density[..., -1] = 0
        return density

    def _run_checks(self, steps: Array, registers: Array) -> None:
        _check_products(self.doubt, self.upgrade, self._firsts, steps, registers)


fine_lattice = functools.cache(FineLattice)


@kernel
def _split(doubt: Array, upgrade: bool, masses: Array, doubts: Array, density: Array) -> None:
    """Add each cell's mass to its two ends. Upgrading keeps the cell's mean; degrading lifts less."""
    spread_above = 0.0
    for k in range(len(masses) - 1, -1, -1):
        mass, width = max(masses[k], 0.0), doubt[k] - doubt[k + 1]
        lifted = min(max((mass * doubt[k] - doubts[k]) / width, 0.0), mass)
        if not upgrade:
            spread = lifted * (mass - lifted) / mass * width if mass > 0 else 0.0
            if spread > spread_above:
                lifted *= spread_above / spread
            spread_above = spread
        density[k] += mass - lifted
        density[k + 1] += lifted


@compiled
def _check_products(doubt: Array, upgrade: bool, firsts: Array, steps: Array, registers: Array) -> None:
    """The check rule is e = e₁ + e₂ - e₁e₂. Each output cell takes a run of slots, so tail sums suffice."""
    slots, first = len(doubt), len(registers) - len(steps)
    tails, masses, doubts = np.zeros((slots + 1, 4)), np.zeros(slots - 1), np.zeros(slots - 1)
    for step in range(len(steps)):
        a, b, product = registers[steps[step, 0]], registers[steps[step, 1]], registers[first + step]
        for j in range(slots - 1, -1, -1):
            tails[j, 0], tails[j, 1] = tails[j + 1, 0] + a[j], tails[j + 1, 1] + a[j] * doubt[j]
            tails[j, 2], tails[j, 3] = tails[j + 1, 2] + b[j], tails[j + 1, 3] + b[j] * doubt[j]
        for k in range(slots - 1):
            masses[k] = doubts[k] = 0
        for i in range(slots):
            a_i, b_i, mass_above, other_above = a[i], b[i], 0.0, 0.0
            product[i] = a_i * b[slots] + b_i * a[slots]
            for m in range(1, firsts.shape[1]):
                run, cell = np.uint64(firsts[i, m]), np.uint64(max(i - m, 0))
                counted_twice = a_i * b_i if firsts[i, m] == i else 0.0
                mass = a_i * tails[run, 2] + b_i * tails[run, 0] - counted_twice
                other = a_i * tails[run, 3] + b_i * tails[run, 1] - counted_twice * doubt[i]
                masses[cell] += mass - mass_above
                doubts[cell] += doubt[i] * (mass - mass_above) + (1 - doubt[i]) * (other - other_above)
                mass_above, other_above = mass, other
        product[slots] = a[slots] * b[slots]
        _split(doubt, upgrade, masses, doubts, product)
