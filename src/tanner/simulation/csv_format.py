"""The CSV file of results: one row for each point of each experiment.

Version 1 is frozen. A later release may add optional columns to it, but must go on reading these.
"""

import csv
import dataclasses
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from tanner.inputs import InputError, one_of, real_number, whole_number
from tanner.simulation.identity import Identity, short_hash
from tanner.simulation.results import Point

VERSION = 1
_SETTINGS: dict[str, type] = {
    "code": str, "n": int, "k": int, "rate": float, "algorithm": str, "schedule": str, "iterations": int,
    "scale": float, "offset": float, "precision": str, "early_stop": bool, "osd": int, "channel": str,
    "modulation": str, "demapper": str, "seed": int,
}  # fmt: skip
COLUMNS = (
    "format_version", *_SETTINGS, "noise_kind", "noise", "frames", "frame_errors", "bit_errors",
    "undetected_errors", "ml_errors", "fer", "fer_low", "fer_high", "ber", "mean_iterations", "ml_bound",
    "ml_bound_low", "ml_bound_high", "total_iterations", "seconds", "stop_reason", "failed_frames",
    "code_fingerprint", "numerics_version", "experiment", "check",
)  # fmt: skip
_COUNTS = ("frames", "frame_errors", "bit_errors", "undetected_errors", "total_iterations")
_REQUIRED = (
    "format_version", "code", "n", "k", "channel", "noise_kind", "noise", *_COUNTS, "ml_errors", "seconds",
    "stop_reason", "failed_frames", "code_fingerprint", "numerics_version", "experiment", "check",
)  # fmt: skip
_CHECK_DIGITS = 8
_SAFE_DIGITS = 11
_HEADER = re.compile(r"^(?=.*\bexperiment\b).*\bframe[_ ]errors\b.*$", re.IGNORECASE | re.MULTILINE)
_NUMBER = re.compile(r"[+-]?(\d{1,3}([,'’\s]\d{3})+|\d*)(\.\d*)?(e[+-]?\d{1,3})?", re.IGNORECASE)
_SWAP_MARKS = str.maketrans(".,", ",.")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ", "'")


@dataclasses.dataclass(frozen=True)
class Record:
    identity: Identity
    settings: Mapping[str, Any]
    point: Point
    is_intact: bool = True
    """The counts are still those that tanner wrote."""
    line: int = 0


@dataclasses.dataclass
class Row:
    cells: list[str]
    """One for each of `COLUMNS`, then those of the user's own columns."""
    record: Record | None = None
    """None for a row of the user's own."""


@dataclasses.dataclass
class Table:
    rows: list[Row] = dataclasses.field(default_factory=list)
    titles: list[list[str]] = dataclasses.field(default_factory=list)
    """The user's rows above the header."""
    own_columns: list[str] = dataclasses.field(default_factory=list)
    torn_line: int | None = None
    """The last line, if it was cut short."""

    def text(self) -> str:
        file = io.StringIO()
        header = [*COLUMNS, *self.own_columns]
        csv.writer(file, lineterminator="\n").writerows([*self.titles, header, *(r.cells for r in self.rows)])
        return file.getvalue()


def _check(experiment: str, point: Point) -> str:
    checked = ("noise_kind", "noise", "k", *_COUNTS, "ml_errors", "failed_frames")
    return short_hash([experiment, *(getattr(point, name) for name in checked)], _CHECK_DIGITS)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, tuple):
        return f"[{' '.join(map(str, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(int(value))  # type: ignore[call-overload]


def cells_of(record: Record) -> list[str]:
    point, identity = record.point, record.identity
    values = {"format_version": VERSION, **record.settings, **point.to_dict(), **vars(identity)}
    values |= {"seconds": round(point.seconds, 3), "check": _check(identity.experiment, point)}
    cells = {column: _cell(values.get(column)) for column in COLUMNS}
    # A spreadsheet saves only a few digits of a number that is long or has an exponent.
    cells["noise"] = f"{Decimal(cells['noise']):f}"
    cells["seed"] = "'" * (len(cells["seed"]) > _SAFE_DIGITS) + cells["seed"]
    return list(cells.values())


class _Cells:
    """The values of a row, in whatever way a spreadsheet has written them."""

    def __init__(self, cells: list[str]) -> None:
        self._cells = dict(zip(COLUMNS, (cell.strip() for cell in cells), strict=False))
        self.has_decimal_comma = "," in self._cells["rate"] + self._cells["fer_high"]

    def __contains__(self, column: str) -> bool:
        return bool(self._cells[column])

    def text(self, column: str) -> str:
        return self._cells[column].removeprefix("'")

    def _number(self, column: str) -> Decimal:
        text = self.text(column).replace("\N{MINUS SIGN}", "-")
        text = text.translate(_SWAP_MARKS) if self.has_decimal_comma else text
        if _NUMBER.fullmatch(text) and re.match(r"[+-]?\.?\d", text):
            number = Decimal(re.sub(r"[,'’\s]", "", text))
            if math.isfinite(number):
                return number
        raise InputError(f"{column} must be a number, not {self.text(column)[:30]!r}")

    def real(self, column: str) -> float:
        return float(self._number(column))

    def whole(self, column: str, least: int = 0) -> int:
        number = self._number(column)
        return whole_number(column, int(number) if number == int(number) else float(number), least, 2**65)

    def flag(self, column: str) -> bool:
        word = self.text(column).lower()
        return word == "true" if word in ("true", "false") else bool(self.whole(column))

    def settings(self) -> dict[str, Any]:
        readers: dict[type, Callable[[str], Any]]
        readers = {str: self.text, int: self.whole, float: self.real, bool: self.flag}
        settings = {name: readers[kind](name) if name in self else None for name, kind in _SETTINGS.items()}
        return settings | {"rate": self.whole("k", 1) / self.whole("n", 1)}

    def point(self) -> Point:
        point = Point(
            self.real("noise"),
            one_of("noise_kind", self.text("noise_kind").lower(), ("ebn0", "esn0", "sigma", "p")),
            self.whole("k", 1),
            self.text("stop_reason"),
            ml_errors=real_number("ml_errors", self.real("ml_errors"), 0),
            seconds=self.real("seconds"),
            failed_frames=tuple(map(int, re.findall(r"[0-9]{1,19}", self.text("failed_frames")))),
            **{name: self.whole(name, int(name == "frames")) for name in _COUNTS},
        )
        if not max(point.ml_errors, point.undetected_errors) <= point.frame_errors <= point.frames:
            raise InputError("its counts contradict each other, such as more errors than frames")
        return point


def _row(cells: list[str], line: int) -> Row:
    values = _Cells(cells)
    if "experiment" not in values and not values.text("format_version").isdecimal():
        return Row(cells)
    if (version := values.whole("format_version")) != VERSION:
        raise InputError(f"it is in version {version} of the format, which needs a newer tanner")
    if "experiment" not in values:
        raise InputError("the row is incomplete")
    experiment, point = values.text("experiment").lower(), values.point()
    is_intact = values.text("check").lower() == _check(experiment, point)
    identity = Identity(experiment, values.text("code_fingerprint").lower(), values.whole("numerics_version"))
    record = Record(identity, values.settings(), point, is_intact, line)
    if is_intact:  # written again, the row then has the same decimal mark as new ones
        cells = cells_of(record) + cells[len(COLUMNS) :]
    return Row(cells, record)


def _name(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")


def _lines(text: str, header: str) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that is not blank."""
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=header.count), skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _is_torn(cells: list[str]) -> bool:
    values = _Cells(cells)
    return values.text("format_version") == str(VERSION) and len(values.text("check")) <= _CHECK_DIGITS


def holds_results(text: str) -> bool:
    """Whether a file's text has the header of tanner's results."""
    return _HEADER.search(text) is not None


def parse(text: str) -> Table:
    """The table in a file's text, with the rows and columns that a user has added."""
    text, table = text.rstrip("\0"), Table()
    if table.text().startswith(text):  # empty, or cut short within the header
        return table
    if not (found := _HEADER.search(text)):
        cause = (
            "is not UTF-8 text; save it as CSV in UTF-8" if "\0" in text else "does not hold tanner's results"
        )
        raise InputError(f"this file {cause}")
    header_line, lines = text.count("\n", 0, found.start()) + 1, list(_lines(text, found[0]))
    table.titles = [cells for line, cells in lines if line < header_line and not cells[0].startswith("sep=")]
    header, *body = [cells for line, cells in lines if line >= header_line]
    names = list(map(_name, header))
    if missing := [column for column in _REQUIRED if column not in names]:
        raise InputError(f"line {header_line}: the column {missing[0]} is missing")
    places = [names.index(column) if column in names else None for column in COLUMNS]
    own_places = [place for place in range(len(names)) if place not in places]
    table.own_columns = [header[place] for place in own_places]
    for line, cells in lines[len(lines) - len(body) :]:
        padded = cells + [""] * (len(header) - len(cells))
        ordered = ["" if place is None else padded[place] for place in (*places, *own_places)]
        is_whole = len(cells) >= len(header) and text.endswith("\n")
        if line == lines[-1][0] and not is_whole and _is_torn(ordered):
            table.torn_line = line
        elif _name(ordered[0]) != COLUMNS[0]:  # joined files repeat the header
            try:
                table.rows.append(_row(ordered + cells[len(header) :], line))
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
    return table
