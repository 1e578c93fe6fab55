"""GEXIT curves: the Maxwell construction, and the bounds on the entropy."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tanner.plots import style
from tanner.plots.convergence import channel_label
from tanner.thresholds.gexit import Gexit


def _entropy_at(curve: Gexit, noise: float) -> float:
    extended = curve.extended
    order = np.argsort(noises := np.concatenate([curve.noise, extended.noise]))
    return float(
        np.interp(
            noise, noises[order], np.concatenate([curve.channel_entropy, extended.channel_entropy])[order]
        )
    )


def _mark_limits(curve: Gexit, ax: Axes) -> None:
    limits = curve.limits
    for label, noise, color, dashes in (
        ("BP threshold", limits.bp, style.BP, ":"),
        ("MAP upper bound", limits.map_upper, style.MAP, ":"),
        ("Shannon limit", limits.shannon, style.SHANNON, "-."),
    ):
        if noise is not None:
            entropy = 1 - limits.rate if noise == limits.shannon else _entropy_at(curve, noise)
            ax.axvline(entropy, color=color, linestyle=dashes, linewidth=0.9, label=label)
    ax.set(xlabel=f"Channel entropy (bits), {channel_label(limits.channel)}", xlim=(0, 1))
    ax.set_title(style.plain(limits.name), fontsize="medium")


def _legend(curve: Gexit, ax: Axes, otherwise: str) -> None:
    """Left of the threshold, where the figure is empty, if there is room."""
    has_room = _entropy_at(curve, curve.limits.bp) > 0.4
    style.legend(ax, loc="upper left" if has_room else otherwise, fontsize="x-small")


def maxwell(curve: Gexit, *, ax: Axes | None = None) -> Axes:
    """The BP and extended BP GEXIT curves, with the area, equal to the rate, that bounds the MAP threshold.

    >>> import tanner
    >>> style.render(maxwell, tanner.gexit(tanner.Ensemble.regular(3, 6), "bec")).axes[0].get_ylabel()
    'Normalised GEXIT function'
    """
    ax, extended, limits = style.axes(ax), curve.extended, curve.limits
    order = np.argsort(curve.noise, kind="stable")
    ax.plot(
        extended.channel_entropy,
        extended.normalised,
        "--",
        color=style.GREY,
        linewidth=1,
        label="Extended BP",
    )
    ax.plot(curve.channel_entropy[order], curve.normalised[order], color=style.BP, label="BP")
    if limits.map_upper is not None:
        beyond = order[curve.noise[order] >= limits.map_upper * (1 - 1e-9)]
        label = f"Area = R = {limits.design_rate:.4g}"
        ax.fill_between(
            curve.channel_entropy[beyond],
            curve.normalised[beyond],
            color=style.MAP,
            alpha=0.15,
            linewidth=0,
            label=label,
        )
    _mark_limits(curve, ax)
    if limits.uncoupled:
        for name, noise in (
            ("BP", limits.uncoupled.bp),
            ("MAP bound", limits.uncoupled.map_upper),
        ):
            marker = "v" if noise == limits.uncoupled.bp else "o"
            entropy = _entropy_at(curve, noise or 0)
            ax.plot(entropy, 0, marker, color=style.GREEN, clip_on=False, label=f"Uncoupled {name}")
    ax.set(ylabel="Normalised GEXIT function", ylim=(0, 1.02 * max(1, curve.normalised.max())))
    _legend(curve, ax, "center right")
    return ax


def entropy_bounds(curve: Gexit, *, ax: Axes | None = None) -> Axes:
    """The bounds on H(X|Y)/N, the entropy that the channel leaves in a long codeword.

    >>> import tanner
    >>> len(style.render(entropy_bounds, tanner.gexit(tanner.Ensemble.regular(3, 6), "bec")).axes)
    1
    """
    ax, order = style.axes(ax), np.argsort(curve.noise, kind="stable")
    entropy, lower, upper = (
        each[order] for each in (curve.channel_entropy, curve.entropy_lower, curve.entropy_upper)
    )
    ax.fill_between(entropy, lower, upper, color=style.GREY, alpha=0.15, linewidth=0)
    ax.plot(entropy, upper, color=style.BP, label="Upper bound")
    ax.plot(entropy, lower, color=style.MAP, label="Lower bound")
    _mark_limits(curve, ax)
    ax.set(ylabel="$H(X|Y)/N$ (bits)", ylim=(0, None))
    _legend(curve, ax, "lower right" if curve.limits.rate > 0.7 else "upper left")
    return ax


def gexit_summary(curve: Gexit, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """`maxwell` beside `entropy_bounds`.

    >>> import tanner
    >>> len(style.render(gexit_summary, tanner.gexit(tanner.Ensemble.regular(3, 6), "bec")).axes)
    2
    """
    left, right = style.panels(1, 2, axes)
    return [maxwell(curve, ax=left), entropy_bounds(curve, ax=right)]
