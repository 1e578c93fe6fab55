"""Figures inside HTML, for Jupyter and the report."""

import base64
import html
from collections.abc import Callable
from typing import Any

from tanner.inputs import InputError
from tanner.plots import style

_SCREEN_DPI = 96
_DOTS_PER_PIXEL = 2


def image_tag(drawn: style.Drawn, description: str, kind: str = "png") -> str:
    """An `img` element that holds the figure as `png` or `svg`, and shrinks to fit a narrow page."""
    content = base64.b64encode(style.image(drawn, kind, _DOTS_PER_PIXEL * _SCREEN_DPI)).decode()
    media = "svg+xml" if kind == "svg" else kind
    width = round(style.figure_of(drawn).get_figwidth() * _SCREEN_DPI)
    return (
        f'<img alt="{html.escape(description)}" width="{width}" style="max-width: 100%" '
        f'src="data:image/{media};base64,{content}">'
    )


def preview(description: str, draw: Callable[..., style.Drawn], result: Any) -> str:
    """The figure of a result, for its `_repr_html_`, or nothing if there is nothing to draw."""
    try:
        return image_tag(style.render(draw, result), description)
    except InputError:
        return ""
