"""`tanner simulate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_json
from tanner.inputs import InputError
lazy from tanner.channels.noise import noise_levels
lazy from tanner.cli.curve_table import curve_table
lazy from tanner.plots import style
lazy from tanner.plots.error_rates import waterfall
lazy from tanner.simulation.limits import Limits
lazy from tanner.studies.verdicts import tally_lines, tally_verdicts

INTERRUPTED = 130

Explain = Annotated[
    bool, typer.Option("--explain", help="Say why frames failed: the first 100 of each point.")
]


def simulate(
    code: options.Code,
    ebn0: options.EbN0 = None,
    esn0: options.EsN0 = None,
    sigma: options.Sigma = None,
    p: options.P = None,
    channel: options.Channel = "awgn",
    modulation: options.Modulation = "bpsk",
    demapper: options.Demapper = "exact",
    algorithm: options.AnyAlgorithm = None,
    schedule: options.Schedule = None,
    iterations: options.Iterations = None,
    scale: options.Scale = 1.0,
    offset: options.Offset = 0.0,
    precision: options.Precision = "float32",
    early_stop: options.EarlyStop = True,
    osd: options.Osd = None,
    errors: options.Errors = None,
    frames: options.Frames = None,
    max_frames: options.MaxFrames = None,
    max_seconds: options.MaxSeconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    plot: options.Plot = None,
    explain: Explain = False,
    as_json: options.Json = False,
) -> None:
    """Measure a code's frame and bit error rates."""
    link: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    link |= {"channel": channel, "modulation": modulation, "demapper": demapper}
    limits: dict[str, Any] = {
        "errors": errors,
        "frames": frames,
        "max_frames": max_frames,
        "max_seconds": max_seconds,
    }
    # A long code takes a while to prepare, so a wrong option is reported first.
    noise_levels(rate=1, **link)
    Limits.of(1, **limits)
    if plot:
        check_plot(plot, out)
    with announcing_compilation():
        decoder = options.decoder(
            tanner.code(code),
            algorithm,
            schedule=schedule,
            iterations=iterations,
            scale=scale,
            offset=offset,
            precision=precision,
            early_stop=early_stop,
            osd=osd,
        )
        with curve_table(quiet=as_json) as show:
            curve = tanner.simulate(
                decoder, seed=seed, jobs=jobs, scheduler=scheduler, out=out, progress=show, **link, **limits
            )
            show(curve)
        facts = curve.to_dict()
        try:
            if plot and curve:
                _draw(plot, curve)
            if explain and not curve.interrupted:
                _explain(decoder, curve, jobs, facts["points"] if as_json else None)
        finally:  # whatever goes wrong after the run, its counts come out
            if as_json:
                print_json(facts)
    if curve.save_error:
        raise InputError(f"{curve.save_error}; the last counts were not saved")
    if curve.interrupted:
        raise typer.Exit(INTERRUPTED)


def check_plot(plot: Path, out: Path | None) -> None:
    if out and plot.resolve() == out.resolve():
        raise InputError(f"{plot}: --plot would overwrite the results of --out")
    style.writable(plot)


def _draw(plot: Path, curve: tanner.Curve) -> None:
    style.write(plot, waterfall, curve)


def _explain(
    decoder: Any, curve: tanner.Curve, jobs: int | None, points: list[dict[str, Any]] | None
) -> None:
    """Print the tally of verdicts, or add it to the JSON of the `points`."""
    tallies = tally_verdicts(decoder, curve, jobs=jobs)
    if points is None:
        print("", *tally_lines(tallies), sep="\n")
    else:
        for point, tally in zip(points, tallies, strict=True):
            point["verdicts"] = tally.to_dict()
