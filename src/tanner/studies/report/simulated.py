"""The waterfall, and the gap to the optimal decoder."""

import contextlib
import dataclasses
import itertools
import math
from typing import Any

import numpy as np
import scipy.optimize

from tanner.exact.disorder import CHANNELS
from tanner.inputs import InputError
from tanner.plots.error_rates import waterfall
from tanner.plots.optimum_curves import conditional_entropy, map_gexit, optimum_rates
from tanner.simulation import table
from tanner.simulation.results import Curve, Point
from tanner.simulation.sweep import simulate
from tanner.studies.compare import Comparison, compare
from tanner.studies.entropy import entropy_curve
from tanner.studies.report.page import Part, Table
from tanner.studies.report.study import Study, command
from tanner.studies.report.sweep import Grid, sweep
from tanner.thresholds.finite_length import normal_approximation
from tanner.thresholds.gexit import gexit

# Shares of the report's time.
_WATERFALL, _OPTIMUM, _ENTROPY = 0.35, 0.2, 0.05
_LONGEST_BRACKETED = 3000
"""On longer codes OSD is slow and gains next to nothing, and no ML error is ever seen."""
_SHORTEST_APPROXIMATED = 64
_FEWEST_ERRORS_READ = 10
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _is_compared(study: Study) -> bool:
    return study.code.n <= _LONGEST_BRACKETED or study.channel == "bec"


def lowest_decade(curve: Curve) -> tuple[int, float] | None:
    """The lowest power of ten that the FER passes between two well-measured points, and the noise there."""
    measured = [point for point in curve if point.frame_errors >= _FEWEST_ERRORS_READ]
    for noisy, quiet in reversed(list(itertools.pairwise(measured))):
        high, low = math.log10(noisy.fer), math.log10(quiet.fer)
        if low <= (power := math.ceil(low)) < high:
            return power, float(np.interp(power, (low, high), (quiet.noise, noisy.noise)))
    return None


def _best_of_its_length(study: Study, fer: float, near: float) -> float | None:
    """The noise at which the normal approximation has this FER, if that is noisier than `near`."""

    def excess(level: float) -> float:
        noise: dict[str, Any] = {study.kind: level}
        return float(
            normal_approximation(study.code.n, study.code.k, channel=study.channel, **noise)[0] - fer
        )

    return (
        float(scipy.optimize.brentq(excess, study.shannon, near, xtol=1e-5))
        if excess(near) < 0 < excess(study.shannon)
        else None
    )


def _read_waterfall(study: Study, curve: Curve, part: Part, is_approximated: bool) -> None:
    if not (reached := lowest_decade(curve)):
        return
    power, level = reached
    fer = f"10{power}".replace(str(power), str(power).translate(_SUPERSCRIPTS))
    part.findings[f"Reaches FER {fer} at"] = study.level(level)
    text = f"BP reaches a frame error rate of {fer} at {study.noise_name} = {study.level(level)}."
    if is_approximated and (best := _best_of_its_length(study, 10.0**power, level)) is not None:
        part.findings["Gap to the best code of its length"] = f"≈ {study.level(abs(level - best))}"
        text += f" The best code of this length and rate does so at about {study.level(best)}."
    part.paragraphs.append(text)


def waterfall_part(study: Study, part: Part) -> None:
    curves: list[Curve] = []

    def measure(**run: Any) -> Point:
        curves.append(simulate(study.decoder, **run, **study.run))
        if curves[-1].interrupted:
            raise KeyboardInterrupt
        return curves[-1][0]

    code, expected = study.code, study.expected_waterfall
    share = _WATERFALL if _is_compared(study) else _WATERFALL + _OPTIMUM
    found = sweep(measure, Grid.around(expected, study.channel, code.k), expected, share * study.seconds)
    curve = study.curve = dataclasses.replace(curves[0], points=found.points)
    study.max_frames = found.max_frames
    applies = {
        "bp": study.limits,
        "map": study.limits and study.limits.map_upper,
        "shannon": code.rate < 1,
        "normal": code.rate < 1 and code.n >= _SHORTEST_APPROXIMATED,
    }
    lines = [name for name, value in applies.items() if value]
    _read_waterfall(study, curve, part, "normal" in lines)
    caption = "Bars are exact 95% intervals. An arrow hangs from the upper limit of a point without errors."
    part.add_figure(caption, waterfall, curve, labels="BP", rates="both", lines=lines, code=study.limits)
    part.table = Table(table.headings(curve), [table.cells(curve, point) for point in curve])
    part.notes = [
        "“undet.” counts the errors that ended in a wrong codeword, and “iter.” is the mean of iterations."
    ]
    part.commands = [
        study.command("simulate", **found.options, out="results.csv"),
        command(
            "plot",
            "results.csv",
            rates="both",
            lines=lines or None,
            code=study.source if study.limits else None,
            out="waterfall.pdf",
        ),
    ]


def _comparison_table(study: Study, found: Comparison) -> Table:
    headings = [
        study.noise_name,
        "frames",
        "BP FER",
        f"{found.optimum_name} FER",
        f"loss ({found.loss_unit})",
    ]
    columns = [
        [dict(zip(table.headings(curve), table.cells(curve, point), strict=True)) for point in curve]
        for curve in (found.bp, found.optimum)
    ]
    rows = [
        [f"{loss.noise:g}", bp["frames"], bp["FER"], best["FER"], found.loss_text(loss) or "-"]
        for bp, best, loss in zip(*columns, found.losses, strict=True)
    ]
    if not found.is_exact:
        headings.insert(-1, "ML bound")
        for row, best in zip(rows, columns[1], strict=True):
            row.insert(-1, best["ML bound"])
    return Table(headings, rows)


def _beyond_reach(study: Study) -> str:
    reason = f"at n = {study.code.n:,} the optimal decoder is out of reach, and so is a useful bracket on it"
    limits = study.limits
    if limits and limits.map_upper:
        gap = limits.gaps["bp_to_map" if study.kind == "p" else "bp_to_map_db"] or 0
        reason += f". On ever longer codes of this kind, it gains at most {study.level(gap)} over BP"
    return reason


def optimum_part(study: Study, part: Part) -> None:
    code, channel = study.code, study.channel
    if not _is_compared(study):
        raise InputError(_beyond_reach(study))
    by_level: dict[float, Comparison] = {}

    def measure(**run: Any) -> Point:
        one = by_level[run[study.kind]] = compare(study.decoder, entropy=False, **run, **study.run)
        if one.interrupted:
            raise KeyboardInterrupt
        return one.optimum[0]

    expected = study.expected_waterfall
    swept = sweep(measure, Grid.around(expected, channel, code.k), expected, _OPTIMUM * study.seconds)
    levels = [by_level[point.noise] for point in swept.points]
    found = Comparison(
        dataclasses.replace(levels[0].bp, points=tuple(each.bp[0] for each in levels)),
        dataclasses.replace(levels[0].optimum, points=swept.points),
    )
    part.add_figure("Both decoders get the same frames.", optimum_rates, found)
    extent: dict[str, object] = {"entropy": False}
    if found.is_exact and channel in CHANNELS:
        entropy = entropy_curve(code, channel, max_seconds=_ENTROPY * study.seconds, seed=study.seed)
        found, extent, ensemble = (
            dataclasses.replace(found, entropy=entropy),
            {"samples": entropy.samples},
            None,
        )
        with contextlib.suppress(InputError):
            ensemble = gexit(code, channel)
        part.add_panel("This code's MAP GEXIT curve, with standard errors.", map_gexit, entropy, ensemble)
        part.add_panel("Its conditional entropy.", conditional_entropy, entropy, ensemble)
    if known := [loss for loss in found.losses if loss.loss is not None]:
        last = min(known, key=lambda loss: loss.error_rate)
        part.findings[f"Loss to the optimum at FER {last.error_rate:.2g}"] = found.loss_text(last) + " dB" * (
            study.kind != "p"
        )
    part.paragraphs = [" ".join(found.summary())]
    part.table = _comparison_table(study, found)
    part.commands = [study.command("compare", **swept.options, **extent, plot="optimum.pdf")]
