"""How much more noise the optimum bears than BP, at the same error rate."""

import dataclasses
import itertools
import math
from collections.abc import Callable

from tanner.simulation.results import Curve, Point


@dataclasses.dataclass(frozen=True)
class Loss:
    """The horizontal gap from one of BP's points to the optimum's curve, which is read between its points.

    It is in dB, or in the probability p. It is None where that curve does not reach BP's error rate.
    """

    noise: float
    error_rate: float
    """BP's FER, or its BER when the optimum is bitwise MAP."""
    loss: float | None
    """Against OSD, this is a lower bound."""
    error: float | None
    """The standard error of a loss in FER. It treats the curves as independent, which overstates it."""
    at_most: float | None
    """Against OSD, the gap to the lower bound on every decoder's FER."""


def quality(point: Point) -> float:
    """Rises as the channel gets better, in the unit of a loss."""
    if point.noise_kind == "sigma":
        return -20 * math.log10(point.noise)
    return -point.noise if point.noise_kind == "p" else point.noise


def _gap(
    start: Point, target: float, curve: Curve, rate: Callable[[Point], float]
) -> tuple[float, float] | None:
    """The gap to where `curve` falls through `target`, in straight lines of log rate, and its error."""
    for noisy, quiet in itertools.pairwise(sorted(filter(rate, curve), key=quality)):
        if rate(noisy) >= target >= rate(quiet) and rate(noisy) > rate(quiet):
            fall, step = math.log(rate(noisy) / rate(quiet)), quality(quiet) - quality(noisy)
            share = math.log(rate(noisy) / target) / fall
            weighted = (start, 1), (noisy, 1 - share), (quiet, share)
            variance = sum(weight**2 * (1 - point.fer) / point.frame_errors for point, weight in weighted)
            return quality(start) - quality(noisy) - share * step, math.sqrt(variance) * step / fall
    return None


def losses(bp: Curve, optimum: Curve) -> tuple[Loss, ...]:
    """One for each of BP's points."""
    is_bitwise, is_bracket = optimum.settings["algorithm"] == "map", optimum.settings.get("osd") is not None

    def rate(point: Point) -> float:
        return point.ber if is_bitwise else point.fer

    found = []
    for point in bp:
        loss, error = _gap(point, rate(point), optimum, rate) or (None, None)
        widest = _gap(point, point.fer, optimum, lambda each: each.ml_bound) if is_bracket else None
        found.append(
            Loss(point.noise, rate(point), loss, None if is_bitwise else error, widest[0] if widest else None)
        )
    return tuple(found)
