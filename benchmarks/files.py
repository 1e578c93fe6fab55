"""Reading and writing matrices, and streaming frames through `tanner encode` and `tanner decode`."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np

import tanner
from benchmarks.timing import metered, print_header, print_row, warm_seconds
from tanner.formats.export import export
from tanner.formats.stream_writers import frame_writer
from tanner.formats.streams import Frames

_MATRICES = ["wifi:n=648,rate=1/2", "nr:k=8448,n=25344", "regular:dv=3,dc=6,n=300000"]
_STREAMED = "wifi:n=1944,rate=1/2"
_DECODER = {"algorithm": "min-sum", "scale": 0.75, "precision": "int8"}
_BATCH = 500


def matrices(folder):
    print_header("Format: write / read, ms", *_MATRICES)
    codes = [tanner.code(spec) for spec in _MATRICES]
    warnings.simplefilter("ignore", tanner.InputWarning)
    for extension in "alist", "qc", "base", "mtx", "npz", "mat", "csv":
        print_row(extension, *(_write_and_read(code, folder / f"h.{extension}") for code in codes))


def _write_and_read(code, path):
    try:
        writing = warm_seconds(lambda: export(code, path), 1)
    except tanner.InputError:
        return "-"
    return f"{writing * 1e3:.0f} / {warm_seconds(lambda: tanner.code(path), 1) * 1e3:.0f}"


def _repeat(path, rows, frames):
    with frame_writer(path, Frames("bits" if rows.dtype == np.uint8 else "reals", rows.shape[1])) as writer:
        for first in range(0, frames, len(rows)):
            writer.write(rows[: frames - first])


def streams(folder):
    """Speeds are of message bits on one thread, without the start, which the run of one frame gives."""
    code, rng = tanner.code(_STREAMED), np.random.default_rng(0)
    messages = rng.integers(2, size=(_BATCH, code.k), dtype=np.uint8)
    samples = tanner.modulate(code.encode(messages), "bpsk") + rng.normal(0, 0.75, (_BATCH, code.n))
    llr, decoder = tanner.demap(samples, "bpsk", sigma=0.75), tanner.Decoder(code, **_DECODER)
    decoding = [f"--{name}={value}" for name, value in _DECODER.items()] + ["--jobs=1"]
    print_header(_STREAMED, "Frames", "CPU seconds", "Peak MB", "Mb/s", "Mb/s of an array in Python")
    for command, rows, function, more, sizes in [
        ("encode", messages, code.encode, [], {"npy": 10_000, "txt": 10_000}),
        ("decode", llr, decoder.decode, decoding, {"npy": 8000, "f32": 8000, "txt": 1000}),
    ]:
        in_python = _BATCH * code.k / warm_seconds(lambda: function(rows)) / 1e6  # noqa: B023
        for extension, usual in sizes.items():
            source, runs = folder / f"in.{extension}", []
            for frames in 1, 1, usual, 10 * usual:
                _repeat(source, rows, frames)
                out = folder / f"out.{extension}"
                runs.append(metered("-m", "tanner", command, _STREAMED, source, "-o", out, *more))
            del runs[0]  # it may have compiled
            speed = (10 * usual - 1) * code.k / (runs[2].cpu_seconds - runs[0].cpu_seconds) / 1e6
            times, peaks = (
                " / ".join(f"{run.cpu_seconds:.2f}" for run in runs),
                " / ".join(f"{run.megabytes:.0f}" for run in runs),
            )
            counts = f"1 / {usual:,} / {10 * usual:,}"
            print_row(f"{command} .{extension}", counts, times, peaks, f"{speed:.3g}", f"{in_python:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["matrices", "streams"])
    chosen = parser.parse_args().part
    for part in matrices, streams:
        if chosen in (None, part.__name__):
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
            print()


if __name__ == "__main__":
    main()
