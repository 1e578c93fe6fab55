"""MacKay's alist format: sizes, degrees, each column's rows and each row's columns, counted from 1."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, Matrix, check_size, from_ones
from tanner.formats.text import Tokens, naming, read_text
from tanner.inputs import InputError, InputWarning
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
    agreed = np.isin(rows * n + their_columns, their_rows * n + columns, assume_unique=True)
    if not agreed.all():
        at = agreed.argmin()
        cause = f"row {rows[at] + 1} lists column {their_columns[at] + 1}, which does not list that row"
        raise tokens.error(places[at], cause)
    return from_ones(rows, their_columns, (m, n))


def read_alist(path: Path) -> LDPCCode:
    text = read_text(path)
    tokens = Tokens(text)
    h: Any = _take_matrix(tokens)
    if h.shape[0] > h.shape[1] and _NOT_TRANSPOSED not in text:
        h = h.T
        notice = (
            f"{path}: more rows than columns, so it was read rows first, as {h.shape[0]} checks on "
            f"{h.shape[1]} bits. To keep it as it is, add the line '{_NOT_TRANSPOSED}'"
        )
        warnings.warn(notice, InputWarning, stacklevel=4)
    message_positions = None
    if len(more := np.flatnonzero(tokens.values[tokens.position :])):
        tokens.position += int(more[0])
        if tokens.values[tokens.position] != tokens.left - 1:
            tokens.finish("the row lists")
        tokens.position += 1
        message_positions = tokens.take(tokens.left, "the message positions", 0, h.shape[1] - 1)
    return LDPCCode(h, message_positions=message_positions, name=path.name)


def _numbers(values: Any) -> str:
    return " ".join(map(str, values.tolist()))


def _padded_lists(lists: Any) -> Iterator[str]:
    widest = np.diff(lists.indptr).max(initial=1)
    for start, end in zip(lists.indptr[:-1], lists.indptr[1:], strict=True):
        yield (_numbers(lists.indices[start:end] + 1) + " 0" * (widest - end + start)).strip()


def write_alist(code: LDPCCode, path: str | os.PathLike[str]) -> None:
    """Save a code's parity-check matrix, padded with zeros as most readers expect.

    The format cannot say which columns are punctured, repeated or known, so that gives a warning.

    >>> import tanner, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tanner.write_alist(tanner.LDPCCode([[1, 1, 0], [0, 1, 1]]), f"{folder}/repeat.alist")
    ...     tanner.code(f"{folder}/repeat.alist")
    <LDPCCode repeat.alist: n=3, k=1>
    """
    if not isinstance(code, LDPCCode):
        raise InputError(f"an alist holds an LDPC code, not a {type(code).__name__}")
    h = code.parity_check
    by_column = h.tocsc()
    degrees = np.diff(by_column.indptr), np.diff(h.indptr)
    lines = [_NOT_TRANSPOSED] if h.shape[0] > h.shape[1] else []
    lines += [f"{h.shape[1]} {h.shape[0]}", " ".join(str(side.max(initial=0)) for side in degrees)]
    lines += [*map(_numbers, degrees), *_padded_lists(by_column), *_padded_lists(h)]
    if code.has_given_message_positions and not len(code.known):
        lines += [_MESSAGE_HEADING, str(code.k), _numbers(code.message_positions)]
    with naming(Path(path)):
        Path(path).write_text("\n".join(lines) + "\n")
    if len(code.known) or not code.sends_all_in_order:
        notice = f"{path} holds the matrix alone: an alist cannot say which columns are sent or known"
        warnings.warn(notice, InputWarning, stacklevel=2)
