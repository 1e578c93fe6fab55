"""tanner beside Sionna and the `ldpc` package, on one thread of a CPU. A peer that is missing is skipped.

$PEERS_PYTHON names the interpreter that has them, if it is not this one.
"""

import argparse
import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tanner
from benchmarks.timing import interleaved, print_header, print_row, seconds
from tanner.formats.export import export

_ITERATIONS = 20


@contextlib.contextmanager
def peers():
    """Gives a function that runs a peer, and returns its seconds and frame errors."""

    def ask(**request):
        print(json.dumps(request), file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline())
        if answer is None:
            raise ModuleNotFoundError(request["peer"])
        return answer

    # -P keeps this folder, which has an ldpc.py of its own, off the peer's path.
    python, script = (
        os.environ.get("PEERS_PYTHON", sys.executable),
        Path(__file__).with_name("peer_process.py"),
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [python, "-P", script], env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes
    ) as process:
        yield ask


def _report(name, k, rounds, ours, theirs):
    """Each contender returns its frames, seconds and frame errors."""
    ours()
    try:
        totals = np.sum(interleaved([ours, theirs], rounds), axis=1)
    except ModuleNotFoundError as missing:
        print_row(name, f"needs {missing}")
        return
    (frames, time, errors), pooled = totals.T, totals[:, 2].sum() / totals[:, 0].sum()
    speeds, fer = frames * k / time / 1e6, errors / frames
    deviation = math.sqrt(pooled * (1 - pooled) * sum(1 / frames))
    rates = [f"{e / f:.3g} ({e:.0f} in {f:.0f})" for e, f in zip(errors, frames, strict=True)]
    gap = f"{(fer[0] - fer[1]) / deviation:+.1f}" if deviation else "-"
    print_row(name, f"{speeds[0]:.3g}", f"{speeds[1]:.3g}", f"{speeds[0] / speeds[1]:.0f}", *rates, gap)


def against_sionna(ask, k, n, ebn0, frames, rounds):
    """Each program does everything itself: encoding, rate matching, mapping, noise and decoding."""
    code, seeds = tanner.code(f"nr:k={k},n={n},qm=4"), iter(range(10**6))
    decoder = tanner.Decoder(code, schedule="flooding", iterations=_ITERATIONS)

    def ours():
        run = {"modulation": "16qam", "ebn0": ebn0, "frames": 10 * frames, "seed": next(seeds), "jobs": 1}
        (point,) = tanner.simulate(decoder, **run)
        return point.frames, point.seconds, point.frame_errors

    def theirs():
        link = {"k": k, "n": n, "bits_per_symbol": 4, "iterations": _ITERATIONS}
        return frames, *ask(peer="sionna", frames=frames, ebn0=ebn0, **link)

    _report(f"Sionna: 5G ({n},{k}), 16-QAM, flooding sum-product, {ebn0} dB", k, rounds, ours, theirs)


def against_ldpc(ask, algorithm, scale, batch, frames, rounds, p=0.065):
    """Decoding alone. Both get the same frames, which tanner takes `batch` at a time and `ldpc` singly."""
    code, rng = tanner.code("wifi:n=648,rate=1/2"), np.random.default_rng(0)
    decoder = tanner.Decoder(code, algorithm, schedule="flooding", scale=scale, iterations=_ITERATIONS)
    method = {"sum-product": "product_sum", "min-sum": "minimum_sum"}[algorithm]
    settings = {"bp_method": method, "ms_scaling_factor": scale, "max_iter": _ITERATIONS}
    with tempfile.TemporaryDirectory() as folder:
        export(code, f"{folder}/h.npz")

        def ours():
            message = rng.integers(2, size=(frames, code.k), dtype=np.uint8)
            received = code.encode(message) ^ (rng.random((frames, code.n)) < p)
            np.savez(
                f"{folder}/frames.npz", message=message, received=received, positions=code.message_positions
            )
            llr, out = np.float32(math.log((1 - p) / p)) * (1 - 2 * received.astype(np.float32)), []
            batches = [llr[first : first + batch] for first in range(0, frames, batch)]
            time = seconds(lambda: out.extend(decoder.decode(each).message for each in batches))
            return frames, time, (np.concatenate(out) != message).any(axis=1).sum()

        def theirs():
            return frames, *ask(peer="ldpc", folder=folder, p=p, **settings)

        name = f"ldpc: Wi-Fi (648,324), flooding {algorithm}, BSC {p}, batches of {batch:,}"
        _report(name, code.k, rounds, ours, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--frames", type=int, default=400, help="of the peer, in each round")
    options = parser.parse_args()
    print_header("Workload", "tanner Mb/s", "Peer Mb/s", "Ratio", "FER", "Peer's FER", "Gap in deviations")
    with peers() as ask:
        for k, n, ebn0 in (500, 1000, 3.5), (500, 1000, 4.0), (900, 1200, 6.0):
            against_sionna(ask, k, n, ebn0, options.frames, options.rounds)
        for algorithm, scale in ("sum-product", 1.0), ("min-sum", 0.75):
            for batch in 1, 10, 10_000:
                against_ldpc(ask, algorithm, scale, batch, max(batch, options.frames), options.rounds)


if __name__ == "__main__":
    main()
