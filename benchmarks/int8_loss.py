"""Min-sum in int8 against float32, on the same frames, down to a FER of 1e-6. It takes some minutes."""

import tanner
from benchmarks.timing import print_header, print_row

SETTINGS = {"algorithm": "min-sum", "scale": 0.75, "iterations": 20}
POINTS = [
    ("wifi:n=648,rate=5/6", 4.25, 10**6),
    ("wifi:n=648,rate=5/6", 5.25, 4 * 10**7),
    ("nr:k=528,n=1584,bg=1", 1.75, 10**6),
    ("nr:k=528,n=1584,bg=1", 2.4, 15 * 10**6),
]


def error_rate(code, precision, ebn0, frames):
    decoder = tanner.Decoder(code, precision=precision, **SETTINGS)
    (point,) = tanner.simulate(decoder, ebn0=ebn0, frames=frames)
    return f"{point.fer:.1e} ({point.frame_errors})"


def main():
    print_header("Code", "Eb/N0", "float32 FER (errors)", "int8", "int8, 0.1 dB higher")
    for spec, ebn0, frames in POINTS:
        code, runs = tanner.code(spec), [("float32", ebn0), ("int8", ebn0), ("int8", ebn0 + 0.1)]
        print_row(f"`{spec}`", ebn0, *(error_rate(code, *run, frames) for run in runs))


if __name__ == "__main__":
    main()
