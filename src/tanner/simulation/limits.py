"""When a point stops."""

import dataclasses
import math
from typing import Self

from tanner.inputs import InputError, real_number, whole_number
from tanner.simulation.results import Point

DEFAULT_ERRORS = 100
_DEFAULT_BITS = 4 * 10**9
_DEFAULT_FRAMES = 10**7
_DEFAULT_SECONDS = 300
_UNLIMITED = 2**62


@dataclasses.dataclass(frozen=True)
class Limits:
    errors: int
    frames: int
    seconds: float
    is_exact: bool = False
    """The user asked for exactly this many frames."""

    @classmethod
    def of(
        cls, n: int, errors: int | None, frames: int | None, max_frames: int | None, max_seconds: float | None
    ) -> Self:
        seconds = math.inf if max_seconds is None else real_number("max_seconds", max_seconds, 0.001)
        if frames is not None:
            if errors is not None or max_frames is not None:
                raise InputError(
                    "frames runs exactly that many: to stop at errors, use max_frames in its place"
                )
            return cls(_UNLIMITED, whole_number("frames", frames, 1), seconds, is_exact=True)
        errors = whole_number("errors", DEFAULT_ERRORS if errors is None else errors, 1)
        if max_frames is not None:
            return cls(errors, whole_number("max_frames", max_frames, 1), seconds)
        if max_seconds is not None:
            return cls(errors, _UNLIMITED, seconds)
        # A cap on frames keeps the counts reproducible. The one on time is for slow decoders.
        return cls(errors, min(_DEFAULT_FRAMES, _DEFAULT_BITS // n), _DEFAULT_SECONDS)

    def progress(self, point: Point) -> float:
        return min(
            1, max(point.frame_errors / self.errors, point.frames / self.frames, point.seconds / self.seconds)
        )

    def reached(self, point: Point) -> str | None:
        """The reason to stop, if there is one."""
        if point.frame_errors >= self.errors:
            return "errors"
        if point.frames >= self.frames:
            return "frames" if self.is_exact else "max_frames"
        return "max_seconds" if point.seconds >= self.seconds and point.frames else None
