"""The `tanner` command."""

import atexit
import gc
import os
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

import tanner
from tanner.inputs import InputError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
_COMMANDS = (
    "simulate threshold gexit evolve exit design compare explain report plot info export encode decode"
)
for _name in _COMMANDS.split():
    app.command()(pkgutil.resolve_name(f"tanner.cli.{_name}:{_name}"))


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
    # Collecting Numba's objects at exit would take most of a second.
    atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="tanner")
        except InputError as error:
            print(f"tanner: {error}", file=sys.stderr)
            sys.exit(2)
