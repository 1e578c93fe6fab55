"""Ensembles from specs and files."""

import json
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import cast

import numpy as np

from tanner.codes.base import Code
from tanner.codes.ensembles import (
    MAX_PERIOD,
    AnyEnsemble,
    CoupledEnsemble,
    Ensemble,
    ProtographEnsemble,
    TurboEnsemble,
)
from tanner.formats import degrees, specs
from tanner.formats.text import naming, read_text
from tanner.formats.turbo import turbo as turbo_code
from tanner.inputs import InputError

_HERE = "tanner.formats.ensembles"
FAMILIES = {
    "regular": specs.Family("tanner.codes.ensembles:Ensemble.regular", "dv=3,dc=6", "Regular LDPC"),
    "irregular": specs.Family("tanner.formats.degrees:typed", "lambda=2:0.3+3:0.7,rho=6", "Irregular LDPC"),
    "protograph": specs.Family(f"{_HERE}:protograph", "base=00102/11013/12021,punctured=4", "Protograph"),
    "coupled": specs.Family(f"{_HERE}:coupled", "dv=3,dc=6,L=16", "Spatially coupled chain"),
    "turbo": specs.Family(f"{_HERE}:turbo", "feedback=13,forward=15,rate=1/3", "Turbo"),
}
_LENGTH = re.compile(r"[:,]\s*[nkz]\s*=", re.IGNORECASE)
_SNIFFED_BYTES = 100_000


def _whole_numbers(name: str, text: str) -> list[int]:
    try:
        return [int(word) for word in re.findall(r"[^\s+,]+", text)]
    except ValueError:
        raise InputError(f"{name} must be whole numbers joined by +, not {text[:40]!r}") from None


def _table(name: str, text: str) -> list[list[int]]:
    """Rows parted by / or a line end. A row is one digit for each entry, or numbers joined by + or spaces."""
    rows = [row.strip() for row in re.split(r"[/;\n]", text) if row.strip()]
    in_digits = all(row.isdecimal() for row in rows)
    return [_whole_numbers(name, " ".join(row) if in_digits else row) for row in rows]


def protograph(base: str, punctured: str = "") -> ProtographEnsemble:
    """`base` is a table such as 00102/11013/12021, or a text file with a row on each line."""
    name = None
    if re.search(r"[^\d\s/;,+-]", base):
        with naming(path := Path(base)):
            base, name = re.sub(r"[#%].*", "", read_text(path)).replace(",", " "), path.name
            base = base.replace(";", " ") if "\n" in base.strip() else base
    return ProtographEnsemble(_table("base", base), _whole_numbers("punctured", punctured), name)


def coupled(dv: int, dc: int, l: int, w: int | None = None) -> CoupledEnsemble:  # noqa: E741
    return CoupledEnsemble(dv, dc, l, w)


def turbo(
    feedback: str = "13", forward: str = "15", rate: Fraction | None = None, puncture: str | None = None
) -> TurboEnsemble:
    """The ensemble of the `turbo:` codes with these settings, read off a few periods of one of them."""
    period = (
        len(puncture.split("/")[0].strip()) if puncture else ((1 / rate - 1) / 2).denominator if rate else 1
    )
    if period > MAX_PERIOD:
        raise InputError(f"the puncturing repeats every {period:,} steps, past the limit of {MAX_PERIOD}")
    code = turbo_code(4 * max(period, 1), feedback, forward, rate=rate, puncture=puncture, terminated=False)
    times_sent = np.bincount(code.transmitted, minlength=code.mother_length).reshape(code.k, -1)
    return TurboEnsemble(code.trellis.feedback, code.trellis.forward, times_sent[:period].T)


def _is_ensemble_file(path: Path) -> bool:
    with naming(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(_SNIFFED_BYTES)
    return path.suffix.lower() == ".json" or ("\0" not in start and degrees.holds_ensemble(start))


def ensemble(source: str | os.PathLike[str], *, nodes: bool = False) -> AnyEnsemble:
    """The ensemble that a spec or a file describes. With `nodes`, a file's fractions are of nodes, not edges.

    >>> ensemble("regular:dv=3,dc=6")
    <Ensemble regular:dv=3,dc=6: rate 0.5>
    >>> ensemble("irregular:lambda=2:0.5+4:0.5,rho=6").variable_edges
    {2: 0.5, 4: 0.5}
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a spec or a path, not a {type(source).__name__}")
    if isinstance(source, str) and specs.is_spec(source, FAMILIES):
        return cast(AnyEnsemble, specs.build(source + ",nodes=true" * nodes, FAMILIES))
    with naming(path := Path(source)):
        return degrees.parse(read_text(path), path.name, nodes)


def code_or_ensemble(source: str | os.PathLike[str], *, nodes: bool = False) -> Code | AnyEnsemble:
    """An ensemble if the spec gives no length or the file holds fractions, and otherwise a code."""
    if isinstance(source, str) and specs.is_spec(source, {**specs.FAMILIES, **FAMILIES}):
        family = source.partition(":")[0].strip().lower()
        is_ensemble = family in FAMILIES and not _LENGTH.search(source)
    else:
        is_ensemble = _is_ensemble_file(Path(source))
    if nodes and not is_ensemble:
        raise InputError(f"{source}: nodes applies only to degree fractions, and this is a code")
    return ensemble(source, nodes=nodes) if is_ensemble else specs.code(source)


def write_ensemble(ensemble: Ensemble, path: str | os.PathLike[str]) -> None:
    """Save the edge fractions as JSON, which `ensemble`, `threshold` and the constructions read.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_ensemble(Ensemble.regular(3, 6), f"{folder}/mine.json")
    ...     ensemble(f"{folder}/mine.json")
    <Ensemble mine.json: rate 0.5>
    """
    if not isinstance(ensemble, Ensemble):
        raise InputError(f"only degree fractions are saved, not a {type(ensemble).__name__}")
    with naming(file := Path(path)):
        file.write_text(json.dumps(ensemble.to_dict(), indent=2) + "\n", encoding="utf-8")
