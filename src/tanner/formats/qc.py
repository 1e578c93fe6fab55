"""AFF3CT's .qc format: `columns rows Z`, the shifts, and perhaps a flag per block column, 1 if sent."""

from typing import BinaryIO

import numpy as np

from tanner.codes.circulants import expand
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, check_size
from tanner.formats.base_matrices import base_matrix_of
from tanner.formats.stored import Notes, Stored, as_comments, joined, notes_in, write_lines
from tanner.formats.text import Tokens


def _check_lines(tokens: Tokens, columns: int) -> None:
    """If rows are on lines of their own, a short row must not borrow from the next."""
    lengths = tokens.line_lengths()
    lengths = lengths[lengths > 0]
    if lengths[0] == 3 and 2 * np.sum(lengths[1:] == columns) >= len(lengths) - 1:
        for odd in np.flatnonzero(lengths[1:] != columns)[:1] + 1:
            cause = f"there are {lengths[odd]} numbers, but the base matrix has {columns} columns"
            raise tokens.error(int(lengths[:odd].sum()), cause)


def read_qc(text: str) -> Stored:
    tokens = Tokens(text)
    columns, rows, z = tokens.take(3, "the numbers of columns and rows, and Z", 1, MAX_SIDE).tolist()
    check_size(rows * z, columns * z)
    _check_lines(tokens, columns)
    base = tokens.take(rows * columns, "the shifts", -1, 2**31).reshape(rows, columns)
    sent = tokens.take(columns, "the flags of the columns sent", 0, 1) if tokens.left else np.ones(columns)
    tokens.finish("the flags of the columns sent")
    flagged = {} if sent.all() else {"transmitted": np.flatnonzero(np.repeat(sent, z))}
    return Stored(expand(base, z), flagged | notes_in(text))


def qc_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    (base, z), notes = base_matrix_of(code), dict(notes)
    sent = np.ones(base.shape[1], int)
    if "transmitted" in notes:
        sent = (np.bincount(code.transmitted // z, minlength=base.shape[1]) > 0).astype(int)
        if np.array_equal(code.transmitted, np.flatnonzero(np.repeat(sent, z))) and "known" not in notes:
            del notes["transmitted"]
    lines = [f"{base.shape[1]} {base.shape[0]} {z}", "", *map(joined, base), "", joined(sent)]
    write_lines(file, [*lines, *as_comments(notes)])
    return notes
