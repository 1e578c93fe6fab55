"""The degree distribution with the best BP threshold, by a sequence of linear programs.

The threshold is the least noise on the extended BP curve. Each step linearises the curve in λ, exactly,
and lifts its lowest points as far as a trust region allows.
"""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog

from tanner.codes.ensembles import Ensemble
from tanner.inputs import InputError, real_number, whole_number
from tanner.simd import Array
from tanner.thresholds.capacity import shannon_limit
from tanner.thresholds.channels import SymmetricChannel, channel_of
from tanner.thresholds.curve import scan_entropies
from tanner.thresholds.fixed_points import FixedPoint, solve
from tanner.thresholds.graph import degree_graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.limits import threshold
from tanner.thresholds.result import Threshold
from tanner.thresholds.sensitivity import gradient

MAX_DEGREE = 2000
_POINTS = 80
_MOST_STEPS = 150
_LEAST_GAIN = 2e-7
_EVERY_DEGREE_TO = 40


@dataclasses.dataclass(frozen=True)
class Design:
    """An optimised ensemble, with its thresholds."""

    ensemble: Ensemble
    limits: Threshold

    def to_dict(self) -> dict[str, Any]:
        return self.ensemble.to_dict() | {"limits": self.limits.to_dict()}

    def _repr_html_(self) -> str:
        return self.limits._repr_html_()


class _Trial(NamedTuple):
    fractions: Array
    ensemble: Ensemble
    evolver: Evolver
    points: list[FixedPoint]
    threshold: float


@dataclasses.dataclass
class _Search:
    rate: float
    degrees: Array
    channel: SymmetricChannel
    low_floor: bool

    def __post_init__(self) -> None:
        self.ceiling = self.channel.noise_at(1 - 0.6 * self.rate)
        self.unit = self.channel.noise_at(1 - self.rate) - self.channel.noise_range[0]

    def ensemble(self, fractions: Array) -> Ensemble:
        """With checks on the two neighbouring degrees that give the rate."""
        checks_per_edge = (1 - self.rate) * float(fractions @ (1 / self.degrees))
        lower = math.floor(1 / checks_per_edge + 1e-9)
        upper_share = max((1 / lower - checks_per_edge) * lower * (lower + 1), 0)
        lam = dict(zip(self.degrees.tolist(), fractions.tolist(), strict=True))
        return Ensemble(lam, {lower: 1 - upper_share, lower + 1: upper_share * (upper_share > 1e-9)})

    def trial(self, fractions: Array, nearby: _Trial | None = None) -> _Trial:
        ensemble = self.ensemble(fractions)
        evolver, points = Evolver(degree_graph(ensemble), self.channel), list[FixedPoint]()
        previous = FixedPoint(1, self.ceiling, evolver.start(self.ceiling))
        for i, entropy in enumerate(scan_entropies(1 - self.rate, _POINTS)):
            guess = nearby.points[i] if nearby else previous._replace(entropy=entropy, scale=0)
            points.append(previous := solve(evolver, guess, self.ceiling, 1e-7))
        lowest = min(point.noise for point in points)
        if self.channel.bhattacharyya(lowest) * (gain := _small_error_gain(ensemble)) > 1:
            lowest = self.channel.noise_at(1 / gain, self.channel.bhattacharyya)
        return _Trial(fractions, ensemble, evolver, points, lowest)

    def _constraints(self, now: _Trial) -> tuple[Array, Array]:
        """Rows that limit a change in λ, followed by the gain in threshold, and their right-hand sides."""
        lower = min(now.ensemble.check_edges)
        shift = -(1 - self.rate) * lower * (lower + 1) / self.degrees
        rows = []
        for point in now.points:
            if not point.is_capped:
                by_fraction, by_shift = gradient(now.evolver, now.ensemble, point, self.degrees)
                rows.append(
                    [
                        *-(by_fraction + by_shift * shift) / self.unit,
                        1,
                        (point.noise - now.threshold) / self.unit,
                    ]
                )
        # Stability: λ₂ ρ′(1) is at most 1/B.
        allowed, nearly = (
            1 / self.channel.bhattacharyya(now.threshold - each * self.unit) for each in (0, 1e-6)
        )
        is_two, slope = self.degrees == 2, _check_slope(now.ensemble)
        by_fraction = is_two * slope + now.fractions @ is_two * shift
        rows.append([*by_fraction, (nearly - allowed) / 1e-6, allowed - _small_error_gain(now.ensemble)])
        if self.low_floor:
            excess = (is_two - (1 - self.rate)) / self.degrees
            rows.append([*excess, 0, -excess @ now.fractions])
        return np.array(rows)[:, :-1], np.array(rows)[:, -1]

    def optimum(self) -> Array:
        now = self.trial((self.degrees == max(3, self.degrees[0])) * 1.0)
        (rows, limits), radius, count = self._constraints(now), 0.1, len(self.degrees)
        for _ in range(_MOST_STEPS):
            bounds = [*((max(-each, -radius), radius) for each in now.fractions), (None, None)]
            step = linprog(-np.eye(count + 1)[-1], rows, limits, [[1] * count + [0]], [0], bounds).x
            if step is None or step[-1] < _LEAST_GAIN:
                break
            moved = now.fractions + step[:-1]
            moved[moved < 1e-9] = 0
            tried = self.trial(moved / moved.sum(), now)
            achieved = (tried.threshold - now.threshold) / self.unit / step[-1]
            if achieved > 0.7:
                radius = min(2 * radius, 0.2)
            elif achieved < 0.2:
                radius = np.abs(step[:-1]).max() / 3
            if achieved > 0:
                now = tried
                rows, limits = self._constraints(now)
        return now.fractions


def _check_slope(ensemble: Ensemble) -> float:
    return sum((degree - 1) * share for degree, share in ensemble.check_edges.items())


def _small_error_gain(ensemble: Ensemble) -> float:
    return ensemble.variable_edges.get(2, 0) * _check_slope(ensemble)


def _rounded(fractions: Array) -> Array:
    """To six decimals that sum to 1. The highest degree takes up the rest, so that λ₂ never rises."""
    rounded = np.floor(fractions * 1e6 + 1e-6) * (fractions > 2e-5)
    rounded[np.flatnonzero(rounded)[-1]] += 1e6 - rounded.sum()
    return rounded / 1e6  # type: ignore[no-any-return]


def design(
    rate: float,
    max_degree: int = 20,
    channel: str | SymmetricChannel = "awgn",
    *,
    min_degree: int = 2,
    low_floor: bool = False,
) -> Design:
    """The irregular ensemble of this rate with the best BP threshold that the search finds.

    Args:
        max_degree, min_degree: The range of the bits' degrees. The checks take two neighbouring degrees.
        low_floor: Allow no more bits of degree 2 than checks. More of them force light codewords.

    >>> best = design(1 / 2, max_degree=4, channel="bec")
    >>> [*best.ensemble.variable_edges], round(best.limits.bp, 3)
    ([2, 4], 0.464)
    """
    if not 0 < (rate := real_number("rate", rate)) < 1:
        raise InputError(f"the rate is {rate:.6g}, but must lie between 0 and 1")
    rate, family = real_number("rate", rate, 0.01, 0.99), channel_of(channel)
    least = whole_number("min_degree", min_degree, 2, _EVERY_DEGREE_TO)
    most = whole_number("max_degree", max_degree, max(least, 3), MAX_DEGREE)
    shannon_limit(rate, family)  # refuses a rate that the channel cannot carry
    sparse = np.geomspace(_EVERY_DEGREE_TO, most, 1 + int(12 * math.log(max(most / _EVERY_DEGREE_TO, 1))))
    degrees = np.unique(np.rint([*range(least, _EVERY_DEGREE_TO), *sparse, most]).astype(np.int64))
    search = _Search(rate, degrees[degrees <= most], family, bool(low_floor))
    ensemble = search.ensemble(_rounded(search.optimum()))
    return Design(ensemble, threshold(ensemble, family))
