"""What all figures share: their axes, their colours, users' text, and how they are saved.

A plotting function takes `ax=None`, draws on `axes(ax)` and returns that. Nothing here changes
Matplotlib's global settings.
"""

import contextvars
import io
import os
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from tanner.inputs import InputError

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
BLACK, GREY = "#222222", "#777777"
COLORS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK)
MARKERS = ("o", "s", "^", "D", "P", "X", "*", "h")
BP, MAP, SHANNON = BLUE, RED, BLACK
"""The colour of each decoder or limit, in every figure."""

NOISE_LABELS = {
    "ebn0": "$E_b/N_0$ (dB)",
    "esn0": "$E_s/N_0$ (dB)",
    "sigma": r"Noise deviation $\sigma$",
    "rop": "Received optical power (dB)",
    "p": "Probability $p$",
    "bsc": "Crossover probability $p$",
    "bec": "Erasure probability $p$",
}

SIZE = (5.6, 4.0)
PANEL_SIZE = (4.4, 3.4)
"""In inches."""

# Publishers refuse Type 3 fonts. Without dates and random ids, the same figure gives the same file.
_FILE_SETTINGS: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "tanner"}
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 300
_LABEL_WIDTH = 56
_is_offscreen = contextvars.ContextVar("offscreen", default=False)

Drawn = Figure | Axes | Sequence[Axes]
"""What a plotting function returns."""


def noise_label(channel: str, kind: str) -> str:
    """The axis label for noise stated as `ebn0`, `esn0`, `sigma` or `p`."""
    return NOISE_LABELS.get(channel, NOISE_LABELS.get(kind, "Channel parameter"))


def plain(text: object) -> str:
    """A user's name or label, such that Matplotlib shows it as typed, wrapped if it is long.

    >>> print(plain("$5 or $6"))
    \\$5 or \\$6
    """
    shown = "".join(
        " "
        if letter.isspace()
        else "\ufffd"
        if unicodedata.category(letter) in ("Cc", "Cs", "Cn")
        else letter
        for letter in str(text)
    )
    shown = textwrap.fill(shown, _LABEL_WIDTH, max_lines=4, placeholder="…").replace("$", r"\$")
    # A legend leaves out labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + shown if shown.startswith("_") else shown


def figure(size: tuple[float, float] = SIZE) -> Figure:
    """A new figure, which `pyplot.show` and Jupyter display unless it is drawn by `render`."""
    if _is_offscreen.get():
        return Figure(size, layout="constrained")
    return pyplot.figure(figsize=size, layout="constrained")


def styled(ax: Axes) -> Axes:
    ax.set_prop_cycle(color=COLORS)
    ax.set_axisbelow(True)
    ax.grid(color="#dddddd", linewidth=0.6)
    ax.tick_params(which="both", direction="in", labelsize="small")
    return ax


def axes(ax: Axes | None = None) -> Axes:
    """The caller's axes, or those of a new figure."""
    return panels(1, 1, None if ax is None else [ax], size=SIZE)[0]


def panels(
    rows: int, columns: int, given: Sequence[Axes] | None = None, *, size: tuple[float, float] | None = None
) -> list[Axes]:
    """The caller's axes, or a grid of them in a new figure, row by row."""
    if given is None:
        new = figure(size or (PANEL_SIZE[0] * columns, PANEL_SIZE[1] * rows))
        return [styled(ax) for ax in new.subplots(rows, columns, squeeze=False).flat]
    flat: list[Axes] = np.ravel(np.array(given, object)).tolist()
    if len(flat) != rows * columns or not all(isinstance(ax, Axes) for ax in flat):
        raise InputError(f"this figure needs {rows * columns} Matplotlib axes to draw on")
    return flat


def legend(ax: Axes, **placement: Any) -> None:
    """A legend of whatever has a label, if anything does."""
    if placement.get("handles") or ax.get_legend_handles_labels()[0]:
        ax.legend(**{"fontsize": "small", "framealpha": 0.9, "edgecolor": "#dddddd", **placement})


def figure_of(drawn: Drawn) -> Figure:
    first = np.ravel(np.array(drawn, object))[0]
    if not isinstance(first, Axes | Figure):
        raise InputError(f"expected a Matplotlib figure or axes, not {type(first).__name__}")
    # Twice, as the axes may be those of a subfigure.
    return first.figure.figure


def render(draw: Callable[..., Drawn], *arguments: Any, **keywords: Any) -> Figure:
    """Call a plotting function without pyplot: no window, no display in Jupyter, nothing to close."""
    token = _is_offscreen.set(True)
    try:
        return figure_of(draw(*arguments, **keywords))
    finally:
        _is_offscreen.reset(token)


def image(drawn: Drawn, kind: str = "png", dpi: int = _DOTS_PER_INCH) -> bytes:
    """The figure as the bytes of a `png`, `svg` or `pdf` file."""
    file = io.BytesIO()
    with matplotlib.rc_context(_FILE_SETTINGS):
        figure_of(drawn).savefig(file, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return file.getvalue()


def writable(path: str | os.PathLike[str], extensions: Sequence[str] = tuple(_METADATA)) -> Path:
    """Refuse a file name that `save` would refuse. Commands call this before they start work."""
    file = Path(path).expanduser()
    if file.suffix.lower().removeprefix(".") not in extensions:
        raise InputError(f"{file}: the name must end in {' or '.join(f'.{end}' for end in extensions)}")
    try:
        if file.is_dir():
            raise InputError(f"{file}: this is a folder")
        if not file.parent.is_dir():
            raise InputError(f"{file}: there is no folder {file.parent}")
        if not os.access(file if file.exists() else file.parent, os.W_OK):
            raise InputError(f"{file}: permission denied")
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    return file


def write_bytes(file: Path, content: bytes) -> None:
    try:
        file.write_bytes(content)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None


def save(drawn: Drawn, path: str | os.PathLike[str], dpi: int = _DOTS_PER_INCH) -> None:
    """Save a figure, or the figure of some axes, as PNG, SVG or PDF according to the file's extension.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(render(axes), f"{folder}/empty.pdf")
    ...     pathlib.Path(folder, "empty.pdf").read_bytes()[:4]
    b'%PDF'
    """
    file = writable(path)
    write_bytes(file, image(drawn, file.suffix[1:].lower(), dpi))


def write(path: str | os.PathLike[str], draw: Callable[..., Drawn], *arguments: Any, **keywords: Any) -> None:
    """What `--plot FILE` does: call a plotting function and save its figure."""
    save(render(draw, *arguments, **keywords), path)
