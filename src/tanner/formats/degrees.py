"""Degree distributions as people type and save them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from tanner.codes.ensembles import AnyEnsemble, Ensemble, ProtographEnsemble
from tanner.inputs import InputError

_NUMBER = r"(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)"
_GAP = r"[\s,;+]*"
_PAIR = re.compile(rf"{_GAP}(\d+)\s*[:=]\s*(-?{_NUMBER})(?![^\s,;+]){_GAP}")
_MONOMIAL = re.compile(rf"\s*([-+]|^)\s*({_NUMBER})?\s*\*?\s*(x(?:\s*(?:\^|\*\*)\s*\{{?(\d+)\}}?)?)?\s*")
_SIDES = {"lambda": "lambda", "λ": "lambda", "rho": "rho", "ρ": "rho"}
_SIDE = r"(lambda|λ|rho|ρ)"
_STATEMENT = re.compile(rf"\s*{_SIDE}(?:\(x\))?[\s_:=,;]*(.*?)[\s,;]*")
# A spreadsheet's #N/A is a bad cell, not a comment.
_COMMENT = re.compile(r"^ *(#|%|//|```).*|(?<=[ \t])#(?!n/a|\w+[!?]|div/0).*", re.MULTILINE | re.IGNORECASE)


def fraction(text: str) -> float:
    try:
        return float(Fraction(text) if "/" in text else text)
    except ValueError, ZeroDivisionError, OverflowError:
        raise InputError(f"expected a fraction such as 0.25, but found {text[:20]!r}") from None


def _matches(pattern: re.Pattern[str], text: str, name: str) -> Iterator[re.Match[str]]:
    at = 0
    while at < len(text):
        if not (match := pattern.match(text, at)) or not any(match.groups()[1:]):
            raise InputError(
                f"cannot read {name} at {text[at : at + 20]!r}: write degree:fraction pairs, as in"
                " 2:0.3+3:0.7, or a polynomial, as in 0.3x+0.7x^2"
            )
        yield match
        at = match.end()


def _pairs(name: str, text: str, nodes: bool) -> Iterator[tuple[int, float]]:
    text = text.lower().replace("\N{MINUS SIGN}", "-").strip(" {}")
    if text.isdecimal() and len(text) < 10:
        yield int(text), 1.0
    elif "x" in text:
        for term in _matches(_MONOMIAL, text, name):
            sign, coefficient, x, power = term.groups()
            yield int(power or bool(x)) + (not nodes), fraction(sign + (coefficient or "1"))
    else:
        yield from ((int(pair[1]), fraction(pair[2])) for pair in _matches(_PAIR, text, name))


def _by_degree(name: str, pairs: Iterable[tuple[int, float]]) -> dict[int, float]:
    fractions: dict[int, float] = {}
    for degree, share in pairs:
        if degree in fractions:
            raise InputError(f"{name} gives degree {degree} twice")
        fractions[degree] = share
    if not fractions:
        raise InputError(f"{name} is missing: an ensemble needs lambda and rho")
    return fractions


def _ensemble(sides: dict[str, Any], nodes: bool, name: str | None) -> Ensemble:
    lam, rho = (_by_degree(side, sides[side]) for side in ("lambda", "rho"))
    return (Ensemble.from_nodes if nodes else Ensemble)(lam, rho, name)


def typed(lambda_: str, rho: str, nodes: bool = False) -> Ensemble:
    """The ensemble of two distributions, each typed as one degree, as pairs or as a polynomial.

    In edge fractions x^(d-1) stands for degree d, and in node fractions x^d does.

    >>> typed("0.4x + 0.6x^2", "5") == typed("2:0.5, 3:0.5", "x^5", nodes=True)
    True
    """
    return _ensemble(
        {"lambda": _pairs("lambda", lambda_, nodes), "rho": _pairs("rho", rho, nodes)}, nodes, None
    )


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(saved := {key.strip().lower(): value for key, value in pairs}) < len(pairs):
        raise InputError("a key or a degree is given twice")
    return saved


def _saved_pairs(name: str, saved: Any, nodes: bool) -> Iterator[tuple[int, float]]:
    if isinstance(saved, dict):
        saved = " ".join(f"{degree}:{share}" for degree, share in saved.items())
    if not isinstance(saved, str | int):
        raise InputError(f'{name} must map degrees to fractions, as in {{"2": 0.3, "3": 0.7}}')
    return _pairs(name, str(saved), nodes)


def _from_json(text: str, nodes: bool, name: str) -> AnyEnsemble:
    try:
        saved = json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    if "base" in saved:
        if unknown := saved.keys() - {"base", "punctured", "punctured_columns", "name", "type"}:
            raise InputError(f"a protograph has the keys base and punctured, not {min(unknown)!r}")
        return ProtographEnsemble(
            saved["base"], saved.get("punctured", saved.get("punctured_columns", ())), name
        )
    if not isinstance(saved.get("nodes", False), bool):
        raise InputError("nodes must be true or false")
    nodes = saved.get("nodes", nodes)
    return _ensemble(
        {side: _saved_pairs(side, saved.get(side, ""), nodes) for side in ("lambda", "rho")}, nodes, name
    )


def _table_row(header: list[str], cells: list[str]) -> Iterator[tuple[str, tuple[int, float]]]:
    if any(cells[len(header) :]) or (len(cells) < len(header) and " ".join(cells).count(" ") == 0):
        raise InputError(f"expected {len(header)} cells, but found {len(cells)}")
    row = dict(zip(header, cells, strict=False))
    if not (degree := fraction(row.get("degree", ""))).is_integer():
        raise InputError(f"a degree must be a whole number, not {degree:g}")
    for column, cell in row.items():
        if column in _SIDES and cell not in ("", "-"):
            yield _SIDES[column], (int(degree), fraction(cell))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
    # Where commas do not part the cells, they are decimal commas.
    return [cell.strip().replace(",", ".") if separator != "," else cell.strip() for cell in cells]


def _from_lines(text: str, nodes: bool, name: str) -> Ensemble:
    sides: dict[str, list[tuple[int, float]]] = {"lambda": [], "rho": []}
    header: list[str] = []
    separator = " "
    for number, line in enumerate(text.lower().split("\n"), 1):
        try:
            if not line.strip(' \t,;"'):
                continue
            if header:
                cells = _cells(line, separator)
                if separator == " " and len(cells) != len(header):
                    raise InputError(f"expected {len(header)} cells: write 0 for a degree that is not used")
                for side, pair in _table_row(header, cells):
                    sides[side].append(pair)
            elif "degree" in line and re.search(_SIDE, line):
                separator = next((each for each in ";\t,|" if each in line), " ")
                header = _cells(line, separator)
            elif statement := _STATEMENT.fullmatch(line):
                side = _SIDES[statement[1]]
                listed = re.sub(rf"^(\d+)[\s,;]+(-?{_NUMBER})$", r"\1:\2", statement[2])
                sides[side] += _pairs(side, listed, nodes)
            elif any(sides.values()):
                raise InputError(f"expected lambda or rho, but found {line.strip()[:20]!r}")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return _ensemble(sides, nodes, name)


def holds_ensemble(text: str) -> bool:
    """Whether the start of a file is that of an ensemble rather than of a matrix."""
    return bool(re.search(rf"^\s*\{{|{_SIDE}", _COMMENT.sub("", text.lower())))


def parse(text: str, name: str, nodes: bool = False) -> AnyEnsemble:
    """The ensemble in a file: JSON, lines that start with lambda and rho, or a table of degrees."""
    text = _COMMENT.sub("", text)
    return (_from_json if text.lstrip().startswith("{") else _from_lines)(text, nodes, name)
