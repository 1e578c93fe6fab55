"""Tables of numbers as people save them, read a few rows at a time."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import Literal

import numpy as np

from tanner.formats.text import COMMENT, COMMENT_MARKS, NOT_TEXT
from tanner.inputs import InputError
from tanner.simd import Array

Content = Literal["bits", "reals", "shifts"]

MAX_LINE = 50_000_000
_MOST_HEADINGS = 100
_SURELY_COLUMN_NUMBERS = 8  # nobody types this many LLRs as 0, 1, 2, ...
_ASSIGNMENT = re.compile(r"^\s*\w+\s*=\s*[\w.]*\(?(?=[\[{])|^\s*[\w.]+\((?=\[)|(?<=\])\)")
_QUOTED_DECIMAL = re.compile(r'"([+-]?\d+),(\d+(?:[eE][+-]?\d+)?)"')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_SPACED_VALUES = re.compile(r"[^\s,]\s+[^\s,]")
_BLANK_CELL = re.compile(r"\S *\t *\t")
_PLAIN = str.maketrans(dict.fromkeys("[]{}\"'\ufeff", " ") | dict.fromkeys("−–—", "-") | {"∞": "inf"})
_INDEX_NAMES = {"index", "unnamed: 0", "frame", "row", "check", "position", "id", "no"}
_WORDS: dict[Content, dict[str, float]] = {
    "bits": {"true": 1, "false": 0},
    "reals": {},
    "shifts": {"-": -1, "nan": -1},
}
_EXPECTED = {"bits": "0 or 1", "reals": "a number", "shifts": "a whole shift, or -1 for an empty block"}


def cells_of(line: str) -> list[str]:
    """The cells of a line, without its comment, brackets, quotes or trailing separators."""
    text = COMMENT.sub("", line) if any(map(line.__contains__, COMMENT_MARKS)) else line
    if '"' in text:
        text = _QUOTED_DECIMAL.sub(r"\1.\2", text)
    if "[" in text or "]" in text or "{" in text:
        text = _ASSIGNMENT.sub("", text)
    text = text.translate(_PLAIN).rstrip().rstrip(",;| \t")
    if (
        "," in text
        and (";" in text or _SPACED_VALUES.search(text))
        and not re.search("[a-df-zA-DF-Z]{4}", text)
    ):
        text = _DECIMAL_COMMA.sub(".", text)
    for delimiter in ";,":
        if delimiter in text:
            return [cell.strip() for cell in text.split(delimiter)]
    if "\t" in text and _BLANK_CELL.search(text):
        return [cell.strip() for cell in text.strip().split("\t")]
    return text.replace("|", " ").split()


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def is_heading(cells: list[str]) -> bool:
    """Whether a line is a title or column names. A row with a few damaged cells is neither."""
    words = " ".join(cells).split()
    named = [
        bool(re.match(r"(?!\(?[+-]?[\d.])", word))
        and _number(word) is None
        and word.lower() not in _WORDS["bits"]
        for word in words
        if word != "-"
    ]
    return bool(named) and named[0] and 2 * sum(named) >= len(words)


def _counts(cells: list[str], first: int) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, first))


class Table:
    """Rows of equal width. Titles, column names and a column of row names are left out."""

    def __init__(self, lines: Iterable[str], content: Content, unit: str = "line") -> None:
        self._lines, self._content, self._unit = iter(lines), content, unit
        self._read = 0
        heading, line, cells = self._skip_headings()
        self._margin = next(index for index, cell in enumerate(cells) if cell)
        self._has_index = not self._margin and len(cells) > 1 and _names_an_index(heading, len(cells))
        self._delimiter = next((mark for mark in ",;" if mark in line), None)
        if self._delimiter and len(cells) < len(heading) == line.count(self._delimiter) + 1:
            raise self._error(f"the column named {heading[len(cells)][:20]!r} has an empty cell")
        self.first_line, self.width = self._read, len(self._values(cells))
        self._lines, self._read = itertools.chain([line], self._lines), self._read - 1

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._unit} {self._read}: {cause}")

    def _skip_headings(self) -> tuple[list[str], str, list[str]]:
        """The last heading's cells, and the first row as a line and as cells."""
        heading: list[str] = []
        headings = 0
        for line in self._lines:
            self._read += 1
            if "\0" in line:
                raise InputError(NOT_TEXT)
            if len(line) >= MAX_LINE:
                raise self._error(f"it is past the limit of {MAX_LINE:,} characters")
            if not any(cells := cells_of(line)):
                continue
            cells_in_place = ["", *cells] if line.startswith("\t") and cells[0] else cells
            if not is_heading(cells) and not self._numbers_the_columns(cells_in_place, line):
                return heading, line, cells
            heading, headings = cells_in_place, headings + 1
            if headings > _MOST_HEADINGS:
                raise self._error(f"there is still no row of numbers after {_MOST_HEADINGS} lines of text")
        raise InputError("the file holds no rows of numbers")

    def _numbers_the_columns(self, cells: list[str], line: str) -> bool:
        """Whether a line is the header that pandas writes for columns without names."""
        has_index = not cells[0] or cells[0].lower() in _INDEX_NAMES
        numbers = cells[has_index:]
        is_csv = any(mark in line for mark in ",;\t")
        if not (_counts(numbers, 0) or _counts(numbers, 1)):
            return False
        if has_index and line[0] != "\t" and numbers[0] == "0":
            return True
        if self._content == "bits":
            return int(numbers[-1]) > 1
        if self._content == "reals" and len(numbers) >= _SURELY_COLUMN_NUMBERS:
            return True
        if is_csv and len(numbers) > 2 and numbers[0] == "0":
            raise self._error(
                "0, 1, 2, ... may be column numbers or values: delete the line, or write its 0 as 0.0"
            )
        return False

    def _allows(self, values: Array) -> Array:
        if self._content == "bits":
            return (values == 0) | (values == 1)  # type: ignore[no-any-return]
        if self._content == "shifts":
            return (values >= -1) & (values < 2**31) & (values == np.floor(values))  # type: ignore[no-any-return]
        return ~np.isnan(values)

    def _values(self, cells: list[str]) -> Array:
        if self._has_index or not any(cells[: self._margin]):
            cells = cells[self._margin + self._has_index :]
        if self._content == "bits" and all(cells) and not (digits := "".join(cells)).strip("01"):
            return np.frombuffer(digits.encode(), np.uint8) - ord("0")
        try:
            values = np.array(cells, np.float64)
            if self._allows(values).all():
                return values
        except ValueError:
            pass
        words = _WORDS[self._content]
        read = [words.get(cell.lower(), _number(cell)) for cell in cells]
        values = np.array([math.nan if value is None else value for value in read])
        if not (allowed := self._allows(values)).all():
            at = int(allowed.argmin())
            found = repr(cells[at][:20]) if cells[at] else "an empty cell"
            raise self._error(f"expected {_EXPECTED[self._content]} as value {at + 1}, but found {found}")
        return values

    def _carefully(self, lines: list[str]) -> Array:
        rows = []
        for line in lines:
            self._read += 1
            if any(cells := cells_of(line)):
                rows.append(self._values(cells))
                if len(rows[-1]) != self.width:
                    first = f"{self._unit} {self.first_line} has {self.width:,}"
                    raise self._error(f"there are {len(rows[-1]):,} values, but {first}")
        return np.array(rows).reshape(len(rows), self.width)

    def _quickly(self, lines: list[str]) -> Array | None:
        """The rows of lines that hold nothing but plain values, many times faster."""
        if self._has_index or self._margin or not lines[0].strip():
            return None
        rows = _single_digits(lines, self.width) if self._content == "bits" else None
        if rows is None:
            try:
                rows = np.loadtxt(lines, delimiter=self._delimiter, comments=None, ndmin=2)
            except ValueError:
                return None
        return rows if rows.shape[1] == self.width and self._allows(rows).all() else None

    def take(self, count: int) -> Array:
        """The next `count` rows, or all that are left."""
        parts = []
        while count and (lines := list(itertools.islice(self._lines, count))):
            rows = self._quickly(lines)
            if rows is None:
                rows = self._carefully(lines)
            else:
                self._read += len(lines)
            parts.append(rows)
            count -= len(rows)
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, self.width), np.uint8), *parts])


def _names_an_index(heading: list[str], width: int) -> bool:
    """Whether a heading says that the first of `width` cells is a row's name, as pandas' and R's do."""
    if len(heading) == width:
        return not heading[0] or heading[0].lower() in _INDEX_NAMES
    numbers = [re.sub(r"^\D*", "", name) for name in heading]
    return len(heading) == width - 1 > 1 and (_counts(numbers, 0) or _counts(numbers, 1))


def _single_digits(lines: list[str], width: int) -> Array | None:
    """The rows of lines in which every value is one character, with one separator after each or none."""
    text = "".join(lines).encode()
    if len(text) not in (len(lines) * (width + 1), len(lines) * 2 * width):
        return None
    characters = np.frombuffer(text, np.uint8).reshape(len(lines), -1)
    digits, between = characters[:, :-1], characters[:, :0]
    if digits.shape[1] > width:
        digits, between = digits[:, ::2], digits[:, 1::2]
    is_separator = (between == ord(" ")) | (between == ord(","))
    return digits - ord("0") if is_separator.all() and (characters[:, -1] == ord("\n")).all() else None
