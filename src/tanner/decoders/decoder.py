"""The public decoder."""

import dataclasses
import pkgutil

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.decoders.engine import Engine, NewArrays, Settings
from tanner.decoders.result import AnyDecoder, Decoded
from tanner.inputs import InputError, frames_of, one_of, real_number, whole_number
from tanner.simd import Array

MAX_ITERATIONS = 1_000_000
MAX_OSD = 8
_OSD_ENGINE = "tanner.decoders.osd:OrderedStatistics"
_ENGINES = {
    "ldpc": "tanner.decoders.ldpc.engine:LDPCEngine",
    "turbo": "tanner.decoders.turbo.engine:TurboEngine",
}


class Decoder:
    """A belief-propagation decoder. The defaults are exact, and threads can share one decoder.

    Args:
        algorithm: `sum-product` (the default) or `min-sum`.
        schedule: `layered` (the default) or `flooding`.
        iterations: The most that a frame gets: 50 by default. With 0 the channel alone decides.
        scale: Min-sum sends `max(scale * minimum - offset, 0)`.
        offset: In LLR units, at every precision.
        precision: `float32`, or `int8` with min-sum.
        early_stop: Stop each frame once it has converged.
        osd: Give each frame that does not converge to ordered-statistics decoding of this order, such as 2.
            It returns the most likely codeword that it finds; the soft output stays BP's.

    >>> import tanner
    >>> code = tanner.LDPCCode([[1, 1, 1]])
    >>> out = Decoder(code, iterations=1).decode([1, 2, -0.5], soft=True)
    >>> out.codeword, out.llr.round(2)
    (array([0, 0, 0], dtype=uint8), array([0.62, 1.77, 0.24], dtype=float32))
    """

    def __init__(
        self,
        code: Code,
        algorithm: str | None = None,
        *,
        schedule: str | None = None,
        iterations: int | None = None,
        scale: float = 1.0,
        offset: float = 0.0,
        precision: str = "float32",
        early_stop: bool = True,
        osd: int | None = None,
    ) -> None:
        if not isinstance(code, Code):
            raise InputError(
                f"expected a code, such as tanner.code(...) returns, not a {type(code).__name__}"
            )
        family: type[Engine] = pkgutil.resolve_name(_ENGINES[code.family])
        if schedule is not None and not family.schedules:
            raise InputError(f"the decoder of {code.name} has no choice of schedule")
        if family.schedules:
            schedule = one_of(
                "schedule", family.schedules[0] if schedule is None else schedule, family.schedules
            )
        self.code = code
        self.settings = Settings(
            one_of("algorithm", family.algorithms[0] if algorithm is None else algorithm, family.algorithms),
            schedule,
            whole_number(
                "iterations",
                family.default_iterations if iterations is None else iterations,
                0,
                MAX_ITERATIONS,
            ),
            real_number("scale", scale, 0.1, 1),
            real_number("offset", offset, 0, 100),
            one_of("precision", precision, ("float32", "int8")),
            bool(early_stop),
            None if osd is None else whole_number("osd", osd, 0, MAX_OSD),
        )
        if osd is None:
            self.engine = family(code, self.settings)
        else:
            self.engine = pkgutil.resolve_name(_OSD_ENGINE)(code, self.settings, family)

    def decode(self, llr: ArrayLike, soft: bool = False) -> Decoded:
        """Decode LLRs, log P(0)/P(1), of shape (..., n). With `soft`, also return the posterior LLRs."""
        frames = as_llr(llr, self.code.n)
        return self.engine.decode(frames.reshape(-1, self.code.n), soft, NewArrays()).reshaped(
            frames.shape[:-1]
        )

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in dataclasses.asdict(self.settings).items())
        return f"Decoder({self.code!r}, {settings})"


def signed_frames(llr: ArrayLike, n: int) -> Array:
    frames = frames_of("llr", llr, n)
    if frames.dtype.kind in "bu":
        raise InputError(
            f"llr must be signed, not {frames.dtype.name}: for hard bits b, pass size * (1 - 2.0 * b)"
        )
    return frames


def as_llr(llr: ArrayLike, n: int) -> Array:
    """`llr` as contiguous float32 frames. Values past that type's range become infinite."""
    frames = signed_frames(llr, n)
    if frames.dtype == np.float32:
        return np.ascontiguousarray(frames)
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(frames, np.float32)


def as_decoder(subject: Code | AnyDecoder) -> AnyDecoder:
    """A bare code gets the default decoder."""
    if isinstance(getattr(subject, "code", None), Code) and hasattr(subject, "decode"):
        return subject  # type: ignore[return-value]
    return Decoder(subject)  # type: ignore[arg-type]
