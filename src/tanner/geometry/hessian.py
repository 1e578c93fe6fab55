"""Theorem 4: the shape of the cost function F around a fixed point.

Let O sum over the other edges of a variable, and C hold the blocks C_r. Scaled by 1/σ on both sides, the
Hessian is H = O - O C O, and the flooding iteration is A = C O.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from tanner.geometry.parts import UnavailableError
from tanner.geometry.spectrum import (
    ALWAYS_DENSE,
    LARGE,
    Spectrum,
    dense,
    flooding_operator,
    linear_operator,
    random_start,
)
from tanner.geometry.state import State
from tanner.simd import Array

_ZERO = 1e-9
_MOST_LANCZOS_STEPS = 200
_MOST_REAL_MODES = 24


class Signature(NamedTuple):
    positive: int
    negative: int
    zero: int


@dataclasses.dataclass(frozen=True, eq=False)
class Hessian:
    """∂²F/∂ξ² on the edges, with each side divided by its variable's deviation σ."""

    lowest: float
    highest: float
    signature: Signature | None
    """None at a large fixed point with too many unstable modes to count."""
    eigenvalues: Array | None
    """All of them, ascending, for a small model."""


def hessian_times(state: State, v: Array) -> Array:
    others = state.model.others(v)
    return others - state.model.others(state.correlation_times(others))


def hessian(state: State, stability: Spectrum, every: bool) -> Hessian:
    size = state.model.edges
    if every or size <= ALWAYS_DENSE:
        values = np.linalg.eigvalsh(dense(lambda v: hessian_times(state, v), size))
        counts = (
            int(np.count_nonzero(kind)) for kind in (values > _ZERO, values < -_ZERO, abs(values) <= _ZERO)
        )
        lowest, highest = values[[0, -1]] if size else (0, 0)
        return Hessian(float(lowest), float(highest), Signature(*counts), values)
    return Hessian(*_extremes(state), _signature(state, stability), None)


def _extremes(state: State) -> tuple[float, float]:
    """By Lanczos. The ends of the spectrum need no reorthogonalisation, which is most of ARPACK's time."""
    v = random_start(state.model.edges)
    v, previous, length = v / np.linalg.norm(v), np.zeros(len(v)), 0.0
    diagonal, lengths = list[float](), list[float]()
    ends: Array = np.zeros(2)
    for step in range(1, _MOST_LANCZOS_STEPS + 1):
        w = hessian_times(state, v) - length * previous
        diagonal.append(float(v @ w))
        w -= diagonal[-1] * v
        length = float(np.linalg.norm(w))
        if step % 20 == 0 or length < _ZERO:
            earlier = ends
            ends = scipy.linalg.eigvalsh_tridiagonal(np.array(diagonal), np.array(lengths))[[0, -1]]
            if length < _ZERO or np.abs(ends - earlier).max() < 2e-4 * np.abs(ends).max():
                break
        lengths.append(length)
        v, previous = w / length, v
    return float(ends[0]), float(ends[1])


def _signature(state: State, stability: Spectrum) -> Signature | None:
    """O - t O C O has the signature of O at t = 0. It changes only where 1/t is an eigenvalue of A.

    So each real eigenvalue beyond 1 flips one sign, and its eigenvector v tells which: that of v·Ov.
    """
    model = state.model
    flips = 0
    has_real_mode = ((stability.eigenvalues.real >= 1) & (abs(stability.eigenvalues.imag) < _ZERO)).any()
    if has_real_mode or not stability.has_every_unstable_mode:
        modes = _growing_real_modes(state)
        if modes is None:
            return None
        flips = sum(int(np.sign(v @ model.others(v))) for v in modes)
    positive, zero = int(np.count_nonzero(model.degrees > 1)), int(np.count_nonzero(model.degrees == 1))
    return Signature(positive - flips, model.edges - positive - zero + flips, zero)


def _growing_real_modes(state: State) -> list[Array] | None:
    """A power of (I + A) / 2 singles out the eigenvalues near the positive real axis."""
    size, flooding = state.model.edges, flooding_operator(state)
    operator = linear_operator(lambda v: (v + flooding(v)) / 2, size) ** 11
    for count in (4,) if size > LARGE else (4, _MOST_REAL_MODES):
        try:
            values, vectors = scipy.sparse.linalg.eigs(
                operator,
                count,
                v0=random_start(size),
                ncv=2 * count + 10,
                tol=0.05,
                maxiter=2 if size > LARGE else 20,
            )
        except scipy.sparse.linalg.ArpackError:
            return None
        if np.abs(values).min() < 1:
            return list(vectors.real.T[(values.real > 1) & (values.imag == 0)])
    return None


def bethe_hessian(state: State) -> Array:
    """S = I + Σ ((I + C_r)⁻¹ - I), as a dense matrix."""
    model = state.model
    fisher = dense(lambda v: v + state.correlation_times(v), model.edges)
    if np.linalg.eigvalsh(fisher).min() < _ZERO:
        raise UnavailableError(
            "a term ties variables together, as a hard check on two does, so S does not exist"
        )
    incidence = np.equal.outer(np.arange(len(model.h)), model.variables).astype(np.float64)
    result: Array = np.diag(1.0 - model.degrees) + incidence @ np.linalg.solve(fisher, incidence.T)
    return result


def response(state: State, change: Array) -> Array:
    """dη/dh times `change`, which is D S⁻¹ D `change` where S exists."""
    model, flooding, scaled = state.model, flooding_operator(state), state.sigma * change
    operator = linear_operator(lambda v: v - flooding(v), model.edges)
    messages, failed = scipy.sparse.linalg.gmres(
        operator, state.correlation_times(scaled[model.variables]), rtol=1e-11, restart=60, maxiter=20
    )
    if failed:
        raise UnavailableError("the response is unbounded, or nearly so: an eigenvalue lies too close to 1")
    result: Array = state.sigma * (scaled + model.total(messages))
    return result
