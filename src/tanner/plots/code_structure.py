"""What a code looks like: its parity-check matrix or its interleaver."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.inputs import InputError
from tanner.plots import style

_CELLS = 480
"""A larger matrix is drawn in this many cells across, each of which shows how many ones it has."""
_FLATTEST = 0.2
_SHADES = {"punctured": "#fbe3c0", "known": "#cdebe0"}


def _cells(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int], aspect: float) -> NDArray[Any]:
    """The darkness of each cell, from 0 to 1. A single one is always visible."""
    # Few ones get larger cells, so that they can be seen.
    across = min(shape[1], _CELLS, max(_CELLS // 3, round(6 * len(rows) ** 0.5)))
    down = min(shape[0], max(1, round(across * shape[0] / shape[1] * aspect)))
    index = rows.astype(np.int64) * down // shape[0] * across + columns.astype(np.int64) * across // shape[1]
    counts = np.bincount(index, minlength=down * across).reshape(down, across)
    if not counts.any():
        return np.zeros(counts.shape)
    full = np.percentile(counts[counts > 0], 90)
    return np.where(counts > 0, np.clip(counts / full, 0.3, 1), 0)


def _draw_ones(ax: Axes, rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> None:
    ratio = shape[0] / shape[1]
    aspect = float(np.clip(ratio, _FLATTEST, 1)) / ratio
    darkness = _cells(rows, columns, shape, aspect)
    extent = (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    ink = ListedColormap([style.BLACK])
    ax.imshow(darkness, ink, alpha=darkness, extent=extent, aspect=aspect, interpolation="none", zorder=1)
    ax.grid(visible=False)
    ax.tick_params(direction="out")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _shade(ax: Axes, name: str, columns: NDArray[Any], shape: tuple[int, int]) -> Patch:
    across = min(shape[1], _CELLS)
    share = np.bincount(columns * across // shape[1], minlength=across) * across / shape[1]
    extent = (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    ink, alpha = ListedColormap([_SHADES[name]]), np.minimum(share, 1)[None]
    ax.imshow(alpha, ink, alpha=alpha, extent=extent, aspect=ax.get_aspect(), interpolation="none", zorder=0)
    return Patch(color=_SHADES[name], label=f"{len(columns):,} {name}")


def _draw_matrix(code: LDPCCode, ax: Axes | None) -> Axes:
    ones, shape = code.parity_check.tocoo(), code.parity_check.shape
    height = 1.0 + 4.6 * float(np.clip(shape[0] / shape[1], _FLATTEST, 1))
    (ax,) = style.panels(1, 1, None if ax is None else [ax], size=(style.SIZE[0], height))
    _draw_ones(ax, ones.row, ones.col, shape)
    unsent = {"punctured": code.punctured, "known": code.known}
    if keys := [_shade(ax, name, columns, shape) for name, columns in unsent.items() if len(columns)]:
        style.legend(
            ax, handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderpad=0
        )
    ax.set(xlabel="Column (bit)", ylabel="Row (check)")
    return ax


def _draw_interleaver(code: TurboCode, ax: Axes | None) -> Axes:
    (ax,) = style.panels(1, 1, None if ax is None else [ax], size=(style.SIZE[0], 4.6))
    _draw_ones(ax, code.interleaver, np.arange(code.k), (code.k, code.k))
    ax.set(xlabel="Step of encoder 2", ylabel="Message bit that it reads", ylim=(-0.5, code.k - 0.5))
    return ax


def structure(code: Code, *, ax: Axes | None = None) -> Axes:
    """Draw an LDPC code's matrix, with the columns that are not sent shaded, or a turbo code's interleaver.

    >>> import tanner
    >>> structure(tanner.code("wifi:n=648,rate=1/2")).get_ylabel()
    'Row (check)'
    """
    if isinstance(code, LDPCCode):
        return _draw_matrix(code, ax)
    if isinstance(code, TurboCode):
        return _draw_interleaver(code, ax)
    raise InputError(f"expected an LDPC or turbo code, not {type(code).__name__}")
