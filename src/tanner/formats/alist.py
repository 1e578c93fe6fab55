"""MacKay's alist format: sizes, degrees, each column's rows and each row's columns, counted from 1."""

import itertools
import os
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_ONES, MAX_SIDE, Matrix, check_size, from_ones
from tanner.formats.stored import Notes, Stored, as_comments, joined, notes_in, save, write_lines
from tanner.formats.text import Tokens
from tanner.inputs import InputWarning
from tanner.simd import Array

_NOT_TRANSPOSED = "# columns first"
_MESSAGE_HEADING = "# Positions of the information bits in the codewords:"  # the line that AFF3CT looks for


def _take_lists(
    tokens: Tokens, degrees: Array, owner: str, member: str, members: int
) -> tuple[Array, Array, Array]:
    """(owner, member, token index) of each entry in one half of the file. Zeros are padding."""
    places = tokens.position + np.flatnonzero(tokens.values[tokens.position :])[: degrees.sum()]
    if len(places) < degrees.sum():
        raise tokens.ended_early(f"the {owner} lists")
    if len(places):
        tokens.take(int(places[-1]) + 1 - tokens.position, f"{member} numbers", 0, members)
    owners, listed = np.repeat(np.arange(len(degrees)), degrees), tokens.values[places] - 1
    order = np.argsort(owners * members + listed, kind="stable")
    repeats = order[1:][(np.diff(owners[order]) == 0) & (np.diff(listed[order]) == 0)]
    if len(repeats):
        at = repeats.min()
        raise tokens.error(places[at], f"{owner} {owners[at] + 1} lists {member} {listed[at] + 1} twice")
    return owners, listed, places


def _take_matrix(tokens: Tokens) -> Matrix:
    n, m = tokens.take(2, "the numbers of columns and rows", 0, MAX_SIDE).tolist()
    tokens.take(2, "the largest degrees", 0, max(n, m))
    column_degrees = tokens.take(n, "the column degrees", 0, m)
    row_degrees = tokens.take(m, "the row degrees", 0, n)
    if (ones := int(column_degrees.sum())) != row_degrees.sum():
        cause = f"the column degrees add up to {ones}, but the row degrees to {row_degrees.sum()}"
        raise tokens.error(tokens.position - 1, cause)
    check_size(m, n, ones)
    columns, their_rows, _ = _take_lists(tokens, column_degrees, "column", "row", m)
    rows, their_columns, places = _take_lists(tokens, row_degrees, "row", "column", n)
    by_row, by_column = rows * n + their_columns, their_rows * n + columns
    if not np.array_equal(np.sort(by_row), np.sort(by_column)):
        at = np.isin(by_row, by_column).argmin()
        cause = f"row {rows[at] + 1} lists column {their_columns[at] + 1}, which does not list that row"
        raise tokens.error(places[at], cause)
    return from_ones(rows, their_columns, (m, n))


def read_alist(text: str, name: str) -> Stored:
    tokens, notes = Tokens(text), notes_in(text)
    h: Any = _take_matrix(tokens)
    if len(more := np.flatnonzero(tokens.values[tokens.position :])):
        tokens.position += int(more[0])
        if tokens.values[tokens.position] != tokens.left - 1:
            tokens.finish("the row lists, which are not a count and that many message positions")
        tokens.position += 1
        notes["message_positions"] = tokens.take(tokens.left, "the message positions", 0, max(h.shape) - 1)
    if h.shape[0] > h.shape[1] and _NOT_TRANSPOSED not in text:
        h = h.T
        notice = (
            f"{name}: more rows than columns, so it was read rows first, as {h.shape[0]} checks on "
            f"{h.shape[1]} bits. To keep it as it is, add the line '{_NOT_TRANSPOSED}'"
        )
        warnings.warn(notice, InputWarning, stacklevel=2)
    return Stored(h, notes)


def _padded_lists(lists: Any) -> Iterator[str]:
    """A line for each row. A few very long rows would make the padding many times the matrix: then none."""
    widest, starts = int(np.diff(lists.indptr).max(initial=1)), lists.indptr.tolist()
    widest = widest if widest * (len(starts) - 1) <= 2 * MAX_ONES else 1
    numbers = lists.indices + 1
    for start, end in itertools.pairwise(starts):
        yield (joined(numbers[start:end]) + " 0" * (widest - end + start)).strip()


def alist_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    """Comments come last, where readers that know nothing of them never arrive."""
    h, notes = code.parity_check, dict(notes)
    by_column = h.tocsc()
    degrees = np.diff(by_column.indptr), np.diff(h.indptr)
    lines = [f"{h.shape[1]} {h.shape[0]}", " ".join(str(side.max(initial=0)) for side in degrees)]
    lines += [*map(joined, degrees), *_padded_lists(by_column), *_padded_lists(h)]
    if "message_positions" in notes and "known" not in notes:
        lines += [_MESSAGE_HEADING, str(code.k), joined(notes.pop("message_positions"))]
    write_lines(file, [*lines, *as_comments(notes), *[_NOT_TRANSPOSED] * (h.shape[0] > h.shape[1])])
    return notes


def write_alist(code: LDPCCode, path: str | os.PathLike[str]) -> None:
    """Save a code as an alist, padded with zeros as most readers expect. `export` writes other formats too.

    >>> import tanner, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tanner.write_alist(tanner.LDPCCode([[1, 1, 0], [0, 1, 1]]), f"{folder}/repeat.alist")
    ...     tanner.code(f"{folder}/repeat.alist")
    <LDPCCode repeat.alist: n=3, k=1>
    """
    save(code, path, alist_writer)
