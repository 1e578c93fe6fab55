"""Optimal decoding on one core: `python -m benchmarks.exact [map] [erasures] [osd] [peer] [gain]`.

`peer` needs the `ldpc` package, in this Python or in the one that $PEERS_PYTHON names.
"""

import functools
import math
import sys
import tempfile
from pathlib import Path

import numpy as np

import tanner
from benchmarks.python_peers import peers
from benchmarks.timing import (
    duration,
    interleaved,
    median_ratio,
    print_header,
    print_row,
    seconds,
    warm_seconds,
)
from tanner.channels.noise import sigma_of_ebn0

SHORT = "ccsds-tc:n=128"
PEER_SETTINGS = {
    "sum-product, order 2": {"bp_method": "product_sum", "osd_order": 2},
    "min-sum, order 2": {"bp_method": "minimum_sum", "ms_scaling_factor": 0.75, "osd_order": 2},
    # Its order counts the bits among which pairs are flipped, so this is the textbook's order 2.
    "min-sum, all pairs": {"bp_method": "minimum_sum", "ms_scaling_factor": 0.75, "osd_order": 64},
}


def regular(n, seed=1):
    return tanner.code(f"regular:dv=3,dc=6,n={n},seed={seed}")


def frames(code, count, ebn0):
    rng, sigma = np.random.default_rng(0), sigma_of_ebn0(ebn0, code.rate)
    sent = code.encode(rng.integers(2, size=(count, code.k)))
    return sent, (2 * (1 - 2.0 * sent + sigma * rng.standard_normal(sent.shape)) / sigma**2).astype(
        np.float32
    )


def exact_map():
    print_header("Exact MAP", "Target", "A frame", "ML, a frame", "Planning, once")
    cases = [(regular(24), ""), (regular(48), "1 ms"), (regular(64), "30 ms"), (regular(64, 7), "30 ms")]
    tanner.ExactDecoder(regular(32), "ml").decode(np.ones(32))
    for code, target in [*cases, (regular(80), ""), (tanner.code("turbo:k=24"), "")]:
        decoder = tanner.ExactDecoder(code, "ml")
        planning = seconds(decoder.seconds_per_frame)
        _, llr = frames(code, math.ceil(0.1 / decoder.seconds_per_frame()), 2)
        times = (
            warm_seconds(lambda: tanner.posterior(code, llr), 3),  # noqa: B023
            warm_seconds(lambda: decoder.decode(llr), 3),  # noqa: B023
        )
        print_row(code.name, target, *(duration(time / len(llr)) for time in times), duration(planning))


def erasure_row(n, target):
    code = regular(n)
    llr = tanner.frame(code, 0, channel="bec", p=0.5).llr
    times = (
        warm_seconds(lambda: tanner.entropy_curve(code, "bec", samples=1), 3),
        warm_seconds(lambda: tanner.entropy_curve(code, "bec"), 1),
        warm_seconds(lambda: tanner.posterior(code, llr), 3),
    )
    print_row(f"(3,6), n = {n:,}", target, *map(duration, times))


def erasures():
    print_header("BEC", "Target", "Whole entropy curve", "With error bars", "MAP frame at p = 0.5")
    for n, target in (1000, ""), (10_000, "100 ms"), (30_000, ""), (100_000, ""):
        erasure_row(n, target)


def osd_row(code, ebn0, count):
    _, llr = frames(code, count, ebn0)
    failed = llr[~tanner.Decoder(code).decode(llr).converged]
    decoders = [tanner.Decoder(code, osd=order) for order in range(3)]
    times = [warm_seconds(lambda each=each: each.decode(failed), 1) / len(failed) for each in decoders]
    print_row(code.name, *map(duration, times))


def osd():
    print_header("A frame on which BP fails", "Order 0", "Order 1", "Order 2")
    osd_row(tanner.code(SHORT), 2, 3000)
    osd_row(tanner.code("wifi:n=648,rate=1/2"), 1, 200)
    osd_row(regular(2000), 1, 12)


def peer_rows(ask, code, ebn0, folder):
    sent, llr = frames(code, 2000, ebn0)
    np.savez(folder / "frames.npz", h=code.parity_check.toarray().astype(np.uint8), llr=llr, sent=sent)
    for name, settings in PEER_SETTINGS.items():
        rule = {"algorithm": "min-sum", "scale": 0.75} if name.startswith("min-sum") else {}
        decode = functools.partial(tanner.Decoder(code, osd=2, **rule).decode, llr)
        errors = (decode().codeword != sent).any(axis=1).sum()
        ours, theirs = interleaved(
            [
                functools.partial(warm_seconds, decode, 3),
                lambda each=settings: ask(peer="osd", folder=str(folder), **each),
            ],
            rounds=3,
        )
        times = [time for time, _ in theirs]
        speeds = (f"{len(llr) / np.median(each):,.0f}" for each in (ours, times))
        ratio = f"{median_ratio(times, ours):.1f}×"
        print_row(f"{ebn0} dB, against {name}", "10×", ratio, *speeds, errors, theirs[0][1])


def peer():
    print_header(f"OSD-2, {SHORT}", "Target", "Ratio", "Frames/s", "ldpc's", "Errors in 2000", "ldpc's")
    with tempfile.TemporaryDirectory() as folder, peers() as ask:
        for ebn0 in 2, 3, 4:
            peer_rows(ask, tanner.code(SHORT), ebn0, Path(folder))


def crossing(decoder, levels):
    """The Eb/N0 at which the FER is 1e-3, and the share of the errors that ML would make too."""
    curve = tanner.simulate(decoder, ebn0=levels, errors=200, jobs=1)
    slope, start = np.polyfit([math.log10(point.fer) for point in curve], levels, 1)
    return start - 3 * slope, sum(point.ml_errors for point in curve) / (200 * len(curve))


def gain():
    print_header("Eb/N0 at FER 1e-3", "Target gain", "BP", "OSD-2", "Gain", "OSD's errors that are ML's too")
    for code, bp_levels, osd_levels in (
        (tanner.code(SHORT), [4, 4.4], [2.6, 3]),
        (regular(128), [4, 4.4], [3.6, 4.1]),
    ):
        (bp, _), (repaired, share) = (
            crossing(code, bp_levels),
            crossing(tanner.Decoder(code, osd=2), osd_levels),
        )
        decibels = (f"{each:.2f} dB" for each in (bp, repaired, bp - repaired))
        print_row(code.name, "about 1 dB", *decibels, f"{share:.0%}")


def main():
    parts = {"map": exact_map, "erasures": erasures, "osd": osd, "peer": peer, "gain": gain}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
