"""The tables of the standard LDPC codes: a JSON file for each standard, keyed by the settings of a spec."""

import functools
import importlib.resources
import json
from collections.abc import Collection
from fractions import Fraction
from typing import Any

from tanner.inputs import InputError

Table = list[list[int]]


@functools.cache
def tables(family: str) -> dict[str, Any]:
    file = importlib.resources.files("tanner.codes.standards") / f"{family}.json"
    return dict(json.loads(file.read_text(encoding="utf-8")))


def _listed(choices: Collection[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def look_up(family: str, **settings: int | Fraction) -> tuple[str, Table]:
    """The spec and the table of the code with these settings, which are given in the order of the keys."""
    key = ""
    for name, value in settings.items():
        key += f",{name}=" if key else f"{name}="
        rests = (each.removeprefix(key) for each in tables(family) if each.startswith(key))
        choices = dict.fromkeys(rest.partition(",")[0] for rest in rests)
        if str(value) not in choices:
            raise InputError(f"{name} must be {_listed(choices)}")
        key += str(value)
    return f"{family}:{key}", tables(family)[key]
