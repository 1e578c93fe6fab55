"""BP against the optimum, on the same frames."""

import dataclasses
import functools
import html
import os
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

import tanner
from tanner.channels.noise import Noise, noise_levels
from tanner.codes.base import Code
from tanner.decoders.decoder import Decoder, as_decoder
from tanner.decoders.osd import work_per_frame
from tanner.decoders.result import AnyDecoder
from tanner.exact.decoder import ALGORITHMS, ExactDecoder
from tanner.exact.disorder import CHANNELS
from tanner.exact.entropy import EntropyCurve
from tanner.exact.reach import MAX_SECONDS, OutOfReach
from tanner.inputs import InputError, one_of, whole_number
from tanner.simulation.identity import describe
from tanner.simulation.limits import Limits
from tanner.simulation.results import Curve
from tanner.simulation.sweep import simulate
from tanner.studies.entropy import entropy_curve
from tanner.studies.losses import Loss, losses, quality

PRACTICAL_SECONDS = 0.02
"""Unless asked for, exact decoding is used up to this estimate for a frame. Slower, it gives no curve."""
_OSD_WORK = {3: 1e7, 2: 3e8}  # the most that each order may take by default
_ENTROPY_SECONDS = 20
_SLOWEST_ENTROPY_FRAME = 0.2  # in seconds: beyond this, the samples are too few to trust their errors
_FRAMES_PAST_BP = 100


@dataclasses.dataclass(frozen=True, eq=False)
class Comparison:
    """Two curves whose points count the same frames."""

    bp: Curve
    optimum: Curve
    """Exact ML or bitwise MAP. Or else BP with OSD, whose `fer` and `ml_bound` bracket the optimum's FER."""
    entropy: EntropyCurve | None = None
    ensemble: Any = None
    """Beside `entropy`, what `tanner.gexit` gives for the code's ensemble, if it has one."""
    interrupted: bool = False
    why_no_entropy: str | None = None

    @property
    def is_exact(self) -> bool:
        return self.optimum.settings.get("osd") is None

    @property
    def optimum_name(self) -> str:
        if self.is_exact:
            return "ML" if self.optimum.settings["algorithm"] == "ml" else "bitwise MAP"
        return f"BP + OSD-{self.optimum.settings['osd']}"

    @property
    def rates(self) -> str:
        """`fer` or `ber`: the error rate that this optimum makes least, on which losses are measured."""
        return "ber" if self.optimum.settings["algorithm"] == "map" else "fer"

    @functools.cached_property
    def losses(self) -> tuple[Loss, ...]:
        return losses(self.bp, self.optimum)

    @property
    def loss_unit(self) -> str:
        return "p" if self.bp.settings["channel"] in ("bsc", "bec") else "dB"

    def loss_text(self, loss: Loss) -> str:
        """Such as `0.82 ± 0.05`. A bracket shows `at least 0.82 ± 0.05` or `0.82 ± 0.05 to about 1.10`."""
        if loss.loss is None:
            return ""
        digits = 2 if self.loss_unit == "dB" else 4
        size = f"{loss.loss:.{digits}f}" + ("" if loss.error is None else f" ± {loss.error:.{digits}f}")
        if self.is_exact:
            return size
        return f"at least {size}" if loss.at_most is None else f"{size} to about {loss.at_most:.{digits}f}"

    def summary(self) -> list[str]:
        """The findings, as sentences."""
        lines = [
            "No loss can be read, as the curves share no error rate: add noisier levels, or more frames."
        ]
        if known := [loss for loss in self.losses if loss.loss is not None]:
            last = min(known, key=lambda loss: loss.error_rate)
            size = f"{self.loss_text(last)} {'dB' if self.loss_unit == 'dB' else 'in p'}"
            rival = self.optimum_name if self.is_exact else "the optimum"
            lines = [f"At {self.rates.upper()} {last.error_rate:.2g}, BP loses {size} against {rival}."]
        if not self.is_exact:
            lines.append(f"The optimum's FER lies between the ML bound and that of {self.optimum_name}.")
        if self.why_no_entropy:
            lines.append(f"There is no entropy curve: {self.why_no_entropy}.")
        if self.entropy and (area := self.entropy.area):
            lines.append(
                f"The area under the MAP GEXIT curve is {area.mean:.3f} ± {area.error:.3f},"
                f" and the rate is {self.entropy.rate:.3f}."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """What `tanner compare --json` prints."""
        return {
            "bp": self.bp.to_dict(),
            "optimum": self.optimum.to_dict(),
            "is_exact": self.is_exact,
            "loss_unit": self.loss_unit,
            "losses": [dataclasses.asdict(loss) for loss in self.losses],
            "entropy": self.entropy.to_dict() if self.entropy else None,
            "summary": self.summary(),
            "interrupted": self.interrupted,
        }

    def __repr__(self) -> str:
        return f"<Comparison: {self.summary()[0]}>"

    def _repr_html_(self) -> str:
        figure = tanner.plots.preview("BP against the optimum", tanner.plots.comparison, self)
        return f"<p>{html.escape(' '.join(self.summary()))}</p>{figure}"


def _rival(bp: AnyDecoder, channel: str, optimum: str | None, osd: int | None) -> Decoder | ExactDecoder:
    code = bp.code
    if optimum is not None and osd is not None:
        raise InputError("give optimum for exact decoding, or osd for a bracket, not both")
    if osd is None:
        limit = PRACTICAL_SECONDS if optimum is None and channel != "bec" else MAX_SECONDS
        exact = ExactDecoder(code, one_of("optimum", optimum or "ml", ALGORITHMS), max_seconds=limit)
        try:
            exact.seconds_per_frame(erasures=channel == "bec")
        except OutOfReach:
            if optimum is not None:
                raise
        else:
            return exact
        osd = _usual_order(code)
    settings = dataclasses.asdict(bp.settings) if isinstance(bp, Decoder) else {}
    return Decoder(code, **{**settings, "osd": osd})


def _usual_order(code: Code) -> int:
    try:
        return next((order for order, most in _OSD_WORK.items() if work_per_frame(code, order) <= most), 1)
    except InputError as reason:
        raise OutOfReach(f"{reason}; compare it on the bec, or see its threshold") from None


def _with_entropy(found: Comparison, exact: ExactDecoder, samples: int | None, seconds: float) -> Comparison:
    """Whatever keeps these curves from being made, the error rates stand."""
    channel, seed = found.bp.settings["channel"], found.bp.settings["seed"]
    if channel not in CHANNELS:
        return dataclasses.replace(found, why_no_entropy=f"it is not measured on the {channel} channel")
    if not samples and channel != "bec" and exact.seconds_per_frame() > _SLOWEST_ENTROPY_FRAME:
        return dataclasses.replace(found, why_no_entropy="it is slow for this code, so ask for its samples")
    try:
        curve = entropy_curve(
            exact.code, channel, samples=samples, max_seconds=None if samples else seconds, seed=seed
        )
    except OutOfReach as reason:
        return dataclasses.replace(found, why_no_entropy=str(reason))
    try:
        return dataclasses.replace(found, entropy=curve, ensemble=tanner.gexit(exact.code, channel))
    except InputError:  # not every code has an ensemble with a GEXIT curve
        return dataclasses.replace(found, entropy=curve)


def _with_level(found: Comparison, bp: Curve, optimum: Curve) -> Comparison:
    def joined(old: Curve, new: Curve) -> Curve:
        points, resumed = old.points + new.points, old.resumed + new.resumed
        return dataclasses.replace(
            old, points=points, resumed=resumed, save_error=new.save_error or old.save_error
        )

    return dataclasses.replace(found, bp=joined(found.bp, bp), optimum=joined(found.optimum, optimum))


def _without_level(found: Comparison, noise: Noise) -> Comparison:
    bp, optimum = (
        dataclasses.replace(c, skipped=(*c.skipped, noise.level)) for c in (found.bp, found.optimum)
    )
    return dataclasses.replace(found, bp=bp, optimum=optimum)


def _pilot(bp: AnyDecoder, levels: list[Noise], errors: int | None, run: dict[str, Any]) -> Curve:
    """BP alone, which is quick, to learn what error rates the comparison is about."""
    unsaved: dict[str, Any] = {**run, "out": None, levels[0].kind: [noise.level for noise in levels]}
    if (pilot := simulate(bp, errors=errors, **unsaved)).interrupted:
        raise KeyboardInterrupt
    return pilot


def _useful_limits(pilot: Curve, optimum: Curve, noise: Noise) -> dict[str, float]:
    """Far below BP's lowest error rate, the optimum's errors would cost minutes and change no loss."""
    (here,) = (point for point in pilot if point.noise == noise.level)
    most = Limits.of(pilot.settings["n"], None, None, None, None)
    frames = max([_FRAMES_PAST_BP * here.frames, *(point.frames for point in pilot if point.frame_errors)])
    if any(not point.frame_errors and quality(point) < quality(here) for point in optimum):
        frames = here.frames
    return {"max_frames": min(frames, most.frames), "max_seconds": most.seconds}


def compare(
    decoder: Code | AnyDecoder,
    *,
    channel: str = "awgn",
    ebn0: ArrayLike | None = None,
    esn0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    p: ArrayLike | None = None,
    optimum: str | None = None,
    osd: int | None = None,
    entropy: bool = True,
    samples: int | None = None,
    errors: int | None = None,
    frames: int | None = None,
    max_frames: int | None = None,
    max_seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: Callable[[Comparison], None] | None = None,
) -> Comparison:
    """Run BP and the optimum, or its bracket, on the same frames. Ctrl-C returns the finished levels.

    Arguments not listed here are those of `simulate`. The limits apply to the optimum's points. With none
    given, a point also stops once it is far below all of BP's error rates.

    Args:
        decoder: The BP decoder, or a bare code.
        optimum: `ml` for the least FER, or `map` for the least BER. By default `ml` where that is quick, and
            otherwise the bracket.
        osd: Bracket the optimum by OSD of this order. By default 3, 2 or 1, as the code's length allows.
        entropy: Beside an exact optimum, also find the code's `entropy_curve` and its ensemble's GEXIT curve.
        samples: For the entropy curve. Without this, it stops after `max_seconds`, or 20 seconds.
        progress: Called with the comparison so far, after each level.

    >>> import tanner
    >>> found = tanner.compare(tanner.code("regular:dv=3,dc=6,n=24"), ebn0=[1, 2, 3], entropy=False)
    >>> found.optimum_name, found.optimum[2].frame_errors, found.bp[2].frame_errors > 100
    ('ML', 100, True)
    """
    bp = as_decoder(decoder)
    levels = noise_levels(channel, bp.code.rate, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    seed = whole_number("seed", seed, 0, 2**62)
    samples = None if samples is None else whole_number("samples", samples, 2, 10**6)
    rival = _rival(bp, channel, optimum, osd)
    found = Comparison(Curve((), describe(bp, levels[0], seed)), Curve((), describe(rival, levels[0], seed)))
    limits: dict[str, Any] = {
        "errors": errors,
        "frames": frames,
        "max_frames": max_frames,
        "max_seconds": max_seconds,
    }
    run: dict[str, Any] = {"channel": channel, "seed": seed, "jobs": jobs, "out": out, "scheduler": scheduler}
    error_free: list[Noise] = []
    try:
        is_unlimited = frames is None and max_frames is None and max_seconds is None
        pilot = _pilot(bp, levels, errors, run) if is_unlimited else None
        for noise in levels:
            is_skipped = any(noise.parameter < noisier.parameter for noisier in error_free)
            if is_skipped or (pilot and noise.level in pilot.skipped):
                found = _without_level(found, noise)
                continue
            if pilot:
                limits |= _useful_limits(pilot, found.optimum, noise)
            run[noise.kind] = noise.level
            best = simulate(rival, **limits, **run)
            if best.interrupted or (plain := simulate(bp, frames=best[0].frames, **run)).interrupted:
                raise KeyboardInterrupt
            found = _with_level(found, plain, best)
            if progress:
                progress(found)
            if not plain[0].frame_errors and frames is None:
                error_free.append(noise)
        if entropy and isinstance(rival, ExactDecoder):
            found = _with_entropy(found, rival, samples, max_seconds or _ENTROPY_SECONDS)
    except KeyboardInterrupt:
        return dataclasses.replace(found, interrupted=True)
    return found
