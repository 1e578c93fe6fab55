"""A waterfall that chooses its own noise levels, within a time budget.

The levels depend on how fast the machine is, but the counts at each do not: the result states the one
command that gives them again.
"""

import dataclasses
import functools
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from tanner.channels.noise import CHANNELS
from tanner.simulation.results import Point

_ERRORS = (100, 50, 20, 10)
_SHARE_OF_FIRST = 0.1
"""Points stop at fewer errors if the first would otherwise take more than this share of the time."""
_FEWEST_POINTS = 3
_MOST_POINTS = 16
_MOST_FRAMES = 10**7
_PROBE_FRAMES = 8
_MOST_DECIBELS = 50
_MOST_HALVINGS = 12
_ROUND_STEPS = (1, 2, 2.5, 5, 10)


@dataclasses.dataclass(frozen=True)
class Grid:
    """Round noise levels, numbered so that a higher number is a better channel."""

    kind: str
    step: float
    """Negative for probabilities."""
    numbers: range

    @classmethod
    def around(cls, threshold: float, channel: str, k: int) -> Grid:
        """A waterfall's width falls as 1/√k. These steps cross it in about eight points."""
        if "p" not in CHANNELS[channel].ranges:
            step = _round(min((8 if channel == "rayleigh" else 5.5) / math.sqrt(k), 1))
            return cls("ebn0", step, range(-int(_MOST_DECIBELS / step), int(_MOST_DECIBELS / step)))
        most = CHANNELS[channel].ranges["p"][1]
        spread = math.sqrt(max(threshold, 1e-3) * (1 - min(threshold, 0.9)))
        step = _round(min(0.5 * spread / math.sqrt(k), max(threshold, 1e-3) / 8))
        return cls("p", -step, range(-int(most / step), _MOST_HALVINGS))

    def level(self, number: int) -> float:
        if self.kind == "p" and number >= 0:  # below one step, a probability halves
            return float(f"{-self.step / 2 ** (number + 1):.2g}")
        return round(number * self.step, 9) + 0.0

    def number(self, level: float) -> int:
        return min(max(math.floor(level / self.step), self.numbers[0]), self.numbers[-1])


class Sweep(NamedTuple):
    points: tuple[Point, ...]
    errors: int
    max_frames: int
    """With these two limits, and none on time, the same levels get the same counts."""

    @property
    def options(self) -> dict[str, object]:
        levels = [point.noise for point in self.points]
        return {self.points[0].noise_kind: levels, "errors": self.errors, "max_frames": self.max_frames}


def _round(step: float) -> float:
    decade = 10.0 ** math.floor(math.log10(step))
    return min((each * decade for each in _ROUND_STEPS), key=lambda each: abs(math.log(each / step)))


def _top_of_waterfall(fails_always: Callable[[int], bool], first: int, last: int) -> int:
    """The last level from `first` on at which all frames fail. A real code may lie far from its threshold."""
    low, stride = first, 1
    while low + stride < last and fails_always(low + stride):
        low, stride = low + stride, 2 * stride
    high = min(low + stride, last)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fails_always(middle) else (low, middle)
    return low


def _is_flat(points: list[Point]) -> bool:
    """An error floor, or a code without a waterfall."""
    rates = [point.fer for point in points]
    is_floor = len(rates) > 1 and 0.6 * rates[-2] < rates[-1] < 0.2
    return is_floor or (len(rates) > 4 and rates[-1] > 0.5 * rates[-5] and len(rates) % 2 == 1)


def sweep(measure: Callable[..., Point], grid: Grid, threshold: float, seconds: float) -> Sweep:
    """From just beyond `threshold` until the time or the errors run out.

    `measure` takes one noise level and the limits, as `simulate` does.
    """

    def run(number: int, **limits: Any) -> Point:
        return measure(**{grid.kind: grid.level(number)}, **limits)

    probe = functools.cache(lambda number: run(number, frames=_PROBE_FRAMES))
    first, last = max(grid.number(threshold) - 1, grid.numbers[0]), grid.numbers[-1]
    # A code can also do better than the ensemble or the limit that stands in for it.
    stride = 1
    while first > grid.numbers[0] and probe(first).frame_errors < 2:
        first, stride = max(first - stride, grid.numbers[0]), 2 * stride
    number = _top_of_waterfall(lambda each: probe(each).fer == 1, first, last)
    # Probed again, as the first probe's time includes compiling.
    affordable = _SHARE_OF_FIRST * seconds * _PROBE_FRAMES / run(number, frames=_PROBE_FRAMES).seconds
    errors = next((each for each in _ERRORS if each <= affordable), _ERRORS[-1])

    deadline, points, stride = time.monotonic() + seconds, list[Point](), 1
    while number <= last and len(points) < _MOST_POINTS:
        left = deadline - time.monotonic() if len(points) >= _FEWEST_POINTS else max(seconds / 2, 1)
        if len(points) >= _FEWEST_POINTS and left < max(points[-1].seconds, 0.001):
            break
        point = run(number, errors=errors, max_frames=_MOST_FRAMES, max_seconds=left)
        if point.frame_errors < errors:
            if all(point.frames >= other.frames for other in points):
                return Sweep((*points, point), errors, point.frames)
            break
        points.append(point)
        if _is_flat(points) and stride * abs(grid.step) < 1:
            stride *= 2
        number += stride
    return Sweep(tuple(points), errors, _MOST_FRAMES)
