"""The table of a simulation: live on a terminal, and a line for each finished point in a pipe."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tanner.simulation.results import Curve, Point

_NOISE_NAMES = {"ebn0": "Eb/N0", "esn0": "Es/N0"}
_WIDTHS = {
    "frames": 10,
    "errors": 6,
    "FER": 9,
    "95% interval": 17,
    "BER": 8,
    "undet.": 6,
    "iter.": 5,
    "time": 6,
}
_STOP_NOTES = {
    "max_frames": "stopped at the frame limit; raise --max-frames for more errors",
    "max_seconds": "stopped at the time limit; raise --max-seconds for more errors",
    "interrupted": "interrupted; its counts stand",
}


def _short(value: float, digits: int = 2) -> str:
    """Scientific notation without the exponent's leading zero."""
    return f"{value:.{digits}e}".replace("e-0", "e-").replace("e+0", "e+")


def _headings(point: Point) -> list[str]:
    return [_NOISE_NAMES.get(point.noise_kind, point.noise_kind), *_WIDTHS]


def _cells(point: Point) -> list[str]:
    rates = [f"<{_short(point.fer_high)}", f"0..{_short(point.fer_high, 1)}", "-"]
    if point.frame_errors:
        rates = [
            _short(point.fer),
            f"{_short(point.fer_low, 1)}..{_short(point.fer_high, 1)}",
            _short(point.ber),
        ]
    iterations = f"{point.mean_iterations:.1f}" if point.frames else "-"
    counts = [str(point.frames), str(point.frame_errors)]
    return [
        f"{point.noise:g}",
        *counts,
        *rates,
        str(point.undetected_errors),
        iterations,
        f"{point.seconds:.1f}s",
    ]


def _title(settings: dict[str, Any]) -> list[str]:
    rest = dict(settings)
    code = f"{rest.pop('code')}: n {rest.pop('n')}, k {rest.pop('k')}, rate {rest.pop('rate'):.4f}"
    usual = {"scale": 1, "offset": 0, "early_stop": True}
    shown = {name: value for name, value in rest.items() if value not in (None, usual.get(name))}
    return [code, ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in shown.items())]


def _notes(curve: Curve) -> list[str]:
    notes = []
    for reason, note in _STOP_NOTES.items():
        if stopped := [f"{point.noise:g}" for point in curve if point.stop_reason == reason]:
            notes.append(f"{', '.join(stopped)}: {note}.")
    if curve.skipped:
        levels = ", ".join(f"{level:g}" for level in curve.skipped)
        notes.append(f"{levels}: skipped, as a noisier point had no errors.")
    return notes


class _Lines:
    def __init__(self) -> None:
        self._printed, self._curve = 0, Curve((), {})

    def show(self, curve: Curve) -> None:
        self._curve = curve
        for point in curve[self._printed :]:
            if point.stop_reason == "running":
                return
            if not self._printed:
                print(*(f"# {line}" for line in _title(curve.settings)), sep="\n")
                self._print_row(_headings(point))
            self._print_row(_cells(point))
            self._printed += 1

    def _print_row(self, cells: list[str]) -> None:
        print(
            *(cell.rjust(width) for cell, width in zip(cells, [6, *_WIDTHS.values()], strict=True)),
            flush=True,
        )

    def close(self) -> None:
        for note in _notes(self._curve):
            print(f"# {note}")


class _LiveTable:
    def __init__(self) -> None:
        from rich.live import Live

        self._curve = Curve((), {})
        self._live = Live(get_renderable=self._render, refresh_per_second=4)
        self._live.start()

    def show(self, curve: Curve) -> None:
        self._curve = curve

    def _render(self) -> Any:
        from rich import box
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        curve = self._curve
        if not curve:
            return Group()
        columns = [Column(heading, justify="right", overflow="fold") for heading in _headings(curve[0])]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
        for point in curve:
            table.add_row(*_cells(point), style="dim" if point.stop_reason == "running" else None)
        parts: list[Any] = [*map(Text, _title(curve.settings)), table, *map(Text, _notes(curve))]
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
