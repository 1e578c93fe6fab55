"""Counts, and the rates and intervals that follow from them."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, overload

import scipy.special

_TAIL = 0.025
_DERIVED = ("fer", "fer_low", "fer_high", "ber", "mean_iterations")


def exact_interval(events: float, trials: int) -> tuple[float, float]:
    """The two-sided 95% interval of Clopper and Pearson. It also covers a run that stops at an error."""
    low = scipy.special.betaincinv(events, trials - events + 1, _TAIL) if events else 0
    high = scipy.special.betaincinv(events + 1, trials - events, 1 - _TAIL) if events < trials else 1
    return float(low), float(high)


@dataclasses.dataclass(frozen=True)
class Point:
    """The counts of frames 0 to `frames - 1` at one noise level. Errors count message bits."""

    noise: float
    noise_kind: str
    """`ebn0`, `esn0`, `sigma` or `p`."""
    k: int
    stop_reason: str = "running"
    """`errors`, `frames`, `max_frames`, `max_seconds` or `interrupted`."""
    frames: int = 0
    frame_errors: int = 0
    bit_errors: int = 0
    undetected_errors: int = 0
    """Frame errors in which the decoder converged, to a wrong codeword."""
    total_iterations: int = 0
    seconds: float = dataclasses.field(default=0.0, compare=False)
    failed_frames: tuple[int, ...] = ()
    """The indices of the first few frame errors, for `tanner.frame`."""
    progress: float = dataclasses.field(default=1.0, compare=False)
    """While the point runs, how near it is to its first limit, from 0 to 1."""

    def _per_frame(self, count: float) -> float:
        return count / self.frames if self.frames else math.nan

    @property
    def fer(self) -> float:
        return self._per_frame(self.frame_errors)

    @property
    def fer_low(self) -> float:
        """The lower end of the exact 95% interval."""
        return exact_interval(self.frame_errors, self.frames)[0]

    @property
    def fer_high(self) -> float:
        """The upper end of the exact 95% interval: with no errors, the figure to quote."""
        return exact_interval(self.frame_errors, self.frames)[1]

    @property
    def ber(self) -> float:
        return self._per_frame(self.bit_errors / self.k)

    @property
    def mean_iterations(self) -> float:
        return self._per_frame(self.total_iterations)

    def to_dict(self) -> dict[str, Any]:
        stored = [field.name for field in dataclasses.fields(self) if field.name != "progress"]
        return {name: getattr(self, name) for name in (*stored, *_DERIVED)}

    def __repr__(self) -> str:
        fer = (
            f"fer={self.fer:.3g} [{self.fer_low:.3g}, {self.fer_high:.3g}]"
            if self.frame_errors
            else f"fer<{self.fer_high:.3g}"
        )
        counts = f"{self.frame_errors} errors in {self.frames} frames"
        return f"<Point {self.noise_kind}={self.noise:g}: {fer}, {counts}>"


@dataclasses.dataclass(frozen=True)
class Curve(Sequence[Point]):
    """A sequence of points, with the settings that they depend on."""

    points: tuple[Point, ...]
    settings: dict[str, Any]
    skipped: tuple[float, ...] = ()
    """Noise levels left out because a noisier one showed no errors."""
    interrupted: bool = False

    def __len__(self) -> int:
        return len(self.points)

    @overload
    def __getitem__(self, index: int) -> Point: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[Point, ...]: ...

    def __getitem__(self, index: int | slice) -> Point | tuple[Point, ...]:
        return self.points[index]

    def to_dict(self) -> dict[str, Any]:
        """What `tanner simulate --json` prints."""
        points = [point.to_dict() for point in self.points]
        return {
            **self.settings,
            "points": points,
            "skipped": list(self.skipped),
            "interrupted": self.interrupted,
        }
