"""`tanner compare`."""

from typing import Annotated, Any

import typer

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_json
from tanner.cli.simulate import INTERRUPTED, check_plot
from tanner.inputs import InputError
lazy from tanner.cli.comparison_table import ComparisonTable
lazy from tanner.plots import style

Optimum = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="ml (least FER) or map (least BER). By default ml if it is quick, or else --osd."
    ),
]
Osd = Annotated[
    int | None,
    typer.Option(metavar="ORDER", help="Bracket the optimum by ordered-statistics decoding of this order."),
]
Entropy = Annotated[bool, typer.Option(help="Beside an exact optimum, add the entropy and MAP GEXIT curves.")]
Samples = Annotated[float | None, typer.Option(metavar="N", help="Samples at each level of those curves.")]


def compare(
    code: options.Code,
    ebn0: options.EbN0 = None,
    esn0: options.EsN0 = None,
    sigma: options.Sigma = None,
    p: options.P = None,
    channel: options.Channel = "awgn",
    optimum: Optimum = None,
    osd: Osd = None,
    entropy: Entropy = True,
    samples: Samples = None,
    algorithm: options.Algorithm = None,
    schedule: options.Schedule = None,
    iterations: options.Iterations = None,
    scale: options.Scale = 1.0,
    offset: options.Offset = 0.0,
    precision: options.Precision = "float32",
    errors: options.Errors = None,
    frames: options.Frames = None,
    max_frames: options.MaxFrames = None,
    max_seconds: options.MaxSeconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Measure how much BP loses against the optimal decoder."""
    run: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    run |= {"optimum": optimum, "osd": osd, "entropy": entropy, "samples": samples, "channel": channel}
    run |= {"errors": errors, "frames": frames, "max_frames": max_frames, "max_seconds": max_seconds}
    run |= {"seed": seed, "jobs": jobs, "scheduler": scheduler, "out": out}
    bp: dict[str, Any] = {"schedule": schedule, "iterations": iterations, "scale": scale, "offset": offset}
    if plot:
        check_plot(plot, out)
    table = ComparisonTable()
    with announcing_compilation():
        decoder = tanner.Decoder(tanner.code(code), algorithm, precision=precision, **bp)
        found = tanner.compare(decoder, progress=None if as_json else table.add_rows, **run)
    if as_json:
        print_json(found.to_dict())
    else:
        table.finish(found)
    if plot and found.bp:
        style.write(plot, tanner.plots.comparison, found)
    if failure := found.optimum.save_error or found.bp.save_error:
        raise InputError(f"{failure}; the last counts were not saved")
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)
