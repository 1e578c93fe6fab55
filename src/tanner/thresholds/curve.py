"""The extended BP curve: the fixed points of density evolution, by the entropy of their messages."""

import abc
import bisect
import functools
import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from tanner.inputs import InputError
from tanner.thresholds.fixed_points import FixedPoint, plausible, solve
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.stability import stability_limit
from tanner.thresholds.success import PART_DECODES, require_threshold

_LARGE = 150
"""Graphs with more ports are scanned more loosely."""
_LEAST_ENTROPY = 2e-5
_FORWARD_STEPS = 25
_MOST_BRANCHES = 8
_MARGIN, _CHECKING_STEPS = 2e-3, 1000
_ROUNDING = 1e-8
"""Trial entropies are no more accurate than this."""


class Curve(abc.ABC):
    """A curve that is solved at the entropies of a scan, and wherever else it is asked."""

    scan: list[FixedPoint]
    """From the most entropy to the least."""
    tolerance = 1e-9
    most_dips: int | None = None

    @abc.abstractmethod
    def at(self, entropy: float) -> FixedPoint: ...

    @abc.abstractmethod
    def beyond(self, noise: float) -> FixedPoint:
        """The fixed point at a noise above that of the whole scan."""

    @abc.abstractmethod
    def trial_entropy(self, point: FixedPoint) -> float:
        """The replica-symmetric entropy per bit sent, whose slope along the curve is the GEXIT function."""

    @abc.abstractmethod
    def gexit(self, point: FixedPoint) -> tuple[float, float]:
        """The GEXIT function in bits per unit of noise, and the same for the channel alone."""

    @abc.abstractmethod
    def stability_limit(self) -> float | None: ...

    def _lowest_between(self, high: FixedPoint, middle: FixedPoint, low: FixedPoint) -> FixedPoint:
        known = {point.entropy: point.noise for point in (high, middle, low)}
        found = minimize_scalar(
            lambda entropy: known.get(entropy) or self.at(entropy).noise,
            bracket=(low.entropy, middle.entropy, high.entropy),
            tol=3 * math.sqrt(self.tolerance),
        )
        return self.at(float(found.x))

    def _dips(self) -> list[tuple[FixedPoint, FixedPoint, FixedPoint]]:
        triples = zip(self.scan, self.scan[1:], self.scan[2:], strict=False)
        return [each for each in triples if each[0].noise > each[1].noise < each[2].noise]

    def lowest(self) -> FixedPoint:
        """The fixed point with the least noise."""
        best = self.at(min(self.scan, key=lambda point: point.noise).entropy)
        dips = sorted(self._dips(), key=lambda dip: dip[1].noise)
        for high, middle, low in dips[: self.most_dips]:
            if middle.noise - (max(high.noise, low.noise) - middle.noise) < best.noise:
                best = min(best, self._lowest_between(high, middle, low), key=lambda point: point.noise)
        return best

    def refine_dips(self) -> None:
        """Add to the scan the bottom of every dip that BP can reach."""
        for high, middle, low in self._dips():
            above = min(point.noise for point in self.scan if point.entropy > middle.entropy)
            if middle.noise - (max(high.noise, low.noise) - middle.noise) < above - 1e-6:
                self.include(self._lowest_between(high, middle, low))

    def include(self, point: FixedPoint) -> None:
        others = [each for each in self.scan if each.entropy != point.entropy]
        self.scan = sorted([*others, point], key=lambda each: -each.entropy)

    def is_reached(self) -> list[bool]:
        """For each point of the scan, whether BP ends there: no point above it has less noise."""
        lowest = itertools.accumulate((point.noise for point in self.scan), min)
        return [point.noise <= least for point, least in zip(self.scan, lowest, strict=True)]

    def root(self, function: Callable[[FixedPoint], float], high: FixedPoint, low: FixedPoint) -> FixedPoint:
        """The point between two others at which a function changes sign."""
        ends = {point.entropy: function(point) for point in (high, low)}
        entropy = brentq(
            lambda entropy: ends[entropy] if entropy in ends else function(self.at(entropy)),
            low.entropy,
            high.entropy,
            rtol=10 * self.tolerance,
        )
        return self.at(entropy)

    def area_point(self) -> FixedPoint | None:
        """The noisiest point that BP reaches at which the trial entropy is 0, if there is one."""
        positive = None
        for point in itertools.compress(self.scan, self.is_reached()):
            if (entropy := self.trial_entropy(point)) > 0:
                positive = point
            elif entropy < -_ROUNDING and positive:
                return self.root(self.trial_entropy, positive, point)
        return None


class GraphCurve(Curve):
    """An LDPC ensemble's curve, to just past the Shannon limit or, with `whole`, to its end."""

    def __init__(self, evolver: Evolver, *, whole: bool = False) -> None:
        self.evolver, graph = evolver, evolver.graph
        require_threshold(graph, evolver.success)
        is_large = graph.ports > _LARGE and evolver.lattice.cells > 0
        self.tolerance = 1e-7 if is_large else 1e-9
        self._scan_tolerance = self.tolerance if whole else 1e-4 if is_large else 1e-6
        self._points = 30 if is_large else 12 if graph.ports == 2 and not whole else 60
        # A chain has a dip for each position, and they are alike.
        self.most_dips = 3 if graph.uncoupled else None
        top = self.beyond(evolver.channel.noise_at(1 - 0.95 * graph.rate))
        if top.entropy < _LEAST_ENTROPY * 1e-3:
            raise InputError(PART_DECODES)
        self.scan, self._solved = [], [top]
        entropies = self._climb(12 if is_large else 30) if whole else []
        self.ceiling = self._solved[-1].noise
        self._descend([*entropies, *scan_entropies(top.entropy, self._points)])
        for _ in range(_MOST_BRANCHES):
            # A chain's wave takes too long to follow, and it has no other branch.
            if graph.uncoupled or (stuck := self._hidden_fixed_point()) is None:
                return
            self._switch_branch(stuck)
        raise InputError("the fixed points of this ensemble's density evolution cannot be traced")

    def _climb(self, levels: int) -> list[float]:
        """Falling entropies to scan above the Shannon limit, where forward iterations make good guesses."""
        entropies: list[float] = []
        for capacity in self.evolver.graph.rate * np.linspace(0.95, 0.002, levels)[1:]:
            point, below = self.beyond(self.evolver.channel.noise_at(1 - capacity)), self._solved[-1].entropy
            if (rise := point.entropy - below) > 0:
                entropies[:0] = np.linspace(
                    point.entropy, below, int(rise / 0.03) + 1, endpoint=False
                ).tolist()
                self._solved.append(point)
        return entropies

    def _descend(self, entropies: list[float]) -> None:
        """With several kinds of message, a curve is lost once it rises past the ceiling."""
        has_dipped = False
        for entropy in entropies:
            self.scan.append(point := self.at(entropy, self._scan_tolerance))
            if point.is_capped and has_dipped and len(point.state) > 1:
                return
            has_dipped |= not point.is_capped

    def _hidden_fixed_point(self) -> FixedPoint | None:
        """Where BP gets stuck just below the curve, as it may if one part of the graph is weak."""
        evolver, floor = self.evolver, self.evolver.channel.noise_range[0]
        least = min(self.lowest().noise, self.stability_limit() or math.inf)
        if least <= floor:
            return None
        noise = least - _MARGIN * (least - floor)
        state, entropy = evolver.start(noise), math.inf
        for _ in range(_CHECKING_STEPS):
            state, before = evolver.step(state, noise), entropy
            if (entropy := evolver.entropy(state)) < 1e-3 * _LEAST_ENTROPY:
                break
            if before - entropy < 1e-7 * entropy and before < 1:
                return FixedPoint(entropy, noise, state)
        return None

    def _switch_branch(self, stuck: FixedPoint) -> None:
        self.scan = [point for point in self.scan if point.entropy > stuck.entropy]
        above = [point for point in self._solved if point.entropy > stuck.entropy]
        self._solved = [stuck]
        self._descend(scan_entropies(stuck.entropy, self._points))
        self._solved += above

    def beyond(self, noise: float) -> FixedPoint:
        state = self.evolver.start(noise)
        for _ in range(_FORWARD_STEPS):
            state, before = self.evolver.step(state, noise), state
            if (change := np.abs((state - before) @ self.evolver.lattice.entropy).max()) < self.tolerance:
                break
        return FixedPoint(self.evolver.entropy(state), noise, state, residual=change)

    def _guess(self, entropy: float, place: int) -> FixedPoint:
        """On the line through the solved points on either side, or else the two that are nearest."""
        pair = self._solved[max(min(place - 1, len(self._solved) - 2), 0) :][:2]
        near, *others = sorted(pair, key=lambda point: abs(point.entropy - entropy))
        is_close = abs(math.log(entropy / near.entropy)) < 0.03
        guess = near._replace(entropy=entropy, scale=near.scale * is_close)
        if not others or near.is_capped or (far := others[0]).is_capped or entropy < near.entropy / 2:
            return guess
        if (reach := (entropy - near.entropy) / (far.entropy - near.entropy)) < -3:
            return guess
        state = plausible(self.evolver, near.state + reach * (far.state - near.state), near.state)
        halfway_down = (near.noise + self.evolver.channel.noise_range[0]) / 2
        return guess._replace(
            state=state, noise=max(near.noise + reach * (far.noise - near.noise), halfway_down)
        )

    def at(self, entropy: float, tolerance: float | None = None) -> FixedPoint:
        tolerance = tolerance or self.tolerance
        place = bisect.bisect_left(self._solved, entropy, key=lambda point: point.entropy)
        if place < len(self._solved) and (known := self._solved[place]).entropy == entropy:
            if known.residual > tolerance and not known.is_capped:
                self._solved[place] = solve(self.evolver, known, self.ceiling, tolerance)
        else:
            self._solved.insert(
                place, solve(self.evolver, self._guess(entropy, place), self.ceiling, tolerance)
            )
        return self._solved[place]

    def trial_entropy(self, point: FixedPoint) -> float:
        return self.evolver.trial_entropy(point.state, point.noise)

    def gexit(self, point: FixedPoint) -> tuple[float, float]:
        return self.evolver.gexit(point.state, point.noise)

    @functools.cached_property
    def _stability_limit(self) -> float | None:
        return stability_limit(self.evolver)

    def stability_limit(self) -> float | None:
        return self._stability_limit


def scan_entropies(top: float, count: int) -> list[float]:
    """Falling entropies that crowd towards 0 and 1, where the curve changes fastest."""
    entropies: list[float] = (top * np.linspace(1, 1 / count, count) ** 1.5).tolist()
    while 1 - entropies[1] > 2 * (1 - top) > 0:
        entropies.insert(1, (1 + entropies[1]) / 2)
    while entropies[-1] > 4 * _LEAST_ENTROPY * top:
        entropies.append(entropies[-1] / 4)
    return entropies
