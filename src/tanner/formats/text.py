"""Text files of whole numbers, read as tokens that remember their lines."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tanner.inputs import InputError
from tanner.simd import Array

MAX_BYTES = 500_000_000
_COMMENT = re.compile(r"[#%].*")
_NOT_A_NUMBER = re.compile(r"(?<!\S)(?![+-]?[0-9]{1,18}(?!\S))\S+")


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn any failure to read or write a file into an error that starts with its name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as a newline."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the file is past the limit of {MAX_BYTES // 10**6} MB")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_BYTES)
    if "\0" in text:
        raise InputError("this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
    return text


class Tokens:
    """The whole numbers of a text, without its comments, taken in order."""

    def __init__(self, text: str) -> None:
        self._text = _COMMENT.sub("", text).replace(",", " ").replace(";", " ")
        if other := _NOT_A_NUMBER.search(self._text):
            line = self._text.count("\n", 0, other.start()) + 1
            raise InputError(f"line {line}: expected a whole number, but found {other[0][:20]!r}")
        self.values: Array = np.array(self._text.split(), np.int64)
        self.position = 0
        if not len(self.values):
            raise InputError("the file holds no numbers")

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
