"""The one loop that hands out blocks, to threads or to a cluster, and counts their results in order."""

import collections
import dataclasses
import math
import time
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from tanner.channels.noise import Noise
from tanner.simulation.blocks import FRAMES, Block, Experiment, Task
from tanner.simulation.limits import Limits
from tanner.simulation.results import Point
from tanner.simulation.workers import Workers

KEPT_FAILURES = 100
_POLL_SECONDS = 0.1
_GROWTH = 8
_IN_FLIGHT = 2
"""Blocks for each worker: one runs while the next is on its way."""
_LEAD = 64
"""How many blocks each worker may run ahead of a straggler."""
_MARGIN = 4
"""The frames handed out, as a multiple of those that the remaining errors are expected to take."""


def _with_block(point: Point, block: Block, errors: int) -> Point:
    """Add the next block's frames, up to the one that brings the frame errors to `errors`."""
    failures = block.failures[: errors - point.frame_errors]
    counts = failures[-1] if point.frame_errors + len(failures) == errors else block.totals
    frames, frame_errors, bit_errors, undetected, ml_halves, iterations = counts.tolist()
    failed = point.frames + failures[:KEPT_FAILURES, FRAMES] - 1
    return dataclasses.replace(
        point,
        frames=point.frames + frames,
        frame_errors=point.frame_errors + frame_errors,
        bit_errors=point.bit_errors + bit_errors,
        undetected_errors=point.undetected_errors + undetected,
        ml_errors=point.ml_errors + ml_halves / 2,
        total_iterations=point.total_iterations + iterations,
        failed_frames=(*point.failed_frames, *failed.tolist())[:KEPT_FAILURES],
    )


class _Pipeline:
    """The blocks of one point that have been handed out but not yet counted."""

    def __init__(
        self, experiment: Experiment, workers: Workers, noise: Noise, limits: Limits, first: int
    ) -> None:
        self._experiment, self._workers, self._noise, self._limits = experiment, workers, noise, limits
        self._first, self._next_frame, self._finished_frames = first, first, 0
        self._in_order: collections.deque[Future[Block]] = collections.deque()
        self._unfinished: set[Future[Block]] = set()
        self._latest: Block | None = None

    def _block_size(self, to_errors: float, count: int) -> int:
        """Blocks grow towards a set time, and shrink as the point nears its end, so that all end together."""
        least, batch, limits = self._experiment.least_block, self._experiment.batch, self._limits
        if self._latest is None:
            return least
        speed = int(self._latest.totals[FRAMES]) / max(self._latest.seconds, 1e-9)
        timely = speed * min(self._workers.block_seconds, limits.seconds / 4)
        to_frames = limits.frames - self._next_frame
        share = to_frames / (_IN_FLIGHT * count)
        if least > 1:  # a vector decoder loses speed in batches that are short
            timely, share = max(timely, batch), max(share, batch)
        # With smaller blocks than this, handing out the rest would take longer than running one.
        worthwhile = 2 * math.sqrt(min(to_errors, to_frames) * speed * self._workers.overhead_seconds)
        size = min(timely, _GROWTH * self._finished_frames, max(min(share, to_errors / count), worthwhile))
        unit = batch if size >= batch else least
        return max(1, int(size / unit)) * unit

    def _wants_more(self, point: Point, to_errors: float, count: int) -> bool:
        unfinished_frames = self._next_frame - self._first - self._finished_frames
        return (
            self._next_frame < self._limits.frames
            and len(self._unfinished) < (1 if self._latest is None else _IN_FLIGHT) * count
            and len(self._in_order) < _LEAD * count
            # A large cluster is filled only once blocks have grown, and only with frames likely to count.
            and unfinished_frames < _GROWTH**2 * max(self._finished_frames, self._experiment.least_block)
            and self._next_frame - point.frames <= _MARGIN * to_errors
        )

    def fill(self, point: Point, count: int) -> None:
        limits, errors_left = self._limits, self._limits.errors - point.frame_errors
        to_errors = errors_left * (point.frames or math.inf) / (point.frame_errors + 1)
        listed = KEPT_FAILURES if limits.is_exact else errors_left
        while self._wants_more(point, to_errors, count):
            size = min(self._block_size(to_errors, count), limits.frames - self._next_frame)
            future = self._workers.submit(Task(self._noise, self._next_frame, size, listed))
            self._in_order.append(future)
            self._unfinished.add(future)
            self._next_frame += size

    def wait(self) -> None:
        timeout = min(_POLL_SECONDS, self._limits.seconds)
        finished, self._unfinished = wait(self._unfinished, timeout, FIRST_COMPLETED)
        for future in finished:
            if future.exception() is None:
                self._latest = future.result()
                self._finished_frames += int(self._latest.totals[FRAMES])

    def next_block(self) -> Block | None:
        """The block that follows the frames counted, if it has finished."""
        is_ready = self._in_order and self._in_order[0] not in self._unfinished
        return self._in_order.popleft().result() if is_ready else None

    def abandon(self) -> None:
        for future in self._in_order:
            future.cancel()


def run_point(
    experiment: Experiment, workers: Workers, noise: Noise, limits: Limits, point: Point
) -> Generator[Point]:
    """Extend `point` until it reaches a limit, yielding it as it grows. The last has its stop reason.

    Blocks count strictly in order, so quick frames cannot bias the counts and any workers give the same ones.
    The point's seconds leave out compiling, and waiting for a cluster to have workers.
    """
    pipeline = _Pipeline(experiment, workers, noise, limits, point.frames)
    clock, counted_seconds = time.perf_counter(), point.seconds
    try:
        while not (reason := limits.reached(point)):
            count = workers.count()
            pipeline.fill(point, max(1, count))
            pipeline.wait()
            earlier, clock = clock, time.perf_counter()
            seconds = point.seconds + (clock - earlier if count else 0)
            while point.frame_errors < limits.errors and (block := pipeline.next_block()):
                point = _with_block(point, block, limits.errors)
                seconds = counted_seconds = max(counted_seconds, seconds - block.compile_seconds)
            point = dataclasses.replace(point, seconds=seconds)
            yield dataclasses.replace(point, progress=limits.progress(point))
    finally:
        pipeline.abandon()
    yield dataclasses.replace(point, stop_reason=reason)
