"""A report's content, and the one page that shows it."""

import dataclasses
import html
import importlib.resources
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jinja2

import tanner
from tanner.plots import style
from tanner.plots.embedding import image_tag

EXTENSIONS = ("html", "htm")


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


class Picture(NamedTuple):
    tag: str
    """HTML, unlike all other text of a report."""
    caption: str
    is_wide: bool


@dataclasses.dataclass
class Part:
    """A section of a report. If it does not apply to the code, `absent` says why."""

    title: str
    absent: str | None = None
    findings: dict[str, str] = dataclasses.field(default_factory=dict)
    """Figures for the top of the page."""
    paragraphs: list[str] = dataclasses.field(default_factory=list)
    points: list[str] = dataclasses.field(default_factory=list)
    """A list under the paragraphs."""
    facts: dict[str, str] = dataclasses.field(default_factory=dict)
    pictures: list[Picture] = dataclasses.field(default_factory=list, repr=False)
    table: Table | None = None
    notes: list[str] = dataclasses.field(default_factory=list)
    commands: list[str] = dataclasses.field(default_factory=list)

    def add_panel(self, caption: str, draw: Callable[..., style.Drawn], *results: Any) -> None:
        """A small figure: two fit side by side, and one can be read on a phone."""
        figure = style.render(lambda: draw(*results, ax=style.panels(1, 1)[0]))
        self.pictures.append(Picture(image_tag(figure, caption, "svg"), caption, is_wide=False))

    def add_figure(self, caption: str, draw: Callable[..., style.Drawn], result: Any, **options: Any) -> None:
        figure = style.render(draw, result, **options)
        kind = "png" if figure.axes[0].images else "svg"
        self.pictures.append(Picture(image_tag(figure, caption, kind), caption, is_wide=True))


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """What `report` returns. Jupyter shows the page."""

    name: str
    summary: str
    parts: tuple[Part, ...]

    @property
    def html(self) -> str:
        """The whole page. It has no scripts, and loads nothing."""
        source = importlib.resources.files(__package__).joinpath("page.html").read_text("utf-8")
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        return environment.from_string(source).render(report=self, version=tanner.__version__)

    def save(self, path: str | os.PathLike[str]) -> None:
        # A file's name may hold bytes that are not text.
        style.write_bytes(style.writable(path, EXTENSIONS), self.html.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<Report on {self.name}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's stay apart."""
        look = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="Report" style="{look}" srcdoc="{html.escape(self.html)}"></iframe>'
