"""Error rates against noise."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.ticker import NullFormatter

from tanner.inputs import InputError, one_of
from tanner.plots import style
from tanner.plots.curve_labels import default_labels
from tanner.plots.curve_legend import place_legend
from tanner.plots.limit_lines import Subject, draw_normal, draw_thresholds, line_names
from tanner.plots.noise_axis import Link, axis_kind, axis_label
from tanner.simulation.results import Curve, Point

MAX_CURVES = 100
RATES = {"fer": "Frame error rate", "ber": "Bit error rate", "both": "Error rate"}
_LINE: dict[str, Any] = {"markersize": 4.5, "linewidth": 1.3}
_BER_BESIDE_FER: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white"}
# A bar at the limit, and an arrow down from it. As a marker it keeps its size on any scale.
_ARROW = Path(
    [(-0.25, 0), (0.25, 0), (0, 0), (0, -0.65), (-0.17, -0.65), (0, -1), (0.17, -0.65), (-0.17, -0.65)],
    [
        Path.MOVETO,
        Path.LINETO,
        Path.MOVETO,
        Path.LINETO,
        Path.MOVETO,
        Path.LINETO,
        Path.LINETO,
        Path.CLOSEPOLY,
    ],
)


def _flat(given: Sequence[Curve | Sequence[Curve]]) -> list[Curve]:
    curves: list[Any] = [
        curve for item in given for curve in (item if isinstance(item, list | tuple) else [item])
    ]
    for curve in curves:
        if not isinstance(curve, Curve):
            raise InputError(f"expected curves from simulate or read_results, not {type(curve).__name__}")
    if not any(point.frames for curve in curves for point in curve):
        raise InputError("there are no points to plot")
    if len(curves) > MAX_CURVES:
        raise InputError(f"{len(curves)} curves are past the limit of {MAX_CURVES} in one plot")
    return curves


def _one_each(name: str, given: Any, count: int) -> list[Any]:
    items = list(given) if isinstance(given, list | tuple | np.ndarray) else [given]
    if len(items) != count:
        raise InputError(f"give one {name} for each curve: there are {count} curves, but {len(items)} given")
    return items


def _placed(curve: Curve, label: str, kind: str) -> list[tuple[float, Point]]:
    """The points that have frames, from left to right."""
    link = Link.of(curve)
    try:
        placed = [
            (link.convert(point.noise, point.noise_kind, kind), point) for point in curve if point.frames
        ]
    except InputError as error:
        raise InputError(f"cannot plot {label} against {kind}: {error}") from None
    return sorted(placed, key=lambda pair: pair[0])


def _draw(ax: Axes, placed: list[tuple[float, Point]], rates: str, label: str, turn: int) -> str:
    color = style.COLORS[turn % len(style.COLORS)]
    look = {"color": color, "marker": style.MARKERS[turn % len(style.MARKERS)], **_LINE}
    levels = [level for level, point in placed if point.frame_errors]
    points = [point for _, point in placed if point.frame_errors]
    ber = [point.ber for point in points]
    if rates == "ber":
        ax.errorbar(levels, ber, label=label, **look)
    else:
        fer = [point.fer for point in points]
        bars = [[p.fer - p.fer_low for p in points], [p.fer_high - p.fer for p in points]]
        ax.errorbar(levels, fer, bars if points else None, label=label, capsize=2, elinewidth=0.9, **look)
    if rates == "both":
        ax.plot(levels, ber, **look, **_BER_BESIDE_FER)
    # No more than all bits of a failed frame are wrong, so the limit on the FER also holds for the BER.
    if limits := [(level, point.fer_high) for level, point in placed if not point.frame_errors]:
        ax.plot(*zip(*limits, strict=True), color=color, linestyle="", marker=_ARROW, markersize=26)
        ax.update_datalim([(level, limit / 2) for level, limit in limits])
    return color


def _fit_rates(ax: Axes) -> None:
    """Whole decades, so that there are always two labelled ticks."""
    least, most = ax.dataLim.minposy, ax.dataLim.ymax
    if ax.get_autoscaley_on():
        top = 10 ** np.ceil(np.log10(most))
        bottom = min(10 ** np.floor(np.log10(least / 1.2)), top / 10)
        ax.set_ylim(bottom, top * (top / bottom) ** 0.02, auto=None)
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.grid(which="minor", axis="y", color="#f0f0f0", linewidth=0.5)


def _legend(ax: Axes, heading: str, rates: str, may_grow: bool) -> None:
    labelled: list[tuple[Any, str]] = list(zip(*ax.get_legend_handles_labels(), strict=True))
    title = style.plain(heading)
    # Curves first, and without their bars.
    entries: list[tuple[Any, str]]
    entries = [(h.lines[0], label) for h, label in labelled if type(h) is ErrorbarContainer]
    if rates == "both":
        key: dict[str, Any] = {"color": style.GREY, "marker": "o", **_LINE}
        if len(entries) == 1:
            alone, title = entries.pop()
            key |= {"color": alone.get_color(), "marker": alone.get_marker()}
        entries += [(Line2D([], [], **key), "FER"), (Line2D([], [], **key, **_BER_BESIDE_FER), "BER")]
    entries += [(h, label) for h, label in labelled if type(h) is not ErrorbarContainer]
    if entries:
        place_legend(ax, entries, title, may_grow)


def waterfall(
    *curves: Curve | Sequence[Curve],
    ax: Axes | None = None,
    labels: str | Sequence[str] | None = None,
    rates: str = "fer",
    x: str | None = None,
    lines: str | Collection[str] = (),
    code: Any = None,
    title: str | None = None,
) -> Axes:
    """Plot error rates. Bars are exact 95% intervals of the FER; an arrow hangs from an upper limit.

    Args:
        curves: From `simulate`, `read_results` or `read_aff3ct`, singly or in lists.
        ax: The axes to draw on, which may hold other curves already. New ones by default.
        labels: One for each curve. By default the code, the decoder and whatever differs.
        rates: `fer`, `ber` or `both`.
        x: `ebn0`, `esn0` or `sigma`, to which all curves are converted. By default as in the first.
        lines: Any of `bp`, `map`, `shannon` and `normal`, or `all`. One that does not exist is left out,
            with a warning that says why.
        code: For the `bp` and `map` lines: the code, its ensemble or what `threshold` returned, or a list
            with one of these for each curve.
        title: Shown above the axes.

    >>> import tanner
    >>> curve = tanner.simulate(tanner.code("regular:dv=3,dc=6,n=96"), ebn0=[1, 2, 3], errors=20)
    >>> waterfall(curve, rates="ber").get_ylabel()
    'Bit error rate'
    """
    given = _flat(curves)
    one_of("rates", rates, RATES)
    names = line_names(lines)
    heading, texts = default_labels(given) if labels is None else ("", _one_each("label", labels, len(given)))
    codes = _one_each("code", code, len(given)) if isinstance(code, list | tuple) else [code] * len(given)
    kind = axis_kind([curve for curve in given if len(curve)], ax, x)
    placed = [_placed(curve, text, kind) for curve, text in zip(given, texts, strict=True)]

    is_new, ax = ax is None, style.axes(ax)
    ax.set_yscale("log")
    subjects = []
    for curve, text, points, its_code in zip(given, texts, placed, codes, strict=True):
        color = _draw(ax, points, rates, style.plain(text), turn=len(ax.containers))
        subjects.append(Subject(str(text), color, Link.of(curve), its_code))
    draw_thresholds(ax, [name for name in names if name != "normal"], subjects, kind)
    if "normal" in names:
        draw_normal(ax, subjects, kind)
    ax.autoscale_view()
    _fit_rates(ax)
    ax.set_xlabel(axis_label(given, kind))
    ax.set_ylabel(RATES[rates])
    if title is not None:
        ax.set_title(style.plain(title), fontsize="medium")
    _legend(ax, heading, rates, may_grow=is_new)
    return ax
