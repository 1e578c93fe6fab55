"""What a matrix file holds: the matrix, and notes on which columns are sent, known or the message."""

import dataclasses
import os
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_ONES, MAX_SIDE
from tanner.formats.outputs import name_of, replacing
from tanner.formats.text import naming
from tanner.inputs import InputError, InputWarning
from tanner.simd import Array

Notes = dict[str, Array]
"""Arguments of `LDPCCode`, by the names in `NOTES`."""

NOTES = {
    "transmitted": "which columns are sent",
    "known": "which columns are fillers",
    "message_positions": "which columns carry the message",
}
_NOTE = re.compile(rf"[#%][ \t]*tanner[ \t_]+({'|'.join(NOTES)})[ \t]*:(.*)", re.IGNORECASE)
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


class Stored(NamedTuple):
    h: Any
    notes: Notes


@dataclasses.dataclass(frozen=True)
class Reading:
    """What a user says about a file that does not say it itself."""

    z: int | None = None
    z0: int | None = None
    modulo: bool = False
    variable: str | None = None


Writer = Callable[[BinaryIO, LDPCCode, Notes], Iterable[str]]
"""Writes a code's matrix and these notes. It returns the notes that only tanner will understand."""


def notes_of(code: LDPCCode) -> Notes:
    """What must be said, beside the matrix, to get the same code back."""
    notes = {}
    if len(code.known) or not code.sends_all_in_order:
        notes["transmitted"] = code.transmitted
    if len(code.known):
        notes["known"] = code.known
    if code.has_given_message_positions and not _has_default_positions(code):
        notes["message_positions"] = code.message_positions
    return notes


def _has_default_positions(code: LDPCCode) -> bool:
    front = np.arange(code.k)
    if not np.array_equal(code.message_positions, front):
        return False
    return np.array_equal(LDPCCode(code.parity_check, known=code.known).message_positions, front)


def as_comments(notes: Notes, mark: str = "#") -> list[str]:
    """Lines such as `# tanner known: 100-179`."""
    lines = []
    for name, columns in notes.items():
        breaks = np.flatnonzero(np.diff(columns) != 1)
        runs = zip(columns[np.r_[0, breaks + 1]].tolist(), columns[np.r_[breaks, -1]].tolist(), strict=True)
        text = " ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs)
        lines += [f"{mark} tanner {name}: {part}" for part in textwrap.wrap(text, 80, break_on_hyphens=False)]
    return lines


def notes_in(text: str) -> Notes:
    """Undo `as_comments`."""
    runs: dict[str, list[range]] = {}
    for note in _NOTE.finditer(text) if "#" in text or "%" in text else ():
        for item in re.findall(r'[^\s,;"]+', note[2]):
            found = _RANGE.fullmatch(item)
            run = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
            if not run or run.stop > MAX_SIDE:
                line = text.count("\n", 0, note.start()) + 1
                raise InputError(f"line {line}: expected columns, as in 7 or 0-15, but found {item[:20]!r}")
            runs.setdefault(note[1].lower(), []).append(run)
    if sum(len(run) for each in runs.values() for run in each) > MAX_ONES:
        raise InputError(f"the notes are past the limit of {MAX_ONES:,} columns")
    return {
        name: np.concatenate([np.arange(run.start, run.stop) for run in each]) for name, each in runs.items()
    }


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)


def joined(values: Array, delimiter: str = " ") -> str:
    return delimiter.join(map(str, values.tolist()))


def meaning(names: Iterable[str]) -> str:
    return " and ".join(NOTES[name] for name in names)


def save(code: object, path: str | os.PathLike[str], writer: Writer, matrix_only: bool = False) -> None:
    if not isinstance(code, LDPCCode):
        raise InputError(f"a matrix file holds an LDPC code, not a {type(code).__name__}")
    name, notes = name_of(Path(path), "output"), {} if matrix_only else notes_of(code)
    with replacing(path) as file, naming(name):
        private = meaning(writer(file, code, notes))
        file.flush()
    if private:
        notice = f"{name} says {private} in notes that tanner reads back, but other programs ignore"
        warnings.warn(notice, InputWarning, stacklevel=3)
