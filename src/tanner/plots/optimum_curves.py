"""BP against the optimum, and a real code's entropy against its ensemble's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tanner.exact.averages import Estimate
from tanner.exact.entropy import EntropyCurve
from tanner.exact.erasing import CheckErasing
from tanner.inputs import InputError
from tanner.plots import style
from tanner.plots.error_rates import waterfall
from tanner.plots.gexit_curves import entropy_bounds, maxwell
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
    """The error rates in what `compare` returned. A bracket is shaded down to the ML bound.

    >>> import tanner
    >>> found = tanner.compare(tanner.code("regular:dv=3,dc=6,n=24"), ebn0=1, optimum="map", entropy=False)
    >>> style.render(optimum_rates, found).axes[0].get_ylabel()
    'Bit error rate'
    """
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


def _measured(ax: Axes, curve: EntropyCurve, values: Estimate) -> None:
    x, color, label = curve.channel_entropy, style.GREEN, f"Exact MAP, n = {curve.n:,}"
    if len(x) <= _MOST_BARS:
        ax.errorbar(x, values.mean, values.error, color=color, linestyle="", label=label, zorder=3, **_DOTS)
    else:
        ax.plot(x, values.mean, color=color, linewidth=1.2, linestyle=(0, (4, 1.5)), label=label, zorder=3)
        band = values.mean - values.error, values.mean + values.error
        ax.fill_between(x, *band, color=color, alpha=0.3, linewidth=0)
    ax.set(xlim=(0, 1), xlabel=f"Channel entropy (bits), {curve.channel}")
    ax.set_title(style.plain(curve.code), fontsize="medium")
    # Without the thresholds' values, the legend fits beside the curves.
    handles, labels = ax.get_legend_handles_labels()
    short = [text if text.startswith("Exact") else text.partition(", ")[0] for text in labels]
    style.legend(
        ax,
        handles=handles,
        labels=short,
        loc="upper left" if curve.rate < 0.6 else "best",
        fontsize="x-small",
    )


def _check_channels(curve: EntropyCurve, ensemble: Gexit | None) -> None:
    if ensemble and ensemble.limits.channel != curve.channel:
        channels = f"{curve.channel}, but the ensemble's is for {ensemble.limits.channel}"
        raise InputError(f"the code's curve is for {channels}")


def map_gexit(curve: EntropyCurve, ensemble: Gexit | None = None, *, ax: Axes | None = None) -> Axes:
    """A code's MAP GEXIT curve with its standard errors, over the BP curve in what `gexit` returned.

    >>> import tanner
    >>> curve = tanner.entropy_curve(tanner.LDPCCode([[1, 1, 1]]))
    >>> style.render(map_gexit, curve).axes[0].get_ylabel()
    'Normalised GEXIT function'
    """
    _check_channels(curve, ensemble)
    ax = maxwell(ensemble, ax=ax) if ensemble else style.axes(ax)
    _measured(ax, curve, curve.normalised)
    ax.set(ylabel="Normalised GEXIT function", ylim=(0, 1.02))
    return ax


def conditional_entropy(
    curve: EntropyCurve, ensemble: Gexit | None = None, *, ax: Axes | None = None
) -> Axes:
    """A code's H(X|Y) / n with its standard errors, over the bounds in what `gexit` returned.

    >>> import tanner
    >>> curve = tanner.entropy_curve(tanner.LDPCCode([[1, 1, 1]]))
    >>> style.render(conditional_entropy, curve).axes[0].get_ylabel()
    '$H(X|Y)/n$ (bits)'
    """
    _check_channels(curve, ensemble)
    ax = entropy_bounds(ensemble, ax=ax) if ensemble else style.axes(ax)
    _measured(ax, curve, curve.entropy)
    ax.set(ylabel="$H(X|Y)/n$ (bits)", ylim=(0, max(ax.get_ylim()[1], 1.02 * curve.rate)))
    return ax


def comparison(found: Any, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """All that `compare` found: the error rates, and two more panels if it has an entropy curve.

    >>> import tanner
    >>> found = tanner.compare(tanner.code("regular:dv=3,dc=6,n=24"), ebn0=[1, 2], entropy=False)
    >>> [ax.get_ylabel() for ax in style.render(comparison, found).axes]
    ['Frame error rate']
    """
    panels = style.panels(1, 3, axes) if found.entropy else style.panels(1, 1, axes, size=style.SIZE)
    optimum_rates(found, ax=panels[0]).set_title(style.plain(found.bp.settings["code"]), fontsize="medium")
    if found.entropy:
        map_gexit(found.entropy, found.ensemble, ax=panels[1])
        conditional_entropy(found.entropy, found.ensemble, ax=panels[2])
    return panels


def returning_checks(erasing: CheckErasing, *, ax: Axes | None = None) -> Axes:
    """The rise of a bit's mean magnetisation, in what `check_erasing` returned.

    >>> from tanner.exact import SpinGlass, check_erasing
    >>> erasing = check_erasing(SpinGlass([[1, 1, 0], [0, 1, 1]], sigma=1), bit=0)
    >>> style.render(returning_checks, erasing).axes[0].get_xlabel()
    'Checks put back, layer by layer'
    """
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
