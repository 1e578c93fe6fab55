"""Why frames fail: the tally of verdicts, and one frame in full."""

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

from tanner.geometry import verdict, wording
from tanner.geometry.explain import explain
from tanner.inputs import InputError
from tanner.plots import explaining
from tanner.plots.verdict_bars import verdicts
from tanner.simulation.frames import frame
from tanner.simulation.results import Curve, Point
from tanner.studies.report.page import Part, Table
from tanner.studies.report.study import Study
from tanner.studies.verdicts import Tally, tally_lines, tally_verdicts

_SHARE_OF_TIME = 0.25
_MOST_LEVELS = 4
_FRAMES_PER_LEVEL = (100, 50, 20, 10, 5, 2)
_MOST_TRIED = 9


def _tally(study: Study, curve: Curve, point: Point, frames: Sequence[int]) -> tuple[Tally, float]:
    """The tally of these frames, and the seconds that it took."""
    started = time.monotonic()
    alone = dataclasses.replace(curve, points=(dataclasses.replace(point, failed_frames=tuple(frames)),))
    return tally_verdicts(study.decoder, alone, jobs=study.jobs)[0], time.monotonic() - started


def _frames_per_level(study: Study, curve: Curve, point: Point) -> int:
    """As many as take a third of the time. Frames differ greatly in cost, so several are tried."""
    first, *others = point.failed_frames[:_MOST_TRIED]
    seconds, times = _SHARE_OF_TIME * study.seconds / 3, list[float]()
    _tally(study, curve, point, [first])  # compiles
    for index in others or [first]:
        times.append(_tally(study, curve, point, [index])[1])
        if sum(times) > seconds / 2:
            break
    affordable = seconds * len(times) / max(sum(times), 1e-6)
    return next((each for each in _FRAMES_PER_LEVEL if each <= affordable), _FRAMES_PER_LEVEL[-1])


def verdicts_part(study: Study, part: Part) -> None:
    curve = study.curve
    if not curve or not (failing := [point for point in curve if point.failed_frames][-_MOST_LEVELS:]):
        raise InputError("no frame failed")
    # The quietest levels come first: at the top of the waterfall, frames fail for lack of information.
    richest = max(reversed(failing), key=lambda point: len(point.failed_frames))
    most = min(_frames_per_level(study, curve, richest), len(richest.failed_frames))
    tallies, left = list[Tally](), _SHARE_OF_TIME * study.seconds
    for point in reversed(failing):
        tally, taken = _tally(study, curve, point, point.failed_frames[:most])
        tallies.insert(0, tally)
        if (left := left - taken) < taken and 2 * tally.explained >= most:
            break

    last = next(tally for tally in reversed(tallies) if 2 * tally.explained >= most)
    commonest = max(last.counts, key=last.counts.__getitem__)
    study.explained_frame = last.noise, last.examples[commonest]
    part.findings[f"Commonest failure at {study.level(last.noise)}"] = commonest
    lines = tally_lines([last])
    part.paragraphs = [
        f"At {study.noise_name} = {study.level(last.noise)}, with {last.explained} of the failures explained:"
    ]
    part.points = [line.strip() for line in lines if line.startswith("  ") and ":" in line]
    part.add_figure(
        f"The verdicts on the first failed frames of each level, {most} at most.", verdicts, tallies
    )
    rows = [[name.capitalize(), *(str(tally.counts[name]) for tally in tallies)] for name in verdict.FAILURES]
    rows.append(["Of these, known to defeat any decoder", *(str(tally.more_likely) for tally in tallies)])
    part.table = Table([study.noise_name, *(f"{tally.noise:g}" for tally in tallies)], rows)
    levels = {study.kind: [tally.noise for tally in tallies]}
    part.commands = [
        study.command("simulate", **levels, errors=most, max_frames=study.max_frames, explain=True)
    ]


def frame_part(study: Study, part: Part) -> None:
    if study.explained_frame is None:
        raise InputError("there is no failed frame to explain")
    level, index = study.explained_frame
    noise: dict[str, Any] = {study.kind: level}
    failed = frame(study.code, index, channel=study.channel, seed=study.seed, **noise)
    why = explain(study.decoder, failed.llr, failed.message)
    place = f"{study.noise_name} = {study.level(level)}"
    part.paragraphs = [
        f"Frame {index:,} at {place} has the commonest verdict there: {why.verdict}.",
        why.summary,
    ]
    part.facts = wording.evidence(why)
    part.add_panel("What exact BP does with this frame.", explaining.trajectory, why)
    if why.spectrum:
        part.add_panel("A fixed point is stable if all lie inside the circle.", explaining.eigenvalues, why)
    part.add_panel(
        "The channel and the decoders, on the bits that are most wrong.", explaining.suspect_bits, why
    )
    if why.exact:
        part.add_panel("The bits on which BP and MAP differ most.", explaining.against_exact, why)
    else:
        part.add_panel("The same bits, iteration by iteration.", explaining.suspect_paths, why)
    part.commands = [study.command("explain", **noise, frame=index, plot="frame.pdf")]
