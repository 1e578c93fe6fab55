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
from typing import Any

from tanner.codes.base import Code
from tanner.formats.families import CONSTRUCTIONS, FAMILIES, Family
from tanner.formats.matrices import file_named, read_matrix
from tanner.inputs import InputError, whole_number
lazy from tanner.codes.harq import retransmit

__all__ = ["FAMILIES", "Family", "build", "code", "is_spec"]

_MOST_VERSIONS = 32
_OTHER_NAMES = {"5g": "nr", "5g-nr": "nr", "4g": "lte", "3g": "umts", "802.11n": "wifi"}
# A comma starts a new setting unless a number follows, as in lambda=2:0.3,3:0.7,rho=6.
_NEXT_SETTING = re.compile(r",(?!\s*[\d.][^=,]*(?:,|$))")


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
    except ValueError, KeyError, ZeroDivisionError:
        raise InputError(f"{name} must be {expected}, not {text!r}") from None


def _suggestion(word: str, choices: Mapping[str, Any]) -> str:
    close = difflib.get_close_matches(_OTHER_NAMES.get(word, word), choices, 1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices)}"


def _settings(text: str, hint: str) -> dict[str, str]:
    settings = {}
    for setting in filter(str.strip, _NEXT_SETTING.split(text)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_").removesuffix("_")
        if not equals or not value:
            raise InputError(f"{setting.strip()!r} needs a name and a value, {hint}")
        if key in settings:
            raise InputError(f"{key} is given twice")
        settings[key] = value
    return settings


def _call(name: str, family: Family, settings: Mapping[str, str]) -> Any:
    builder = pkgutil.resolve_name(family.builder)
    signature = inspect.signature(builder, eval_str=True)
    parameters = {key.removesuffix("_"): parameter for key, parameter in signature.parameters.items()}
    arguments = {}
    for key, text in settings.items():
        if key not in parameters:
            raise InputError(f"{name} has no setting {key!r}; {_suggestion(key, parameters)}")
        arguments[parameters[key].name] = _read_value(key, text, parameters[key].annotation)
    if missing := [
        key for key, each in parameters.items() if each.default is each.empty and key not in settings
    ]:
        raise InputError(f"give {' and '.join(missing)}, as in {name}:{family.example}")
    return builder(**arguments)


def build(spec: str, families: Mapping[str, Family]) -> Any:
    """Call the builder that a spec names. Several redundancy versions, as in rv=0+2, are sent in turn."""
    name, _, text = (part.strip() for part in spec.partition(":"))
    if name.lower() not in families:
        raise InputError(
            f"{spec}: there is no such file, and no family {name!r}; {_suggestion(name.lower(), families)}"
        )
    name, family = name.lower(), families[name.lower()]
    try:
        settings = _settings(text, f"as in {name}:{family.example}")
        versions = re.split("[+,]", settings.get("rv", ""))
        whole_number("the number of redundancy versions", len(versions), 1, _MOST_VERSIONS)
        if len(versions) == 1:
            built = _call(name, family, settings)
        else:
            built = retransmit(*(_call(name, family, settings | {"rv": rv.strip()}) for rv in versions))
    except InputError as error:
        raise InputError(f"{spec}: {error}") from None
    if len(versions) > 1 or family.builder.startswith(CONSTRUCTIONS):
        built.name = f"{name}:" + ",".join(
            f"{'L' if key == 'l' else key}={settings[key]}" for key in settings
        )
    return built


def is_spec(source: str, families: Mapping[str, Family]) -> bool:
    """Whether text names a family rather than a file. A single letter before a colon is a drive."""
    is_family = source.partition(":")[0].strip().lower() in families
    looks_like_one = is_family or re.match(r"\s*\w[\w.-]+\s*:", source)
    file = source if is_family else file_named(source)
    return bool(looks_like_one) and not os.path.isfile(file)  # noqa: PTH113 (Path raises on a long name)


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
    if Path(source).suffix.lower() == ".json":
        raise InputError(
            f"{source}: a JSON file holds an ensemble, not a code; "
            f"give it a length, as in peg:file={source},n=4000"
        )
    return read_matrix(Path(source))
