"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tanner
from tanner.inputs import InputError
lazy from tanner.decoders.result import AnyDecoder

_MOST_STEPS = 1000
_EXACT_ALGORITHMS = ("map", "ml")

Code = Annotated[
    str, Argument(metavar="CODE", help="A matrix file, or a spec such as regular:dv=3,dc=6,n=8000.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Channel = Annotated[str, Option(metavar="NAME", help="awgn, rayleigh, bsc or bec.")]
Modulation = Annotated[str, Option(metavar="NAME", help="bpsk, qpsk, 8psk, 16qam, 64qam or 256qam.")]
Demapper = Annotated[str, Option(metavar="NAME", help="exact or max-log.")]
EbN0 = Annotated[str | None, Option(metavar="DB", help="Eb/N0, as start:step:stop or a comma list.")]
EsN0 = Annotated[str | None, Option(metavar="DB", help="Es/N0, in place of --ebn0.")]
Sigma = Annotated[str | None, Option(metavar="LEVELS", help="The noise deviation, in place of --ebn0.")]
P = Annotated[
    str | None, Option("--p", "-p", metavar="LEVELS", help="The probability of a flip or an erasure.")
]
Seed = Annotated[int, Option(help="Frame i depends only on this, the noise level and i.")]

_BP_ALGORITHMS = "LDPC: sum-product (the default) or min-sum. Turbo: log-map (the default) or max-log-map."
Algorithm = Annotated[str | None, Option(metavar="NAME", help=_BP_ALGORITHMS)]
AnyAlgorithm = Annotated[
    str | None, Option(metavar="NAME", help=f"{_BP_ALGORITHMS} Optimal, for short codes: map or ml.")
]
Schedule = Annotated[str | None, Option(metavar="NAME", help="layered (the default) or flooding.")]
Iterations = Annotated[
    int | None, Option(help="The most that a frame gets: by default 50 (LDPC) or 8 (turbo).")
]
Scale = Annotated[
    float, Option(help="Min-sum sends max(scale * minimum - offset, 0). Max-log-map scales its extrinsics.")
]
Offset = Annotated[float, Option(help="In LLR units, at every precision.")]
Precision = Annotated[str, Option(metavar="TYPE", help="float32, or int8 with min-sum or max-log-map.")]
EarlyStop = Annotated[bool, Option(help="Stop each frame once it has converged.")]
Osd = Annotated[
    int | None, Option(metavar="ORDER", help="Where BP fails, try ordered-statistics decoding of this order.")
]

# Counts are floats so that 1e6 can be typed.
Errors = Annotated[
    float | None, Option(metavar="N", help="Stop a point at this many frame errors: 100 by default.")
]
Frames = Annotated[float | None, Option(metavar="N", help="Run exactly this many frames at every level.")]
MaxFrames = Annotated[
    float | None,
    Option(
        metavar="N",
        help="Stop a point here at the latest. With no limit given: 4e9 bits, 1e7 frames or 300 s.",
    ),
]
MaxSeconds = Annotated[float | None, Option(metavar="S", help="Stop a point after this long.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", help="Threads: one per core by default.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler, not on threads.")
]
Out = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="Save to this CSV file, and resume from it.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a figure: .png, .svg or .pdf.")]


def decoder(code: tanner.Code, algorithm: str | None, **settings: Any) -> AnyDecoder:
    """The decoder that the options describe. `settings` are keywords of `tanner.Decoder`."""
    defaults = tanner.Decoder.__init__.__kwdefaults__ or {}
    given = {name: value for name, value in settings.items() if value != defaults.get(name)}
    if algorithm not in _EXACT_ALGORITHMS:
        return tanner.Decoder(code, algorithm, **given)
    if given:
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} belongs to belief propagation, not to --algorithm {algorithm}")
    return tanner.ExactDecoder(code, algorithm)


def _expand(name: str, item: str) -> list[float]:
    try:
        numbers = [float(part) for part in item.replace("\N{MINUS SIGN}", "-").split(":")]
    except ValueError:
        numbers = []
    if not 1 <= len(numbers) <= 3 or not all(map(math.isfinite, numbers)):
        raise InputError(
            f"--{name} takes start:step:stop or a comma list, such as 1:0.5:3 or 1,2.5, not {item!r}"
        )
    if len(numbers) == 1:
        return numbers
    start, step, stop = numbers if len(numbers) == 3 else (numbers[0], 1, numbers[1])
    steps = (stop - start) / step if step else -1
    if steps < 0 or 0 < steps < 1 - 1e-9:
        raise InputError(
            f"--{name} {item}: steps of {step:g} do not lead from {start:g} to {stop:g}; "
            "the order is start:step:stop"
        )
    if steps >= _MOST_STEPS:
        raise InputError(f"--{name} {item} is past the limit of {_MOST_STEPS} levels")
    return [round(start + i * step, 14) for i in range(int(steps + 1e-9) + 1)]


def levels(name: str, text: str | None) -> list[float] | None:
    """The values of a comma list, whose items may be ranges written as in MATLAB."""
    return None if text is None else [level for item in text.split(",") for level in _expand(name, item)]


def noise(**stated: str | None) -> dict[str, list[float] | None]:
    return {name: levels(name, text) for name, text in stated.items()}
