"""`tanner report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_facts


def _announce(title: str) -> None:
    print(f"{title}...", file=sys.stderr, flush=True)


def report(
    code: options.Code,
    out: Annotated[
        Path, Option("--out", "-o", metavar="FILE", help="The page to write, such as report.html.")
    ],
    channel: options.Channel = "awgn",
    seconds: Annotated[
        float, Option(metavar="S", help="About how long to take. More reaches lower error rates.")
    ] = 60,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Write one page on a code: its structure, thresholds, waterfall and failures."""
    with announcing_compilation():
        found = tanner.report(
            code, out, channel=channel, seconds=seconds, seed=seed, jobs=jobs, progress=_announce
        )
    findings = {name: value for part in found.parts for name, value in part.findings.items()}
    print_facts({**findings, "Written to": str(out)})
