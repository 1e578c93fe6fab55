"""Exact BP on one frame, in float64, followed until it settles or is seen not to."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np

from tanner.geometry.case import Case
from tanner.geometry.fixed_point import NEARLY_SETTLED, SETTLED, Equilibrium, Samples, has_diverged, search
from tanner.geometry.iteration import TOLERANCE, iterates
from tanner.geometry.model import Model
from tanner.geometry.parts import UnavailableError
from tanner.geometry.state import State
from tanner.simd import Array

WINDOW = 50
"""The last iterations, over which an orbit is described."""
_MANY_EDGES = 5000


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

    @property
    def iterations(self) -> int:
        return len(self.history.steps) - 1


class _Trace(NamedTuple):
    history: History
    last: State
    diverged: bool
    flipping_bits: Array
    samples: Samples


def _trace(case: Case, start: State, schedule: str, iterations: int, watched: Array) -> _Trace:
    bits, rows, samples = start.llr < 0, [], Samples()
    last_flip = np.full(len(bits), -WINDOW)
    run = itertools.chain([(start, np.nan)], itertools.islice(iterates(start, schedule), iterations))
    for count, (state, step) in enumerate(run):
        changed, bits = bits != (state.llr < 0), state.llr < 0
        last_flip[changed] = count
        unsatisfied = case.unsatisfied(bits.view(np.uint8))
        wrong = 0 if case.bits is None else np.count_nonzero(case.is_wrong(state.llr, bits))
        failing = 0 if unsatisfied is None else len(unsatisfied)
        rows.append((wrong, failing, np.count_nonzero(changed), step, state.llr[watched]))
        samples.add(state)
        diverged = not failing and has_diverged(state)
        if diverged or step <= _tolerance(start.model):
            break
    columns = [np.array(column) for column in zip(*rows, strict=True)]
    history = History(
        None if case.bits is None else columns[0], None if unsatisfied is None else columns[1], *columns[2:]
    )
    return _Trace(history, state, diverged, np.flatnonzero(last_flip > count - WINDOW), samples)


def _tolerance(model: Model) -> float:
    return TOLERANCE if model.edges < _MANY_EDGES else SETTLED / 10


def follow(
    case: Case, model: Model, schedule: str, iterations: int, watched: Array, *, is_lost: bool
) -> Orbit:
    """`is_lost` says that float32 BP fails. If this run succeeds, that is a chaotic orbit's luck."""
    history, last, diverged, flipping, samples = _trace(case, State(model), schedule, iterations, watched)
    step, tolerance = history.steps[-1], _tolerance(model)
    escapes = is_lost and case.is_sent(last.llr) and (diverged or step <= SETTLED)
    if (diverged or step <= SETTLED) and not escapes:
        if step > tolerance and not diverged:
            last = next(search(last, 2 * WINDOW, tolerance), last)
        return Orbit(history, last, True, flipping[:0], *_accepted(last))
    is_creeping = step < NEARLY_SETTLED and not escapes
    found, decodes = None, False
    for point in search(last if is_creeping else samples.centre(model), iterations, tolerance):
        decodes |= case.is_sent(point.llr)
        found = _accepted(point)[0] or found
        if found and (is_creeping or not found.spectrum().is_stable or not len(flipping)):
            break
    reason = None if found else "BP does not settle, and a search near its orbit found no fixed point"
    return Orbit(history, last, False, flipping, found, reason, decodes, escapes)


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
