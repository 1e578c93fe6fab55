"""Chooses the cheapest exact method for each frame, and runs it."""

import functools
import math
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from tanner.codes.linear import LinearCode
from tanner.exact import enumeration
from tanner.exact.elimination import Elimination
from tanner.exact.enumeration import Enumeration
from tanner.exact.marginals import Marginals
from tanner.exact.reach import ALTERNATIVE, OutOfReach, too_slow
from tanner.exact.trellis import MinimalTrellis
from tanner.inputs import InputError, one_of, real_number
from tanner.simd import Array

type Method = Enumeration | MinimalTrellis | Elimination
METHODS = (Enumeration.name, MinimalTrellis.name, Elimination.name)
_LOG2_TRIVIAL_SECONDS = math.log2(4e-6)  # below this, nothing repays its planning
_TIE = 1e-12  # a posterior LLR this small is rounding error
_planning = threading.Lock()


@functools.lru_cache(maxsize=8)
def _planned(code: LinearCode, method: str | None, max_seconds: float) -> Method:
    if method == Elimination.name:
        return Elimination(code, max_seconds)
    log2_listing = enumeration.log2_seconds(code)
    can_list = enumeration.fits(code) and log2_listing <= math.log2(max_seconds)
    try:
        if method == MinimalTrellis.name:
            return MinimalTrellis(code, max_seconds)
        if method is None and not (can_list and log2_listing <= _LOG2_TRIVIAL_SECONDS):
            trellis = MinimalTrellis(code, max_seconds)
            if not can_list or math.log2(trellis.seconds) < log2_listing:
                return trellis
    except OutOfReach as reason:
        if method or not can_list:
            raise OutOfReach(f"{code.code.name} is past exact decoding: {reason}; {ALTERNATIVE}") from None
    if not can_list:
        fits = enumeration.fits(code)
        need = f"takes {too_slow(log2_listing, max_seconds)}" if fits else "needs too much memory"
        raise OutOfReach(f"listing 2^{code.code.k} codewords {need}: leave the method to tanner")
    return Enumeration(code)


def _quiet() -> Any:
    """Infinite costs and underflows are part of the arithmetic."""
    return np.errstate(all="ignore")


class Solver:
    """Exact marginals of one code's columns. Plans are made when first needed, and shared between solvers."""

    def __init__(self, code: LinearCode, method: str | None, max_seconds: float) -> None:
        self.code = code
        self._method = None if method is None else one_of("method", method, METHODS)
        self._max_seconds = real_number("max_seconds", max_seconds, 1e-9, 1e6)
        self._plans: dict[str | None, Method] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.code, self._method, self._max_seconds)

    def method(self, erasures: bool) -> Method:
        """The method for frames whose LLRs are all 0 or infinite, or for the others."""
        name = self._method
        if name == Elimination.name and not erasures:
            raise InputError("elimination decodes only erasures, so every LLR must be 0, inf or -inf")
        if name is None and erasures and enumeration.log2_seconds(self.code) > _LOG2_TRIVIAL_SECONDS:
            name = Elimination.name
        if name not in self._plans:
            with _planning:
                self._plans[name] = _planned(self.code, name, self._max_seconds)
        return self._plans[name]

    def _batches(self, llr: Array) -> Iterator[tuple[Method, Array]]:
        is_erasures = ((llr == 0) | np.isinf(llr)).all(axis=1)
        for erasures in False, True:
            if len(frames := np.flatnonzero(is_erasures == erasures)):
                method = self.method(erasures)
                for first in range(0, len(frames), method.batch):
                    yield method, frames[first : first + method.batch]

    def marginals(self, llr: Array) -> Marginals:
        """For float64 LLRs of shape (frames, columns)."""
        found = Marginals.empty(*llr.shape)
        with _quiet():
            for method, frames in self._batches(llr):
                found.put(frames, _checked(method.marginals(llr[frames], False), frames))
        found.llr[np.abs(found.llr) < _TIE] = 0
        np.maximum(found.entropy, 0, out=found.entropy)
        return found

    def best_words(self, llr: Array) -> tuple[Array, Array]:
        """A most likely codeword for each frame, and the max-log LLRs: 0 where such words differ."""
        words, margins = np.empty(llr.shape, np.uint8), np.empty(llr.shape)
        with _quiet():
            for method, frames in self._batches(llr):
                if isinstance(method, Elimination):
                    found, words[frames] = method.solve(llr[frames])
                    margins[frames] = _checked(found, frames).llr
                else:
                    margins[frames] = _checked(method.marginals(llr[frames], True), frames).llr
                    words[frames] = self._break_ties(method, llr[frames], margins[frames]) < 0
        return words, margins

    def _break_ties(self, method: Method, llr: Array, margins: Array) -> Array:
        """Make the first undecided message bit 0 and decode again, until one word is left."""
        positions = self.code.code.message_positions
        llr, margins = llr.copy(), margins.copy()
        while len(tied := np.flatnonzero((margins[:, positions] == 0).any(axis=1))):
            column = positions[(margins[tied][:, positions] == 0).argmax(axis=1)]
            llr[tied, column] = np.inf
            margins[tied] = method.marginals(llr[tied], True).llr
        return margins


def _checked(found: Marginals, frames: Array) -> Marginals:
    if (impossible := np.isnan(found.log_weight)).any():
        raise InputError(f"in frame {frames[impossible][0]}, the certain bits (LLR ±inf) fit no codeword")
    return found
