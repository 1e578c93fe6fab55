"""A whole simulation on one thread, in tanner and in the AFF3CT binary that $AFF3CT names."""

import argparse
import dataclasses
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import tanner
from benchmarks.timing import interleaved, print_header, print_row

_COMMON = "-t 1 -e 1000000000 --ter-freq 0 --no-colors"
FAST = "--chn-implem FAST --mdm-implem FAST"
ZERO = "--src-type AZCW --enc-type AZCW"
RANDOM = "--src-type RAND --src-implem FAST"


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    code: str
    """A spec, or a file in $TANNER_REFERENCE_DATA/matrices."""
    decoder: dict
    noise: dict
    """The keywords of `simulate` that give the channel and one level."""
    flags: str
    """AFF3CT's fastest. They may name {k}, {n}, {matrix} (an alist) and {folder} (for scratch)."""
    random_flags: str | None = None
    """If `flags` sends the all-zero word: AFF3CT's flags for its error rate on random codewords."""
    target: float = 2
    environment: dict = dataclasses.field(default_factory=dict)
    """For AFF3CT, such as allocator settings."""
    prepare: object = None
    """Called with the code and the scratch folder, to write further files for AFF3CT."""


@dataclasses.dataclass(frozen=True)
class Run:
    speed: float
    """Message bits, in Mb/s."""
    frames: int
    errors: int


def load_code(name):
    if ":" in name:
        return tanner.code(name)
    return tanner.code(Path(os.environ["TANNER_REFERENCE_DATA"], "matrices", name))


def _run_tanner(workload, decoder, frames, seed):
    (point,) = tanner.simulate(decoder, frames=frames, jobs=1, seed=seed, **workload.noise)
    return Run(point.frames * decoder.code.k / point.seconds / 1e6, point.frames, point.frame_errors)


def _run_aff3ct(workload, flags, code, folder, frames, seed):
    level = workload.noise.get("ebn0", workload.noise.get("p"))
    flags = flags.format(matrix=folder / "h.alist", folder=folder, k=code.k, n=code.n)
    command = f"{flags} {_COMMON} -m {level} -M {level} -n {frames} --sim-seed {seed}".split()
    environment = os.environ | workload.environment
    done = subprocess.run([os.environ["AFF3CT"], *command], capture_output=True, text=True, env=environment)
    rows = [line.lstrip("#").replace("|", " ").split() for line in done.stdout.splitlines() if "||" in line]
    if done.returncode or not rows or "FRA" in rows[-1]:
        raise RuntimeError(f"AFF3CT failed on {workload.name}: {done.stderr or done.stdout}")
    result = dict(zip(next(row for row in rows if "FRA" in row), rows[-1], strict=False))
    return Run(float(result["SIM_THR"]), int(float(result["FRA"])), int(result["FE"]))


def _frames_for(run, code, seconds):
    """How many frames take about this long."""
    frames = 64
    for _ in range(3):
        frames = int(min(200 * frames, max(64, run(frames, 0).speed * 1e6 * seconds / 3 / code.k)))
    return -(-3 * frames // 64) * 64


def _speed(runs):
    return f"{statistics.median(run.speed for run in runs):.4g}"


def _fer(runs):
    errors, frames = sum(run.errors for run in runs), sum(run.frames for run in runs)
    return f"{errors / frames:.2e} ({errors})" if errors else f"0 in {frames}"


def measure(workload, rounds, seconds):
    code = load_code(workload.code)
    decoder = tanner.Decoder(code, **workload.decoder)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        contenders = [lambda frames, seed: _run_tanner(workload, decoder, frames, seed)]
        if "AFF3CT" in os.environ:
            if "{matrix}" in workload.flags:
                tanner.write_alist(code, folder / "h.alist")
            if workload.prepare:
                workload.prepare(code, folder)
            contenders += [
                lambda frames, seed, flags=flags: _run_aff3ct(workload, flags, code, folder, frames, seed)
                for flags in (workload.flags, workload.random_flags)
                if flags
            ]
        sizes, seeds = [_frames_for(run, code, seconds) for run in contenders[:2]], iter(range(1, 10**6))
        timed = [lambda run=run, n=n: run(n, next(seeds)) for run, n in zip(contenders, sizes, strict=False)]
        ours, *peer = interleaved(timed, rounds)
        if not peer:
            return _speed(ours), "-", "-", workload.target, _fer(ours), "-"
        on_random = [contenders[2](rounds * sizes[1], 0)] if workload.random_flags else peer[0]
    ratios = [a.speed / b.speed for a, b in zip(ours, peer[0], strict=True)]
    low, middle, high = statistics.quantiles(ratios, method="inclusive")
    ratio = f"{middle:.1f} ({low:.1f} to {high:.1f})"
    return _speed(ours), _speed(peer[0]), ratio, workload.target, _fer(ours), _fer(on_random)


def main(workloads):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the workloads whose names hold one of these")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1, help="the length of each run")
    options = parser.parse_args()
    speeds = "tanner Mb/s", "AFF3CT Mb/s", "Ratio (quartiles)", "Target"
    print_header("Workload", *speeds, "FER (errors)", "AFF3CT's FER")
    for workload in workloads:
        if options.words and not any(word in workload.name for word in options.words):
            continue
        if ":" not in workload.code and "TANNER_REFERENCE_DATA" not in os.environ:
            print_row(workload.name, f"needs {workload.code} in $TANNER_REFERENCE_DATA/matrices")
        else:
            print_row(workload.name, *measure(workload, options.rounds, options.seconds))
