"""The legend of an error-rate plot, placed where it hides no measurement."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, offset_copy

from tanner.plots import style

_CORNERS = {"lower left": "SW", "upper right": "NE", "lower right": "SE", "upper left": "NW"}
_MARGIN_POINTS = 5
_POINTS_BELOW = 30
"""Room for the ticks and the label of the horizontal axis."""


def _crossings(box: Bbox, lines: list[Line2D]) -> int:
    paths = (
        line.get_transform().transform_path(line.get_path()) for line in lines if np.size(line.get_xdata())
    )
    return sum(
        path.intersects_bbox(box, filled=False) or box.count_contains(path.vertices) > 0 for path in paths
    )


def _free_corner(ax: Axes, size: Bbox) -> str | None:
    """Of the corners without data, the one that the fewest limits run through."""
    if size.width > ax.bbox.width or size.height > ax.bbox.height:
        return None
    measured = [line for line in ax.lines if line.get_marker() != "None"]
    boxes = {name: size.anchored(anchor, container=ax.bbox) for name, anchor in _CORNERS.items()}  # type: ignore[arg-type]
    free = [name for name, box in boxes.items() if not _crossings(box, measured)]
    return min(free, key=lambda name: _crossings(boxes[name], list(ax.lines)), default=None)


def place_legend(ax: Axes, entries: list[tuple[Artist, str]], title: str, may_grow: bool) -> None:
    """In a free corner. With none, it goes under the axes if the figure may grow to make room."""
    handles, labels = zip(*entries, strict=True)
    content: dict[str, Any] = {"handles": handles, "labels": labels, "title": title}
    content |= {"title_fontsize": "small", "alignment": "left"}
    figure = style.figure_of(ax)

    def placed(**placement: Any) -> Bbox:
        style.legend(ax, **content, **placement)
        return ax.get_legend().get_window_extent()  # type: ignore[union-attr]

    if may_grow and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    size = placed(loc="center")
    corner = _free_corner(ax, size.padded(_MARGIN_POINTS * figure.dpi / 72))
    if corner or not may_grow:
        placed(loc=corner or "best")
        return
    below = offset_copy(ax.transAxes, figure, y=-_POINTS_BELOW, units="points")
    columns = max(int(ax.bbox.width / size.width / 1.05), 1)
    size = placed(loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below, frameon=False, ncols=columns)
    figure.set_figheight(figure.get_figheight() + size.height / figure.dpi)
