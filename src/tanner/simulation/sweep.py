"""Error rates over a range of noise levels."""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from tanner.channels.noise import Noise, noise_levels
from tanner.codes.base import Code
from tanner.decoders.decoder import Decoder, as_decoder
from tanner.decoders.result import AnyDecoder
from tanner.inputs import whole_number
from tanner.simulation.blocks import Experiment
from tanner.simulation.limits import Limits
from tanner.simulation.results import Curve, Point
from tanner.simulation.scheduling import run_point
from tanner.simulation.workers import Threads, available_cores

MAX_JOBS = 1024


def simulate(
    decoder: Code | AnyDecoder,
    *,
    channel: str = "awgn",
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
    progress: Callable[[Curve], None] | None = None,
) -> Curve:
    """Measure error rates on random messages. Ctrl-C returns the counts so far.

    Args:
        decoder: A `Decoder`, a bare code, or any object with `code` and `decode(llr)`.
        channel: `awgn`, `rayleigh`, `bsc` or `bec`.
        ebn0: The noise levels, in dB. Or give `esn0` in dB, `sigma`, or `p` for the last two channels.
        errors: Stop a point at this many frame errors: 100 by default.
        frames: Run exactly this many frames at every level.
        max_frames: Stop a point here at the latest. With no limit given, a point gets 4e9 bits sent, 1e7
            frames or 300 seconds, whichever is least.
        max_seconds: Stop a point after this long.
        seed: Frame i depends only on this, the noise level and i.
        jobs: The number of threads, which does not affect the counts. By default one per core, or one for
            a decoder of your own, which may not be safe to share.
        progress: Called with the curve so far, several times a second.

    >>> import tanner
    >>> curve = tanner.simulate(tanner.code("regular:dv=3,dc=6,n=96"), ebn0=[1, 2], errors=20)
    >>> curve[0].frame_errors, curve[0].fer > curve[1].fer
    (20, True)
    """
    decoder = as_decoder(decoder)
    code = decoder.code
    limits = Limits.of(code.n, errors, frames, max_frames, max_seconds)
    levels = noise_levels(channel, code.rate, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    experiment = Experiment(decoder, whole_number("seed", seed, 0, 2**64 - 1))
    if jobs is None:
        jobs = available_cores() if getattr(decoder, "thread_safe", type(decoder) is Decoder) else 1
    curve = Curve((), _settings(decoder, channel, experiment.seed))
    with contextlib.closing(Threads(experiment, whole_number("jobs", jobs, 1, MAX_JOBS))) as workers:
        try:
            error_free: list[Noise] = []
            for noise in levels:
                if any(noise.parameter < noisier.parameter for noisier in error_free):
                    curve = dataclasses.replace(curve, skipped=(*curve.skipped, noise.level))
                    continue
                finished, start = curve.points, Point(noise.level, noise.kind, code.k)
                with contextlib.closing(run_point(experiment, workers, noise, limits, start)) as growing:
                    for point in growing:
                        curve = dataclasses.replace(curve, points=(*finished, point))
                        if progress:
                            progress(curve)
                if not point.frame_errors and not limits.is_exact:
                    error_free.append(noise)
        except KeyboardInterrupt:
            return _interrupted(curve)
    return curve


def _settings(decoder: AnyDecoder, channel: str, seed: int) -> dict[str, Any]:
    code, settings = decoder.code, getattr(decoder, "settings", None)
    is_described = dataclasses.is_dataclass(settings) and not isinstance(settings, type)
    decoding = dataclasses.asdict(settings) if is_described else {"algorithm": type(decoder).__name__}  # type: ignore[arg-type]
    return {
        "code": code.name,
        "n": code.n,
        "k": code.k,
        "rate": code.rate,
        **decoding,
        "channel": channel,
        "seed": seed,
    }


def _interrupted(curve: Curve) -> Curve:
    points = [
        dataclasses.replace(point, stop_reason="interrupted") if point.stop_reason == "running" else point
        for point in curve
        if point.frames
    ]
    return dataclasses.replace(curve, points=tuple(points), interrupted=True)
