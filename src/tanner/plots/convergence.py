"""How decoding proceeds at one noise level: the EXIT chart, and density evolution."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tanner.plots import style
from tanner.thresholds.evolution import Evolution
from tanner.thresholds.exit import ExitChart

_LEAST_RATE = 1e-9
_BIN = 0.5


def channel_label(name: str) -> str:
    return {"awgn": "AWGN", "rayleigh": "Rayleigh", "bsc": "BSC", "bec": "BEC"}.get(name) or style.plain(name)


def _title(result: Evolution | ExitChart, ax: Axes) -> None:
    level = (
        style.plain(f"{result.parameter} = {result.noise:.4g}")
        if result.ebn0 is None
        else f"$E_b/N_0 = {round(result.ebn0, 2) + 0:g}$ dB"
    )
    ax.set_title(f"{style.plain(result.name)}\n{channel_label(result.channel)}, {level}", fontsize="medium")


def exit_chart(chart: ExitChart, *, ax: Axes | None = None) -> Axes:
    """The two transfer curves, and the staircase of a simulated frame between them.

    >>> import tanner
    >>> chart = tanner.exit_chart(tanner.Ensemble.regular(3, 6), "bec", p=0.4, iterations=2)
    >>> len(style.render(exit_chart, chart).axes[0].lines)
    3
    """
    ax, (first, second) = style.axes(ax), chart.halves
    ax.plot(chart.a_priori, chart.first, color=style.BLUE, label=first.capitalize())
    ax.plot(chart.second, chart.a_priori, color=style.RED, label=second.capitalize())
    ax.plot(*chart.trajectory.T, color=style.BLACK, linewidth=0.7, label="Simulated frame")
    ax.set(
        xlim=(0, 1),
        ylim=(0, 1),
        xlabel=f"Information from {second} (bits)",
        ylabel=f"Information from {first} (bits)",
    )
    _title(chart, ax)
    style.legend(ax, loc="lower right")
    return ax


def error_by_iteration(run: Evolution, *, ax: Axes | None = None) -> Axes:
    """The error rates of the bits and of the messages after each iteration.

    >>> from tanner import Ensemble, density_evolution
    >>> run = density_evolution(Ensemble.regular(3, 6), "bec", p=0.4)
    >>> style.render(error_by_iteration, run).axes[0].get_yscale()
    'log'
    """
    ax, shown = style.axes(ax), int((run.message_error > _LEAST_RATE).sum()) + 1
    ax.set(yscale="log", xlabel="Iteration", ylabel="Error rate")
    for rates, label in (run.bit_error, "Bits"), (run.message_error, "Messages"):
        ax.plot(np.maximum(rates[:shown], _LEAST_RATE / 10), marker=".", label=label)
    ax.set_ylim(max(ax.get_ylim()[0], _LEAST_RATE), 1)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _title(run, ax)
    style.legend(ax)
    return ax


def densities(run: Evolution, *, ax: Axes | None = None) -> Axes:
    """The density of the messages after a few of the iterations. Mass at infinity is not shown.

    >>> from tanner import Ensemble, density_evolution
    >>> run = density_evolution(Ensemble.regular(3, 6), "bec", p=0.4)
    >>> style.render(densities, run).axes[0].get_xlabel()
    'LLR'
    """
    ax, last = style.axes(ax), max(int((run.bit_error > 1e-5).sum()) - 1, 0)
    # Each lattice point is shared between the two nearest bins, so that bins get no ripple.
    centres = np.arange(-10, 24.1, _BIN)
    shares = np.maximum(1 - np.abs(run.llr[:-1, None] - centres) / _BIN, 0)
    for iteration in np.unique(np.rint(last * np.array([0, 0.1, 0.5, 0.8, 0.92, 1])).astype(np.int64)):
        ax.plot(centres, run.message_density[iteration, :-1] @ shares / _BIN, label=f"Iteration {iteration}")
    ax.set(xlabel="LLR", ylabel="Density of the messages", xlim=(centres[0], centres[-1]), ylim=(0, None))
    _title(run, ax)
    style.legend(ax)
    return ax


def evolution(run: Evolution, *, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """`error_by_iteration` beside `densities`.

    >>> from tanner import Ensemble, density_evolution
    >>> len(style.render(evolution, density_evolution(Ensemble.regular(3, 6), "bec", p=0.4)).axes)
    2
    """
    left, right = style.panels(1, 2, axes)
    return [error_by_iteration(run, ax=left), densities(run, ax=right)]
