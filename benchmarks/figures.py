"""How long plots and reports take, through the command line. Run `python -m benchmarks.figures`.

Name `plots` or `reports` to run only those. Kernels are compiled before the reports are timed.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import tanner
from benchmarks.timing import print_header, print_row, seconds, warm_seconds
from tanner.plots import style

REPORTS = (
    "regular:dv=3,dc=6,n=48",
    "regular:dv=3,dc=6,n=8000",
    "nr:k=8448,n=16896",
    "lte:k=6144",
    "dvbs2:n=64800,rate=1/2",
)


def run(*arguments):
    subprocess.run([sys.executable, "-m", "tanner", *map(str, arguments)], check=True, capture_output=True)


def plots(folder):
    print_header("Plot", "Format", "In Python", "`tanner plot`")
    code = tanner.code("regular:dv=3,dc=6,n=96")
    for curves, points, lines in (1, 5, ""), (5, 10, ""), (5, 10, "all"), (50, 10, ""):
        results = folder / f"{curves}{lines}.csv"
        for seed in range(curves):
            tanner.simulate(code, ebn0=[i / 2 for i in range(points)], frames=256, seed=seed, out=results)
        for kind in "png", "pdf":
            figure, saved = folder / f"figure.{kind}", tanner.read_results(results)
            inside = partial(style.write, figure, tanner.plots.waterfall, saved, lines=lines, code=code)
            outside = partial(run, "plot", results, "-o", figure, "--lines", lines)
            name = f"{curves} × {points} points" + ", with all lines" * bool(lines)
            print_row(name, kind, f"{warm_seconds(inside, 3):.2f} s", f"{seconds(outside):.2f} s")


def reports(folder):
    print_header("`tanner report`", "Target", "Measured", "Page")
    for spec in REPORTS:
        page = folder / "report.html"
        run("report", spec, "-o", page, "--seconds", 0.1)
        taken = seconds(partial(run, "report", spec, "-o", page))
        print_row(f"`{spec}`", "about 60 s", f"{taken:.0f} s", f"{page.stat().st_size / 1e6:.2f} MB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for part in plots, reports:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(folder))
                print()


if __name__ == "__main__":
    main()
