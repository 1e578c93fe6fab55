"""The tally of verdicts on failed frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tanner.geometry.verdict import FAILURES
from tanner.inputs import InputError
from tanner.plots import style

_COLORS = dict(
    zip(FAILURES, (style.SKY, style.GREEN, style.ORANGE, style.PURPLE, style.RED, "#bbbbbb"), strict=True)
)
_LEAST_NUMBERED_SHARE = 5


def verdicts(tallies: Sequence[Any], *, ax: Axes | None = None) -> Axes:
    """A bar for each point in what `tally_verdicts` returned, split by verdict, with the numbers of frames.

    >>> import tanner
    >>> from tanner.studies.verdicts import tally_verdicts
    >>> code = tanner.code("regular:dv=3,dc=6,n=96")
    >>> verdicts(tally_verdicts(code, tanner.simulate(code, ebn0=3, errors=3))).get_xlabel()
    'Share of failed frames (%)'
    """
    if not (shown := [tally for tally in tallies if tally.explained]):
        raise InputError("there are no failed frames to plot")
    (ax,) = style.panels(1, 1, None if ax is None else [ax], size=(style.SIZE[0], 1.3 + 0.4 * len(shown)))
    places, left = np.arange(len(shown)), np.zeros(len(shown))
    for name, color in _COLORS.items():
        counts = np.array([tally.counts[name] for tally in shown])
        shares = 100 * counts / [tally.explained for tally in shown]
        if counts.any():
            bars = ax.barh(places, shares, 0.7, left, color=color, label=name)
            numbers = np.where(shares >= _LEAST_NUMBERED_SHARE, counts.astype(str), "")
            ax.bar_label(bars, numbers, label_type="center", fontsize="small")
        left = left + shares
    ax.set_yticks(places, [f"{tally.noise:g}" for tally in shown])
    ax.set(xlim=(0, 100), ylim=(len(shown) - 0.5, -0.5), xlabel="Share of failed frames (%)")
    ax.set_ylabel("$p$" if shown[0].noise_kind == "p" else style.noise_label("", shown[0].noise_kind))
    ax.grid(visible=False)
    style.legend(
        ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderpad=0, handlelength=1
    )
    return ax
