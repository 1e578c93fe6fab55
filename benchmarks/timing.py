"""Timing on a noisy machine: contenders take turns, and ratios are taken within each round."""

import statistics
import time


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


def print_row(*cells):
    """A row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))
