"""Options of the commands that read and write frames."""

import sys
from typing import Annotated

from typer import Argument, Option

lazy from tanner.formats.matrices import file_named
lazy from tanner.formats.outputs import refuse_overlap

Input = Annotated[str, Argument(metavar="INPUT", help="A file, or - for standard input.")]
Output = Annotated[str, Option("--output", "-o", metavar="FILE", help="By default standard output.")]
InputFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="Of the input, if its extension does not say: text, npy or float32; for LLRs also float64, "
        "int16 or int8; for bits also uint8 or packed.",
    ),
]
OutputFormat = Annotated[
    str | None,
    Option(metavar="NAME", help="If the extension does not say: text, npy, float32, uint8 or packed."),
]
FlipSign = Annotated[
    bool, Option("--flip-sign", help="Positive LLRs mean 1, as in Sionna and GNU Radio, rather than 0.")
]
Batch = Annotated[
    int | None, Option(metavar="N", help="Frames read at a time. With 1, each is answered as it arrives.")
]


def check_files(code: str, source: str, *outputs: str | None) -> None:
    refuse_overlap([file_named(code), source], list(outputs))
    if source == "-" and sys.stdin.isatty():
        print("Reading standard input: end it with Ctrl-D, or name a file.", file=sys.stderr)
