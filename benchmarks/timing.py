"""Timing on a noisy machine: contenders take turns, and ratios are taken within each round."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple

# A child's peak memory starts from its parent's, so the parent must be small.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    lines: list


def metered(*arguments, **options):
    """Run Python with these arguments, for its time, its peak memory and its lines of output."""
    command = [sys.executable, "-c", _METER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(done.stderr)
    *lines, last = done.stdout.splitlines()
    wall, cpu, peak = map(float, last.split())
    return Usage(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3), lines)


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def warm_seconds(function, rounds=5):
    """The median time of a function, after one call that compiles it."""
    function()
    return statistics.median(seconds(function) for _ in range(rounds))


def interleaved(contenders, rounds):
    """Call each in turn, `rounds` times over, and return a list of results for each."""
    return list(zip(*([run() for run in contenders] for _ in range(rounds)), strict=True))


def median_ratio(ours, theirs):
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def duration(time):
    for unit, size in ("µs", 1e-6), ("ms", 1e-3):
        if time < 999 * size:
            return f"{time / size:.3g} {unit}"
    return f"{time:.3g} s"


def print_row(*cells):
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))
