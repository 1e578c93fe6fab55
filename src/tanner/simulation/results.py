"""Counts, and the rates and intervals that follow from them."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, overload

lazy import scipy.special

import tanner
lazy from tanner.simulation.table import as_html

_TAIL = 0.025
_DERIVED = (
    "fer", "fer_low", "fer_high", "ber", "mean_iterations", "ml_bound", "ml_bound_low", "ml_bound_high",
)  # fmt: skip


def exact_interval(events: float, trials: int) -> tuple[float, float]:
    """The two-sided 95% interval of Clopper and Pearson. It also covers a run that stops at an error."""
    low = scipy.special.betaincinv(events, trials - events + 1, _TAIL) if events else 0
    high = scipy.special.betaincinv(events + 1, trials - events, 1 - _TAIL) if events < trials else 1
    return float(low), float(high)


@dataclasses.dataclass(frozen=True)
class Point:
    """The counts of frames 0 to `frames - 1` at one noise level. Errors count message bits.

    >>> point = Point(2.0, "ebn0", k=4, frames=1000)
    >>> point.fer, round(point.fer_high, 5)
    (0.0, 0.00368)
    """

    noise: float
    noise_kind: str
    """`ebn0`, `esn0`, `sigma` or `p`."""
    k: int
    stop_reason: str = "running"
    """`errors`, `frames`, `max_frames`, `max_seconds` or `interrupted`; until then, `running`."""
    frames: int = 0
    frame_errors: int = 0
    bit_errors: int = 0
    undetected_errors: int = 0
    """Frame errors in which the decoder converged, to a wrong codeword."""
    ml_errors: float = 0.0
    """Frames that ended in a codeword more likely than the sent one, given the LLRs. Ties count half."""
    total_iterations: int = 0
    seconds: float = dataclasses.field(default=0.0, compare=False)
    failed_frames: tuple[int, ...] = ()
    """The indices of the first 100 frame errors, for `tanner.frame`."""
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

    @property
    def ml_bound(self) -> float:
        """The rate of `ml_errors`. The most likely codeword is wrong at least this often."""
        return self._per_frame(self.ml_errors)

    @property
    def ml_bound_low(self) -> float:
        """The lower end of the 95% interval of `ml_bound`."""
        return exact_interval(self.ml_errors, self.frames)[0]

    @property
    def ml_bound_high(self) -> float:
        """The upper end of the 95% interval of `ml_bound`."""
        return exact_interval(self.ml_errors, self.frames)[1]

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

    def _repr_html_(self) -> str:
        return as_html(Curve((self,), {}))


@dataclasses.dataclass(frozen=True)
class Curve(Sequence[Point]):
    """A sequence of points, with the settings that they depend on.

    >>> import tanner
    >>> curve = tanner.simulate(tanner.code("regular:dv=3,dc=6,n=96"), ebn0=[1, 2], frames=100)
    >>> [point.noise for point in curve], curve.settings["algorithm"]
    ([1.0, 2.0], 'sum-product')
    """

    points: tuple[Point, ...]
    settings: dict[str, Any]
    skipped: tuple[float, ...] = ()
    """Noise levels left out because a noisier one showed no errors."""
    interrupted: bool = False
    code_fingerprint: str | None = dataclasses.field(default=None, compare=False)
    """The `fingerprint` of the code that was simulated."""
    resumed: tuple[float, ...] = dataclasses.field(default=(), compare=False)
    """Noise levels that started from saved counts."""
    save_error: str | None = dataclasses.field(default=None, compare=False)
    """Why these counts could not all be saved to `out`, if so."""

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

    def _repr_html_(self) -> str:
        return as_html(self) + tanner.plots.preview("Error rates", tanner.plots.waterfall, self)
