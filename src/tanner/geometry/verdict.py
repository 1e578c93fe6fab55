"""Which verdict the evidence supports."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.ldpc import LDPCCode
from tanner.decoders.decoder import MAX_ITERATIONS, Decoder
from tanner.decoders.engine import PerThread
from tanner.decoders.result import AnyDecoder
from tanner.exact.decoder import ExactDecoder
from tanner.exact.reach import OutOfReach
from tanner.geometry.case import Attempt, Case
from tanner.geometry.graph import LiveGraph
from tanner.geometry.model import Model
from tanner.geometry.orbit import Orbit, follow
from tanner.inputs import InputError
from tanner.simd import Array

DECODED = "decoded"
CONVERGED = "converged"
TOO_FEW_ITERATIONS = "too few iterations"
ARITHMETIC = "arithmetic"
STUCK = "stuck"
OSCILLATING = "oscillating"
WRONG_CODEWORD = "wrong codeword"
UNEXPLAINED = "unexplained"
FAILURES = (TOO_FEW_ITERATIONS, ARITHMETIC, STUCK, OSCILLATING, WRONG_CODEWORD, UNEXPLAINED)

WATCHED = 6
EXACT_SECONDS = 0.1
_SMALL_SIDE = 32
_PATIENCE = {"ldpc": 500, "turbo": 150}
_LONG = 5000
_LONG_ORBIT = 150
_SUSPECTS = 30
_NEAR = 0.05
_UNSURE_LLR = 10


class Rivals:
    """A decoder, and those that it is compared with. They are built once, for any number of frames."""

    def __init__(self, decoder: AnyDecoder) -> None:
        self.decoder, self.code, self._built = decoder, decoder.code, PerThread()
        self._graph = LiveGraph(self.code) if isinstance(self.code, LDPCCode) else None
        self._out_of_reach: set[bool] = set()
        self.is_bp = type(decoder) is Decoder
        given = decoder.settings if type(decoder) is Decoder else Decoder(self.code).settings
        self.own: dict[str, Any] = {name: x for name, x in dataclasses.asdict(given).items() if name != "osd"}
        self.exact = {name: self.own[name] for name in ("schedule", "iterations", "early_stop")}
        self.schedule = given.schedule or "layered"
        self.is_exact = self.is_bp and self.build(self.exact).settings == dataclasses.replace(given, osd=None)
        usual = _PATIENCE[self.code.family]
        self.patience = min(max(usual, 2 * given.iterations), MAX_ITERATIONS)
        """The iterations that a decoder gets before more of them count as no help."""
        self.orbit_length = min(max(usual if self.code.n < _LONG else _LONG_ORBIT, given.iterations), 2000)

    def case(self, llr: ArrayLike, sent: ArrayLike | None) -> Case:
        return Case(self.code, self._graph, llr, sent)

    def optimal(self, case: Case) -> Attempt | None:
        """The maximum-likelihood decoder's attempt, if it is quick."""
        are_erasures = bool((np.isinf(case.received) | (case.received == 0)).all())
        is_small = min(self.code.k, len(case.combined) - self.code.k) <= _SMALL_SIDE
        if are_erasures in self._out_of_reach or not (is_small or are_erasures):
            return None
        try:
            return case.attempt(
                self._built.get("ml", lambda: ExactDecoder(self.code, "ml", max_seconds=EXACT_SECONDS))
            )
        except OutOfReach:
            self._out_of_reach.add(are_erasures)
        except InputError:
            pass  # the certain bits fit no codeword
        return None

    def build(self, settings: dict[str, Any]) -> Decoder:
        return self._built.get(tuple(settings.items()), lambda: Decoder(self.code, **settings))


class Evidence:
    """The experiments on one frame. Each is made when it is first needed."""

    def __init__(self, rivals: Rivals, llr: ArrayLike, sent: ArrayLike | None) -> None:
        self.rivals, self.case = rivals, rivals.case(llr, sent)
        self.own = self.case.attempt(rivals.decoder)
        unsatisfied = self.own.errors.unsatisfied_checks
        if self.own.succeeded and rivals.is_bp and unsatisfied is not None and len(unsatisfied):
            # Only parity bits are wrong, but the decoder reports a failure, and that has a cause.
            self.case.wants_codeword = True
            self.own = dataclasses.replace(self.own, succeeded=False)

    def _try(self, settings: dict[str, Any], **changes: Any) -> Attempt:
        return self.case.attempt(self.rivals.build(settings | changes))

    def _persist(self, settings: dict[str, Any]) -> Attempt:
        """The same decoder with many more iterations."""
        limit = self.rivals.patience
        settings = settings | {"early_stop": True}
        result = self._try(settings, iterations=limit)
        if result.converged and not result.succeeded and self.case.code.family == "turbo":
            settings["early_stop"] = False  # a turbo decoder can only guess that it is done
            result = self._try(settings, iterations=limit)
        if not result.succeeded or result.iterations < limit:
            return result
        # Nothing stopped it, so it may have been right for long, or only be passing by.
        shortest = None
        while limit > max(self.own.iterations, 1):
            limit //= 2
            shorter = self._try(settings, iterations=limit)
            if not shorter.succeeded:
                break
            shortest = shorter
        return shortest or dataclasses.replace(result, succeeded=result.converged)

    @functools.cached_property
    def exact(self) -> Attempt:
        """Exact BP, with the decoder's schedule and iterations."""
        return self.own if self.rivals.is_exact else self._try(self.rivals.exact)

    @functools.cached_property
    def longer(self) -> Attempt:
        return self._persist(self.rivals.own) if self.rivals.is_bp else self.own

    @functools.cached_property
    def exact_longer(self) -> Attempt:
        return self.longer if self.rivals.is_exact else self._persist(self.rivals.exact)

    @functools.cached_property
    def model(self) -> Model:
        return self.case.model()

    @functools.cached_property
    def orbit(self) -> Orbit:
        rivals, watched = self.rivals, self.suspects[:WATCHED]
        is_lost = not (self.own.succeeded or self.exact.succeeded or self.exact_longer.succeeded)
        lost_at = self.exact_longer.llr.astype(np.float64) if is_lost else None
        return follow(self.case, self.model, rivals.schedule, rivals.orbit_length, watched, lost_at)

    @functools.cached_property
    def suspects(self) -> Array:
        """The wrong bits, worst first. Without the sent word: a guess from the unsatisfied checks."""
        errors, sureness = self.own.errors, np.where(self.case.is_live, np.abs(self.own.llr), np.inf)
        if errors.wrong_bits is not None:
            return errors.wrong_bits[np.argsort(-sureness[errors.wrong_bits], kind="stable")]
        if self.own.converged or len(errors.undecided_bits):
            return errors.undecided_bits
        if errors.unsatisfied_checks is None or not len(errors.unsatisfied_checks):
            least = np.argsort(sureness, kind="stable")[:_SUSPECTS]
            return least[sureness[least] < _UNSURE_LLR]
        if len(mending := self.case.only_mending(errors.unsatisfied_checks)):
            return mending
        rows = self.model.by_member(np.ones(self.model.edges))[errors.unsatisfied_checks].tocoo()
        order = np.lexsort((sureness[rows.col], rows.row))
        weakest = np.unique(rows.col[order][np.diff(rows.row[order], prepend=-1) > 0])
        return np.asarray(weakest[np.argsort(sureness[weakest], kind="stable")], np.int64)

    @functools.cached_property
    def verdict(self) -> str:
        own, has_sent = self.own, self.case.message is not None
        if own.succeeded:
            return DECODED if has_sent else CONVERGED
        if own.is_as_likely:
            return WRONG_CODEWORD
        if self.exact.succeeded:
            # A decoder of the user's own need not say whether it converged.
            agrees = not self.rivals.is_bp and np.array_equal(own.message, self.exact.message)
            return CONVERGED if agrees else ARITHMETIC
        if self.longer.succeeded and self.longer.iterations > own.iterations:
            return TOO_FEW_ITERATIONS
        if self.exact_longer.succeeded and not self.rivals.is_exact:
            return ARITHMETIC
        if self.wrong_codeword:
            return WRONG_CODEWORD
        return self._verdict_of_orbit()

    @property
    def wrong_codeword(self) -> Attempt | None:
        """The decoder's own attempt, or else exact BP's longer one, if it ends in a wrong codeword."""
        if self.own.distance is not None:
            return self.own
        return None if self.own.succeeded or self.exact_longer.distance is None else self.exact_longer

    def _verdict_of_orbit(self) -> str:
        orbit = self.orbit
        point = orbit.equilibrium
        if point is None:
            return UNEXPLAINED
        # A layered LDPC decoder can creep into a point that is unstable under flooding.
        gap = np.abs(point.eta - np.tanh(self.exact_longer.llr / 2))[self.case.is_live].max()
        has_other_schedule = self.rivals.schedule == "layered" and not self.model.is_turbo
        if orbit.has_settled or (gap < _NEAR and (has_other_schedule or point.spectrum().is_stable)):
            return UNEXPLAINED if self.case.is_sent(point.llr) else STUCK
        return UNEXPLAINED if point.spectrum().is_stable else OSCILLATING
