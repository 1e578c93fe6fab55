"""A fixed point of BP, and the quantities that exist only there."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from tanner.geometry import corrections, hessian, spectrum
from tanner.geometry.checks import Checks
from tanner.geometry.iteration import SCHEDULES, TOLERANCE, extrapolated, iterates, step_size
from tanner.geometry.model import Model
from tanner.geometry.overlaps import Overlaps
from tanner.geometry.parts import UnavailableError, numbers
from tanner.geometry.state import State
from tanner.inputs import InputError, one_of, real_number, whole_number
from tanner.simd import Array

SETTLED = 1e-6
"""The largest step of BP, and the largest residual of the m-condition, at what counts as a fixed point."""
DIVERGES = "every check is met and the messages grow to their limit, so there is no finite fixed point"
NEARLY_SETTLED = 5e-3
_SEARCH_DAMPING = 0.5
_SAMPLES = 32


class Equilibrium(State):
    """A fixed point. `equilibrium(model)` finds one, and `Equilibrium(model, xi)` accepts one that you have.

    >>> from tanner.geometry import Bonds, Model
    >>> point = equilibrium(Model([0.5, 0, 0], Bonds([(0, 1), (1, 2), (2, 0)], 0.5)))
    >>> round(point.spectrum().radius, 3), point.hessian().signature
    (0.42, Signature(positive=3, negative=3, zero=0))
    """

    def __init__(self, model: Model, xi: ArrayLike) -> None:
        super().__init__(model, xi)
        self.step = step_size(self.xi, self.renewed("flooding").xi)
        """The most that one more iteration moves a message."""
        if has_diverged(self):
            raise UnavailableError(DIVERGES)
        if self.step > 10 * SETTLED:
            raise UnavailableError(
                f"no fixed point was reached: an iteration moves a message by {self.step:.2g}"
            )

    def _require_m_condition(self) -> None:
        if self.m_residual > 100 * SETTLED:
            raise UnavailableError(
                "the fixed point exists only because messages are clipped: it misses the m-condition"
                f" by {self.m_residual:.2g}"
            )

    @property
    def free_energy(self) -> float:
        """The Bethe free energy, in nats: F at this point. Its negative estimates log Z."""
        self._require_m_condition()
        if not np.isfinite(self.cost):
            raise UnavailableError("bits that are certain violate a check, so Z is 0")
        return self.cost

    @functools.cached_property
    def _spectrum(self) -> spectrum.Spectrum:
        return spectrum.spectrum(self, 6)

    def spectrum(self, count: int | None = 6) -> spectrum.Spectrum:
        """Theorem 3. At least the `count` leading eigenvalues, or with None all, for up to 3,000 edges."""
        if count == 6:
            return self._spectrum
        return spectrum.spectrum(self, None if count is None else whole_number("count", count, 2, 200))

    def _require_critical_point(self) -> None:
        self._require_m_condition()
        if (self.clipped & (self.sigma[self.model.variables] > 0)).any():
            raise UnavailableError("messages are clipped, so the fixed point is not a critical point of F")

    def hessian(self, every: bool = False) -> hessian.Hessian:
        """Theorem 4. With `every`, all eigenvalues, for up to 3,000 edges."""
        self._require_critical_point()
        return hessian.hessian(self, self._spectrum, every)

    def bethe_hessian(self) -> Array:
        """S = I + Σ ((I + C_r)⁻¹ - I) over the variables, for up to 3,000 edges."""
        self._require_critical_point()
        return hessian.bethe_hessian(self)

    def response(self, change: ArrayLike) -> Array:
        """How the means η move with h: dη/dh times `change`."""
        direction = numbers("change", change)
        if direction.shape != self.model.h.shape or np.isinf(direction).any():
            raise InputError(
                f"change must hold a finite number for each of the {len(self.model.h)} variables"
            )
        return hessian.response(self, direction)

    @functools.cached_property
    def overlapping_pairs(self) -> Array:
        """The pairs of terms that share two or more variables."""
        self._require_m_condition()
        return Overlaps.find(self.model)

    @functools.cached_property
    def _loops(self) -> tuple[Array, Array]:
        return corrections.loops(self, self.overlapping_pairs)

    @property
    def loop_weight(self) -> float:
        """Σ C_r[i, j] C_s[i, j] over r < s and i < j: the weight of the shortest loops."""
        return float(self._loops[1].sum())

    def correction(self, form: str | None = None) -> corrections.Correction:
        """Theorem 5, in the form `cumulant`, `ratio`, `local` or `covariance`.

        The default is the local form where it can be computed, and otherwise the covariance form.
        """
        if form is None:
            try:
                return self.correction("local")
            except UnavailableError:
                return self.correction("covariance")
        if one_of("form", form, corrections.FORMS) == "covariance":
            return corrections.covariance(self, *self._loops)
        if form == "cumulant":
            return corrections.cumulant(self, self.overlapping_pairs)
        return corrections.local_or_ratio(self, self.overlapping_pairs, form)


def has_diverged(state: State) -> bool:
    """Whether hard checks are all met, with no bit undecided, and their messages have reached the limit."""
    model = state.model
    if not all(isinstance(part, Checks) and np.isposinf(part.couplings).all() for part in model.parts):
        return False
    if not (np.abs(state.xi) >= model.limits * (1 - SETTLED)).any() or not state.llr[model.degrees > 0].all():
        return False
    return not (np.bincount(model.owners, state.llr[model.variables] < 0) % 2).any()


def settle(later: Iterator[tuple[State, float]], iterations: int, tolerance: float) -> tuple[State, float]:
    """The state with the smallest step, stopping at the tolerance or at a codeword."""
    best = next(later)
    for state, step in itertools.islice(later, iterations):
        if has_diverged(state):
            return state, 0.0
        if step < best[1]:
            best = state, step
        if step <= tolerance:
            break
    return best


class Samples:
    """A few iterates, spread evenly over a run of any length."""

    def __init__(self) -> None:
        self._kept: list[Array] = []
        self._seen, self._stride = 0, 1

    def add(self, state: State) -> None:
        if self._seen % self._stride == 0:
            self._kept.append(state.xi.astype(np.float32))
            if len(self._kept) == _SAMPLES:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._seen += 1

    def centre(self, model: Model) -> State:
        """The median, as a chaotic orbit's bursts would carry a mean far from the point that it circles."""
        return State(model, np.sort(np.column_stack(self._kept))[:, len(self._kept) // 2])


def search(start: State, iterations: int, tolerance: float) -> Iterator[State]:
    """Fixed points near a state, stable or not: one by extrapolation, and one after damping."""
    later = extrapolated(start)
    point, step = settle(later, 3 * iterations // 5, tolerance)
    if tolerance < step < NEARLY_SETTLED:
        point, step = min((point, step), settle(later, iterations, tolerance), key=lambda found: found[1])
    if step <= SETTLED:
        yield point
    point, step = settle(iterates(start, "layered", _SEARCH_DAMPING), iterations // 5, NEARLY_SETTLED)
    if not has_diverged(point):
        point, step = settle(extrapolated(point), iterations // 5, tolerance)
    if step <= SETTLED:
        yield point


def equilibrium(
    model: Model, iterations: int = 500, *, schedule: str = "layered", damping: float = 1.0
) -> Equilibrium:
    """The fixed point that BP reaches from zero or, if it does not settle, one near its orbit.

    Raises `UnavailableError`, with the reason, if none is found.

    >>> from tanner.geometry import Bonds, Model
    >>> equilibrium(Model([0.5, 0, 0], Bonds([(0, 1), (1, 2)], 1.0))).eta.round(3)
    array([0.462, 0.352, 0.268])
    """
    iterations, schedule = whole_number("iterations", iterations, 1), one_of("schedule", schedule, SCHEDULES)
    point, samples = State(model), Samples()
    later = iterates(point, schedule, real_number("damping", damping, 1e-6, 1))
    for point, step in itertools.islice(later, iterations):
        if step <= TOLERANCE or has_diverged(point):
            break
        samples.add(point)
    else:
        start = point if step < NEARLY_SETTLED else samples.centre(model)
        point = next(search(start, iterations, TOLERANCE), point)
    return Equilibrium(model, point.xi)
