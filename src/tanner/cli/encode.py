"""`tanner encode`."""

from typing import Annotated

from typer import Option

import tanner
from tanner.cli import options, stream_options
from tanner.cli.output import announcing_compilation
lazy from tanner.formats.transcoding import encode_stream


def encode(
    code: options.Code,
    source: stream_options.Input = "-",
    output: stream_options.Output = "-",
    format: stream_options.InputFormat = None,
    output_format: stream_options.OutputFormat = None,
    modulation: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Write symbols in place of bits: bpsk, qpsk, 8psk, 16qam, 64qam or 256qam."
        ),
    ] = None,
    batch: stream_options.Batch = None,
) -> None:
    """Encode messages of k bits from a file or a pipe."""
    stream_options.check_files(code, source, output)
    with announcing_compilation():
        encode_stream(
            tanner.code(code),
            source,
            output,
            format=format,
            output_format=output_format,
            modulation=modulation,
            batch=batch,
        )
