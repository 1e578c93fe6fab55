"""The Matrix Market format."""

import re
from typing import Any, BinaryIO

import numpy as np
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, check_size
from tanner.formats.stored import Notes, Stored, as_comments, notes_in, write_lines
from tanner.formats.text import Tokens
from tanner.inputs import InputError

BANNER = re.compile(r"%%?MatrixMarket\b(.*)", re.IGNORECASE)
_KIND = re.compile(
    r"matrix (coordinate|array) (pattern|integer|real|double|unsigned-integer) (general|symmetric)"
)


def _coordinates(tokens: Tokens, rows: int, columns: int, width: int) -> Any:
    (count,) = tokens.take(1, "the number of entries", 0, rows * columns).tolist()
    check_size(rows, columns, count)
    start = tokens.position
    entries = tokens.take(count * width, "the entries", 0, max(rows, columns)).reshape(count, width)
    for field, (what, least, most) in enumerate(
        [("row", 1, rows), ("column", 1, columns), ("value", 0, 1)][:width]
    ):
        for at in np.flatnonzero((entries[:, field] < least) | (entries[:, field] > most))[:1]:
            cause = f"the {what} must lie from {least} to {most:,}, but is {entries[at, field]}"
            raise tokens.error(start + int(at) * width, cause)
    keys = entries[:, 0] * (columns + 1) + entries[:, 1]
    order = np.argsort(keys, kind="stable")
    for at in order[1:][np.diff(keys[order]) == 0][:1]:
        raise tokens.error(
            start + int(at) * width, f"row {entries[at, 0]}, column {entries[at, 1]} is listed twice"
        )
    values = entries[:, 2] if width == 3 else np.ones(count, int)
    return scipy.sparse.csr_array((values, (entries[:, 0] - 1, entries[:, 1] - 1)), shape=(rows, columns))


def read_matrix_market(text: str) -> Stored:
    banner = BANNER.search(text)
    if not banner:
        raise InputError("the line that starts with %%MatrixMarket is missing")
    kind = _KIND.match(" ".join(re.findall(r"[\w-]+", banner[1].lower())))
    if not kind:
        raise InputError(
            f"expected a general or symmetric matrix of real entries, not {banner[1].strip()[:60]!r}"
        )
    tokens, is_symmetric = Tokens(text), kind[3] == "symmetric"
    rows, columns = tokens.take(2, "the numbers of rows and columns", 0, MAX_SIDE).tolist()
    if is_symmetric and rows != columns:
        raise tokens.error(0, "a symmetric matrix must be square")
    if kind[1] == "coordinate":
        h = _coordinates(tokens, rows, columns, 2 if kind[2] == "pattern" else 3)
    elif is_symmetric:
        entries = tokens.take(rows * (rows + 1) // 2, "the entries", 0, 1)
        h = scipy.sparse.csr_array((entries, np.triu_indices(rows)), shape=(rows, rows))
    else:
        h = tokens.take(rows * columns, "the entries", 0, 1).reshape(columns, rows).T
    tokens.finish("the entries")
    return Stored(h.maximum(h.T) if is_symmetric else h, notes_in(text))


def matrix_market_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    h = code.parity_check.tocoo()
    head = ["%%MatrixMarket matrix coordinate pattern general", *as_comments(notes, "%")]
    write_lines(file, [*head, f"{h.shape[0]} {h.shape[1]} {h.nnz}"])
    write_lines(file, map("{} {}".format, (h.row + 1).tolist(), (h.col + 1).tolist(), strict=True))
    return notes
