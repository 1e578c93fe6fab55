"""Every compute path on a small, a usual and a ten-times-usual input that nothing was tuned on.

Each cell is a process of its own, on one thread: the warm call in Python, then the whole command with its
peak memory. `python -m benchmarks.paths [WORD ...]` runs the rows whose names hold a word.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tanner
from benchmarks.timing import duration, metered, print_header, print_row, seconds, warm_seconds

LDPC = [f"regular:dv=4,dc=10,n={n},seed=5" for n in (300, 3000, 30_000)]
TURBO = [f"turbo:k={k},seed=5" for k in (100, 1000, 10_000)]
MIN_SUM = {"algorithm": "min-sum", "scale": 0.75}
MAX_LOG = {"algorithm": "max-log-map", "scale": 0.75}
INT8, FLOODING = {"precision": "int8"}, {"schedule": "flooding"}
FRAMES = 1000


class Row(NamedTuple):
    name: str
    sizes: list
    prepare: Callable
    """Takes a size, and returns a function and the arguments of the command that does the same."""


def options(**keywords):
    return [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]


def simulate(settings, link, spec):
    decoder, run = tanner.Decoder(tanner.code(spec), **settings), {"frames": FRAMES, "jobs": 1, **link}
    return partial(tanner.simulate, decoder, **run), ["simulate", spec, *options(**settings, **run)]


def simulation(name, specs, settings, **link):
    return Row(f"Simulate {name}", specs, partial(simulate, settings, link))


def decode(spec, settings, frames):
    code = tanner.code(spec)
    llr = np.stack([tanner.frame(code, i, ebn0=3).llr for i in range(frames)])
    np.save("llr.npy", llr)
    command = ["decode", spec, "llr.npy", "-o", "bits.npy", *options(jobs=1, **settings)]
    return partial(tanner.Decoder(code, **settings).decode, llr), command


def batches(name, spec, settings):
    return Row(f"Decode {name}", [1, 10, 10_000], partial(decode, spec, settings))


def encode(spec):
    code = tanner.code(spec)
    messages = np.random.default_rng(0).integers(2, size=(FRAMES, code.k), dtype=np.uint8)
    np.save("messages.npy", messages)
    return partial(code.encode, messages), ["encode", spec, "messages.npy", "-o", "sent.npy"]


def build(spec):
    return lambda: tanner.code(spec).k, ["info", spec]


def read(extension, spec):
    tanner.export(tanner.code(spec), f"h.{extension}")
    return build(f"h.{extension}")


def predict(name, spec):
    return partial(getattr(tanner, name), tanner.ensemble(spec)), [name, spec]


def design(degree):
    return partial(tanner.design, 2 / 3, degree), ["design", *options(rate="2/3", max_degree=degree)]


def exact(link, spec):
    code, run = tanner.code(spec), {"frames": 10, "jobs": 1, **link}
    command = ["simulate", spec, *options(algorithm="map", **run)]
    return partial(tanner.simulate, tanner.ExactDecoder(code, "map"), **run), command


def explain(ebn0, spec):
    code = tanner.code(spec)
    frame = tanner.frame(code, 0, ebn0=ebn0)
    command = ["explain", spec, "--json", *options(ebn0=ebn0, frame=0)]
    return lambda: tanner.explain(code, frame.llr, frame.message).to_dict(), command


def plot(curves):
    for seed in range(curves):
        tanner.simulate(tanner.code(LDPC[0]), ebn0=np.arange(10) / 4, frames=64, seed=seed, out="saved.csv")

    def draw():
        tanner.plots.save(tanner.plots.waterfall(tanner.read_results("saved.csv")), "plot.png")

    return draw, ["plot", "saved.csv", "-o", "plot.png"]


def lengths(spec):
    return [spec.format(n=n) for n in (600, 3000, 30_000)]


QAM = {"qpsk": 2.8, "8psk": 5.2, "16qam": 5.8, "64qam": 9.4, "256qam": 13}
DEGREES = "lambda=2:0.2+3:0.4+10:0.4,rho=10"
IRREGULAR = [f"irregular:lambda=2:0.2+3:0.4+{top}:0.4,rho=10" for top in (6, 30, 300)]
ROWS = [
    simulation("sum-product", LDPC, {}, ebn0=2.6),
    simulation("sum-product, flooding", LDPC, FLOODING, ebn0=2.6),
    simulation("min-sum", LDPC, MIN_SUM, ebn0=2.6),
    simulation("min-sum, flooding", LDPC, MIN_SUM | FLOODING, ebn0=2.6),
    simulation("int8", LDPC, MIN_SUM | INT8, ebn0=2.6),
    simulation("int8, flooding", LDPC, MIN_SUM | INT8 | FLOODING, ebn0=2.6),
    simulation("log-MAP", TURBO, {}, ebn0=1.2),
    simulation("max-log-MAP", TURBO, MAX_LOG, ebn0=1.2),
    simulation("max-log-MAP, int8", TURBO, MAX_LOG | INT8, ebn0=1.2),
    simulation("Rayleigh", LDPC, {}, channel="rayleigh", ebn0=5.5),
    simulation("BSC", LDPC, {}, channel="bsc", p=0.04),
    simulation("BEC", LDPC, {}, channel="bec", p=0.27),
    *(simulation(name, LDPC, {}, modulation=name, ebn0=ebn0) for name, ebn0 in QAM.items()),
    simulation("rate 0.95, (3,60)", lengths("regular:dv=3,dc=60,n={n}"), {}, ebn0=5.5),
    simulation("rate 0.2, (4,5)", lengths("regular:dv=4,dc=5,n={n}"), {}, ebn0=3.6),
    simulation("high degree, (12,48)", lengths("regular:dv=12,dc=48,n={n}"), {}, ebn0=4.8),
    batches("sum-product", LDPC[1], {}),
    batches("int8", LDPC[1], MIN_SUM | INT8),
    batches("5G sum-product", "nr:k=2000,n=3000", {}),
    batches("5G int8", "nr:k=2000,n=3000", MIN_SUM | INT8),
    batches("log-MAP", TURBO[1], {}),
    batches("max-log-MAP, int8", TURBO[1], MAX_LOG | INT8),
    Row("Encode LDPC", LDPC, encode),
    Row("Encode turbo", TURBO, encode),
    Row("Build regular", LDPC, build),
    Row("Build irregular", lengths(f"irregular:{DEGREES},n={{n}}"), build),
    Row("Build PEG", lengths(f"peg:{DEGREES},n={{n}}"), build),
    Row("Build protograph", lengths("protograph:base=1212/2121,n={n}"), build),
    Row("Build S-random", [f"{spec},interleaver=s-random" for spec in TURBO], build),
    *(Row(f"Read .{kind}", LDPC, partial(read, kind)) for kind in ("alist", "mtx", "npz", "mat")),
    Row("Threshold", IRREGULAR, partial(predict, "threshold")),
    Row("GEXIT", IRREGULAR, partial(predict, "gexit")),
    Row("Design", [4, 12, 120], design),
    Row("Exact MAP", [f"regular:dv=3,dc=5,n={n}" for n in (20, 40, 60)], partial(exact, {"ebn0": 2})),
    Row("Exact MAP, BEC", LDPC, partial(exact, {"channel": "bec", "p": 0.38})),
    simulation("OSD-1", [f"regular:dv=4,dc=10,n={n}" for n in (60, 120, 1200)], {"osd": 1}, ebn0=2.6),
    Row("Explain LDPC", LDPC, partial(explain, 1.5)),
    Row("Explain turbo", TURBO, partial(explain, -0.5)),
    Row("Plot", [1, 5, 50], plot),
]


def time_in_python(row, size):
    """Prints the seconds of a warm call, then the command's arguments."""
    function, command = ROWS[row].prepare(ROWS[row].sizes[size])
    function()
    times = [seconds(function)]
    while sum(times) < 0.2:
        times.append(seconds(function))
    print(statistics.median(times), *command, sep="\n")


def cell(row, size):
    one_thread = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        run = partial(metered, cwd=folder, env=one_thread)
        program = f"from benchmarks.paths import time_in_python; time_in_python({row}, {size})"
        inside, *command = run("-c", program).lines
        outside = min(run("-m", "tanner", *command) for _ in range(2))  # the first may compile
    return f"{duration(float(inside))}; {outside.seconds:.1f} s, {outside.megabytes:.0f} MB"


def start_up():
    print_header("Start-up", "Target", "Time", "Peak memory")
    first = ["simulate", LDPC[1], "--ebn0=1"]
    long = ["simulate", "dvbs2:n=64800,rate=1/2", "--ebn0=1", "--frames=2000"]
    with tempfile.TemporaryDirectory() as empty:
        cold = os.environ | {"TANNER_CACHE_DIR": empty}
        for name, target, arguments, environment, rounds in [
            ("`tanner --help`", "0.3 s", ["--help"], None, 5),
            ("First result, compiling", "15 s", first, cold, 1),
            ("First result", "1.5 s", first, cold, 5),
            ("2,000 frames of n = 64,800, all cores", "500 MB", long, None, 3),
        ]:
            runs = sorted(metered("-m", "tanner", *arguments, env=environment) for _ in range(rounds))
            usual = runs[rounds // 2]
            print_row(name, target, f"{usual.seconds:.2f} s", f"{usual.megabytes:.0f} MB")


def one_frame():
    print_header("One frame of 5G (25344,8448), 20 iterations", "Target", "Time", "Mean iterations")
    code = tanner.code("nr:k=8448,n=25344")
    frames = [tanner.frame(code, index, ebn0=0.8).llr for index in range(50)]
    offset = {"algorithm": "min-sum", "offset": 0.5}
    for name, target, settings in ("int8, offset 0.5", "150 µs", offset | INT8), ("sum-product", "", {}):
        decode = tanner.Decoder(code, iterations=20, **settings).decode
        time = warm_seconds(lambda decode=decode: [decode(llr) for llr in frames], 9) / len(frames)
        print_row(f"{name}, 0.8 dB", target, duration(time), f"{decode(frames).iterations.mean():.1f}")


def main(*words):
    def is_wanted(name):
        return not words or any(word in name for word in words)

    print_header("Path", "Small", "Usual", "Large")
    for index, row in enumerate(ROWS):
        if is_wanted(row.name):
            print_row(row.name, *(cell(index, size) for size in range(3)))
    for name, table in ("Start-up", start_up), ("One frame", one_frame):
        if is_wanted(name):
            print()
            table()


if __name__ == "__main__":
    main(*sys.argv[1:])
