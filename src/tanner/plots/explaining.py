"""The evidence behind the verdict on a frame."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tanner.geometry.explanation import Explanation
from tanner.geometry.spectrum import ABOUT_ZERO
from tanner.plots import style
from tanner.simd import Array

_MOST_NAMED = 24


def _note(ax: Axes, text: str) -> None:
    ax.text(
        0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, fontsize="small", color=style.GREY
    )


def _iteration_axis(ax: Axes, why: Explanation) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="Iteration of exact BP", xlim=(0, len(why.history.steps) - 1))


def _towards_sent(why: Explanation, bits: Array) -> Array:
    """The sign that makes an LLR positive where it favours the sent bit."""
    sent = why.evidence.case.bits
    return np.ones(len(bits)) if sent is None else 1 - 2.0 * sent[bits]


def _llr_label(why: Explanation) -> str:
    return "LLR" if why.wrong_bits is None else "LLR in favour of the sent bit"


def _name_bits(ax: Axes, bits: Array) -> None:
    is_crowded = len(bits) * len(str(bits.max(initial=0))) > 32
    ax.set_xticks(range(len(bits)), map(str, bits), rotation=90 * is_crowded, fontsize="x-small")
    ax.axhline(0, color=style.BLACK, linewidth=0.8)
    ax.grid(axis="x", visible=False)


def trajectory(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """The wrong bits, unsatisfied checks and changed decisions of exact BP, iteration by iteration.

    >>> import tanner
    >>> why = tanner.explain(tanner.LDPCCode([[1, 1, 1]]), [1, 1, -1])
    >>> style.render(trajectory, why).axes[0].get_title()
    'Trajectory'
    """
    ax, history = style.axes(ax), why.history
    lines = (
        (history.changed_bits, "changed decisions", style.SKY),
        (history.unsatisfied_checks, "unsatisfied checks", style.BLUE),
        (history.wrong_bits, "wrong bits", style.RED),
    )
    for counts, label, color in lines:
        if counts is not None:
            ax.plot(counts, label=label, color=color, linewidth=1.1)
    if 0 < why.decoded.iterations < len(history.steps):
        ax.axvline(why.decoded.iterations, color=style.GREY, linestyle=":", label="the decoder stops")
    if ax.dataLim.ymax > 150:
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.set_ylim(-0.1, 20 * ax.dataLim.ymax)
    else:
        ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.set_ylim(-0.02 * ax.dataLim.ymax, 1.3 * ax.dataLim.ymax + 0.5)
    ax.set(title="Trajectory", ylabel="Count")
    _iteration_axis(ax, why)
    style.legend(ax, ncols=2, columnspacing=1, handlelength=1.2, loc="upper center")
    return ax


def eigenvalues(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """The leading eigenvalues at the fixed point, against the unit circle."""
    ax, spectrum = style.axes(ax), why.spectrum
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 200))
    ax.plot(circle.real, circle.imag, color=style.BLACK, linewidth=0.9)
    ax.set(title="Eigenvalues", xlabel="Real part", ylabel="Imaginary part")
    ax.set_aspect("equal", adjustable="datalim")
    if spectrum is None:
        _note(ax, "No finite fixed point" if why.evidence.orbit.has_settled else "No fixed point found")
        return ax
    radius = "about 0" if spectrum.radius < ABOUT_ZERO else f"{spectrum.radius:.3g}"
    rim, values = spectrum.radius * circle, spectrum.eigenvalues
    ax.plot(rim.real, rim.imag, color=style.GREY, linestyle=":", linewidth=0.9)
    for chosen, label, color in (
        (abs(values) < 1, "stable", style.BLUE),
        (abs(values) >= 1, "unstable", style.RED),
    ):
        if chosen.any():
            ax.plot(values[chosen].real, values[chosen].imag, "o", markersize=4, color=color, label=label)
    if not spectrum.is_stable and spectrum.best_damping:
        damped = spectrum.damped(spectrum.best_damping)
        label = f"damped by {spectrum.best_damping:.2g}"
        ax.plot(damped.real, damped.imag, "x", markersize=4, color=style.GREEN, label=label)
    ax.set_title(f"{'Eigenvalues' if spectrum.method == 'dense' else 'Leading eigenvalues'}: radius {radius}")
    ax.update_datalim([(2.4 * max(spectrum.radius, 1), 0)])
    style.legend(ax, loc="upper right", handlelength=1)
    return ax


def _least_sure(why: Explanation) -> Array:
    live = np.flatnonzero(why.evidence.case.is_live)
    return live[np.argsort(np.abs(why.decoded.llr[live]), kind="stable")[:12]]


def suspect_bits(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """What the channel, the decoder and exact BP say about the suspect bits, or the least sure ones."""
    ax, suspects = style.axes(ax), why.suspect_bits
    bits = suspects[:_MOST_NAMED] if len(suspects) else _least_sure(why)
    series = {"channel": 2 * why.evidence.model.h, "decoder": why.decoded.llr, "exact BP": why.llr}
    shown = np.array([llr[bits] for llr in series.values()]) * _towards_sent(why, bits)
    most = 1.2 * np.abs(shown[np.isfinite(shown)]).max(initial=1)
    colors = style.GREY, style.RED, style.BP
    for slot, (label, llr, color) in enumerate(zip(series, shown.clip(-most, most), colors, strict=True)):
        ax.bar(np.arange(len(bits)) + 0.27 * (slot - 1), llr, 0.27, label=label, color=color)
    if not shown.any():
        _note(ax, "These bits are erased\n\n")
    _name_bits(ax, bits)
    kind = "Least sure" if not len(suspects) else "Suspect" if why.wrong_bits is None else "Wrong"
    share = f": {len(bits)} of {len(suspects):,}" if len(suspects) > len(bits) else ""
    ax.set(title=f"{kind} bits{share}", xlabel="Bit", ylabel=_llr_label(why))
    ax.margins(y=0.2)
    ax.use_sticky_edges = False
    style.legend(ax, ncols=3, columnspacing=1, handlelength=1, loc="upper center")
    return ax


def suspect_paths(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """The posteriors of the first suspect bits, iteration by iteration."""
    ax, paths = style.axes(ax), why.history.llr
    bits = why.suspect_bits[: paths.shape[1]]
    ax.plot(paths * _towards_sent(why, bits), linewidth=0.7, label=list(map(str, bits)))
    ax.axhline(0, color=style.BLACK, linewidth=0.8)
    if not len(bits):
        _note(ax, "No bit is suspect\n\n")
    ax.set(title="Posteriors of suspect bits", ylabel=_llr_label(why))
    ax.margins(y=0.15)
    style.legend(ax, ncols=6, columnspacing=0.6, handlelength=0.8, fontsize="x-small", loc="upper center")
    _iteration_axis(ax, why)
    return ax


def against_exact(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """For a small code: the means of BP, corrected BP and exact MAP, where they differ most."""
    ax = style.axes(ax)
    ax.set(title="BP against exact MAP", xlabel="Bit")
    if why.exact is None:
        _note(ax, "The code is too large for exact decoding")
        return ax
    bp, exact = np.tanh(why.llr / 2), why.exact.magnetisation
    count = np.clip(np.count_nonzero(np.abs(bp - exact) > 0.02), 8, _MOST_NAMED)
    bits = np.sort(np.argsort(-np.abs(bp - exact), kind="stable")[:count])
    series = [("BP", bp, style.BP), ("exact MAP", exact, style.MAP)]
    if why.corrected is not None:
        series.insert(1, ("corrected BP", why.corrected, style.GREEN))
    for slot, (label, eta, color) in enumerate(series):
        places = np.arange(len(bits)) + 0.8 / len(series) * (slot - (len(series) - 1) / 2)
        ax.bar(places, eta[bits] * _towards_sent(why, bits), 0.8 / len(series), label=label, color=color)
    _name_bits(ax, bits)
    ax.set(
        ylabel="Mean of x" + ("" if why.wrong_bits is None else ", with 1 for the sent bit"),
        ylim=(-1.05, 1.4),
    )
    style.legend(ax, ncols=3, columnspacing=1, handlelength=1, loc="upper center")
    return ax


def explanation(why: Explanation, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """Four panels: the trajectory, the eigenvalues, the suspect bits, and their paths or exact MAP.

    >>> import tanner
    >>> why = tanner.explain(tanner.LDPCCode([[1, 1, 1]]), [1, 1, -1])
    >>> style.render(explanation, why).axes[3].get_title()
    'BP against exact MAP'
    """
    panels = style.panels(2, 2, axes)
    drawings = trajectory, eigenvalues, suspect_bits, against_exact if why.exact else suspect_paths
    for draw, ax in zip(drawings, panels, strict=True):
        draw(why, ax=ax)
    if axes is None:
        panels[0].figure.suptitle(f"{style.plain(why.code.name)}: {why.verdict}")
    return panels
