"""BP against the optimum, and a real code's entropy against its ensemble's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tanner.exact.averages import Estimate
from tanner.exact.entropy import EntropyCurve
from tanner.exact.erasing import CheckErasing
from tanner.plots import style
from tanner.plots.error_rates import waterfall
from tanner.simd import Array
from tanner.thresholds.gexit import Gexit

_MOST_BARS = 40
_DOTS: dict[str, Any] = {"marker": "o", "markersize": 3.5, "capsize": 2, "elinewidth": 0.9}


def _mark_loss(ax: Axes, found: Any) -> None:
    if not (known := [loss for loss in found.losses if loss.loss is not None]):
        return
    last, kind = min(known, key=lambda loss: loss.error_rate), found.bp[0].noise_kind
    ends = {"p": last.noise + last.loss, "sigma": last.noise * 10 ** (last.loss / 20)}
    span = last.noise, ends.get(kind, last.noise - last.loss)
    label = f"Loss: {found.loss_text(last)} {'dB' if found.loss_unit == 'dB' else 'in p'}"
    ax.plot(span, [last.error_rate] * 2, color=style.BLACK, marker="|", linewidth=1, label=label, zorder=3)


def optimum_rates(found: Any, *, ax: Axes | None = None) -> Axes:
    """The error rates in what `compare` returned. A bracket is shaded down to the ML bound."""
    ax = style.axes(ax)
    _mark_loss(ax, found)
    bounded = sorted((point for point in found.optimum if point.ml_errors), key=lambda point: point.noise)
    if bounded and not found.is_exact:
        noise, bound, low, high, fer = np.transpose(
            [(p.noise, p.ml_bound, p.ml_bound_low, p.ml_bound_high, p.fer) for p in bounded]
        )
        ax.fill_between(noise, bound, fer, color=style.MAP, alpha=0.15, linewidth=0, label="The optimum")
        ax.vlines(noise, low, high, color=style.GREY, linewidth=0.9)
        ax.plot(noise, bound, "v--", color=style.GREY, markersize=4.5, linewidth=1.1, label="ML bound")
    return waterfall(found.bp, found.optimum, ax=ax, labels=["BP", found.optimum_name], rates=found.rates)


def _measured(ax: Axes, curve: EntropyCurve, values: Estimate, name: str) -> None:
    x, label = curve.channel_entropy, f"{name}, n = {curve.n:,}"
    if len(x) <= _MOST_BARS:
        ax.errorbar(x, values.mean, values.error, color=style.MAP, linestyle="", label=label, **_DOTS)
    else:
        ax.plot(x, values.mean, color=style.MAP, linewidth=1.2, label=label)
        band = values.mean - values.error, values.mean + values.error
        ax.fill_between(x, *band, color=style.MAP, alpha=0.3, linewidth=0)
    ax.set_xlim(0, 1)
    ax.set_xlabel("Channel entropy, 1 − capacity")
    style.legend(ax, loc="upper left")


def _to_the_corner(ensemble: Gexit, values: Array, last: float) -> tuple[Array, Array]:
    return np.append(ensemble.channel_entropy, 1), np.append(values, last)


def map_gexit(curve: EntropyCurve, ensemble: Gexit | None = None, *, ax: Axes | None = None) -> Axes:
    """A code's MAP GEXIT curve with its standard errors, over the BP curve in what `gexit` returned."""
    ax = style.axes(ax)
    if ensemble:
        ax.plot(*_to_the_corner(ensemble, ensemble.normalised, 1), color=style.BP, label="BP, n → ∞")
        if (bound := ensemble.limits.map_upper) is not None:
            level = np.interp(bound, ensemble.noise, ensemble.channel_entropy)
            ax.axvline(level, color=style.GREY, linestyle=":", linewidth=1, label="MAP threshold bound")
    _measured(ax, curve, curve.normalised, "MAP")
    ax.set_ylim(-0.02, 1.02)
    ax.set_ylabel("Normalised GEXIT function")
    return ax


def conditional_entropy(
    curve: EntropyCurve, ensemble: Gexit | None = None, *, ax: Axes | None = None
) -> Axes:
    """A code's H(X|Y) / n with its standard errors, over the bounds in what `gexit` returned."""
    ax = style.axes(ax)
    if ensemble:
        gap = ensemble.entropy_upper[-1] - ensemble.entropy_lower[-1]
        x, lower = _to_the_corner(ensemble, ensemble.entropy_lower, curve.rate)
        _, upper = _to_the_corner(ensemble, ensemble.entropy_upper, curve.rate + gap)
        ax.fill_between(x, lower, upper, color=style.BP, alpha=0.25, label="Bounds from BP, n → ∞")
    ax.plot(
        [0, 1 - curve.rate, 1], [0, 0, curve.rate], "--", color=style.SHANNON, linewidth=0.8, label="Shannon"
    )
    _measured(ax, curve, curve.entropy, "Exact")
    ax.set_ylabel("$H(X|Y)\\,/\\,n$ (bits)")
    return ax


def comparison(found: Any, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """All that `compare` found: the error rates, and two more panels if it has an entropy curve.

    >>> import tanner
    >>> found = tanner.compare(tanner.code("regular:dv=3,dc=6,n=24"), ebn0=[1, 2], entropy=False)
    >>> [ax.get_ylabel() for ax in comparison(found)]
    ['Frame error rate']
    """
    panels = style.panels(1, 3, axes) if found.entropy else style.panels(1, 1, axes, size=style.SIZE)
    optimum_rates(found, ax=panels[0]).set_title(style.plain(found.bp.settings["code"]), fontsize="medium")
    if found.entropy:
        map_gexit(found.entropy, found.ensemble, ax=panels[1])
        conditional_entropy(found.entropy, found.ensemble, ax=panels[2])
    return panels


def returning_checks(erasing: CheckErasing, *, ax: Axes | None = None) -> Axes:
    """The rise of a bit's mean magnetisation, in what `check_erasing` returned."""
    ax = style.axes(ax)
    kinds = (
        (erasing.is_tree, style.BP, "A tree: BP is exact"),
        (~erasing.is_tree, style.MAP, "With loops: MAP"),
    )
    for steps, color, label in kinds:
        if steps.any():
            found = erasing.magnetisation[steps]
            ax.errorbar(erasing.checks[steps], found.mean, found.error, color=color, label=label, **_DOTS)
    for last in erasing.checks[1:-1][np.diff(erasing.depths)[1:] > 0]:
        ax.axvline(last + 0.5, color=style.GREY, linestyle=":", linewidth=1)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set_xlabel("Checks put back, layer by layer")
    ax.set_ylabel(f"$E\\,\\langle s_{{{erasing.bit}}} \\rangle$")
    style.legend(ax, loc="lower right")
    return ax
