"""`tanner design`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import tanner
from tanner.cli import ensemble_options as shared
from tanner.cli import options
from tanner.cli.output import print_json
lazy from tanner.formats.degrees import fraction
lazy from tanner.formats.ensembles import write_ensemble


def design(
    rate: Annotated[str, Option("--rate", metavar="R", help="The design rate, as in 1/2 or 0.5.")],
    max_degree: Annotated[int, Option(help="The highest degree of a bit.")] = 20,
    min_degree: Annotated[int, Option(help="The lowest degree of a bit.")] = 2,
    low_floor: Annotated[
        bool, Option("--low-floor", help="Allow no more bits of degree 2 than checks, as real codes need.")
    ] = False,
    channel: options.Channel = "awgn",
    out: Annotated[
        Path | None, Option("--out", "--output", "-o", metavar="FILE", help="Save the distribution as JSON.")
    ] = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Find the degree distribution of a rate with the best BP threshold."""
    with shared.working(plot, out, kinds=("json", "txt")):
        best = tanner.design(fraction(rate), max_degree, channel, min_degree=min_degree, low_floor=low_floor)
        ensemble, limits = best.ensemble, best.limits
        if out:
            write_ensemble(ensemble, out.expanduser())
        if plot:
            shared.draw(plot, "maxwell", tanner.gexit(ensemble, channel))
    if as_json:
        print_json(best.to_dict())
        return
    print(f"{limits}\n")
    for side, edges, nodes in (
        ("bit", ensemble.variable_edges, ensemble.variable_nodes),
        ("check", ensemble.check_edges, ensemble.check_nodes),
    ):
        shared.print_columns(
            {f"{side:>5} degree": [*edges], "edges": [*edges.values()], "nodes": [*nodes.values()]}
        )
        print()
    is_nameable = out and "," not in str(out)
    degrees = (
        f"file={out}"
        if is_nameable
        else ensemble.name.partition(":")[2].replace("dv=", "lambda=").replace("dc=", "rho=")
    )
    noise = f"--p {0.8 * limits.bp:.2g}" if limits.bp_ebn0 is None else f"--ebn0 {limits.bp_ebn0 + 0.8:.1f}"
    print(f"Saved as {out}." if out else "To save it, add --out FILE.json.", "To try a code of it:")
    print(f"  tanner simulate {shlex.quote(f'peg:{degrees},n=4000')} --channel {channel} {noise}")
