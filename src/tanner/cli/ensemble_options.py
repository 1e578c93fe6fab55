"""What the commands that predict have in common: how an ensemble is given, and how results leave."""

import contextlib
import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tanner
from tanner.cli.output import announcing_compilation, print_json
from tanner.inputs import InputError
lazy from tanner.codes.base import Code
lazy from tanner.codes.ensembles import AnyEnsemble
lazy from tanner.formats.degrees import typed
lazy from tanner.formats.ensembles import code_or_ensemble
lazy from tanner.formats.text import naming
lazy from tanner.plots import style

Source = Annotated[
    str | None,
    Argument(
        metavar="ENSEMBLE",
        help="A spec such as regular:dv=3,dc=6, a file of degree fractions, or any code's spec or file.",
    ),
]
Lambda = Annotated[
    str | None,
    Option("--lambda", metavar="FRACTIONS", help="The bits' degrees, as in 2:0.3,3:0.7 or 0.3x+0.7x^2."),
]
Rho = Annotated[str | None, Option(metavar="FRACTIONS", help="The checks' degrees, as in 6 or 6:0.4,7:0.6.")]
Nodes = Annotated[bool, Option("--nodes", help="The fractions are of nodes, not of edges.")]
Seed = Annotated[int, Option(help="For whatever is sampled.")]
Out = Annotated[Path | None, Option("--out", "--output", "-o", metavar="FILE", help="Save as .csv or .json.")]
EbN0 = Annotated[str | None, Option(metavar="DB", help="Eb/N0.")]
Sigma = Annotated[str | None, Option(metavar="LEVEL", help="The noise deviation, in place of --ebn0.")]
P = Annotated[
    str | None, Option("--p", "-p", metavar="LEVEL", help="The probability of a flip or an erasure.")
]


def chosen(source: str | None, lambda_: str | None, rho: str | None, nodes: bool) -> AnyEnsemble | Code:
    if source is not None and lambda_ is None and rho is None:
        return code_or_ensemble(source, nodes=nodes)
    if source is None and lambda_ is not None and rho is not None:
        return typed(lambda_, rho, nodes)
    raise InputError(
        "give either an ensemble or a code, such as regular:dv=3,dc=6, or both --lambda and --rho"
    )


@contextlib.contextmanager
def working(
    plot: Path | None,
    out: Path | None = None,
    source: str | None = None,
    kinds: Sequence[str] = ("csv", "json"),
) -> Iterator[None]:
    """Refuse bad file names before the work starts."""
    if plot or out:
        if plot:
            style.writable(plot)
        if out and style.writable(out, kinds).exists() and source and out.resolve() == Path(source).resolve():
            raise InputError(f"{out}: --out would overwrite the ensemble")
    with announcing_compilation():
        yield


def draw(plot: Path | None, figure: str, result: object) -> None:
    if plot:
        style.write(plot, getattr(tanner.plots, figure), result)


def save(out: Path | None, facts: Mapping[str, Any], columns: Mapping[str, Any]) -> None:
    """All the facts as JSON, or the main table as CSV."""
    if out:
        with naming(out), out.expanduser().open("w", encoding="utf-8", newline="") as file:
            if out.suffix.lower() == ".json":
                with contextlib.redirect_stdout(file):
                    print_json(facts)
            else:
                csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def print_columns(columns: Mapping[str, Sequence[Any]]) -> None:
    widths = [max(len(name), 11) for name in columns]
    for row in [columns, *([f"{value:.6g}" for value in row] for row in zip(*columns.values(), strict=True))]:
        print(*(f"{cell:>{width}}" for cell, width in zip(row, widths, strict=True)), sep="  ")


def print_setting(result: Any) -> None:
    """The ensemble and the one noise level that a result is for."""
    in_decibels = "" if result.ebn0 is None else f", Eb/N0 = {result.ebn0:.4g} dB"
    print(f"Ensemble  {result.ensemble}")
    print(f"Channel   {result.channel}, {result.parameter} = {result.noise:.6g}{in_decibels}\n")
