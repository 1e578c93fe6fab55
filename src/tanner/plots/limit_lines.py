"""What error-rate curves are measured against: thresholds, the Shannon limit, the normal approximation."""

import contextlib
import dataclasses
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tanner.channels.noise import CHANNELS
from tanner.inputs import InputError, InputWarning, one_of
from tanner.plots import style
from tanner.plots.noise_axis import Link
lazy from tanner.thresholds.capacity import shannon_limit
lazy from tanner.thresholds.finite_length import normal_approximation
lazy from tanner.thresholds.limits import threshold

LINES = ("bp", "map", "shannon", "normal")
_NAMES = {
    "bp": "BP threshold",
    "map": "MAP bound",
    "shannon": "Shannon limit",
    "normal": "Normal approximation",
}
_DASHES = {"bp": "--", "map": "-.", "shannon": "-", "normal": ":"}
_NORMAL_LEVELS = 400
_DIGITS = 6


@dataclasses.dataclass(frozen=True)
class Subject:
    """A curve on the axes, whose limits are wanted."""

    label: str
    color: str
    link: Link
    code: Any
    """A code, an ensemble, what `tanner.threshold` returned for one, or None."""


def line_names(lines: str | Collection[str]) -> list[str]:
    names = lines.split(",") if isinstance(lines, str) else list(lines)
    asked = {one_of("lines", str(name).strip().lower(), (*LINES, "all")) for name in names if name}
    return [name for name in LINES if name in asked or "all" in asked]


def _parameter_kind(link: Link) -> str:
    if link.channel not in CHANNELS:
        raise InputError(f"tanner does not know its channel, {link.channel or 'which is not stated'}")
    return "p" if "p" in CHANNELS[link.channel].ranges else "sigma"


def _shannon(link: Link, kind: str) -> float:
    parameter_kind = _parameter_kind(link)
    limit = shannon_limit(link.rate, str(link.channel), str(link.modulation))
    return link.convert(limit.noise, parameter_kind, kind)


def _threshold(name: str, subject: Subject, kind: str, known: dict[tuple[int, Link], Any]) -> float:
    link, code = subject.link, subject.code
    parameter_kind = _parameter_kind(link)
    if code is None:
        raise InputError("its code is not known: give code")
    # Gray QPSK is two uses of BPSK, each with half the energy. Under fading the two share a gain.
    if link.modulation != "bpsk" and (link.modulation, link.channel) != ("qpsk", "awgn"):
        raise InputError(f"thresholds are for BPSK, not {link.modulation}")
    if (id(code), link) not in known:
        known[id(code), link] = code if hasattr(code, "map_upper") else threshold(code, str(link.channel))
    limits = known[id(code), link]
    if limits.channel != link.channel:
        raise InputError(f"the thresholds given are for {limits.channel}, not {link.channel}")
    parameter = limits.bp if name == "bp" else limits.map_upper
    if parameter is None:
        raise InputError(limits.map_reason)
    return link.convert(parameter * (0.5**0.5 if link.modulation == "qpsk" else 1), parameter_kind, kind)


def _normal(link: Link, kind: str, span: tuple[float, float]) -> tuple[Any, Any]:
    least, most = CHANNELS[str(link.channel)].ranges[kind]
    levels = np.linspace(max(span[0], least), min(span[1], most), _NORMAL_LEVELS)
    n, k = link.n or 0, link.k or 0
    noise: dict[str, Any] = {"channel": link.channel, "modulation": link.modulation, kind: levels}
    return levels, normal_approximation(n, k, **noise)


@contextlib.contextmanager
def _left_out_if_refused(name: str, subject: Subject) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        warnings.warn(f"no {name} line for {subject.label}: {error}", InputWarning, stacklevel=5)


def _look(name: str, holders: Sequence[Subject], subjects: Sequence[Subject]) -> dict[str, Any]:
    """A line that holds for only some of the curves takes the colour of the first of them."""
    color = style.BLACK if len(holders) == len(subjects) else holders[0].color
    return {
        "color": color,
        "linestyle": _DASHES[name],
        "linewidth": 1.4 if name == "normal" else 0.9,
        "zorder": 1.8,
    }


def draw_thresholds(ax: Axes, names: Sequence[str], subjects: Sequence[Subject], kind: str) -> None:
    known: dict[tuple[int, Link], Any] = {}
    for name in names:
        levels: dict[float, list[Subject]] = {}
        for subject in subjects:
            with _left_out_if_refused(name, subject):
                level = (
                    _shannon(subject.link, kind)
                    if name == "shannon"
                    else _threshold(name, subject, kind, known)
                )
                levels.setdefault(round(level, _DIGITS), []).append(subject)
        for level, holders in levels.items():
            value = f"{level:.2f} dB" if kind in ("ebn0", "esn0") else f"{level:#.3g}"
            label = f"{_NAMES[name]}, {value}".replace("-", "\N{MINUS SIGN}")
            ax.axvline(level, label=label, **_look(name, holders, subjects))


def draw_normal(ax: Axes, subjects: Sequence[Subject], kind: str) -> None:
    """Across the axes, which are first widened to reach the approximation's own waterfall."""
    links: dict[Link, list[Subject]] = {}
    for subject in subjects:
        with _left_out_if_refused("normal", subject):
            ax.update_datalim([(_shannon(subject.link, kind), 1)], updatey=False)
            links.setdefault(subject.link, []).append(subject)
    ax.autoscale_view(scaley=False)
    low, high = sorted(ax.get_xlim())
    for link, holders in links.items():
        levels, rates = _normal(link, kind, (low, high))
        label = _NAMES["normal"] + ("" if len(links) == 1 else f", ({link.n}, {link.k})")
        # Added as a plain artist, so that its fall to zero does not stretch the axes.
        ax.add_artist(
            Line2D(levels, np.maximum(rates, 1e-300), label=label, **_look("normal", holders, subjects))
        )
