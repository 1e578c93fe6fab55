"""Names for curves in a legend: the code and the decoder, and whatever else tells them apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tanner.simulation.results import Curve

_PHRASES = {
    "algorithm": "{}",
    "schedule": "{}",
    "iterations": "{} iterations",
    "scale": "scale {}",
    "offset": "offset {}",
    "precision": "{}",
    "early_stop": "{}",
    "osd": "OSD order {}",
    "channel": "{}",
    "modulation": "{}",
    "demapper": "{} demapper",
    "seed": "seed {}",
}
_USUAL = {"algorithm": None, "scale": 1, "offset": 0, "precision": "float32", "osd": None}
_USUAL |= {"channel": "awgn", "modulation": "bpsk", "demapper": "exact"}
"""Any other value of these is named, even if all curves share it."""
_SPELLINGS = {"rayleigh": "Rayleigh", True: "early stop", False: "no early stop"}
_CAPITALS = ("channel", "modulation")


def _phrase(name: str, value: Any) -> str:
    if name in (*_CAPITALS, "early_stop") or value in ("map", "ml"):
        return _SPELLINGS.get(value, str(value).upper())
    return _PHRASES[name].format(f"{value:g}" if isinstance(value, float) else value)


def _is_named(name: str, value: Any, curves: Sequence[Curve]) -> bool:
    if value is None:
        return False
    differs = any(curve.settings.get(name) not in (None, value) for curve in curves)
    return value != _USUAL[name] or (differs and name in _CAPITALS) if name in _USUAL else differs


def _phrases(curve: Curve, curves: Sequence[Curve]) -> list[str]:
    settings = curve.settings
    code = str(settings.get("code") or "curve")
    if source := settings.get("source"):
        return [f"{source}: {code}"]
    named = [name for name in _PHRASES if _is_named(name, settings.get(name), curves)]
    return [code, *(_phrase(name, settings[name]) for name in named)]


def default_labels(curves: Sequence[Curve]) -> tuple[str, list[str]]:
    """A heading with what several curves share, and a different label for each."""
    phrases = [_phrases(curve, curves) for curve in curves]
    shared = [phrase for phrase in phrases[0] if all(phrase in others for others in phrases)]
    if any(len(own) == len(shared) for own in phrases):
        shared = shared[:-1] if len(curves) > 1 else []
    labels = [", ".join(phrase for phrase in own if phrase not in shared) for own in phrases]
    uses, seen = Counter(labels), Counter[str]()
    for i, label in enumerate(labels):
        seen[label] += 1
        labels[i] += f" ({seen[label]})" if uses[label] > 1 else ""
    return ", ".join(shared), labels


def full_labels(curves: Sequence[Curve]) -> list[str]:
    """Labels that stand without a heading."""
    return [", ".join(_phrases(curve, curves)) for curve in curves]
