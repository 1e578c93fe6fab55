"""The threads that run blocks."""

import os
import queue
import threading
from concurrent.futures import Future

from tanner.channels.noise import Noise
from tanner.simulation.blocks import Block, Experiment


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Unlike a ThreadPoolExecutor's, these are never waited for, so Ctrl-C need not outlast a kernel."""

    def __init__(self, experiment: Experiment, count: int) -> None:
        self.count, self._experiment = count, experiment
        self._tasks: queue.SimpleQueue[tuple[Future[Block], Noise, int, int] | None] = queue.SimpleQueue()
        for _ in range(count):
            threading.Thread(target=self._work, name="tanner", daemon=True).start()

    def submit(self, noise: Noise, first: int, frames: int) -> Future[Block]:
        """Cancelling the future stops its block at the next batch."""
        future: Future[Block] = Future()
        self._tasks.put((future, noise, first, frames))
        return future

    def close(self) -> None:
        for _ in range(self.count):
            self._tasks.put(None)

    def _work(self) -> None:
        while task := self._tasks.get():
            future, noise, first, frames = task
            try:
                block = self._experiment.run(noise, first, frames, future.cancelled)
            except BaseException as error:
                if future.set_running_or_notify_cancel():
                    future.set_exception(error)
            else:
                if future.set_running_or_notify_cancel():
                    future.set_result(block)
