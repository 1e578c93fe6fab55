"""`tanner simulate`."""

from typing import Any

import typer

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_json

INTERRUPTED = 130


def simulate(
    code: options.Code,
    ebn0: options.EbN0 = None,
    esn0: options.EsN0 = None,
    sigma: options.Sigma = None,
    p: options.P = None,
    channel: options.Channel = "awgn",
    algorithm: options.Algorithm = None,
    schedule: options.Schedule = None,
    iterations: options.Iterations = None,
    scale: options.Scale = 1.0,
    offset: options.Offset = 0.0,
    precision: options.Precision = "float32",
    early_stop: options.EarlyStop = True,
    errors: options.Errors = None,
    frames: options.Frames = None,
    max_frames: options.MaxFrames = None,
    max_seconds: options.MaxSeconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Measure a code's frame and bit error rates."""
    from tanner.cli.curve_table import curve_table

    run: dict[str, Any] = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    run |= {"errors": errors, "frames": frames, "max_frames": max_frames, "max_seconds": max_seconds}
    with announcing_compilation(), curve_table(quiet=as_json) as show:
        decoder = tanner.Decoder(
            tanner.code(code),
            algorithm,
            schedule=schedule,
            iterations=iterations,
            scale=scale,
            offset=offset,
            precision=precision,
            early_stop=early_stop,
        )
        curve = tanner.simulate(decoder, channel=channel, seed=seed, jobs=jobs, progress=show, **run)
        show(curve)
    if as_json:
        print_json(curve.to_dict())
    if curve.interrupted:
        raise typer.Exit(INTERRUPTED)
