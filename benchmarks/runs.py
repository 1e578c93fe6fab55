"""Long runs: the cost of saving, two threads against one, and two Dask workers against two threads."""

import argparse
import contextlib
import functools
import logging
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import tanner
from benchmarks.timing import interleaved, median_ratio, print_header, print_row, seconds
from tanner.simulation import cluster, saved
from tanner.simulation.workers import Threads

_INT8 = {"algorithm": "min-sum", "scale": 0.875, "precision": "int8", "iterations": 20}
WORKLOADS = {
    "small": ("wifi:n=648,rate=1/2", _INT8, 2.5),
    "usual": ("regular:dv=3,dc=6,n=8000", {}, 1.6),
    "large": ("dvbs2:n=64800,rate=1/2", {}, 1.0),
}


@functools.cache
def _runner(size, duration):
    """A function that simulates a fixed number of frames, which two threads do in about `duration`."""
    spec, settings, ebn0 = WORKLOADS[size]
    simulate = functools.partial(tanner.simulate, tanner.Decoder(tanner.code(spec), **settings), ebn0=ebn0)
    (trial,) = simulate(frames=10**12, max_seconds=0.7, jobs=2)
    frames = int(trial.frames * duration / trial.seconds)
    return lambda **where: seconds(lambda: simulate(**{"frames": frames} | where))


def _speed_ratio(ours, theirs, rounds):
    our_times, their_times = interleaved([ours, theirs], rounds)
    return median_ratio(their_times, our_times)


def _name(size):
    return WORKLOADS[size][0]


def saving(options):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "results.csv")
        for size in options.sizes:
            run = _runner(size, options.seconds)

            def with_saving(run=run):
                out.unlink(missing_ok=True)
                return run(jobs=2, out=out)

            ratio = _speed_ratio(with_saving, functools.partial(run, jobs=2), options.rounds)
            print_row(f"Throughput with saving, {_name(size)}", "over 98%", f"{ratio:.1%}")


def save_time(options):
    """Steadier than a ratio of whole runs, whose noise is larger than this cost."""
    code = tanner.code("regular:dv=3,dc=6,n=96")
    for points in (10, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "results.csv")
            tanner.simulate(code, ebn0=[i / points for i in range(points)], out=out)
            spent, save = [], saved.ResultsFile._save
            with mock.patch.object(
                saved.ResultsFile,
                "_save",
                lambda self, spent=spent, save=save: spent.append(seconds(lambda: save(self))),
            ):
                for seed in range(1, 6):
                    tanner.simulate(code, ebn0=0, seed=seed, out=out)
            opening = seconds(lambda out=out: tanner.read_results(out))
        cost = statistics.median(spent)
        share = (
            f"{cost * 1e3:.1f} ms, or {cost / saved.pause_after(cost):.2%}; {opening * 1e3:.0f} ms to read"
        )
        print_row(f"One save of a file of {points} points", "under 2% of the time", share)


def threads(options):
    for size in options.sizes:
        run = _runner(size, options.seconds)
        ratio = _speed_ratio(lambda run=run: run(jobs=2), lambda run=run: run(jobs=1), options.rounds)
        print_row(f"Two threads against one, {_name(size)}", "1.8×", f"{ratio:.2f}×")


@contextlib.contextmanager
def _two_workers():
    from distributed import Client, LocalCluster

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=logging.ERROR, **loopback) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def dask(options):
    with _two_workers() as client:
        for size in options.sizes:
            run = _runner(size, options.seconds)
            run(scheduler=client)  # the workers load their kernels
            ratio = _speed_ratio(
                lambda run=run: run(scheduler=client), lambda run=run: run(jobs=2), options.rounds
            )
            print_row(f"Two Dask workers against two threads, {_name(size)}", "90%", f"{ratio:.1%}")


class _Idle:
    """With no time for a block, every frame is one."""

    batch, thread_safe = 1, True

    def __init__(self):
        self.code = tanner.LDPCCode([[1, 1]])

    def decode(self, llr):
        return llr[:, :1] < 0


def _cpu_per_block(blocks, **where):
    tanner.simulate(_Idle(), ebn0=20, frames=20, **where)
    started = time.process_time()
    tanner.simulate(_Idle(), ebn0=20, frames=blocks, **where)
    return (time.process_time() - started) / blocks


def scheduling(options):
    """The scheduler runs in this process, so its time is included."""
    with mock.patch.object(Threads, "block_seconds", 0):
        print_row(
            "CPU time of an empty block, on threads", "-", f"{_cpu_per_block(5000, jobs=2) * 1e3:.2f} ms"
        )
    with _two_workers() as client, mock.patch.object(cluster.Cluster, "block_seconds", 0):
        cost = _cpu_per_block(500, scheduler=client)
    print_row("CPU time of the Dask client and scheduler for a block", "-", f"{cost * 1e3:.1f} ms")
    for duration in (0.5, 20):
        print_row(
            f"Worker threads that one core can feed, with blocks of {duration} s",
            "-",
            f"{duration / cost:.0f}",
        )


def interrupt(options):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore it
    for size in options.sizes:
        spec, settings, ebn0 = WORKLOADS[size]
        _runner(size, options.seconds)
        command = [sys.executable, "-m", "tanner", "simulate", spec, f"--ebn0={ebn0}", "--frames=1e12"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "results.csv")
            with subprocess.Popen([*command, "--out", out], stdout=subprocess.DEVNULL) as child:
                while child.poll() is None and not (out.exists() and tanner.read_results(out)):
                    time.sleep(0.1)
                child.send_signal(signal.SIGINT)
                print_row(f"From Ctrl-C to exit, {spec}", "1 s", f"{seconds(child.wait):.2f} s")


def main():
    parts = {part.__name__: part for part in (saving, save_time, threads, dask, scheduling, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sizes", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=5, help="the length of each run on two threads")
    options = parser.parse_args()
    print_header("Measure", "Target", "Measured")
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
