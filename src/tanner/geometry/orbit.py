"""Exact BP on one frame, in float64, followed until it settles or is seen not to."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np

from tanner.geometry.case import SMALL_SET, Case, Errors
from tanner.geometry.fixed_point import (
    NEARLY_SETTLED,
    SETTLED,
    Equilibrium,
    Samples,
    has_diverged,
    search,
    settle,
)
from tanner.geometry.iteration import TOLERANCE, iterates
from tanner.geometry.model import Model
from tanner.geometry.parts import UnavailableError
from tanner.geometry.state import State
from tanner.simd import Array

WINDOW = 50
"""The last iterations, over which an orbit is described."""
_MANY_EDGES = 5000
_LEAST_VISITS = 3


class History(NamedTuple):
    """One row for the channel alone, and one for each iteration."""

    wrong_bits: Array | None
    unsatisfied_checks: Array | None
    changed_bits: Array
    steps: Array
    """The largest move of a message."""
    llr: Array
    """The posterior of each of the explanation's first suspect bits."""


@dataclasses.dataclass(frozen=True, eq=False)
class Orbit:
    history: History
    last: State
    has_settled: bool
    flipping_bits: Array
    """Those whose decision changed in the last 50 iterations, if it has not settled."""
    equilibrium: Equilibrium | None
    """Where it settled or, failing that, a fixed point near its orbit."""
    reason: str | None
    """Why there is no equilibrium."""
    damping_decodes: bool = False
    """The search for a fixed point ended in the sent message."""
    escapes: bool = False
    """It wandered, and then found the sent message, which the same run in float32 did not."""
    returns_to: Errors | None = None
    """The errors that it keeps coming back to, between bursts of others."""

    @property
    def iterations(self) -> int:
        return len(self.history.steps) - 1


class _Trace(NamedTuple):
    history: History
    last: State
    diverged: bool
    flipping_bits: Array
    samples: Samples
    calmest: State | None
    """The state with the fewest unsatisfied checks, if the last iterations return to it."""


def _trace(case: Case, start: State, schedule: str, iterations: int, watched: Array) -> _Trace:
    bits, rows, samples = start.llr < 0, [], Samples()
    last_flip, calmest, fewest, visits = np.full(len(bits), -WINDOW), start, (SMALL_SET + 1, 0), 0
    run = itertools.chain([(start, np.nan)], itertools.islice(iterates(start, schedule), iterations))
    for count, (state, step) in enumerate(run):
        changed, bits = bits != (state.llr < 0), state.llr < 0
        last_flip[changed] = count
        unsatisfied = case.unsatisfied(bits.view(np.uint8))
        wrong = 0 if case.bits is None else np.count_nonzero(case.is_wrong(state.llr, bits))
        failing = 0 if unsatisfied is None else len(unsatisfied)
        rows.append((wrong, failing, np.count_nonzero(changed), step, state.llr[watched]))
        samples.add(state)
        if count > iterations - WINDOW and failing and (failing, wrong) < fewest:
            calmest, fewest, visits = state, (failing, int(wrong)), 0
        visits += (failing, wrong) == fewest and np.array_equal(bits, calmest.llr < 0)
        diverged = not failing and has_diverged(state)
        if diverged or step <= _tolerance(start.model):
            break
    columns = [np.array(column) for column in zip(*rows, strict=True)]
    history = History(
        None if case.bits is None else columns[0], None if unsatisfied is None else columns[1], *columns[2:]
    )
    flipping = np.flatnonzero(last_flip > count - WINDOW)
    returns = visits >= _LEAST_VISITS and fewest[0] <= SMALL_SET
    return _Trace(history, state, diverged, flipping, samples, calmest if returns else None)


def _tolerance(model: Model) -> float:
    return TOLERANCE if model.edges < _MANY_EDGES else SETTLED / 10


def follow(
    case: Case, model: Model, schedule: str, iterations: int, watched: Array, lost_at: Array | None
) -> Orbit:
    """`lost_at` holds the last posteriors of exact BP in float32, if that fails."""
    history, last, diverged, flipping, samples, calmest = _trace(
        case, State(model), schedule, iterations, watched
    )
    step, tolerance = history.steps[-1], _tolerance(model)
    has_settled = diverged or step <= SETTLED
    escapes = has_settled and lost_at is not None and case.is_sent(last.llr)
    if has_settled and not escapes:
        if step > tolerance and not diverged:
            last = next(search(last, 2 * WINDOW, tolerance), last)
        return Orbit(history, last, True, flipping[:0], *_accepted(last))
    if escapes and lost_at is not None and (trap := _trap(model, schedule, lost_at)):
        return Orbit(history, last, False, flipping, trap, None, escapes=True)
    is_creeping = step < NEARLY_SETTLED and not escapes
    starts = [last] if is_creeping else [samples.centre(model), *filter(None, [calmest])]
    found, decodes = None, False
    for point in itertools.chain.from_iterable(search(start, iterations, tolerance) for start in starts):
        decodes |= case.is_sent(point.llr)
        found = _accepted(point)[0] or found
        if found and (is_creeping or not found.spectrum().is_stable or not len(flipping)):
            break
    reason = None if found else "BP does not settle, and a search near its orbit found no fixed point"
    returns_to = case.errors(calmest.llr) if calmest and len(flipping) else None
    return Orbit(history, last, False, flipping, found, reason, decodes, escapes, returns_to)


def _trap(model: Model, schedule: str, llr: Array) -> Equilibrium | None:
    """The fixed point that holds these posteriors. Near the cap, float32 can find one that float64 misses."""
    with np.errstate(invalid="ignore"):
        theta = np.nan_to_num(llr / 2 - model.h, posinf=0, neginf=0)
    start = State(
        model, (theta / np.maximum(model.degrees, 1))[model.variables].clip(-model.limits, model.limits)
    )
    point = settle(iterates(start, schedule), WINDOW, _tolerance(model))[0]
    return _accepted(point)[0] if np.array_equal(point.llr < 0, llr < 0) else None


def _accepted(state: State) -> tuple[Equilibrium | None, str | None]:
    try:
        return Equilibrium(state.model, state.xi), None
    except UnavailableError as error:
        return None, str(error)


def iterations_to_decode(case: Case, model: Model, schedule: str, most: int) -> int | None:
    for count, (state, step) in enumerate(itertools.islice(iterates(State(model), schedule), most), 1):
        if case.is_sent(state.llr):
            return count
        if step <= SETTLED:
            break
    return None
