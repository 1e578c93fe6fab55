"""The BP threshold, the upper bound on the MAP threshold, and the Shannon limit."""

import math
from typing import Any, NamedTuple

from tanner.codes.base import Code
from tanner.codes.ensembles import AnyEnsemble
from tanner.inputs import InputError, whole_number
from tanner.thresholds.bounds import threshold_bounds
from tanner.thresholds.capacity import shannon_limit
from tanner.thresholds.channels import BEC, SymmetricChannel, channel_of
from tanner.thresholds.curve import Curve, GraphCurve
from tanner.thresholds.fixed_points import FixedPoint, solve
from tanner.thresholds.graph import Graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.lattice import coarse_lattice
from tanner.thresholds.result import Threshold
from tanner.thresholds.subjects import Subject, decibels, subject_of
from tanner.thresholds.success import PART_DECODES
from tanner.thresholds.turbo_erasure import TurboCurve, erasure_stability_limit
from tanner.thresholds.turbo_model import TurboModel
from tanner.thresholds.turbo_sampling import lowest_fixed_point

_LEAST_ERROR = 1e-9


class Found(NamedTuple):
    """A threshold and the estimate of its error."""

    noise: float
    error: float


class Findings(NamedTuple):
    method: str
    bp: Found
    area: Found | None
    stability: float | None
    bounds: tuple[float, float] | None = None


def _on_finer_lattice(curve: GraphCurve, point: FixedPoint) -> tuple[Evolver, FixedPoint]:
    evolver = curve.evolver
    finer = Evolver(evolver.graph, evolver.channel, coarse_lattice(finer=True))
    guess = point._replace(state=finer.lattice.converted(point.state, evolver.lattice))
    return finer, solve(finer, guess, curve.ceiling, curve.tolerance)


def _checked_bp(curve: GraphCurve, lowest: FixedPoint) -> Found:
    """The value on a finer lattice, and how far that moved it."""
    point = lowest if curve.evolver.channel is BEC else _on_finer_lattice(curve, lowest)[1]
    unsolved = 10 * max(point.residual, curve.tolerance) * point.noise
    return Found(float(point.noise), float(abs(point.noise - lowest.noise) + unsolved))


def _checked_area(curve: GraphCurve, area: FixedPoint) -> Found:
    """One Newton step on a finer lattice: the slope of the trial entropy is the GEXIT function."""
    finer, point = (curve.evolver, area) if curve.evolver.channel is BEC else _on_finer_lattice(curve, area)
    noise = point.noise - finer.trial_entropy(point.state, point.noise) / curve.gexit(area)[0]
    return Found(float(noise), float(abs(noise - area.noise) + 10 * curve.tolerance * noise))


def _capped(bp: Found, stability: float | None) -> Found:
    if stability is None or stability > bp.noise:
        return bp
    return Found(stability, max(stability - (bp.noise - bp.error), _LEAST_ERROR))


def _landmarks(curve: Curve) -> tuple[FixedPoint, FixedPoint | None]:
    """The fixed point of least noise, and the one where the trial entropy is 0."""
    curve.include(lowest := curve.lowest())
    return lowest, curve.area_point()


def graph_findings(curve: GraphCurve, bounds: bool = False) -> Findings:
    lowest, area = _landmarks(curve)
    stability, channel = curve.stability_limit(), curve.evolver.channel
    if min(lowest.noise, math.inf if stability is None else stability) <= channel.noise_range[0]:
        where = "even without noise" if channel.is_built_in else "even at the low end of noise_range"
        raise InputError(f"the ensemble has no threshold: BP stalls {where}")
    if lowest.is_capped and (stability is None or stability > lowest.noise):
        raise InputError(PART_DECODES)
    bp = Found(lowest.noise, 0)
    if stability is None or lowest.noise < stability:
        bp = _checked_bp(curve, lowest)
    bp, proved = _capped(bp, stability), None
    if bounds:
        proved = threshold_bounds(curve.evolver, lowest, bp.noise, bp.noise == stability, curve.ceiling)
    method = "exact" if channel is BEC else "lattice"
    return Findings(method, bp, _checked_area(curve, area) if area else bp, stability, proved)


def erasure_turbo_findings(curve: TurboCurve) -> Findings:
    """The error is judged from splines through half the points."""
    results = []
    for samples in curve.samples[:, ::2], curve.samples:
        curve.fit(samples)
        lowest, area = _landmarks(curve)
        results.append((lowest.noise, (area or lowest).noise))
    bp, area_noise = (
        Found(fine, abs(fine - rough) + _LEAST_ERROR) for rough, fine in zip(*results, strict=True)
    )
    bp = _capped(bp, stability := curve.stability_limit())
    return Findings("exact", bp, area_noise if area else bp, stability)


def _turbo_findings(model: TurboModel, channel: SymmetricChannel, seed: int) -> Findings:
    if channel is BEC:
        return erasure_turbo_findings(TurboCurve(model))
    stability = channel.noise_at(erasure_stability_limit(model), channel.bhattacharyya)
    return Findings(
        "sampling", _capped(Found(*lowest_fixed_point(model, channel, seed)), stability), None, stability
    )


def concluded(subject: Subject, channel: SymmetricChannel, findings: Findings) -> Threshold:
    shannon = shannon_limit(subject.rate, channel).noise
    area, reason = findings.area, None
    channel.validate(findings.bp.noise)
    if area is None:
        reason = (
            "the area theorem needs the exact GEXIT curve, which turbo codes have only on the bec channel"
        )
    elif area.noise > shannon + area.error and subject.rate > subject.model.rate + 1e-9:
        area, reason = (
            None,
            "dependent checks raise the rate, so the ensemble's bound lies past the Shannon limit",
        )
    map_upper = area and max(min(area.noise, shannon), findings.bp.noise)
    limits: dict[str, Any] = {
        "bp": findings.bp.noise,
        "map_upper": map_upper,
        "shannon": shannon,
        "stability": findings.stability,
    }
    limits |= {f"{name}_ebn0": decibels(channel, noise, subject.rate) for name, noise in limits.items()}
    uncoupled = subject.model.uncoupled if isinstance(subject.model, Graph) else None
    return Threshold(
        name=subject.name,
        ensemble=subject.model.description,
        channel=channel.name,
        parameter=channel.parameter,
        rate=subject.rate,
        design_rate=round(subject.model.rate, 14),
        method=findings.method,
        bp_error=findings.bp.error,
        bp_bounds=findings.bounds,
        map_upper_error=area and area.error,
        map_reason=reason,
        uncoupled=threshold(uncoupled, channel) if uncoupled else None,
        **limits,
    )


def threshold(
    ensemble: AnyEnsemble | Code,
    channel: str | SymmetricChannel = "awgn",
    *,
    bounds: bool = False,
    seed: int = 0,
) -> Threshold:
    """Where BP fails on long codes of an ensemble, or of a code's own ensemble, and where any decoder must.

    Args:
        channel: `awgn`, `rayleigh`, `bsc`, `bec` or a `SymmetricChannel`.
        bounds: Also bound an LDPC ensemble's BP threshold from both sides, which takes seconds.
        seed: For turbo ensembles, which are sampled on every channel but `bec`.

    >>> import tanner
    >>> limits = threshold(tanner.Ensemble.regular(3, 6))
    >>> round(limits.bp, 6), round(limits.map_upper, 5), round(limits.shannon, 6), round(limits.bp_ebn0, 4)
    (0.88091, 0.94868, 0.978694, 1.1014)
    """
    subject, family, seed = subject_of(ensemble), channel_of(channel), whole_number("seed", seed)
    shannon_limit(subject.rate, family)  # refuses a rate that the channel cannot carry
    if isinstance(subject.model, Graph):
        findings = graph_findings(GraphCurve(Evolver(subject.model, family)), bounds)
    elif bounds:
        raise InputError("bounds are for LDPC ensembles; a turbo threshold comes with its own interval")
    else:
        findings = _turbo_findings(subject.model, family, seed)
    return concluded(subject, family, findings)
