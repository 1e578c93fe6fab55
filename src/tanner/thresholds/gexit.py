"""GEXIT curves, and the bounds on H(X|Y)/N that the area theorem gives."""

import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import tanner
from tanner.codes.base import Code
from tanner.codes.ensembles import AnyEnsemble
from tanner.inputs import InputError
from tanner.simd import Array
from tanner.thresholds.channels import BEC, SymmetricChannel, channel_of
from tanner.thresholds.curve import Curve, GraphCurve
from tanner.thresholds.fixed_points import FixedPoint
from tanner.thresholds.graph import Graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.lattice import coarse_lattice
from tanner.thresholds.limits import concluded, erasure_turbo_findings, graph_findings
from tanner.thresholds.result import Threshold
from tanner.thresholds.subjects import stated_noise, subject_of
from tanner.thresholds.turbo_erasure import TurboCurve

_SMALL = 40
"""Graphs with this few ports can afford the finer lattice."""


@dataclasses.dataclass(frozen=True, eq=False)
class ExtendedCurve:
    """Every fixed point of density evolution, stable or not, by rising `message_entropy`."""

    message_entropy: Array
    noise: Array
    channel_entropy: Array
    gexit: Array
    normalised: Array
    trial_entropy: Array


@dataclasses.dataclass(frozen=True, eq=False)
class Gexit:
    """The BP GEXIT curve, which lies above the MAP one. Entropies are in bits per bit sent.

    Where the noise levels are tanner's choice, they rise, and a level appears twice where the curve jumps.
    """

    limits: Threshold
    noise: Array
    ebn0: Array | None
    channel_entropy: Array
    bp: Array
    """In bits per unit of noise."""
    normalised: Array
    """`bp` over the slope of the channel's entropy. Against `channel_entropy` it lies in the unit square."""
    entropy_lower: Array
    entropy_upper: Array
    """Bounds on H(X|Y)/N for long codes."""
    area: float
    """Under the whole BP curve. Under the MAP curve it is the rate."""
    extended: ExtendedCurve

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"limits": self.limits.to_dict()}

    def _repr_html_(self) -> str:
        return self.limits._repr_html_() + tanner.plots.preview("GEXIT curves", tanner.plots.maxwell, self)


class _Jump(NamedTuple):
    top: FixedPoint
    bottom: FixedPoint | None
    """None if BP succeeds below the jump."""


def _reached_at(curve: Curve, noise: float, below: float = np.inf) -> FixedPoint | None:
    """The fixed point with the most entropy at this noise, among those with less than `below`."""
    if noise >= curve.scan[0].noise and below > curve.scan[0].entropy:
        return curve.beyond(noise)
    for high, low in itertools.pairwise(curve.scan):
        if low.entropy < below and low.noise <= noise:
            if high.entropy >= 1:
                return curve.beyond(noise)
            is_there = noise - low.noise <= curve.tolerance
            return (
                low
                if is_there
                else curve.root(lambda point: point.noise - noise, high, low)._replace(noise=noise)
            )
    return None


def _jumps(curve: Curve) -> list[_Jump]:
    reached = curve.is_reached()
    return [
        _Jump(point, _reached_at(curve, point.noise, following.entropy))
        for (point, following), (is_on, stays_on) in zip(
            itertools.pairwise(curve.scan), itertools.pairwise(reached), strict=True
        )
        if is_on and not stays_on
    ]


def _own_levels(
    curve: Curve, jumps: list[_Jump], limits: Threshold, channel: SymmetricChannel
) -> list[tuple[float, FixedPoint | None]]:
    points = [
        *itertools.compress(curve.scan, curve.is_reached()),
        *(jump.bottom for jump in jumps if jump.bottom),
    ]
    points.sort(key=lambda point: (point.entropy, point.noise))
    onset = points[0].noise if limits.bp != limits.stability else min(limits.bp, points[0].noise)
    return [(channel.noise_range[0], None), (onset, None), *((point.noise, point) for point in points)]


def _measures(curve: Curve, point: FixedPoint | None) -> tuple[float, float, float]:
    """The GEXIT function, its normalised form and the trial entropy."""
    if point is None:
        return 0, 0, 0
    coded, uncoded = curve.gexit(point)
    return max(coded, 0), max(coded, 0) / uncoded if uncoded > 0 else 1, curve.trial_entropy(point)


def _extended(curve: Curve, channel: SymmetricChannel) -> ExtendedCurve:
    points = [point for point in reversed(curve.scan) if not point.is_capped]
    rows = [
        (point.entropy, point.noise, channel.entropy(point.noise), *_measures(curve, point))
        for point in points
    ]
    return ExtendedCurve(*np.transpose(rows))


def gexit(
    ensemble: AnyEnsemble | Code,
    channel: str | SymmetricChannel = "awgn",
    *,
    ebn0: ArrayLike | None = None,
    esn0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    p: ArrayLike | None = None,
    noise: ArrayLike | None = None,
) -> Gexit:
    """The GEXIT curves and entropy bounds of an ensemble, at the given noise levels or over the whole range.

    >>> import tanner
    >>> curve = gexit(tanner.Ensemble.regular(3, 6), sigma=1)
    >>> curve.bp.round(5), curve.entropy_lower.round(5), curve.entropy_upper.round(5)
    (array([0.53915]), array([0.02743]), array([0.05899]))
    """
    subject, family = subject_of(ensemble), channel_of(channel)
    stated = {"ebn0": ebn0, "esn0": esn0, "sigma": sigma, "p": p, "noise": noise}
    is_stated = any(levels is not None for levels in stated.values())
    wanted = stated_noise(family, subject.rate, **stated) if is_stated else []
    curve: GraphCurve | TurboCurve
    if isinstance(subject.model, Graph):
        limits = concluded(subject, family, graph_findings(GraphCurve(Evolver(subject.model, family))))
        lattice = coarse_lattice(family is BEC, finer=subject.model.ports <= _SMALL)
        curve = GraphCurve(Evolver(subject.model, family, lattice), whole=True)
    elif family is BEC:
        limits = concluded(subject, family, erasure_turbo_findings(curve := TurboCurve(subject.model)))
    else:
        raise InputError(
            "a turbo code's GEXIT curve is exact only on the bec channel; elsewhere, draw its EXIT chart"
        )
    curve.refine_dips()
    if limits.map_upper and (zero := _reached_at(curve, limits.map_upper)) and limits.map_upper > limits.bp:
        curve.include(zero)
    if family is BEC:
        top = curve.scan[0].noise
        curve.scan[:0] = map(
            curve.beyond, np.linspace(1, top, int(40 * (1 - top)) + (top < 1), endpoint=False)
        )
    jumps = _jumps(curve)
    levels = [(level, _reached_at(curve, level)) for level in wanted] or _own_levels(
        curve, jumps, limits, family
    )
    noises = np.array([level for level, _ in levels])
    values, normalised, trial = np.transpose([_measures(curve, point) for _, point in levels])
    # The trial entropy is the integral of the curve, apart from the step that it takes at each jump.
    steps = [
        (jump.top.entropy, curve.trial_entropy(jump.top) - _measures(curve, jump.bottom)[2]) for jump in jumps
    ]
    passed = [
        sum(step for entropy, step in steps if point and point.entropy >= entropy) for _, point in levels
    ]
    channel_entropy = np.array([family.entropy(level) for level in noises])
    lower = np.maximum(np.maximum(trial, subject.rate - 1 + channel_entropy), 0)
    # A code with dependent checks has that many more bits of entropy, at most, than its ensemble.
    upper = np.maximum(trial - passed + max(subject.rate - subject.model.rate, 0), lower)
    return Gexit(
        limits,
        noises,
        -10 * np.log10(2 * subject.rate * noises**2) if family.has_decibels else None,
        channel_entropy,
        values,
        normalised,
        lower,
        upper,
        subject.model.rate - sum(step for _, step in steps),
        _extended(curve, family),
    )
