"""A point of the iteration, in the coordinates ξ, and what is defined at every such point."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from tanner.geometry.model import Model
from tanner.geometry.parts import Jacobian, log_2cosh, log_partition, numbers
from tanner.inputs import InputError
from tanner.simd import Array

_CERTAIN = 300.0  # beyond this field σ² is no longer a normal number


class State:
    """The messages `xi`, one for each edge of the model, or zeros. Each is half an extrinsic LLR.

    >>> from tanner.geometry import Checks, Model
    >>> start = State(Model([0.5, 1, -0.25], Checks([[1, 1, 1]])))
    >>> start.renewed().llr.round(4)
    array([0.6225, 1.7727, 0.2353])
    """

    def __init__(self, model: Model, xi: ArrayLike | None = None) -> None:
        if not isinstance(model, Model):
            raise InputError(f"expected a Model, such as Model.of(code, llr), not a {type(model).__name__}")
        self.model = model
        self.xi = np.zeros(model.edges) if xi is None else numbers("xi", xi)
        if self.xi.shape != (model.edges,) or np.isinf(self.xi).any():
            raise InputError(f"xi must hold a finite number for each of the {model.edges} edges")

    @functools.cached_property
    def theta(self) -> Array:
        """θ = Σ ξ_r."""
        return self.model.total(self.xi)

    @functools.cached_property
    def zeta(self) -> Array:
        """ζ_r = θ - ξ_r, on the edges. Outside its scope ζ_r is θ."""
        return self.model.others(self.xi)

    @functools.cached_property
    def llr(self) -> Array:
        """The posterior LLRs, 2(h + θ)."""
        llr: Array = 2 * (self.model.h + self.theta)
        return llr

    @property
    def eta(self) -> Array:
        """The means η_0 = tanh(h + θ)."""
        eta: Array = np.tanh(self.llr / 2)
        return eta

    @functools.cached_property
    def fields(self) -> Array:
        """h + ζ_r, on the edges."""
        fields: Array = self.model.h[self.model.variables] + self.zeta
        return fields

    @functools.cached_property
    def _answers(self) -> Array:
        return self.model.messages(self.fields)

    @property
    def partial_eta(self) -> Array:
        """The means η_r of the partial models, on the edges."""
        eta: Array = np.tanh(self.fields + self._answers)
        return eta

    @property
    def clipped(self) -> Array:
        """Whether each edge's message is held at its part's limit."""
        clipped: Array = np.abs(self._answers) >= self.model.limits
        return clipped

    def renewed(self, schedule: str = "layered") -> State:
        """The state after one iteration. `layered` takes the members in turn, and `flooding` all at once."""
        if schedule == "flooding":
            return State(
                self.model, self.model.messages(self.fields).clip(-self.model.limits, self.model.limits)
            )
        xi, posterior = self.xi.copy(), self.model.h + self.theta
        for part, edges in self.model.spans():
            part.sweep(posterior, xi[edges])
        return State(self.model, xi)

    @property
    def m_residual(self) -> float:
        """Theorem 2, the m-condition: the largest |η_r - η_0|."""
        return float(np.abs(self.partial_eta - self.eta[self.model.variables]).max(initial=0))

    @property
    def e_residual(self) -> float:
        """Theorem 2, the e-condition: the largest |Σ ζ_r - (R - 1) θ|. Only rounding breaks it."""
        return float(
            np.abs(self.model.total(self.zeta) - (self.model.degrees - 1) * self.theta).max(initial=0)
        )

    @property
    def phi_0(self) -> float:
        """The log partition function of p_0."""
        return float(log_partition(self.model.h, self.theta).sum())

    @functools.cached_property
    def _phi_excess(self) -> Array:
        """φ_r - φ_0."""
        model = self.model
        h = model.h[model.variables]
        change = log_partition(h, self.zeta) - log_partition(h, self.theta[model.variables])
        excess: Array = np.bincount(model.owners, change, model.members) + model.log_gains(self.fields)
        return excess

    @property
    def phi(self) -> Array:
        """The log partition function of each p_r, over all the variables."""
        return self.phi_0 + self._phi_excess

    @property
    def cost(self) -> float:
        """Theorem 4: F = (R - 1) φ_0 - Σ φ_r. At a fixed point it is the Bethe free energy, about -log Z."""
        return float(-self.phi_0 - self._phi_excess.sum())

    @property
    def gradient(self) -> Array:
        """∂F/∂ξ_r = Σ (η_0 - η_s) over s ≠ r, on the edges."""
        return self.model.others(self.eta[self.model.variables] - self.partial_eta)

    @functools.cached_property
    def _jacobians(self) -> list[tuple[Jacobian, slice]]:
        return [(part.jacobian(self.fields[edges]), edges) for part, edges in self.model.spans()]

    @functools.cached_property
    def _is_free(self) -> Array:
        return ~self.clipped

    def jacobian_times(self, v: Array) -> Array:
        """J_r v_r for every member, where J_r = ∂ξ_r/∂ζ_r. A clipped message has no derivative."""
        products = [jacobian.times(v[edges]) for jacobian, edges in self._jacobians]
        return np.where(self._is_free, np.concatenate(products), 0)

    @functools.cached_property
    def sigma(self) -> Array:
        """Each variable's deviation under p_0, 1/cosh(h + θ), or 0 where the LLR is beyond 600."""
        return np.where(np.abs(self.llr) > 2 * _CERTAIN, 0, 2 * np.exp(-log_2cosh(self.llr / 2)))

    @functools.cached_property
    def _scales(self) -> tuple[Array, Array]:
        """D and its inverse, on the edges."""
        sigma = self.sigma[self.model.variables]
        return sigma * self._is_free, np.divide(1, sigma, out=np.zeros(len(sigma)), where=sigma > 0)

    def correlation_times(self, v: Array, part: int | None = None) -> Array:
        """C_r v_r, where C_r = D J_r D⁻¹. With `part`, only that part answers.

        At a fixed point C_r is the correlation matrix of p_r, less the identity.
        """
        (sigma, inverse), out = self._scales, np.zeros(len(v))
        for jacobian, edges in self._jacobians if part is None else self._jacobians[part : part + 1]:
            np.multiply(sigma[edges], jacobian.times(inverse[edges] * v[edges]), out=out[edges])
        return out

    def correlations(self, first: Array, second: Array) -> Array:
        """The entries of C_r at pairs of edges of one member, or 0 where a message is clipped."""
        (sigma, inverse), out = self._scales, np.zeros(len(first))
        rows, columns = np.minimum(first, second), np.maximum(first, second)
        for jacobian, edges in self._jacobians:
            here = (rows >= edges.start) & (rows < edges.stop)
            out[here] = jacobian.entries(rows[here] - edges.start, columns[here] - edges.start)
        correlations: Array = sigma[rows] * out * inverse[columns] * self._is_free[columns]
        return correlations
