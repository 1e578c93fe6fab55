"""All that tanner can say about a code, on one page."""

import contextlib
import os
from collections.abc import Callable

from tanner.channels.noise import CHANNELS
from tanner.codes.base import Code
from tanner.decoders.decoder import Decoder
from tanner.formats import specs
from tanner.inputs import InputError, one_of, real_number, whole_number
from tanner.plots import style
from tanner.simulation.sweep import MAX_JOBS
from tanner.studies.report.explained import frame_part, verdicts_part
from tanner.studies.report.page import EXTENSIONS, Part, Report
from tanner.studies.report.predicted import gexit_part, structure_part, thresholds_part
from tanner.studies.report.simulated import optimum_part, waterfall_part
from tanner.studies.report.study import Study, sentence

__all__ = ["Report", "report"]

_PARTS = {
    "Structure": structure_part,
    "Thresholds": thresholds_part,
    "GEXIT curve": gexit_part,
    "Waterfall": waterfall_part,
    "Gap to the optimal decoder": optimum_part,
    "Why frames fail": verdicts_part,
    "One frame explained": frame_part,
}
_CHANNEL_NAMES = {
    "awgn": "the Gaussian channel, by BPSK",
    "rayleigh": "the Rayleigh fading channel, by BPSK",
    "bsc": "the binary symmetric channel",
    "bec": "the binary erasure channel",
}
_UNNAMED = "CODE"
_MOST_SECONDS = 10**6


def _source_of(code: Code) -> str:
    """The code's name, if a command would get this very code from it."""
    with contextlib.suppress(InputError):
        if specs.code(code.name).fingerprint == code.fingerprint:
            return code.name
    return _UNNAMED


def _summary(study: Study) -> str:
    code, settings = study.code, study.decoder.settings
    family = "An LDPC" if code.family == "ldpc" else "A turbo"
    decoding = " ".join(filter(None, (settings.schedule, settings.algorithm))).replace("map", "MAP")
    text = (
        f"{family} code that sends {code.n:,} bits for {code.k:,}, at rate {code.rate:.4g}, on"
        f" {_CHANNEL_NAMES[study.channel]}. BP is {decoding}, with at most {settings.iterations} iterations."
    )
    if study.source == _UNNAMED:
        text += f" The code was built in Python: in the commands, {_UNNAMED} stands for a file that holds it."
    return text


def report(
    code: Code | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    channel: str = "awgn",
    seconds: float = 60,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """A code's structure, thresholds, waterfall, gap to the optimum and failures, as one HTML page.

    Args:
        code: A code, its spec or its file.
        out: Save the page here.
        seconds: About how long to take. More time reaches lower error rates.
        progress: Called with the title of each part, as it starts.

    >>> found = report("regular:dv=3,dc=6,n=24", seconds=0.1)
    >>> found.parts[1].findings["BP threshold"], found.html[:15]
    ('1.10 dB', '<!DOCTYPE html>')
    """
    if out is not None:
        style.writable(out, EXTENSIONS)
    one_of("channel", channel, CHANNELS)
    seconds, seed = real_number("seconds", seconds, 0.1, _MOST_SECONDS), whole_number("seed", seed)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    subject = code if isinstance(code, Code) else specs.code(code)
    subject.rate  # noqa: B018 (refuses a code without message bits)
    source = _source_of(code) if isinstance(code, Code) else os.fspath(code)
    study = Study(subject, source, Decoder(subject), channel, seconds, seed, jobs)
    parts = tuple(Part(title) for title in _PARTS)
    for part in parts:
        if progress:
            progress(part.title)
        try:
            _PARTS[part.title](study, part)
        except InputError as reason:
            part.absent, part.commands, part.paragraphs = sentence(reason), [], []
    found = Report(subject.name, _summary(study), parts)
    if out is not None:
        found.save(out)
    return found
