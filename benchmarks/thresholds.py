"""Thresholds and designs, on one core: `python -m benchmarks.thresholds [--baseline]`.

`--baseline` also times the textbook search, bisection over forward runs on a quantised lattice.
"""

import subprocess
import sys

import tanner
from benchmarks.timing import print_header, print_row, seconds, warm_seconds
from tanner.formats.ensembles import code_or_ensemble
from tanner.thresholds.channels import AWGN
from tanner.thresholds.fine_lattice import FineLattice
from tanner.thresholds.graph import degree_graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.lattice import coarse_lattice

REGULAR = "regular:dv=3,dc=6"
DEGREE_8000 = (
    "irregular:lambda=2:0.096294+3:0.095393+6:0.033599+7:0.091918+15:0.031642+20:0.086563+50:0.093896"
    "+70:0.006035+100:0.018375+150:0.086919+400:0.089018+900:0.057176+2000:0.085816+3000:0.006163"
    "+6000:0.003028+8000:0.118165,rho=18:0.5+19:0.5"
)
TARGETS = [
    ("(3,6), to 1e-6", REGULAR, 0.88091038, 0.1),
    ("Degree 8000", DEGREE_8000, 0.97819081, 1),
    ("AR4JA protograph, to 1e-4", "protograph:base=00102/11013/12021,punctured=4", 0.93063, 2),
]
OTHERS = [
    ("wifi:n=648,rate=5/6", "awgn"),
    ("nr:k=100,n=1200", "awgn"),
    ("nr:k=8448,n=25344", "awgn"),
    ("dvbs2:n=64800,rate=1/4", "awgn"),
    ("coupled:dv=3,dc=6,L=16", "awgn"),
    ("coupled:dv=3,dc=6,L=160", "awgn"),
    ("regular:dv=4,dc=8,n=20000", "bsc"),
    ("lte:k=6144", "bec"),
    ("lte:k=6144", "awgn"),
]
BEST_KNOWN = {4: 0.9114, 8: 0.9497, 20: 0.9669}


def timed(function, *arguments):
    results = []
    return seconds(lambda: results.append(function(*arguments))), results[0]


def with_fresh_tables(ensemble):
    coarse_lattice.cache_clear()
    return tanner.threshold(ensemble)


def bisection():
    evolver = Evolver(degree_graph(tanner.ensemble(REGULAR)), AWGN, FineLattice(0.025, upgrade=True))
    low, high = 0.5, 1.0
    while high - low > 1e-6:
        state, before = evolver.start(middle := (low + high) / 2), 1
        while 1e-4 < (entropy := evolver.entropy(state)) < before - 1e-10:
            state, before = evolver.step(state, middle), entropy
        low, high = (middle, high) if entropy <= 1e-4 else (low, middle)
    return low


def main():
    print_header(
        "AWGN threshold, with its MAP bound", "Target (s)", "Time (s)", "Sigma", "Off the reference by"
    )
    for label, spec, reference, target in TARGETS:
        ensemble = tanner.ensemble(spec)
        time = warm_seconds(lambda ensemble=ensemble: with_fresh_tables(ensemble), 3)
        bp = tanner.threshold(ensemble).bp
        print_row(label, target, f"{time:.3f}", f"{bp:.8f}", f"{abs(bp - reference):.0e}")
    if "--baseline" in sys.argv:
        time, bp = timed(bisection)
        print_row(
            "(3,6) by bisection, step 0.025", "", f"{time:.1f}", f"{bp:.8f}", f"{bp - TARGETS[0][2]:.0e}"
        )

    print()
    print_header("Code or ensemble", "Channel", "Time (s)", "BP threshold", "Error estimate")
    tanner.exit_chart(tanner.ensemble("turbo"), "bec", p=0.5, iterations=1)  # compiles BCJR
    for spec, channel in OTHERS:
        time, limits = timed(tanner.threshold, code_or_ensemble(spec), channel)
        print_row(f"`{spec}`", channel, f"{time:.2f}", f"{limits.bp:.6f}", f"{limits.bp_error:.0e}")

    print()
    print_header("Design at rate 1/2, highest degree", "Best known sigma", "Sigma", "Target (s)", "Time (s)")
    for degree, known in {**BEST_KNOWN, 200: ""}.items():
        time, best = timed(tanner.design, 1 / 2, degree)
        print_row(degree, known, f"{best.limits.bp:.5f}", 60 if known else "", f"{time:.1f}")

    command = [sys.executable, "-m", "tanner", "threshold", REGULAR]
    time = warm_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)
    print(f"\n`tanner threshold {REGULAR}`, with Python's start: {time:.2f} s")


if __name__ == "__main__":
    main()
