"""Error rates against the published curves in $TANNER_REFERENCE_DATA/published_error_rates.csv."""

import argparse
import csv
import os
from pathlib import Path

import scipy.stats

import tanner
from benchmarks.side_by_side import load_code
from benchmarks.timing import print_header, print_row


def published_rows():
    with Path(os.environ["TANNER_REFERENCE_DATA"], "published_error_rates.csv").open() as file:
        return list(csv.DictReader(file))


def label(row):
    settings = (row[name] for name in ("code", "channel", "algorithm", "schedule", "iterations", "noise"))
    return " ".join(filter(None, settings))


def measure(row, **limits):
    """Our point, and the chance of a difference this large between equal error rates."""
    decoder = tanner.Decoder(
        load_code(row["code"]),
        row["algorithm"],
        schedule=row["schedule"] or None,
        iterations=int(row["iterations"]),
        scale=float(row["scale"] or 1),
    )
    noise = {"p" if row["channel"] == "bsc" else "ebn0": float(row["noise"])}
    (point,) = tanner.simulate(decoder, channel=row["channel"], **noise, **limits)
    counts = [(point.frame_errors, point.frames), (int(row["frame_errors"]), int(float(row["frames"])))]
    return point, scipy.stats.fisher_exact([[errors, frames - errors] for errors, frames in counts]).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the points whose names hold one of these")
    parser.add_argument("--least-fer", type=float, default=1e-6, help="skip the points published below this")
    parser.add_argument("--seconds", type=float, default=120, help="the most for each point")
    options = parser.parse_args()
    print_header("Point", "Published FER", "FER", "Errors", "p")
    for row in published_rows():
        is_named = not options.words or any(word in label(row) for word in options.words)
        if is_named and float(row["fer"]) >= options.least_fer:
            point, chance = measure(row, errors=100, max_seconds=options.seconds)
            fer = f"{point.fer:.2e}" if point.frame_errors else f"<{point.fer_high:.2e}"
            print_row(label(row), row["fer"], fer, point.frame_errors, f"{chance:.2g}")


if __name__ == "__main__":
    main()
