"""Why frames fail: the tally of verdicts, and one frame in full."""

import dataclasses
import time
from typing import Any

from tanner.geometry import verdict, wording
from tanner.geometry.explain import explain
from tanner.inputs import InputError
from tanner.plots import explaining
from tanner.plots.verdict_bars import verdicts
from tanner.simulation.frames import frame
from tanner.simulation.results import Curve
from tanner.studies.report.page import Part, Table
from tanner.studies.report.study import Study
from tanner.studies.verdicts import tally_lines, tally_verdicts

_SHARE_OF_TIME = 0.2
_MOST_LEVELS = 4
_FRAMES_PER_LEVEL = (100, 50, 20, 10, 5, 2, 1)


def _seconds_per_frame(study: Study, curve: Curve) -> float:
    """Timed on a second frame, as the first may have to compile."""
    point = curve[-1]
    for index in point.failed_frames[0], point.failed_frames[-1]:
        started = time.monotonic()
        alone = dataclasses.replace(curve, points=(dataclasses.replace(point, failed_frames=(index,)),))
        tally_verdicts(study.decoder, alone, jobs=1)
    return time.monotonic() - started


def verdicts_part(study: Study, part: Part) -> None:
    failing = [point for point in study.curve or () if point.failed_frames]
    if not study.curve or not failing:
        raise InputError("no frame failed")
    # The quietest levels say most: at the top of the waterfall, frames fail for lack of information.
    curve = dataclasses.replace(study.curve, points=tuple(failing[-_MOST_LEVELS:]))
    affordable = _SHARE_OF_TIME * study.seconds / _seconds_per_frame(study, curve)
    curve = dataclasses.replace(curve, points=curve[-max(int(affordable // 10), 1) :])
    most = next((each for each in _FRAMES_PER_LEVEL if each * len(curve) <= affordable), 1)
    most = min(most, max(len(point.failed_frames) for point in curve))
    tallies = tally_verdicts(study.decoder, curve, most=most, jobs=study.jobs)

    last = tallies[-1]
    commonest = max(last.counts, key=last.counts.__getitem__)
    study.explained_frame = last.noise, last.examples[commonest]
    part.findings[f"Commonest failure at {study.level(last.noise)}"] = commonest
    lines = tally_lines([last])
    part.paragraphs = [
        f"Of {last.explained} frames that fail at {study.noise_name} = {study.level(last.noise)}:"
    ]
    part.points = [line.strip() for line in lines if line.startswith("  ") and ":" in line]
    part.add_figure(
        f"The verdicts on the first failed frames of each level, {most} at most.", verdicts, tallies
    )
    rows = [[name.capitalize(), *(str(tally.counts[name]) for tally in tallies)] for name in verdict.FAILURES]
    rows.append(["Of these, known to defeat any decoder", *(str(tally.more_likely) for tally in tallies)])
    part.table = Table([study.noise_name, *(f"{tally.noise:g}" for tally in tallies)], rows)
    levels = {study.kind: [point.noise for point in curve]}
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
