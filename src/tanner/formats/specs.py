"""Specs such as `regular:dv=3,dc=6,n=8000`: a family, and the arguments of the function that builds it."""

import difflib
import inspect
import os
import pkgutil
import re
import typing
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from tanner.codes.base import Code
from tanner.formats.matrices import read_matrix
from tanner.inputs import InputError


class Family(NamedTuple):
    builder: str
    """`module:function`, imported when first needed. Its annotations say how each value is read."""
    example: str
    summary: str


FAMILIES = {
    "regular": Family("tanner.codes.random_graphs:regular", "dv=3,dc=6,n=8000,seed=1", "Random regular LDPC"),
    "nr": Family("tanner.codes.standards.nr:nr", "k=8448,n=16896", "5G NR LDPC"),
    "wifi": Family("tanner.codes.standards.wifi:wifi", "n=648,rate=5/6", "Wi-Fi LDPC"),
    "dvbs2": Family("tanner.codes.standards.dvbs2:dvbs2", "n=16200,rate=8/9", "DVB-S2 LDPC"),
    "ar4ja": Family("tanner.codes.standards.ccsds_ldpc:ar4ja", "k=1024,rate=1/2", "CCSDS telemetry LDPC"),
    "ccsds-tc": Family("tanner.codes.standards.ccsds_ldpc:ccsds_tc", "n=128", "CCSDS telecommand LDPC"),
    "turbo": Family("tanner.formats.turbo:turbo", "k=1024,feedback=13,forward=15,seed=1", "Turbo"),
    "lte": Family("tanner.codes.standards.lte:lte", "k=6144", "LTE turbo"),
    "umts": Family("tanner.codes.standards.umts:umts", "k=5114", "UMTS turbo"),
    "ccsds-turbo": Family("tanner.codes.standards.ccsds_turbo:ccsds_turbo", "k=1784,rate=1/3", "CCSDS turbo"),
}


def _whole(text: str) -> int:
    value = float(text)
    if not value.is_integer():
        raise ValueError
    return int(text) if text.isdecimal() else int(value)


def _fraction(text: str) -> Fraction:
    if "e" in text.lower():  # a huge exponent would take minutes to expand
        raise ValueError
    return Fraction(text)


_READERS: dict[Any, tuple[Callable[[str], Any], str]] = {
    int: (_whole, "a whole number"),
    float: (float, "a number"),
    Fraction: (_fraction, "a fraction such as 1/2"),
    bool: (lambda text: {"true": True, "1": True, "false": False, "0": False}[text.lower()], "true or false"),
    str: (str, "text"),
}


def _read_value(name: str, text: str, annotation: Any) -> Any:
    kind = next(kind for kind in (annotation, *typing.get_args(annotation)) if kind in _READERS)
    read, expected = _READERS[kind]
    try:
        return read(text)
    except (ValueError, KeyError, ZeroDivisionError):
        raise InputError(f"{name} must be {expected}, not {text!r}") from None


def _suggestion(word: str, choices: Mapping[str, Any]) -> str:
    close = difflib.get_close_matches(word, choices, 1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"


def build(spec: str, families: Mapping[str, Family]) -> Any:
    """Call the builder that a spec names."""
    name, _, settings = (part.strip() for part in spec.partition(":"))
    if name.lower() not in families:
        raise InputError(
            f"{spec}: there is no such file, and no family {name!r}; {_suggestion(name, families)}"
        )
    family = families[name.lower()]
    builder = pkgutil.resolve_name(family.builder)
    parameters = inspect.signature(builder, eval_str=True).parameters
    hint, arguments = f"as in {name}:{family.example}", {}
    try:
        for setting in filter(str.strip, settings.split(",")):
            key, equals, text = (part.strip() for part in setting.partition("="))
            key = key.lower().replace("-", "_")
            if not equals:
                raise InputError(f"{setting.strip()!r} needs a name and a value, {hint}")
            if key not in parameters:
                raise InputError(f"{name} has no setting {key!r}; {_suggestion(key, parameters)}")
            if key in arguments:
                raise InputError(f"{key} is given twice")
            arguments[key] = _read_value(key, text, parameters[key].annotation)
        if missing := [
            key for key, each in parameters.items() if each.default is each.empty and key not in arguments
        ]:
            raise InputError(f"give {' and '.join(missing)}, {hint}")
        return builder(**arguments)
    except InputError as error:
        raise InputError(f"{spec}: {error}") from None


def is_spec(source: str, families: Mapping[str, Family]) -> bool:
    """Whether text names a family rather than a file. A single letter before a colon is a drive."""
    looks_like_one = re.match(r"\s*[A-Za-z][\w-]+\s*:", source) or source.strip().lower() in families
    return bool(looks_like_one) and not os.path.isfile(source)  # noqa: PTH113 (Path raises on a long name)


def code(source: str | os.PathLike[str]) -> Code:
    """The code that a spec or a matrix file describes.

    >>> code("regular:dv=3,dc=6,n=96,seed=1")
    <LDPCCode regular:dv=3,dc=6,n=96,seed=1: n=96, k=48>
    """
    if isinstance(source, str) and is_spec(source, FAMILIES):
        return typing.cast(Code, build(source, FAMILIES))
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a spec or a path, not a {type(source).__name__}; for a matrix, use LDPCCode"
        )
    return read_matrix(Path(source))
