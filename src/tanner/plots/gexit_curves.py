"""GEXIT curves: the Maxwell construction, and the bounds on the entropy."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tanner.plots import style
from tanner.thresholds.gexit import Gexit


def _entropy_at(curve: Gexit, noise: float) -> float:
    extended = curve.extended
    order = np.argsort(noises := np.concatenate([curve.noise, extended.noise]))
    return float(
        np.interp(
            noise, noises[order], np.concatenate([curve.channel_entropy, extended.channel_entropy])[order]
        )
    )


def _mark_limits(curve: Gexit, ax: Axes, *, labelled: bool) -> None:
    limits = curve.limits
    symbol = r"$\sigma$" if limits.parameter == "sigma" else style.plain(limits.parameter)
    for name, noise, color, dashes in (
        (f"BP threshold, {symbol} =", limits.bp, style.BP, ":"),
        (f"MAP upper bound, {symbol} =", limits.map_upper, style.MAP, ":"),
        (f"Shannon limit, {symbol} =", limits.shannon, style.SHANNON, "-."),
    ):
        if noise is not None:
            entropy = 1 - limits.rate if noise == limits.shannon else _entropy_at(curve, noise)
            ax.axvline(
                entropy,
                color=color,
                linestyle=dashes,
                linewidth=0.9,
                label=f"{name} {noise:.4f}" if labelled else None,
            )
    ax.set(xlabel=f"Channel entropy (bits), {style.plain(limits.channel)}", xlim=(0, 1))
    ax.set_title(style.plain(limits.name), fontsize="medium")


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
        label = f"Area = rate = {limits.design_rate:.4g}"
        ax.fill_between(
            curve.channel_entropy[beyond],
            curve.normalised[beyond],
            color=style.MAP,
            alpha=0.15,
            linewidth=0,
            label=label,
        )
    _mark_limits(curve, ax, labelled=True)
    if limits.uncoupled:
        for name, noise in (
            ("BP threshold", limits.uncoupled.bp),
            ("MAP upper bound", limits.uncoupled.map_upper),
        ):
            marker = "v" if noise == limits.uncoupled.bp else "o"
            entropy = _entropy_at(curve, noise or 0)
            ax.plot(entropy, 0, marker, color=style.GREEN, clip_on=False, label=f"Uncoupled {name}")
    ax.set(ylabel="Normalised GEXIT function", ylim=(0, 1.02 * max(1, curve.normalised.max())))
    style.legend(ax, loc="upper left" if limits.rate < 0.38 else "center right", fontsize="x-small")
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
    _mark_limits(curve, ax, labelled=False)
    ax.set(ylabel="$H(X|Y)/N$ (bits)", ylim=(0, None))
    style.legend(ax, loc="upper left" if curve.limits.rate < 0.7 else "lower right")
    return ax


def gexit_summary(curve: Gexit, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """`maxwell` beside `entropy_bounds`.

    >>> import tanner
    >>> len(style.render(gexit_summary, tanner.gexit(tanner.Ensemble.regular(3, 6), "bec")).axes)
    2
    """
    left, right = style.panels(1, 2, axes)
    return [maxwell(curve, ax=left), entropy_bounds(curve, ax=right)]
