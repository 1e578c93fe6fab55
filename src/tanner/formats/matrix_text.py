"""Matrices written out as rows of text: every entry, or the shifts of a base matrix."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, check_size
from tanner.formats.base_matrices import MAX_BLOCKS, NEEDS_Z, base_matrix_of, check_blocks, lifted
from tanner.formats.stored import Notes, Reading, Stored, as_comments, joined, notes_in, write_lines
from tanner.formats.stream_writers import bits_as_text
from tanner.formats.tables import Content, Table
from tanner.formats.text import COMMENT
from tanner.inputs import InputError, whole_number
from tanner.simd import Array

MAX_DENSE = 200_000_000
_CHUNK = 1 << 20
_OWN_Z = re.compile(r"#\s*tanner z: *([0-9]{1,9})\b")
_STATED_Z = re.compile(r"(?<!\w)[Zz]c? *[=:] *([0-9]{1,9})\b(?![.,/:-]\d)")
_NESTED = re.compile(r"[\[{]\s*[\[{]")
_HEAD = 10_000


def _table(text: str, content: Content) -> Table:
    """In a Python or MATLAB literal, brackets and semicolons end the rows."""
    if "[" not in text and "{" not in text:
        return Table(re.findall(r".*\n|.+", text), content)
    code = COMMENT.sub("", text)
    if _NESTED.search(code):
        literal = re.sub(r"\A[^\[{]*|,\s*dtype=.*|(?<=\])\)", "", code)
        return Table(filter(str.strip, re.split(r"[\]}]\s*,?", literal.replace("\n", " "))), content, "row")
    if re.search(r"\[[^\]]*[\d,] +[\d-][^\]]*;|\[[^\];]*,[^\]]*;", code):
        return Table(filter(str.strip, re.split("[;\n]", re.sub(r"\.\.\. *\n", " ", code))), content, "row")
    return Table(text.split("\n"), content)


def _dense(text: str) -> Stored:
    table = _table(text, "bits")
    parts, rows, ones = [], 0, 0
    while len(chunk := table.take(max(1, _CHUNK // table.width))):
        parts.append(scipy.sparse.csr_array(chunk))
        rows, ones = rows + len(chunk), ones + parts[-1].nnz
        check_size(rows, table.width, ones)
    return Stored(scipy.sparse.vstack(parts), notes_in(text))


def _shifts(text: str) -> Array:
    table = _table(text, "shifts")
    shifts = table.take(MAX_BLOCKS // table.width + 1)
    check_blocks(shifts.size)
    return shifts


def read_rows(text: str, reading: Reading, is_base: bool) -> Stored:
    """A base matrix if Z is given, or if the file states it above entries that are not all 0 and 1."""
    own = _OWN_Z.search(text, 0, _HEAD)
    z = reading.z or (int(own[1]) if own else None)
    stated = set(_STATED_Z.findall(text, 0, _HEAD))
    if z is None and is_base:
        if len(stated) != 1:
            raise InputError(NEEDS_Z)
        z = int(stated.pop())
    if z is None:
        try:
            return _dense(text)
        except InputError as error:
            if len(stated) != 1:
                is_shift = re.search(r"found '(-1?|nan|\d+)(\.0*)?(e\+\d+)?'", str(error), re.IGNORECASE)
                raise InputError(f"{error}; {NEEDS_Z}" if is_shift else str(error)) from None
            z = int(stated.pop())
            shifts = _shifts(text)
            if np.mean((shifts != 0) & (shifts != 1)) < 0.25:
                raise InputError(f"{error}; {NEEDS_Z}") from None
    return Stored(lifted(_shifts(text), whole_number("z", z, 1, MAX_SIDE), reading), notes_in(text))


def dense_rows(code: LDPCCode) -> Iterator[Array]:
    """The matrix as uint8, a few rows at a time."""
    h = code.parity_check.astype(np.uint8)
    if h.shape[0] * h.shape[1] > MAX_DENSE:
        size = f"{h.shape[0]:,} by {h.shape[1]:,}"
        raise InputError(
            f"{size} is past the limit of {MAX_DENSE:,} dense entries: write alist, mtx, npz or mat"
        )
    step = max(1, _CHUNK // h.shape[1])
    return (h[first : first + step].toarray() for first in range(0, h.shape[0], step))


def dense_writer(file: BinaryIO, code: LDPCCode, notes: Notes, delimiter: str = " ") -> Notes:
    if not code.parity_check.shape[0]:
        raise InputError("a matrix without rows leaves nothing to write: use alist, mtx or npz")
    file.writelines(bits_as_text(rows, delimiter) for rows in dense_rows(code))
    write_lines(file, as_comments(notes))
    return notes


def base_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    base, z = base_matrix_of(code)
    write_lines(file, [f"# tanner z: {z}", *map(joined, base), *as_comments(notes)])
    return notes
