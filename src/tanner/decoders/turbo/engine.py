"""Chooses the arithmetic and the lanes for a turbo code, and runs them."""

from typing import NamedTuple

import numpy as np

from tanner.codes.base import GROUP
from tanner.codes.turbo import TurboCode
from tanner.decoders.engine import Buffers, Engine, NewArrays, PerThread, Settings
from tanner.decoders.mapping import Scatter, reject_nan
from tanner.decoders.result import Decoded
from tanner.decoders.turbo.arithmetic import (
    TRUSTED_LLR,
    Arithmetic,
    ByteCosts,
    Logarithms,
    Probabilities,
    SignedCosts,
)
from tanner.decoders.turbo.lanes import Lanes, Outputs, choose_gains, decode_frames
from tanner.inputs import InputError
from tanner.simd import VECTOR_BYTES, Array

ARITHMETICS: dict[tuple[str, str], tuple[Arithmetic, Arithmetic | None]] = {
    ("log-map", "float32"): (Probabilities(), Logarithms()),
    ("max-log-map", "float32"): (SignedCosts(), Arithmetic()),
    ("max-log-map", "int8"): (ByteCosts(), None),
}
"""The arithmetic that frames start in, and the one for those that it loses."""
_NARROW_BYTES = 16
_BATCH_VALUES = 1 << 20
_MOST_BATCH_VALUES = 1 << 25


class _Run(NamedTuple):
    """What one arithmetic made of some frames."""

    message: Array
    converged: Array
    passes: Array
    llr: Array
    """The posteriors, or nothing for each frame."""
    lost: Array
    finite: bool


def _loudness(rate: float) -> float:
    """The factor on the quantiser's gain: about 6 steps per unit of LLR, where a code starts to work."""
    return float(np.interp(rate, [1 / 6, 1 / 3, 1 / 2, 3 / 4, 1], [0.72, 1.2, 1.7, 3, 4]))


class TurboEngine(Engine):
    algorithms = tuple(dict.fromkeys(algorithm for algorithm, _ in ARITHMETICS))
    schedules = ()
    default_iterations = 8

    def __init__(self, code: TurboCode, settings: Settings) -> None:
        if (settings.algorithm, settings.precision) not in ARITHMETICS:
            raise InputError(
                f"{settings.algorithm} has no {settings.precision} form: use max-log-map, or float32"
            )
        if settings.offset:
            raise InputError("offset belongs to min-sum, and a turbo decoder has none")
        if settings.algorithm == "log-map" and settings.scale != 1:
            raise InputError("scale belongs to max-log-map, not to log-map")
        self._code, self._settings, self._memory = code, settings, PerThread()
        self._quick, self._safe = ARITHMETICS[settings.algorithm, settings.precision]
        # Repeats are added up in the order of their first coming, which keeps a circular buffer's runs long.
        _, first, which = np.unique(code.transmitted, return_index=True, return_inverse=True)
        self._positions = code.transmitted[np.sort(first)]
        self._repeats = None
        if len(first) < code.n:
            self._repeats = Scatter.of(np.argsort(np.argsort(first))[which], code.known)
        self._loudness = _loudness(code.k / len(first))
        wanted = max(GROUP, _BATCH_VALUES // code.n // GROUP * GROUP)
        self.batch = min(wanted, max(1, _MOST_BATCH_VALUES // code.n))

    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        received, settings = llr, self._settings
        if self._repeats is not None:
            llr = self._repeats.apply(llr, results.take("sums", (len(llr), len(self._positions)), np.float32))
        if not settings.iterations or not len(llr):
            self._reject_nan(received, llr)
            channel, zeros = self._systematic(llr), np.zeros(len(llr), np.int32)
            return Decoded((channel < 0).view(np.uint8), zeros != 0, zeros, None, channel if soft else None)
        itemsize = np.dtype(self._quick.dtype).itemsize
        lanes = (_NARROW_BYTES if len(llr) * itemsize <= _NARROW_BYTES else VECTOR_BYTES) // itemsize
        run = self._run(self._quick, lanes, llr, soft, results)
        if not run.finite:
            self._reject_nan(received, llr)
        if soft and isinstance(self._quick, Probabilities):
            self._size_large_posteriors(lanes, llr, run)
        if self._safe and run.lost.any():
            again = self._run(self._safe, lanes, llr[run.lost], soft, NewArrays())
            for ours, theirs in zip(run[:4], again[:4], strict=True):
                ours[run.lost] = theirs
        if soft and not run.finite:
            channel = self._systematic(llr)
            np.copyto(run.llr, channel, where=np.isinf(channel))
        return Decoded(run.message, run.converged, (run.passes + 1) // 2, None, run.llr if soft else None)

    def _reject_nan(self, received: Array, llr: Array) -> None:
        if np.isnan(llr.max(initial=0)):
            reject_nan(received, self._mother(llr))

    def _mother(self, llr: Array) -> Array:
        mother = np.zeros((len(llr), self._code.mother_length), np.float32)
        mother[:, self._positions] = llr
        return mother

    def _systematic(self, llr: Array) -> Array:
        return self._mother(llr).take(self._code.message_positions, axis=1)

    def _run(
        self,
        arithmetic: Arithmetic,
        lanes: int,
        llr: Array,
        soft: bool,
        results: Buffers,
        passes: Array | None = None,
    ) -> _Run:
        """Decode as the settings say, or for exactly these numbers of passes."""
        frames, k, settings = len(llr), self._code.k, self._settings
        work = self._memory.get(
            (type(arithmetic).__name__, lanes),
            lambda: Lanes.make(self._code, self._positions, arithmetic, lanes),
        )
        vectors, bits = -(-frames // lanes), k if soft else 0
        out = Outputs(
            results.take("message", (frames, k), np.uint8),
            np.empty(frames, np.bool_),
            np.full(frames, 2 * settings.iterations if passes is None else passes, np.int32),
            np.empty(frames, np.bool_),
            np.ones(frames, np.float32),
            np.empty((vectors, bits, lanes), arithmetic.dtype),
        )
        if arithmetic.has_gain:
            choose_gains(llr, self._loudness, work.sample, out.gains)
        finite = decode_frames(work, llr, out, settings.scale, settings.early_stop and passes is None)
        beliefs = out.beliefs.transpose(0, 2, 1).reshape(vectors * lanes, bits)[:frames]
        posteriors = arithmetic.to_llr(beliefs, out.gains) if soft else beliefs
        return _Run(out.message, out.converged, out.passes, posteriors, out.lost, finite)

    def _size_large_posteriors(self, lanes: int, llr: Array, run: _Run) -> None:
        """Where a posterior is too large for a probability, take its size from these passes in logarithms."""
        large = abs(run.llr) > TRUSTED_LLR
        frames = np.flatnonzero(large.any(axis=1) & ~run.lost)
        if len(frames):
            again = self._run(Logarithms(), lanes, llr[frames], True, NewArrays(), run.passes[frames])
            sized = np.copysign(np.maximum(abs(again.llr), TRUSTED_LLR), run.llr[frames])
            run.llr[frames] = np.where(large[frames], sized, run.llr[frames])
