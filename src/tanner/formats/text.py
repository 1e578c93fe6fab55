"""Opening text files, and reading whole numbers as tokens that remember their lines."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tanner.inputs import InputError
from tanner.simd import Array

MAX_BYTES = 500_000_000
NOT_TEXT = "this is not UTF-8 text; if it is UTF-16, save it as UTF-8"
# A spreadsheet's #N/A or #DIV/0! is a value that went wrong, not a comment.
COMMENT = re.compile(r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```).*")
COMMENT_MARKS = "#%/`"
_SEPARATORS = str.maketrans({",": " ", ";": " ", '"': " ", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"})
_LARGEST = 2**53


@contextlib.contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Turn any failure to read or write a file into an error that starts with its name."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextlib.contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Around another library's reader, which may raise almost anything on a damaged file."""
    try:
        yield
    except InputError, FileNotFoundError, IsADirectoryError, PermissionError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"this is not {kind}, or it is damaged ({cause})") from None


def check_file_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file is past the limit of {MAX_BYTES // 10**6} MB")


def as_text(file: BinaryIO) -> io.TextIOWrapper:
    """The text of a binary file, with every kind of line end as a newline."""
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    check_file_size(path.stat().st_size)
    with as_text(path.open("rb")) as file:
        text = file.read(MAX_BYTES + 1)
    check_file_size(len(text))  # a pipe has no size
    if "\0" in text:
        raise InputError(NOT_TEXT)
    return text


def _is_whole(token: str) -> bool:
    try:
        return float(token).is_integer() and abs(float(token)) < _LARGEST
    except ValueError:
        return False


class Tokens:
    """The whole numbers of a text, without its comments, taken in order. 3.0e+00 counts as whole."""

    def __init__(self, text: str) -> None:
        has_comments = any(mark in text for mark in COMMENT_MARKS)
        self._text = (COMMENT.sub("", text) if has_comments else text).translate(_SEPARATORS)
        self.values, self.position = self._parse(), 0

    def _parse(self) -> Array:
        if not self._text.strip():
            raise InputError("the file holds no numbers")
        if not self._text.encode().translate(None, b"0123456789 \t\n"):
            values = np.fromstring(self._text, np.int64, sep=" ")
            if values.max() < _LARGEST:
                return values
        tokens = self._text.split()
        for index, token in enumerate(tokens):
            if not _is_whole(token):
                raise self.error(index, f"expected a whole number, but found {token[:20]!r}")
        return np.array(tokens, np.float64).astype(np.int64)

    def line_lengths(self) -> Array:
        return np.array([len(line.split()) for line in self._text.split("\n")])

    def error(self, index: int, cause: str) -> InputError:
        """An error about the token at `index`."""
        line = np.searchsorted(np.cumsum(self.line_lengths()), index, side="right") + 1
        return InputError(f"line {line}: {cause}")

    def ended_early(self, what: str) -> InputError:
        return self.error(len(self.values) - 1, f"the file ends here, before the end of {what}")

    def take(self, count: int, what: str, least: int, most: int) -> Array:
        """The next `count` numbers, which must lie from `least` to `most`."""
        start, self.position = self.position, self.position + count
        if self.position > len(self.values):
            raise self.ended_early(what)
        taken = self.values[start : self.position]
        if len(outside := np.flatnonzero((taken < least) | (taken > most))):
            cause = f"{what} must lie from {least} to {most:,}, but one is {taken[outside[0]]}"
            raise self.error(start + int(outside[0]), cause)
        return taken

    @property
    def left(self) -> int:
        return len(self.values) - self.position

    def finish(self, what: str) -> None:
        if self.left:
            raise self.error(self.position, f"there are more numbers after the end of {what}")
