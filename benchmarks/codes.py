"""How long codes take to build and to encode, on one core: `python -m benchmarks.codes`."""

import argparse

import numpy as np

import tanner
from benchmarks.timing import print_header, print_row, seconds, warm_seconds

STANDARDS = [
    "ccsds-tc:n=128",
    "wifi:n=648,rate=5/6",
    "wifi:n=1944,rate=1/2",
    "nr:k=100,n=300",
    "nr:k=8448,n=9504,qm=8",
    "nr:k=8448,n=25344",
    "dvbs2:n=16200,rate=8/9",
    "dvbs2:n=64800,rate=1/2",
    "ar4ja:k=1024,rate=1/2",
    "ar4ja:k=4096,rate=1/2",
    "ar4ja:k=16384,rate=1/2",
]
DEGREES = "lambda=2:0.22+3:0.25+6:0.15+15:0.38,rho=8:0.6+9:0.4"
CONSTRUCTIONS = [
    "regular:dv=3,dc=6",
    f"irregular:{DEGREES}",
    "protograph:base=00102/11013/12021,punctured=4",
    "coupled:dv=3,dc=6,L=12",
    "coupled:dv=3,dc=6,L=12,w=3",
    "peg:dv=3,dc=6",
    f"peg:{DEGREES}",
]
LENGTHS = 1000, 10_000, 100_000
FRAMES = 256


def ready_to_encode(spec):
    code = tanner.code(spec)
    code.encode(np.zeros(code.k, np.uint8))
    return code


def time_standard(spec):
    build, code = warm_seconds(lambda: ready_to_encode(spec)), tanner.code(spec)
    messages = np.random.default_rng(0).integers(2, size=(FRAMES, code.k), dtype=np.uint8)
    one, many = warm_seconds(lambda: code.encode(messages[0])), warm_seconds(lambda: code.encode(messages))
    words = np.zeros((FRAMES // 64, code.k), np.uint64)
    per_one = warm_seconds(lambda: code.codeword_words(words)) / len(words) / code.parity_check.nnz
    figures = build * 1e3, one * 1e6, messages.size / many / 1e9, per_one * 1e9
    print_row(f"`{spec}`", *(f"{figure:.3g}" for figure in figures))


def time_construction(spec, is_long):
    is_peg = spec.startswith("peg")
    lengths = LENGTHS if is_long or not is_peg else LENGTHS[:-1]
    ready_to_encode(f"{spec},n=1000")
    times = [seconds(lambda n=n: ready_to_encode(f"{spec},n={n}")) for n in lengths]
    cells = [f"{time:.3f}" for time in times] + [""] * (len(LENGTHS) - len(lengths))
    print_row(f"`{spec}`", *cells, "a few seconds" * is_peg)


def time_harq():
    codes = [tanner.code(f"nr:k=8448,n=12000,rv={rv}") for rv in (0, 2)]
    print_header("`combine`, two versions of `nr:k=8448,n=12000`", "µs a frame")
    for frames in 1, 100, 1000:
        pairs = [(code, np.ones((frames, code.n), np.float32)) for code in codes]
        print_row(frames, f"{warm_seconds(lambda pairs=pairs: tanner.combine(*pairs)) / frames * 1e6:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also PEG at n = 100,000, which takes minutes")
    is_long = parser.parse_args().long
    print_header(
        "Code", "Build, ms", "Encode one frame, µs", f"Encode {FRAMES}, Gb/s", "64 frames, ns per one of H"
    )
    for spec in STANDARDS:
        time_standard(spec)
    print()
    print_header("Construction and encoder, s", *(f"n = {n:,}" for n in LENGTHS), "Target at 10,000")
    for spec in CONSTRUCTIONS:
        time_construction(spec, is_long)
    print()
    time_harq()


if __name__ == "__main__":
    main()
