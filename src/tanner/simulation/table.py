"""A curve as the text of a table, for the terminal and for notebooks."""

import html
from collections.abc import Iterable

from tanner.simulation.results import Curve, Point

_NOISE_NAMES = {"ebn0": "Eb/N0", "esn0": "Es/N0"}
_USUAL = {"scale": 1, "offset": 0, "early_stop": True, "modulation": "bpsk"}
_STOP_NOTES = {
    "max_frames": "stopped at the frame limit; raise --max-frames for more errors",
    "max_seconds": "stopped at the time limit; raise --max-seconds for more errors",
    "interrupted": "interrupted; its counts stand",
}


def _short(value: float, digits: int = 2) -> str:
    """Scientific notation without the exponent's leading zero."""
    return f"{value:.{digits}e}".replace("e-0", "e-").replace("e+0", "e+")


def _levels(levels: Iterable[float]) -> str:
    return ", ".join(f"{level:g}" for level in levels)


def _shows_bound(curve: Curve) -> bool:
    return curve.settings.get("osd") is not None or curve.settings.get("algorithm") in ("map", "ml")


def headings(curve: Curve) -> list[str]:
    noise = _NOISE_NAMES.get(curve[0].noise_kind, curve[0].noise_kind)
    bound = ["ML bound", "95% interval"] if _shows_bound(curve) else []
    return [noise, "frames", "errors", "FER", "95% interval", "BER", "undet.", "iter.", "time", *bound]


def _interval(low: float, high: float) -> str:
    return f"{_short(low, 1) if low else 0}..{_short(high, 1)}"


def cells(curve: Curve, point: Point) -> list[str]:
    interval = _interval(point.fer_low, point.fer_high)
    rates = [f"<{_short(point.fer_high)}", interval, "-"]
    if point.frame_errors:
        rates = [_short(point.fer), interval, _short(point.ber)]
    counts = [f"{point.noise:g}", str(point.frames), str(point.frame_errors)]
    iterations = f"{point.mean_iterations:.1f}" if point.frames else "-"
    row = [*counts, *rates, str(point.undetected_errors), iterations, _duration(point.seconds)]
    if _shows_bound(curve):
        row += [
            _short(point.ml_bound) if point.ml_errors else "-",
            _interval(point.ml_bound_low, point.ml_bound_high),
        ]
    return row


def _duration(seconds: float) -> str:
    if seconds < 600:
        return f"{seconds:.1f}s"
    return f"{seconds / 60:.1f}m" if seconds < 7200 else f"{seconds / 3600:.1f}h"


def title(curve: Curve) -> list[str]:
    rest, lines = dict(curve.settings), []
    if {"code", "n", "k", "rate"} <= rest.keys():
        lines.append(f"{rest.pop('code')}: n {rest.pop('n')}, k {rest.pop('k')}, rate {rest.pop('rate'):.4f}")
    if shown := {name: value for name, value in rest.items() if value not in (None, _USUAL.get(name))}:
        lines.append(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in shown.items()))
    return lines


def notes(curve: Curve) -> list[str]:
    lines = [f"{_levels(curve.resumed)}: resumed from saved counts."] if curve.resumed else []
    for reason, note in _STOP_NOTES.items():
        if stopped := _levels(point.noise for point in curve if point.stop_reason == reason):
            lines.append(f"{stopped}: {note}.")
    if curve.skipped:
        lines.append(f"{_levels(curve.skipped)}: skipped, as a noisier point had no errors.")
    if curve and _shows_bound(curve):
        lines.append("ML bound: how often a codeword more likely than the sent one came out, ties half.")
    return lines


def _elements(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def as_html(curve: Curve) -> str:
    head = f"<thead><tr>{_elements('th', headings(curve))}</tr></thead>" if curve else ""
    body = "".join(f"<tr>{_elements('td', cells(curve, point))}</tr>" for point in curve)
    table = f"<table>{head}<tbody>{body}</tbody></table>"
    # The classes keep a notebook from typesetting a name that has dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">'
        f"{_elements('div', title(curve))}{table}{_elements('div', notes(curve))}</div>"
    )
