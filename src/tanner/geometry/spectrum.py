"""Theorem 3: the eigenvalues that decide whether a fixed point is stable."""

import contextlib
import dataclasses
from collections.abc import Callable

import numpy as np
import scipy.sparse.linalg

from tanner.geometry.parts import UnavailableError
from tanner.geometry.state import State
from tanner.simd import Array

Operator = Callable[[Array], Array]

ABOUT_ZERO = 1e-3
"""Smaller eigenvalues are ill-conditioned."""
ALWAYS_DENSE = 256
MOST_DENSE = 3000
LARGE = 15_000
_POWER = 15  # odd, so that μ and -μ stay apart
_POWER_STEPS = 200


@dataclasses.dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading eigenvalues of one iteration, linearised at a fixed point."""

    eigenvalues: Array
    """By falling modulus."""
    radius: float
    operator: str
    """`turbo` for T = J_1 J_2, or `flooding` for one flooding iteration."""
    method: str
    """`dense` (all eigenvalues), `arpack`, or `power` (only an estimate of the radius)."""

    @property
    def is_stable(self) -> bool:
        return self.radius < 1

    @property
    def has_every_unstable_mode(self) -> bool:
        return self.is_stable or self.method == "dense" or bool((np.abs(self.eigenvalues) < 1).any())

    @property
    def damping_limit(self) -> float | None:
        """Any damping α below this stabilises the listed eigenvalues. None if one has a real part past 1."""
        unstable = self.eigenvalues[np.abs(self.eigenvalues) >= 1]
        if (unstable.real >= 1).any() or not (self.is_stable or len(unstable)):
            return None
        return float((2 * (1 - unstable.real) / np.abs(1 - unstable) ** 2).min(initial=1))

    @property
    def best_damping(self) -> float | None:
        """The α up to 1 that makes the listed eigenvalues, and any real one below them, contract fastest."""
        if (limit := self.damping_limit) is None:
            return None
        unlisted = 0 if self.method == "dense" else np.abs(self.eigenvalues).min(initial=self.radius)
        choices = np.linspace(limit, 0, 200, endpoint=False)
        radii = np.abs(1 + choices[:, None] * (np.append(self.eigenvalues, unlisted * (unlisted < 1)) - 1))
        return float(choices[radii.max(axis=1).argmin()])

    def damped(self, damping: float) -> Array:
        """The eigenvalues of the damped iteration: 1 - α + α μ."""
        return 1 - damping + damping * self.eigenvalues


def flooding_operator(state: State) -> Operator:
    """A, which is similar to the Jacobian of one flooding iteration and far better conditioned."""
    return lambda v: state.correlation_times(state.model.others(v))


def _turbo_operator(state: State) -> tuple[Operator, int]:
    """C_1 C_2, on the edges of the first part."""
    model, size = state.model, len(state.model.parts[0].variables)

    def times(v: Array) -> Array:
        second = state.correlation_times(model.others(np.concatenate([v, np.zeros(model.edges - size)])), 1)
        return state.correlation_times(model.others(second), 0)[:size]

    return times, size


def dense(times: Operator, size: int) -> Array:
    if size > MOST_DENSE:
        raise UnavailableError(f"a dense matrix of side {size:,} is past the limit of {MOST_DENSE:,}")
    return np.array([times(column) for column in np.eye(size)]).reshape(size, size).T


def linear_operator(times: Operator, size: int) -> scipy.sparse.linalg.LinearOperator:
    return scipy.sparse.linalg.LinearOperator((size, size), matvec=times, dtype=np.float64)


def random_start(size: int) -> Array:
    return np.random.default_rng(0).standard_normal(size)


def spectrum(state: State, count: int | None) -> Spectrum:
    model = state.model
    name = "turbo" if model.is_turbo else "flooding"
    times, size = _turbo_operator(state) if model.is_turbo else (flooding_operator(state), model.edges)
    if count is None or size <= max(ALWAYS_DENSE, 3 * count):
        values, method = np.linalg.eigvals(dense(times, size)).astype(complex), "dense"
    else:
        growth, start = _power_steps(times, random_start(size), 10 if model.is_turbo else 40)
        try:
            values = _leading(times, start, count, growth) if growth else np.zeros(1, complex)
        except scipy.sparse.linalg.ArpackError:
            return Spectrum(np.zeros(0, complex), _power_steps(times, start, _POWER_STEPS)[0], name, "power")
        method = "arpack"
    values = values[np.lexsort((-values.imag, -np.abs(values).round(12)))]
    return Spectrum(values, float(np.abs(values).max(initial=0)), name, method)


def _power_steps(times: Operator, v: Array, steps: int) -> tuple[float, Array]:
    """The mean growth over the later half of the steps, and the last vector."""
    growths = np.empty(steps)
    for step in range(steps):
        v = times(v)
        growths[step] = np.linalg.norm(v)
        if growths[step] < 1e-30:
            return 0.0, v
        v /= growths[step]
    return float(np.exp(np.log(growths[steps // 2 :]).mean())), v


def _leading(times: Operator, start: Array, count: int, growth: float) -> Array:
    """A long code's eigenvalues crowd the rim of a disc. A power of the operator spreads them out."""
    size, basis = len(start), 3 * count + 6
    if size <= LARGE or growth < ABOUT_ZERO / 10:
        tolerance, restarts = (1e-7, 30) if size <= MOST_DENSE else (1e-4, 12)
        tolerance = 0.1 if growth < ABOUT_ZERO / 10 else tolerance
        with contextlib.suppress(scipy.sparse.linalg.ArpackNoConvergence):
            operator = linear_operator(times, size)
            return scipy.sparse.linalg.eigs(  # type: ignore[no-any-return]
                operator, count, v0=start, ncv=basis, tol=tolerance, maxiter=restarts
            )[0]
    power = linear_operator(times, size) ** _POWER
    # This loose tolerance on the power leaves the radius right to about 0.1%.
    values, vectors = scipy.sparse.linalg.eigs(power, count, v0=start, ncv=basis - 4, tol=0.3, maxiter=6)
    is_above_rounding = np.abs(values) >= 1e-10 * np.abs(values).max()
    values, vectors = values[is_above_rounding], vectors[:, is_above_rounding]
    quotients = np.array([np.vdot(v, times(v.real.copy()) + 1j * times(v.imag.copy())) for v in vectors.T])
    roots = values[:, None] ** (1 / _POWER) * np.exp(2j * np.pi * np.arange(_POWER) / _POWER)
    nearest: Array = roots[np.arange(len(roots)), np.abs(roots - quotients[:, None]).argmin(axis=1)]
    return np.where(np.abs(nearest.imag) < 1e-12, nearest.real, nearest)
