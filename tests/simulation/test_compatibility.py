"""What one release saves, every later one must open, and continue unless its numerics version has risen."""

import shutil
from pathlib import Path

import pytest

import tanner
from tanner.simulation import identity

SAMPLE = Path(__file__).parents[1] / "data" / "results_version_1.csv"
"""Written by the runs below. It is never written again."""

WIFI, LTE = "wifi:n=648,rate=1/2", "lte:k=40"
# With few iterations, the last bits of a float do not grow into different counts on different CPUs.
RUNS = {
    "sum-product": (WIFI, {"iterations": 4}, {"ebn0": [2, 2.5]}),
    "flooding": (WIFI, {"iterations": 6, "schedule": "flooding"}, {"channel": "bec", "p": 0.3}),
    "int8": (
        WIFI,
        {"iterations": 4, "algorithm": "min-sum", "scale": 0.75, "precision": "int8"},
        {"channel": "bsc", "p": 0.06},
    ),
    "16qam": (WIFI, {"iterations": 4}, {"channel": "rayleigh", "modulation": "16qam", "esn0": 10, "seed": 7}),
    "log-map": (LTE, {"iterations": 2}, {"sigma": 1.1}),
}
SAVED = [[(31, 40, 116), (92, 37, 314)], [(196, 16, 1085)], [(52, 54, 194)], [(43, 40, 157)], [(48, 47, 94)]]
COUNTS = {1: SAVED, 2: [*SAVED[:2], [(53, 58, 195)], *SAVED[3:]]}
"""For each numerics version: the frames, bit errors and iterations of each point."""


def simulate(name, **keywords):
    spec, decoding, link = RUNS[name]
    return tanner.simulate(tanner.Decoder(tanner.code(spec), **decoding), errors=10, **link, **keywords)


def counts(point):
    return point.frames, point.bit_errors, point.total_iterations


def test_version_1_opens():
    curves = tanner.read_results(SAMPLE)
    assert [[counts(point) for point in curve] for curve in curves] == SAVED
    assert [point.noise for point in curves[0]] == [2, 2.5]
    assert curves[2].settings == {
        "code": WIFI, "n": 648, "k": 324, "rate": 0.5, "algorithm": "min-sum", "schedule": "layered",
        "iterations": 4, "scale": 0.75, "offset": 0, "precision": "int8", "early_stop": True, "osd": None,
        "channel": "bsc", "modulation": "bpsk", "demapper": None, "seed": 0,
    }  # fmt: skip


def test_version_1_resumes_under_its_numerics(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "NUMERICS", 1)
    out = shutil.copy(SAMPLE, tmp_path)
    for name, saved in zip(RUNS, tanner.read_results(SAMPLE), strict=True):
        curve = simulate(name, out=out)
        assert (curve.points, len(curve.resumed)) == (saved.points, len(saved))


@pytest.mark.slow
def test_counts_change_only_with_the_numerics_version():
    """If this fails on purpose, raise `identity.NUMERICS` and add the new counts to `COUNTS`."""
    assert [[counts(point) for point in simulate(name)] for name in RUNS] == COUNTS[identity.NUMERICS]
