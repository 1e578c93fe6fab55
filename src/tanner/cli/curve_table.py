"""The table of a simulation: live on a terminal, and a line for each finished point in a pipe."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

lazy from rich import box
lazy from rich.console import Group
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.table import Table
lazy from rich.text import Text

from tanner.simulation.results import Curve, Point
from tanner.simulation.table import cells, headings, notes, title

_WIDTHS = (6, 10, 6, 9, 17, 8, 6, 5, 6, 9, 17)
_MAIN_COLUMNS = 9
"""These fill a terminal of 80 characters, so any others get a table of their own there."""


class _Lines:
    def __init__(self) -> None:
        self._printed, self._curve = 0, Curve((), {})

    def show(self, curve: Curve) -> None:
        self._curve = curve
        for point in curve[self._printed :]:
            if point.stop_reason == "running":
                return
            self._print_point(point)

    def _print_point(self, point: Point) -> None:
        if not self._printed:
            print(*(f"# {line}" for line in title(self._curve)), sep="\n")
            self._print_row(headings(self._curve))
        self._printed += 1
        self._print_row(cells(self._curve, point))

    def _print_row(self, row: list[str]) -> None:
        print(
            *(cell.rjust(width) for cell, width in zip(row, _WIDTHS, strict=False)),
            flush=True,
        )

    def close(self) -> None:
        for point in self._curve[self._printed :]:  # an error cut the run short
            if point.frames:
                self._print_point(point)
        for note in notes(self._curve):
            print(f"# {note}")


def _rich_table(curve: Curve, columns: Sequence[int]) -> Any:
    table, names = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0), headings(curve)
    for column in columns:
        table.add_column(names[column], justify="right", overflow="fold")
    for point in curve:
        row = cells(curve, point)
        table.add_row(
            *(row[column] for column in columns), style="dim" if point.stop_reason == "running" else None
        )
    return table


class _LiveTable:
    def __init__(self) -> None:
        self._curve = Curve((), {})
        self._live = Live(get_renderable=self._render, refresh_per_second=4)
        self._live.start()

    def show(self, curve: Curve) -> None:
        self._curve = curve

    def _render(self) -> Any:
        curve = self._curve
        if not curve:
            return Group()
        tables = [_rich_table(curve, range(_MAIN_COLUMNS))]
        if further := range(_MAIN_COLUMNS, len(headings(curve))):
            tables += ["", _rich_table(curve, [0, *further])]
        parts = [*map(Text, title(curve)), *tables, *map(Text, notes(curve))]
        if curve[-1].stop_reason == "running":
            parts.append(ProgressBar(total=1, completed=curve[-1].progress, width=60))
        return Group(*parts)

    def close(self) -> None:
        self._live.stop()


@contextlib.contextmanager
def curve_table(quiet: bool) -> Iterator[Callable[[Curve], None]]:
    """Gives the function to call with the curve so far."""
    if quiet:
        yield lambda curve: None
        return
    table: _LiveTable | _Lines = _LiveTable() if sys.stdout.isatty() else _Lines()
    with contextlib.closing(table):
        yield table.show
