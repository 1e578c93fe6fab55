"""Options that several commands share."""

import math
from typing import Annotated

from typer import Argument, Option

from tanner.inputs import InputError

_MOST_STEPS = 1000

Code = Annotated[
    str, Argument(metavar="CODE", help="A matrix file, or a spec such as regular:dv=3,dc=6,n=8000.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Channel = Annotated[str, Option(metavar="NAME", help="awgn, rayleigh, bsc or bec.")]
EbN0 = Annotated[str | None, Option(metavar="DB", help="Eb/N0, as start:step:stop or a comma list.")]
EsN0 = Annotated[str | None, Option(metavar="DB", help="Es/N0, in place of --ebn0.")]
Sigma = Annotated[str | None, Option(metavar="LEVELS", help="The noise deviation, in place of --ebn0.")]
P = Annotated[
    str | None, Option("--p", "-p", metavar="LEVELS", help="The probability of a flip or an erasure.")
]
Seed = Annotated[int, Option(help="Frame i depends only on this, the noise level and i.")]

Algorithm = Annotated[str | None, Option(metavar="NAME", help="sum-product (the default) or min-sum.")]
Schedule = Annotated[str | None, Option(metavar="NAME", help="layered (the default) or flooding.")]
Iterations = Annotated[int | None, Option(help="The most that a frame gets: 50 by default.")]
Scale = Annotated[float, Option(help="Min-sum sends max(scale * minimum - offset, 0).")]
Offset = Annotated[float, Option(help="In LLR units, at every precision.")]
Precision = Annotated[str, Option(metavar="TYPE", help="float32, or int8 with min-sum.")]
EarlyStop = Annotated[bool, Option(help="Stop each frame once it has converged.")]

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
