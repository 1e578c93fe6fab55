"""The time and memory of a full explanation: `python -m benchmarks.explain [WORD]`, on one core.

Full means everything that `tanner explain --json` prints. Each row takes the slowest of its frames, whose
noise levels run from hopeless, through the threshold, to easy.
"""

import sys
import tracemalloc

import tanner
from benchmarks.timing import print_header, print_row, seconds

WORKLOADS = [
    ("lte:k=40", (-1, 1, 3), None),
    ("lte:k=1024", (-0.5, 0.3, 0.5, 1.5), None),
    ("lte:k=6144", (-1, -0.2, -0.1, 0, 1, 6), 1),
    ("regular:dv=3,dc=6,n=96", (1, 2, 4), None),
    ("wifi:n=648,rate=1/2", (0.5, 1, 1.5, 3), None),
    ("regular:dv=3,dc=6,n=10000", (0, 1, 1.1, 1.2, 2), 1),
    ("nr:k=8448,n=10000", (2, 2.6, 2.7, 4), 1),
    ("nr:k=5000,n=10000", (0, 0.4, 0.5, 2), 1),
    ("regular:dv=3,dc=6,n=100000", (0.8, 1.05, 1.1, 2), 10),
    ("turbo:k=33333", (-0.3, 0, 1), 10),
]


def measure(spec, levels, target):
    decoder = tanner.Decoder(tanner.code(spec))
    count = 1 if decoder.code.n > 50_000 else 4
    frames = [tanner.frame(decoder, index, ebn0=level) for level in levels for index in range(count)]
    verdicts = set()

    def explain(frame):
        verdicts.add(tanner.explain(decoder, frame.llr, frame.message).to_dict()["verdict"])

    for frame in frames[0], frames[-1]:
        explain(frame)
    times = [seconds(lambda frame=frame: explain(frame)) for frame in frames]
    tracemalloc.start()
    explain(frames[times.index(max(times))])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    limit = f"under {target} s" if target else ""
    print_row(
        spec,
        limit,
        f"{max(times):.2f} s",
        f"{min(times):.2f} s",
        f"{peak / 1e6:.0f} MB",
        ", ".join(sorted(verdicts)),
    )


def main(word=""):
    print_header("Code", "Target", "Slowest frame", "Fastest", "Peak memory", "Verdicts")
    for workload in WORKLOADS:
        if word in workload[0]:
            measure(*workload)


if __name__ == "__main__":
    main(*sys.argv[1:])
