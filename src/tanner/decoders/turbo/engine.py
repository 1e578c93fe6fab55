"""Chooses the arithmetic and the lanes for a turbo code, and runs them."""

import numpy as np

from tanner.codes.turbo import TurboCode
from tanner.decoders.engine import Buffers, Engine, NewArrays, PerThread, Settings
from tanner.decoders.mapping import Scatter, reject_nan
from tanner.decoders.result import Decoded
from tanner.decoders.turbo.arithmetic import (
    TRUSTED_LLR,
    Arithmetic,
    Logarithms,
    MaxLogFloat,
    MaxLogInt8,
    Probabilities,
)
from tanner.decoders.turbo.lanes import Lanes, Outputs, choose_gains, decode_frames
from tanner.inputs import InputError
from tanner.simd import VECTOR_BYTES, Array

ARITHMETICS: dict[tuple[str, str], Arithmetic] = {
    ("log-map", "float32"): Probabilities(),
    ("max-log-map", "float32"): MaxLogFloat(),
    ("max-log-map", "int8"): MaxLogInt8(),
}
_NARROW_BYTES = 16
_BATCH_VALUES = 1 << 18
_MOST_BATCH_VALUES = 1 << 25


def _loudness(rate: float) -> float:
    """The mean |LLR| at which a code of this rate starts to work, relative to rate 1/3, within int8's range."""
    return float(np.interp(rate, [1 / 6, 1 / 3, 1 / 2, 3 / 4], [0.6, 1, 1.4, 2]))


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
        self._arithmetic = ARITHMETICS[settings.algorithm, settings.precision]
        # Repeats are added up in the order in which they first come, which keeps a circular buffer's runs long.
        _, first, which = np.unique(code.transmitted, return_index=True, return_inverse=True)
        self._positions = code.transmitted[np.sort(first)]
        self._repeats = None
        if len(first) < code.n:
            self._repeats = Scatter.of(np.argsort(np.argsort(first))[which], code.known)
        self._loudness = _loudness(code.k / len(first))
        lanes = VECTOR_BYTES // np.dtype(self._arithmetic.dtype).itemsize
        self.batch = min(max(64, _BATCH_VALUES // code.n // 64 * 64), max(1, _MOST_BATCH_VALUES // code.n))

    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        received, settings, arithmetic = llr, self._settings, self._arithmetic
        if self._repeats is not None:
            llr = self._repeats.apply(
                llr, results.take("combined", (len(llr), len(self._positions)), np.float32)
            )
        if not settings.iterations:
            reject_nan(received, llr)
            channel = self._systematic(llr)
            nothing = np.zeros(len(llr), np.int32)
            return Decoded(
                (channel < 0).view(np.uint8), nothing != 0, nothing, None, channel if soft else None
            )
        narrow = len(llr) * np.dtype(arithmetic.dtype).itemsize <= _NARROW_BYTES
        width = _NARROW_BYTES if narrow else VECTOR_BYTES
        out = self._outputs(arithmetic, len(llr), 2 * settings.iterations, soft, results)
        finite = self._run(arithmetic, width, llr, out, settings.early_stop)
        if not finite:
            reject_nan(received, llr)
        posteriors = arithmetic.to_llr(out.beliefs, out.gains) if soft else None
        if isinstance(arithmetic, Probabilities):
            if posteriors is not None:
                self._extend_range(width, llr, out, posteriors)
            if out.lost.any():
                self._decode_lost(width, llr, out, posteriors)
        if posteriors is not None and not finite:
            channel = self._systematic(llr)
            np.copyto(posteriors, channel, where=np.isinf(channel))
        return Decoded(out.message, out.converged, (out.passes + 1) // 2, None, posteriors)

    def _systematic(self, llr: Array) -> Array:
        mother = np.zeros((len(llr), self._code.mother_length), np.float32)
        mother[:, self._positions] = llr
        return mother.take(self._code.message_positions, axis=1)

    def _outputs(
        self, arithmetic: Arithmetic, frames: int, passes: int | Array, soft: bool, results: Buffers
    ) -> Outputs:
        out = Outputs(
            results.take("message", (frames, self._code.k), np.uint8),
            results.take("converged", (frames,), np.bool_),
            results.take("passes", (frames,), np.int32),
            results.take("lost", (frames,), np.bool_),
            np.ones(frames, np.float32),
            np.empty((frames if soft else 0, self._code.k), arithmetic.dtype),
        )
        out.passes[:] = passes
        return out

    def _run(self, arithmetic: Arithmetic, width: int, llr: Array, out: Outputs, early_stop: bool) -> bool:
        lanes = width // np.dtype(arithmetic.dtype).itemsize
        work = self._memory.get(
            (type(arithmetic), lanes), lambda: Lanes.make(self._code, self._positions, arithmetic, lanes)
        )
        if arithmetic.has_gain:
            choose_gains(llr, self._loudness, work.sample, out.gains)
        return decode_frames(work, llr, out, self._settings.scale, early_stop)

    def _decode_lost(self, width: int, llr: Array, out: Outputs, posteriors: Array | None) -> None:
        """Decode again, in logarithms, the frames whose probabilities did not fit a float."""
        frames, settings = np.flatnonzero(out.lost), self._settings
        again = self._outputs(
            Logarithms(), len(frames), 2 * settings.iterations, posteriors is not None, NewArrays()
        )
        self._run(Logarithms(), width, llr[frames], again, settings.early_stop)
        out.message[frames], out.converged[frames], out.passes[frames] = (
            again.message,
            again.converged,
            again.passes,
        )
        if posteriors is not None:
            posteriors[frames] = again.beliefs

    def _extend_range(self, width: int, llr: Array, out: Outputs, posteriors: Array) -> None:
        """Find the size of each posterior that is too large for a probability, from the same passes in logarithms."""
        large = abs(posteriors) > TRUSTED_LLR
        frames = np.flatnonzero(large.any(axis=1) & ~out.lost)
        if len(frames):
            again = self._outputs(Logarithms(), len(frames), out.passes[frames], True, NewArrays())
            self._run(Logarithms(), width, llr[frames], again, False)
            sizes = np.maximum(abs(again.beliefs), TRUSTED_LLR)
            posteriors[frames] = np.where(
                large[frames], np.copysign(sizes, posteriors[frames]), posteriors[frames]
            )
