"""The loop that hands out blocks and counts their results in order."""

import collections
import concurrent.futures
import dataclasses
import time
from collections.abc import Generator
from concurrent.futures import Future

from tanner.channels.noise import Noise
from tanner.simulation.blocks import Block, Experiment
from tanner.simulation.limits import Limits
from tanner.simulation.results import Point
from tanner.simulation.workers import Threads

KEPT_FAILURES = 10
_BLOCK_SECONDS = 0.05
_POLL_SECONDS = 0.1


def _with_block(point: Point, block: Block, errors: int) -> Point:
    """Add the next block's frames, up to the one that brings the frame errors to `errors`."""
    failures = block.failures[: errors - point.frame_errors]
    is_last = point.frame_errors + len(failures) == errors
    return dataclasses.replace(
        point,
        frames=int(failures["frame"][-1]) + 1 if is_last else point.frames + block.frames,
        frame_errors=point.frame_errors + len(failures),
        bit_errors=point.bit_errors + int(failures["bit_errors"].sum()),
        undetected_errors=point.undetected_errors + int(failures["undetected"].sum()),
        total_iterations=point.total_iterations
        + (int(failures["iterations"][-1]) if is_last else block.iterations),
        failed_frames=(*point.failed_frames, *failures["frame"][:KEPT_FAILURES].tolist())[:KEPT_FAILURES],
    )


def _block_size(
    experiment: Experiment, point: Point, limits: Limits, last: Block | None, workers: int
) -> int:
    """Blocks grow towards a set time, but not far past the frames that the point is likely to need."""
    least = experiment.least_block
    if last is None:
        return least
    timely = last.frames * min(8, _BLOCK_SECONDS / max(last.seconds, 1e-9))
    if least > 1:  # a vector decoder loses speed in batches that are short
        timely = max(timely, min(8 * last.frames, experiment.batch))
    needed = (limits.errors - point.frame_errors) * point.frames / (point.frame_errors + 1)
    size = min(timely, needed / workers)
    unit = experiment.batch if size >= experiment.batch else least
    return max(1, int(size / unit)) * unit


def run_point(
    experiment: Experiment, workers: Threads, noise: Noise, limits: Limits, point: Point
) -> Generator[Point, None, None]:
    """Extend `point` until it reaches a limit, yielding it as it grows. The last has its stop reason.

    Blocks count strictly in order, so quick frames cannot bias the counts and any workers give the same ones.
    """
    started, submitted = time.perf_counter() - point.seconds, point.frames
    pending: collections.deque[Future[Block]] = collections.deque()
    last = None
    try:
        while not (reason := limits.reached(point)):
            while submitted < limits.frames and len(pending) < (1 if last is None else 2) * workers.count:
                size = min(
                    _block_size(experiment, point, limits, last, workers.count), limits.frames - submitted
                )
                pending.append(workers.submit(noise, submitted, size))
                submitted += size
            try:
                last = pending[0].result(min(_POLL_SECONDS, limits.seconds))
            except concurrent.futures.TimeoutError:
                pass
            else:
                pending.popleft()
                point = _with_block(point, last, limits.errors)
            point = dataclasses.replace(point, seconds=time.perf_counter() - started)
            yield dataclasses.replace(point, progress=limits.progress(point))
    finally:
        for future in pending:
            future.cancel()
    yield dataclasses.replace(point, stop_reason=reason)
