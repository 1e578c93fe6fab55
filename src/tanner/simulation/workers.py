"""What the scheduling loop asks of those who run blocks, and the threads that do so on one machine."""

import os
import queue
import threading
import time
from concurrent.futures import Future
from typing import Protocol

from tanner.simulation.blocks import Block, Experiment, Task

_PATIENCE_SECONDS = 0.1


class Workers(Protocol):
    overhead_seconds: float
    """Roughly what it costs to hand out a block and take its result."""

    @property
    def block_seconds(self) -> float:
        """How long a block should take."""

    def count(self) -> int:
        """How many blocks can run at once, at present."""

    def submit(self, task: Task) -> Future[Block]:
        """Cancelling the future drops its block."""

    def close(self, in_haste: bool) -> None: ...


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Unlike a ThreadPoolExecutor's, these need not be waited for, so Ctrl-C does not wait for a kernel."""

    block_seconds, overhead_seconds = 0.05, 0.0002

    def __init__(self, experiment: Experiment, count: int) -> None:
        self._experiment = experiment
        self._tasks: queue.SimpleQueue[tuple[Future[Block], Task] | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name="tanner", daemon=True) for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def count(self) -> int:
        return len(self._threads)

    def submit(self, task: Task) -> Future[Block]:
        future: Future[Block] = Future()
        self._tasks.put((future, task))
        return future

    def close(self, in_haste: bool) -> None:
        for _ in self._threads:
            self._tasks.put(None)
        # A decoder that cannot be shared must be idle before its owner uses it again.
        must_wait = not (in_haste or self._experiment.is_thread_safe)
        deadline = time.perf_counter() + _PATIENCE_SECONDS
        for thread in self._threads:
            thread.join(None if must_wait else max(0, deadline - time.perf_counter()))

    def _work(self) -> None:
        # The future stays pending while its block runs, so that it can be cancelled at any batch.
        while job := self._tasks.get():
            future, task = job
            try:
                block = self._experiment.run(task, future.cancelled)
            except BaseException as error:
                if future.set_running_or_notify_cancel():
                    future.set_exception(error)
            else:
                if future.set_running_or_notify_cancel():
                    future.set_result(block)
