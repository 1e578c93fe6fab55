"""`tanner plot`."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tanner
from tanner.cli.output import announcing_compilation
from tanner.inputs import InputError
lazy from tanner.codes.base import Code
lazy from tanner.formats.aff3ct import holds_aff3ct, read_aff3ct
lazy from tanner.formats.text import naming, read_text
lazy from tanner.plots import style
lazy from tanner.plots.curve_labels import full_labels
lazy from tanner.plots.error_rates import waterfall
lazy from tanner.plots.limit_lines import line_names
lazy from tanner.simulation.csv_format import holds_results
lazy from tanner.simulation.results import Curve


def _read(path: Path) -> list[Curve]:
    with naming(path):
        text = read_text(path)
        is_ours = holds_results(text)
        if not is_ours and not holds_aff3ct(text):
            raise InputError("this holds neither results saved by --out nor AFF3CT's output")
    return tanner.read_results(path) if is_ours else read_aff3ct(path)


def _matching(curves: list[Curve], wanted: list[str]) -> list[Curve]:
    labels = full_labels(curves)
    for text in wanted:
        if not any(text in label for label in labels):
            raise InputError(f"--only {text!r} matches none of: {'; '.join(labels)}")
    return [
        curve for curve, label in zip(curves, labels, strict=True) if any(text in label for text in wanted)
    ]


def _fits(code: Code, curve: Curve) -> bool:
    if curve.code_fingerprint:
        return code.fingerprint == curve.code_fingerprint
    return (curve.settings["n"], curve.settings["k"]) == (code.n, code.k)


def _codes(curves: list[Curve], given: list[str]) -> list[Code | None]:
    """Each curve's code: one of those given, or else the one that it names, if that is still the same."""
    known = {spec: tanner.code(spec) for spec in given}
    for spec, code in known.items():
        if not any(_fits(code, curve) for curve in curves):
            raise InputError(f"--code {spec} is not the code of any of these curves")
    found = []
    for curve in curves:
        name = curve.settings["code"]
        if "source" not in curve.settings and not any(_fits(code, curve) for code in known.values()):
            with contextlib.suppress(InputError):
                known[name] = tanner.code(name)
        # Another program's curve states only a size, which is no proof that it is of a code named by ours.
        candidates = [known[spec] for spec in given] if "source" in curve.settings else known.values()
        found.append(next((code for code in candidates if _fits(code, curve)), None))
    return found


def plot(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Results saved by --out, or AFF3CT's output.")
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The figure: .png, .svg or .pdf.")],
    rates: Annotated[str, Option(metavar="NAME", help="fer, ber or both.")] = "fer",
    lines: Annotated[
        str, Option(metavar="NAMES", help="A comma list of bp, map, shannon and normal, or all.")
    ] = "",
    x: Annotated[
        str | None, Option("--x", metavar="NOISE", help="Convert the noise to ebn0, esn0 or sigma.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option("--label", "--labels", metavar="TEXT", help="A curve's label. Repeat for each curve."),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Shown above the axes.")] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Keep the curves whose default label has this. Repeatable."),
    ] = None,
    code: Annotated[
        list[str] | None,
        Option(
            "--code",
            metavar="CODE",
            help="For the bp and map lines, if the results' own name does not find it.",
        ),
    ] = None,
) -> None:
    """Plot saved error rates, tanner's and AFF3CT's."""
    style.writable(out)
    names = line_names(lines)
    curves = [curve for path in files for curve in _read(path)]
    if only and curves:
        curves = _matching(curves, only)
    with announcing_compilation():
        codes = _codes(curves, code or []) if {"bp", "map"} & set(names) else None
        style.write(
            out,
            waterfall,
            curves,
            labels=labels or None,
            rates=rates,
            x=x,
            lines=names,
            code=codes,
            title=title,
        )
