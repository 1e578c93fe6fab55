"""The `tanner` command."""

import os
import sys
import warnings
from typing import Annotated

import typer

import tanner
from tanner.cli import info, simulate
from tanner.inputs import InputError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(simulate.simulate)
app.command()(info.info)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tanner {tanner.__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Simulate, predict and explain LDPC and turbo codes under belief propagation."""


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"tanner: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    # Starting OpenBLAS's threads costs more than they save on tanner's small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="tanner")
        except InputError as error:
            print(f"tanner: {error}", file=sys.stderr)
            sys.exit(2)
