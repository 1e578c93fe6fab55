"""The verdicts on a simulation's failed frames, tallied point by point."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from tanner.codes.base import Code
from tanner.decoders.decoder import Decoder, as_decoder
from tanner.decoders.result import AnyDecoder
from tanner.geometry import verdict
from tanner.geometry.explanation import Explanation
from tanner.inputs import InputError, whole_number
from tanner.simulation.frames import frame_of
from tanner.simulation.results import Curve, Point
from tanner.simulation.workers import available_cores

_REMEDIES = {
    "iterations": "the same decoder succeeds with more",
    "arithmetic": "exact BP succeeds",
    "belief propagation": "neither exact arithmetic nor more iterations help",
    "the code": "no decoder could do better",
}
_LIMITS = {verdict.TOO_FEW_ITERATIONS: "iterations", verdict.ARITHMETIC: "arithmetic"}
_LISTED_SETS = 4
_MOST_JOBS = 4  # the analysis holds Python's lock for much of its time


@dataclasses.dataclass(frozen=True)
class Tally:
    """The verdicts on the first `explained` failed frames of one point."""

    noise: float
    noise_kind: str
    frame_errors: int
    explained: int
    counts: dict[str, int]
    """The number of frames with each verdict."""
    more_likely: int
    """The frames in which a wrong codeword is known to be at least as likely as the sent one."""
    trapping_sets: dict[tuple[int, int], int]
    """The frames that end in, or keep returning to, each small (a, b) set, commonest first."""
    codeword_weights: dict[int, int]
    """The frames that it left in a wrong codeword, by the distance from the sent one."""
    examples: dict[str, int]
    """The index of a frame with each verdict."""
    set_examples: dict[tuple[int, int], int]
    """The index of a frame in each of the `trapping_sets`."""
    causes: dict[str, int]
    """The frames lost to `iterations`, `arithmetic`, `belief propagation` and `the code`."""

    @property
    def limit(self) -> str | None:
        """The commonest of the `causes`."""
        return max(self.causes, key=self.causes.__getitem__) if self.explained else None

    def to_dict(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "set_examples"}
        sets = [
            {"a": a, "b": b, "frames": frames, "example": self.set_examples[a, b]}
            for (a, b), frames in self.trapping_sets.items()
        ]
        weights = [{"weight": weight, "frames": frames} for weight, frames in self.codeword_weights.items()]
        return facts | {"trapping_sets": sets, "codeword_weights": weights, "limit": self.limit}


class _Finding(NamedTuple):
    frame: int
    verdict: str
    cause: str
    small_set: tuple[int, int] | None
    distance: int | None


def _examine(rivals: verdict.Rivals, curve: Curve, point: Point, index: int) -> _Finding:
    frame = frame_of(rivals.code, curve.settings, point, index)
    why = Explanation(verdict.Evidence(rivals, frame.llr, frame.message))
    if (why.decoded.message == frame.message).all():
        raise InputError(
            f"this decoder decodes frame {index}, which failed in the run: give the run's decoder"
        )
    cause = _LIMITS.get(why.verdict) or ("the code" if why.optimal_fails else "belief propagation")
    errors = why.errors
    if why.verdict in (verdict.OSCILLATING, verdict.UNEXPLAINED):
        # The decoder may have stopped in a burst of errors, away from the set that causes them.
        errors = why.evidence.orbit.returns_to or errors
    is_named = errors.is_small and errors.kind != "stopping set"
    return _Finding(
        index, why.verdict, cause, errors.trapping_set if is_named else None, why.decoded.distance
    )


def _tally(point: Point, findings: list[_Finding]) -> Tally:
    verdicts, causes = Counter(each.verdict for each in findings), Counter(each.cause for each in findings)
    return Tally(
        point.noise,
        point.noise_kind,
        point.frame_errors,
        len(findings),
        counts={name: verdicts[name] for name in verdict.FAILURES},
        more_likely=causes["the code"],
        trapping_sets=dict(Counter(each.small_set for each in findings if each.small_set).most_common()),
        codeword_weights=dict(Counter(each.distance for each in findings if each.distance).most_common()),
        examples={each.verdict: each.frame for each in reversed(findings)},
        set_examples={each.small_set: each.frame for each in reversed(findings) if each.small_set},
        causes={name: causes[name] for name in _REMEDIES},
    )


def tally_verdicts(
    decoder: Code | AnyDecoder, curve: Curve, *, most: int = 100, jobs: int | None = None
) -> list[Tally]:
    """Regenerate and explain the `failed_frames` of each point, up to `most` of them.

    >>> import tanner
    >>> hasty = tanner.Decoder(tanner.code("regular:dv=3,dc=6,n=96"), iterations=1)
    >>> tally_verdicts(hasty, tanner.simulate(hasty, ebn0=5, errors=10))[0].limit
    'iterations'
    """
    rivals, most = verdict.Rivals(as_decoder(decoder)), whole_number("most", most, 1)
    if not isinstance(curve, Curve):
        raise InputError(f"expected a curve, such as tanner.simulate returns, not a {type(curve).__name__}")
    if (curve.settings["n"], curve.settings["k"]) != (rivals.code.n, rivals.code.k):
        raise InputError(f"this curve is of {curve.settings['code']}, not of {rivals.code.name}")
    if jobs is None:
        jobs = (
            available_cores()
            if getattr(rivals.decoder, "thread_safe", type(rivals.decoder) is Decoder)
            else 1
        )
    threads = ThreadPoolExecutor(min(whole_number("jobs", jobs, 1), _MOST_JOBS))
    try:
        found = [
            [threads.submit(_examine, rivals, curve, point, index) for index in point.failed_frames[:most]]
            for point in curve
        ]
        return [
            _tally(point, [job.result() for job in each]) for point, each in zip(curve, found, strict=True)
        ]
    finally:
        threads.shutdown(cancel_futures=True)


def _conclusion(tally: Tally) -> list[str]:
    if tally.limit is None:
        return []
    lines = [f"At {tally.noise_kind} {tally.noise:g}, of {tally.explained} failed frames:"]
    for cause, frames in Counter(tally.causes).most_common():
        lines += [f"  {frames} lost to {cause}: {_REMEDIES[cause]}"] * (frames > 0)
    sets = [
        f"{frames} in {pair} such as frame {tally.set_examples[pair]}"
        for pair, frames in list(tally.trapping_sets.items())[:_LISTED_SETS]
        if frames > 1
    ]
    weights = [
        f"{frames} at distance {weight}"
        for weight, frames in list(tally.codeword_weights.items())[:_LISTED_SETS]
    ]
    examples = [f"{tally.examples[name]} ({name})" for name in verdict.FAILURES if name in tally.examples]
    details = {
        "Recurring (a, b) sets": sets,
        "Wrong codewords": weights,
        "Frames for tanner explain --frame": examples,
    }
    return lines + [f"  {title}: {', '.join(items)}" for title, items in details.items() if items]


def tally_lines(tallies: Sequence[Tally]) -> list[str]:
    """A table of the verdicts, and what limits the decoder at each point."""
    if not any(tally.explained for tally in tallies):
        return ["There are no failed frames to explain."]
    names = [tallies[0].noise_kind, "explained", *verdict.FAILURES, "ML fails too"]
    rows = [
        [f"{each.noise:g}", *map(str, (each.explained, *each.counts.values(), each.more_likely))]
        for each in tallies
    ]
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    table = [
        "  ".join(f"{cell:>{width}}" for cell, width in zip(row, widths, strict=True))
        for row in (names, *rows)
    ]
    return [*table, "", *(line for tally in tallies for line in _conclusion(tally))]
