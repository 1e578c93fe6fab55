"""Turbo codes: whole simulations against AFF3CT, and with --sizes the decoder alone."""

import functools
import sys

import numpy as np

import tanner
from benchmarks import side_by_side
from benchmarks.side_by_side import FAST, RANDOM, ZERO, Workload
from benchmarks.timing import print_header, print_row, warm_seconds

LOG_MAP = {"iterations": 6}
MAX_LOG = LOG_MAP | {"algorithm": "max-log-map", "scale": 0.75}
INT8 = MAX_LOG | {"precision": "int8"}

_ALLOCATOR = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=1000000000"}
_EIGHT_STATES = "--dec-sub-simd INTER --dec-sub-implem VERY_FAST"
_FAMILIES = {
    "lte": f"--enc-sub-std LTE {_EIGHT_STATES}",
    "umts": f"--itl-type USER --itl-path {{folder}}/interleaver {_EIGHT_STATES}",
    "ccsds-turbo": "--enc-sub-std CCSDS --dec-sub-implem GENERIC",  # it has no vector decoder for 16 states
}
_MAX = "--dec-sub-max MAX --dec-sf-type LTE_VEC --mdm-no-sig2"
_PEERS = {
    "int16": f"-p 16 {_MAX} --qnt-implem FAST --qnt-bits 6 --qnt-dec 3",
    "int8": f"-p 8 {_MAX} --qnt-implem FAST --qnt-bits 6 --qnt-dec 2",
    "float32": f"-p 32 {_MAX}",
    "log-MAP": "-p 32 --dec-sub-max MAXS",
}


def _write_interleaver(code, folder):
    (folder / "interleaver").write_text(f"1\n{code.k}\n{' '.join(map(str, code.interleaver))}\n")


def _workload(code, ebn0, ours, decoder, theirs, target=2):
    flags = f"-C TURBO -K {{k}} -i 6 {FAST} {_FAMILIES[code.partition(':')[0]]} {_PEERS[theirs]}"
    name = f"{code}, {ebn0} dB, {ours} against {theirs}"
    return Workload(
        name,
        code,
        decoder,
        {"ebn0": ebn0},
        f"{flags} {ZERO}",
        f"{flags} {RANDOM}",
        target,
        _ALLOCATOR,
        _write_interleaver,
    )


WORKLOADS = [
    _workload("lte:k=6144", 0.7, "int8", INT8, "int16", 3.5),
    _workload("lte:k=1024", 1.0, "int8", INT8, "int16", 3),
    _workload("lte:k=6144", 0.7, "log-MAP", LOG_MAP, "log-MAP", 30),
    _workload("lte:k=6144", 0.7, "int8", INT8, "int8", "none"),
    _workload("lte:k=1024", 1.0, "int8", INT8, "int8", "none"),
    _workload("lte:k=6144", 0.7, "float32", MAX_LOG, "float32"),
    _workload("lte:k=1024", 1.0, "float32", MAX_LOG, "float32"),
    _workload("lte:k=40", 3.0, "int8", INT8, "int16"),
    _workload("lte:k=256", 1.5, "int8", INT8, "int16"),
    _workload("umts:k=5114", 0.7, "int8", INT8, "int16"),
    _workload("ccsds-turbo:k=1784", 0.7, "int8", INT8, "float32"),
    _workload("ccsds-turbo:k=1784", 0.6, "log-MAP", LOG_MAP, "log-MAP"),
]


def sizes():
    print_header("Code", "Decoder", "One frame, µs", "Batch, Mb/s", "Batch with soft output, Mb/s")
    for spec, ebn0 in (
        ("lte:k=40", 3),
        ("lte:k=6144", 0.7),
        ("lte:k=6144,n=9000", 2.4),
        ("turbo:k=100000", 0.6),
    ):
        code = tanner.code(spec)
        frames = max(64, 400_000 // code.k)
        sigma, rng = (2 * code.rate * 10 ** (ebn0 / 10)) ** -0.5, np.random.default_rng(0)
        sent = code.encode(rng.integers(0, 2, (frames, code.k), np.uint8))
        llr = (1 - 2 * np.float32(sent) + sigma * rng.standard_normal(sent.shape, np.float32)) * 2 / sigma**2
        for name, settings in {"log-MAP": LOG_MAP, "max-log-MAP": MAX_LOG, "int8": INT8}.items():
            decode = tanner.Decoder(code, **settings).decode
            one, hard, soft = (
                warm_seconds(functools.partial(decode, *arguments), 3)
                for arguments in ([llr[0]], [llr], [llr, True])
            )
            megabits = frames * code.k / 1e6
            print_row(spec, name, f"{one * 1e6:.0f}", f"{megabits / hard:.3g}", f"{megabits / soft:.3g}")


def main():
    if sys.argv[1:] == ["--sizes"]:
        sizes()
    else:
        side_by_side.main(WORKLOADS)


if __name__ == "__main__":
    main()
