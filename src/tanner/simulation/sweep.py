"""Error rates over a range of noise levels."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from tanner.channels.noise import Noise, noise_levels
from tanner.codes.base import Code
from tanner.decoders.decoder import as_decoder
from tanner.decoders.result import AnyDecoder
from tanner.inputs import InputError, whole_number
from tanner.simulation.blocks import Experiment
from tanner.simulation.identity import describe, identify
from tanner.simulation.limits import Limits
from tanner.simulation.results import Curve, Point
from tanner.simulation.saved import ResultsFile
from tanner.simulation.scheduling import run_point
from tanner.simulation.workers import Threads, Workers, available_cores
lazy from tanner.simulation.cluster import Cluster

MAX_JOBS = 1024


def simulate(
    decoder: Code | AnyDecoder,
    *,
    channel: str = "awgn",
    modulation: str = "bpsk",
    demapper: str = "exact",
    ebn0: ArrayLike | None = None,
    esn0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    p: ArrayLike | None = None,
    errors: int | None = None,
    frames: int | None = None,
    max_frames: int | None = None,
    max_seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: Callable[[Curve], None] | None = None,
) -> Curve:
    """Measure error rates on random messages. Ctrl-C returns the counts so far.

    Args:
        decoder: A `Decoder`, a bare code, or any object with `code` and `decode(llr)`.
        channel: `awgn`, `rayleigh`, `bsc` or `bec`.
        modulation: `bpsk`, `qpsk`, `8psk`, `16qam`, `64qam` or `256qam`.
        demapper: `exact` or `max-log`.
        ebn0: The noise levels, in dB. Or give `esn0` in dB, `sigma`, or `p` for the last two channels.
        errors: Stop a point at this many frame errors: 100 by default.
        frames: Run exactly this many frames at every level.
        max_frames: Stop a point here at the latest. With no limit given, a point gets 4e9 bits sent, 1e7
            frames or 300 seconds, whichever is least.
        max_seconds: Stop a point after this long.
        seed: Frame i depends only on this, the noise level and i.
        jobs: The number of threads, which does not affect the counts. By default one per core, or one for
            a decoder of your own, which may not be safe to share.
        out: A CSV file that gets the counts every few seconds. Points of this experiment that it already
            holds go on from where they stopped.
        scheduler: A Dask scheduler's address, or a `dask.distributed.Client`, to run on in place of threads.
        progress: Called with the curve so far, several times a second.

    >>> import tanner
    >>> curve = tanner.simulate(tanner.code("regular:dv=3,dc=6,n=96"), ebn0=[1, 2], errors=20)
    >>> curve[0].frame_errors, curve[0].fer > curve[1].fer
    (20, True)
    """
    decoder = as_decoder(decoder)
    limits = Limits.of(decoder.code.n, errors, frames, max_frames, max_seconds)
    levels = noise_levels(
        channel,
        decoder.code.rate,
        modulation=modulation,
        demapper=demapper,
        ebn0=ebn0,
        esn0=esn0,
        sigma=sigma,
        p=p,
    )
    experiment = Experiment(decoder, whole_number("seed", seed, 0, 2**64 - 1))
    if jobs is None:
        jobs = available_cores() if experiment.is_thread_safe else 1
    elif scheduler is not None:
        raise InputError("jobs counts this machine's threads, so it does not go with a scheduler")
    jobs = whole_number("jobs", jobs, 1, MAX_JOBS)
    sweep = _Sweep(experiment, levels, limits, progress)
    with sweep.saving(out), sweep.keeping_counts(), _started(experiment, jobs, scheduler) as workers:
        sweep.run(workers)
    return sweep.curve


@contextlib.contextmanager
def _started(experiment: Experiment, jobs: int, scheduler: Any) -> Iterator[Workers]:
    workers: Workers
    workers = Threads(experiment, jobs) if scheduler is None else Cluster(experiment, scheduler)
    in_haste = True
    try:
        yield workers
        in_haste = False
    finally:
        workers.close(in_haste)


class _Sweep:
    """A curve as it grows, and those who are told of it: the results file and the caller."""

    def __init__(
        self,
        experiment: Experiment,
        levels: list[Noise],
        limits: Limits,
        progress: Callable[[Curve], None] | None,
    ) -> None:
        self._experiment, self._levels, self._limits, self._progress = experiment, levels, limits, progress
        self._file: ResultsFile | None = None
        self._starts = {noise: Point(noise.level, noise.kind, experiment.decoder.code.k) for noise in levels}
        settings = describe(experiment.decoder, levels[0], experiment.seed)
        self.curve = Curve((), settings, code_fingerprint=experiment.decoder.code.fingerprint)

    def _change(self, **changes: Any) -> None:
        self.curve = dataclasses.replace(self.curve, **changes)

    @contextlib.contextmanager
    def saving(self, out: object) -> Iterator[None]:
        if out is None:
            yield
            return
        identity = identify(self._experiment.decoder, self._levels[0], self._experiment.seed)
        with contextlib.closing(ResultsFile(out, identity, self.curve.settings)) as self._file:
            for noise in self._levels:
                saved = self._file.saved(noise.level)
                # The counts of the first frames cannot be taken out of those of more.
                if saved and not (self._limits.is_exact and saved.frames > self._limits.frames):
                    self._starts[noise] = saved
            yield
        self._change(save_error=self._file.error)

    @contextlib.contextmanager
    def keeping_counts(self) -> Iterator[None]:
        """Whatever stops the run, its last point is saved and shown. After Ctrl-C the curve is returned."""
        try:
            yield
        except BaseException as error:
            points = [
                dataclasses.replace(point, stop_reason="interrupted")
                if point.stop_reason == "running"
                else point
                for point in self.curve
                if point.frames
            ]
            self._change(points=tuple(points), interrupted=True)
            if points and self._file:
                self._file.update(points[-1])
            if not isinstance(error, KeyboardInterrupt):
                raise

    def run(self, workers: Workers) -> None:
        error_free: list[Noise] = []
        for noise, start in self._starts.items():
            if any(noise.parameter < noisier.parameter for noisier in error_free):
                self._change(skipped=(*self.curve.skipped, noise.level))
                continue
            if start.frames:
                self._change(resumed=(*self.curve.resumed, noise.level))
            finished = self.curve.points
            with contextlib.closing(
                run_point(self._experiment, workers, noise, self._limits, start)
            ) as growing:
                for point in growing:
                    self._change(points=(*finished, point))
                    if self._file:
                        self._file.update(point)
                    if self._progress:
                        self._progress(self.curve)
            if not point.frame_errors and not self._limits.is_exact:
                error_free.append(noise)
