"""Each modulation's simulation beside AFF3CT's, and the speed of `modulate` and `demap`."""

import sys

import numpy as np

import tanner
from benchmarks import side_by_side
from benchmarks.timing import print_header, print_row, warm_seconds
from tanner.channels.constellations import BITS_PER_SYMBOL, constellation

_DECODER = {"algorithm": "min-sum", "scale": 0.75, "precision": "int8", "iterations": 20}
# The all-zero word would send one corner of the constellation, so AFF3CT encodes too.
_FLAGS = (
    f"-C LDPC -K {{k}} -N {{n}} --enc-type LDPC_DVBS2 {side_by_side.RANDOM} {side_by_side.FAST} "
    "--dec-type BP_HORIZONTAL_LAYERED --dec-implem NMS --dec-simd INTER --dec-norm 0.75 -i 20 "
    "-p 16 --qnt-implem FAST --qnt-bits 10 --qnt-dec 4 --mdm-type USER --mdm-const-path {folder}/points.mod"
)
_POINTS = [
    ("qpsk", "awgn", "max-log", 3.8),
    *[
        (modulation, "awgn", demapper, ebn0)
        for modulation, ebn0 in [("8psk", 6.5), ("16qam", 7.15), ("64qam", 11.1), ("256qam", 15.4)]
        for demapper in ("exact", "max-log")
    ],
    ("16qam", "rayleigh", "max-log", 13.2),
]


def _workload(modulation, channel, demapper, ebn0):
    def write_points(code, folder):
        """AFF3CT gets our Gray map, which costs it nothing. Its labels have the first bit lowest."""
        points = constellation(modulation).reshape([2] * BITS_PER_SYMBOL[modulation]).T.ravel()
        np.savetxt(folder / "points.mod", np.column_stack([points.real, points.imag]))

    return side_by_side.Workload(
        f"DVB-S2 (16200,14400), int8, {modulation} {demapper}, {channel}, {ebn0} dB",
        "dvbs2:n=16200,rate=8/9",
        _DECODER,
        {"ebn0": ebn0, "modulation": modulation, "demapper": demapper, "channel": channel},
        f"{_FLAGS} --chn-type {channel.upper()} --mdm-max {'MAXS' if demapper == 'exact' else 'MAX'}",
        prepare=write_points,
    )


def functions():
    print_header("Function", "100 symbols, µs", "100,000, Mb/s", "1,000,000, Mb/s")
    rng = np.random.default_rng(0)
    for modulation, width in BITS_PER_SYMBOL.items():
        inputs = [rng.integers(2, size=width * count, dtype=np.uint8) for count in (100, 10**5, 10**6)]
        samples = [tanner.modulate(bits, modulation) for bits in inputs]
        for name, function, arguments, options in [
            ("modulate", tanner.modulate, inputs, {}),
            ("demap", tanner.demap, samples, {"sigma": 0.1}),
            ("demap, max-log", tanner.demap, samples, {"sigma": 0.1, "demapper": "max-log"}),
            ("demap, with a gain", tanner.demap, samples, {"sigma": 0.1, "gain": 0.6 + 0.8j}),
        ]:
            times = [warm_seconds(lambda: function(x, modulation, **options)) for x in arguments]  # noqa: B023
            speeds = [f"{len(bits) / time / 1e6:.0f}" for bits, time in zip(inputs, times, strict=True)]
            print_row(f"{modulation}: {name}", f"{times[0] * 1e6:.0f}", *speeds[1:])


def main():
    """The word `functions` runs the second table alone, and any other picks rows of the first."""
    if "functions" not in sys.argv:
        side_by_side.main([_workload(*point) for point in _POINTS])
    if sys.argv[1:] in ([], ["functions"]):
        print()
        functions()


if __name__ == "__main__":
    main()
