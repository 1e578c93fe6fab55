"""Ways to reach a fixed point: BP itself, damping, the double loop, and extrapolation."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from tanner.geometry.model import Model
from tanner.geometry.parts import log_partition
from tanner.geometry.state import State
from tanner.inputs import InputError, one_of, real_number, whole_number
from tanner.simd import Array

SCHEDULES = ("layered", "flooding")
TOLERANCE = 1e-12
MOST_KEPT = 200_000_000
_MEMORY = 40
_MEMORY_VALUES = 600_000
_MOST_INNER_STEPS = 200


@dataclasses.dataclass(frozen=True, eq=False)
class Trajectory:
    """Every iterate of a run, starting with its first."""

    model: Model
    xi: Array
    """Indexed by [iteration, edge]."""
    steps: Array
    """The size of each iteration's step, before damping."""
    converged: bool
    free_energies: Array | None = None
    """For the double loop, the Bethe free energy after each outer step."""

    @property
    def last(self) -> State:
        return State(self.model, self.xi[-1])

    @property
    def llr(self) -> Array:
        """The posterior LLRs, indexed by [iteration, variable]."""
        return np.array([State(self.model, xi).llr for xi in self.xi])


def step_size(old: Array, new: Array) -> float:
    """The largest change of a message, relative to the largest message if that is beyond 1."""
    return float(np.abs(new - old).max(initial=0) / max(new.max(initial=1), -new.min(initial=-1)))


def iterates(start: State, schedule: str, damping: float = 1.0) -> Iterator[tuple[State, float]]:
    """Each later state of BP, with the size of the undamped step."""
    state = start
    while True:
        new = state.renewed(schedule)
        step = step_size(state.xi, new.xi)
        state = new if damping == 1 else State(state.model, state.xi + damping * (new.xi - state.xi))
        yield state, step


def _record(
    start: State, later: Iterator[tuple[State, float]], iterations: int, tolerance: float
) -> Trajectory:
    tolerance = real_number("tolerance", tolerance, 0)
    xi, steps = [start.xi], []
    for state, step in itertools.islice(later, whole_number("iterations", iterations)):
        xi.append(state.xi)
        steps.append(step)
        if step <= tolerance:
            break
        if len(xi) * len(start.xi) > MOST_KEPT:
            raise InputError(
                f"the trajectory is past the limit of {MOST_KEPT:,} messages after {len(steps):,} iterations"
            )
    return Trajectory(start.model, np.array(xi), np.array(steps), bool(steps) and steps[-1] <= tolerance)


def iterate(
    model: Model,
    iterations: int = 500,
    *,
    schedule: str = "layered",
    damping: float = 1.0,
    start: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
) -> Trajectory:
    """Run BP, ξ_r ← π(p_r(ζ_r)) - ζ_r, until no message moves by `tolerance`.

    Args:
        schedule: `layered` takes the members in turn, as a turbo decoder does. `flooding` takes all at once.
        damping: α in ξ ← ξ + α (new - ξ), once per iteration. 1 is no damping.
        start: The first messages: zeros by default.

    >>> from tanner.geometry import Bonds, Model
    >>> run = iterate(Model([0.5, 0, 0], Bonds([(0, 1), (1, 2)], 1.0)))
    >>> run.converged, run.last.eta.round(3)
    (True, array([0.462, 0.352, 0.268]))
    """
    first = State(model, start)
    later = iterates(first, one_of("schedule", schedule, SCHEDULES), real_number("damping", damping, 1e-6, 1))
    return _record(first, later, iterations, tolerance)


def extrapolated(start: State) -> Iterator[tuple[State, float]]:
    """Anderson's acceleration of BP. It also converges to unstable fixed points, which BP leaves."""
    model, state = start.model, start
    memory = min(max(_MEMORY_VALUES // (model.edges + 1), 12), _MEMORY)
    targets, residuals = np.zeros((2, memory, model.edges))
    gram = np.zeros((memory, memory))
    for count in itertools.count():
        new = state.renewed().xi
        yield state, step_size(state.xi, new)
        slot, used = count % memory, min(count + 1, memory)
        targets[slot], residuals[slot] = (state.xi + new) / 2, new - state.xi
        gram[slot] = gram[:, slot] = residuals @ residuals[slot]
        held = gram[:used, :used]
        weights = np.linalg.solve(held + np.diag(1e-10 * held.diagonal() + 1e-100), np.ones(used))
        state = State(model, (weights / weights.sum() @ targets[:used]).clip(-model.limits, model.limits))


def double_loop(model: Model, iterations: int = 2000, *, tolerance: float = 1e-10) -> Trajectory:
    """Descend the Bethe free energy to a fixed point of BP, also where BP itself oscillates.

    The inner loop meets the m-condition: it minimises the convex Σ φ_r(ζ_r), given the sum of the ζ_r that
    the e-condition asks for at the present θ. The outer loop moves θ to the members' common projection.

    >>> from tanner.geometry import Bonds, Model
    >>> run = double_loop(Model([0.5, 0, 0], Bonds([(0, 1), (1, 2)], 1.0)))
    >>> run.converged, run.last.eta.round(3)
    (True, array([0.462, 0.352, 0.268]))
    """
    start, energies = State(model), list[float]()
    run = _record(start, _outer_steps(model, energies), iterations, tolerance)
    return dataclasses.replace(run, free_energies=np.array(energies))


def _outer_steps(model: Model, energies: list[float]) -> Iterator[tuple[State, float]]:
    degrees = np.maximum(model.degrees, 1)
    theta, zeta, step = np.zeros(len(model.h)), np.zeros(model.edges), 1.0
    while True:
        zeta = zeta + (((degrees - 1) * theta - model.total(zeta)) / degrees)[model.variables]
        inner = _inner_loop(_Inner(model, zeta), step / 1000)
        zeta, theta = inner.zeta, inner.theta
        energies.append(inner.free_energy())
        state = State(model, inner.xi)
        step = step_size(state.xi, state.renewed("flooding").xi)
        yield state, step


class _Inner:
    """The partial models at free coordinates ζ."""

    def __init__(self, model: Model, zeta: Array) -> None:
        self.model, self.zeta, h = model, zeta, model.h[model.variables]
        self.xi = model.messages(h + zeta).clip(-model.limits, model.limits)
        self.theta = model.total(zeta + self.xi) / np.maximum(model.degrees, 1)
        self.disagreement = self.theta[model.variables] - zeta - self.xi
        self.objective = log_partition(h, zeta).sum() + model.log_gains(h + zeta).sum()

    def free_energy(self) -> float:
        model = self.model
        eta = np.tanh(model.h + self.theta)
        entropies = log_partition(model.h, self.theta) - eta * self.theta
        return float(eta[model.variables] @ self.zeta - self.objective + (model.degrees - 1) @ entropies)


def _inner_loop(point: _Inner, tolerance: float) -> _Inner:
    """Moving each projection towards their mean keeps Σ ζ_r and descends, if the step is short enough."""
    length = 1.0
    for _ in range(_MOST_INNER_STEPS):
        if np.abs(point.disagreement).max(initial=0) <= tolerance:
            break
        trial = _Inner(point.model, point.zeta + length * point.disagreement)
        gain, rounding = point.objective - trial.objective, 1e-13 * (1 + abs(point.objective))
        is_closer = np.linalg.norm(trial.disagreement) < np.linalg.norm(point.disagreement)
        if gain > rounding or (gain >= -rounding and is_closer):
            point, length = trial, min(1.0, 1.1 * length) if is_closer else 0.7 * length
        elif length < 1e-3:
            break
        else:
            length /= 2
    return point
