"""`tanner export`."""

from typing import Annotated

from typer import Argument, Option

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation
lazy from tanner.formats.matrices import file_named
lazy from tanner.formats.outputs import refuse_overlap


def export(
    code: options.Code,
    output: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="Ending in .alist, .qc, .base, .mtx, .npz, .npy, .mat, .csv or .txt; - prints it.",
        ),
    ],
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="If the extension does not say: alist, qc, base, mtx, npz, npy, mat, dense or csv.",
        ),
    ] = None,
    matrix_only: Annotated[
        bool, Option("--matrix-only", help="Leave out puncturing, fillers and message positions.")
    ] = False,
) -> None:
    """Save an LDPC code's matrix, or convert a matrix file to another format."""
    refuse_overlap([file_named(code)], [output])
    with announcing_compilation():
        tanner.export(tanner.code(code), output, format=format, matrix_only=matrix_only)  # type: ignore[arg-type]
