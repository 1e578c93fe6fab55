"""`tanner decode`."""

import sys
from typing import Annotated

from typer import Option

import tanner
from tanner.cli import options, stream_options
from tanner.cli.output import announcing_compilation
from tanner.inputs import InputError
lazy from tanner.formats.transcoding import Reception, decode_stream


def decode(
    code: options.Code,
    source: stream_options.Input = "-",
    output: stream_options.Output = "-",
    status: Annotated[
        str | None,
        Option(metavar="FILE", help="Write CSV: for each frame, whether it converged and its iterations."),
    ] = None,
    codeword: Annotated[
        bool, Option("--codeword", help="Write the decision on every column, not the message.")
    ] = False,
    soft: Annotated[bool, Option("--soft", help="Write the posterior LLRs, not the message.")] = False,
    flip_sign: stream_options.FlipSign = False,
    format: stream_options.InputFormat = None,
    output_format: stream_options.OutputFormat = None,
    sigma: Annotated[
        float | None,
        Option(metavar="S", help="The input is samples, not LLRs, with this noise on each axis."),
    ] = None,
    ebn0: Annotated[float | None, Option(metavar="DB", help="In place of --sigma.")] = None,
    esn0: Annotated[float | None, Option(metavar="DB", help="In place of --sigma.")] = None,
    modulation: Annotated[
        str, Option(metavar="NAME", help="Of the samples: bpsk, qpsk, 8psk, 16qam, 64qam or 256qam.")
    ] = "bpsk",
    demapper: options.Demapper = "exact",
    p: Annotated[
        float | None,
        Option("--p", "-p", metavar="P", help="The input is hard bits, each wrong with this probability."),
    ] = None,
    algorithm: options.AnyAlgorithm = None,
    schedule: options.Schedule = None,
    iterations: options.Iterations = None,
    scale: options.Scale = 1.0,
    offset: options.Offset = 0.0,
    precision: options.Precision = "float32",
    early_stop: options.EarlyStop = True,
    osd: options.Osd = None,
    jobs: options.Jobs = None,
    batch: stream_options.Batch = None,
) -> None:
    """Decode frames of n LLRs, samples or hard bits from a file or a pipe."""
    if codeword and soft:
        raise InputError("give --codeword or --soft, not both")
    stream_options.check_files(code, source, output, status)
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
        noise = {"sigma": sigma, "ebn0": ebn0, "esn0": esn0, "p": p}
        tally = decode_stream(
            decoder,
            source,
            output,
            Reception.of(decoder.code, flip_sign, modulation, demapper, noise),
            result="llr" if soft else "codeword" if codeword else "message",
            status=status,
            format=format,
            output_format=output_format,
            jobs=jobs,
            batch=batch,
        )
    advice = (
        ""
        if tally.converged
        else ": check the sign (--flip-sign), the scale and where the first frame starts"
    )
    print(f"{tally.converged:,} of {tally.frames:,} frames converged{advice}", file=sys.stderr)
