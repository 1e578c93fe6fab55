"""How the fixed points of a degree distribution move when its fractions change."""

import numpy as np

from tanner.codes.ensembles import Ensemble
from tanner.simd import Array
from tanner.thresholds.fixed_points import FixedPoint
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.lattice import Lattice
from tanner.thresholds.products import Plan


def _at_a_check_with(lattice: Lattice, density: Array) -> Array:
    """The matrix that takes any density to its ⊠ with this one."""
    slots = np.arange(lattice.size)
    plan = Plan(np.column_stack([slots, np.full_like(slots, lattice.size)]), lattice.size + 2 + slots)
    return lattice.at_checks(np.vstack([np.eye(lattice.size), density]), plan)


def gradient(evolver: Evolver, ensemble: Ensemble, point: FixedPoint, degrees: Array) -> tuple[Array, float]:
    """The slope of the point's noise, at its entropy, in λ of each degree and in ρ's shift up by a degree.

    ρ must lie on two neighbouring degrees. One solve of the adjoint equation gives every slope.
    """
    lattice, (x,) = evolver.lattice, point.state
    lower = min(ensemble.check_edges)
    share, with_x = ensemble.check_edges[lower], _at_a_check_with(lattice, x)
    shorter = lattice.perfect @ np.linalg.matrix_power(with_x, lower - 2)
    from_lower = shorter @ with_x
    from_upper = from_lower @ with_x
    reply = lattice.spectrum(share * from_lower + (1 - share) * from_upper)
    reply_slope = _at_a_check_with(lattice, share * (lower - 1) * shorter + (1 - share) * lower * from_lower)

    def change(spectra: Array) -> Array:
        return lattice.density(spectra) - lattice.perfect  # type: ignore[no-any-return]

    used, fractions = np.array([*ensemble.variable_edges]), np.array([*ensemble.variable_edges.values()])
    others = reply ** (used - 2)[:, None]
    nudge = 1e-6 * (point.noise - evolver.channel.noise_range[0])
    quieter, observed = evolver.observed(point.noise - nudge)[0], evolver.observed(point.noise)[0]
    by_noise = change((observed - quieter) / nudge * reply * (fractions @ others))
    by_reply = observed * (fractions * (used - 1) @ others)

    equations = np.zeros((lattice.size + 1, lattice.size + 1))
    equations[:-1, :-1] = np.eye(lattice.size) - change(lattice.spectrum(reply_slope) * by_reply)
    equations[:-1, -1], equations[-1, :-1] = lattice.entropy, -by_noise
    adjoint = np.linalg.solve(equations, np.eye(len(equations))[-1])[:-1]
    by_fraction = change(observed * reply ** (degrees - 1)[:, None])
    return by_fraction @ adjoint, float(
        change(lattice.spectrum(from_upper - from_lower) * by_reply) @ adjoint
    )
