"""AFF3CT's results: what it prints, with or without the `[metadata]` of its reference curves.

Its columns differ between versions and options, so they are found by name.
"""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

from tanner.formats.text import naming, read_text
from tanner.inputs import InputError
from tanner.simulation.results import Curve, Point

_COLOR = re.compile(r"\x1b\[[0-9;]*m")
_TITLE = re.compile(r"title\s*=(.*)")
_SECTION = re.compile(r"#\s*\*\s+(\w+)")
_SETTING = re.compile(r"#\s*\*\*\s+(.*?)\s*=\s*(.*)")
_ROW = re.compile(r"[-+.]*\d")
_NUMBER = re.compile(r"[-+]?(\d{1,20}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_COUNT = re.compile(r"\d{1,20}|\d\.\d+[eE]\+?\d\d?")
_TIME = re.compile(r"(\d{1,9})h(\d\d)['’](\d\d)\s*([x*]?)")
_NOISES = {"Eb/N0": "ebn0", "Es/N0": "esn0", "EP": "p", "ROP": "rop"}
_COUNTS = ("FRA", "BE", "FE", "BER")


def holds_aff3ct(text: str) -> bool:
    return any("|" in line and "FRA" in _cells(line) for line in text.splitlines())


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"\|+", _COLOR.sub("", line).strip("# ").split("#")[0])]


@dataclasses.dataclass
class _Run:
    """One run of AFF3CT, as far as it has been read."""

    title: str | None = None
    stated: dict[tuple[str, str], str] = dataclasses.field(default_factory=dict)
    """Each setting, by its section and name."""
    columns: list[str] = dataclasses.field(default_factory=list)
    points: list[Point] = dataclasses.field(default_factory=list)

    def count(self, section: str, name: str) -> int | None:
        text = self.stated.get((section, name), "")
        return int(text) or None if re.fullmatch(r"[0-9]{1,12}", text) else None

    @property
    def k(self) -> int | None:
        """Without CRC bits, as in AFF3CT's own Eb/N0 and BER."""
        return self.count("Source", "Info. bits (K_info)")

    def noise_column(self) -> str:
        """The column in which the levels were asked for, as the other is rounded."""
        if "Es/N0" in self.columns and self.stated.get(("Simulation", "Noise type (E)")) == "ESN0":
            return "Es/N0"
        for name in _NOISES:
            if name in self.columns:
                return name
        raise InputError(f"the table has no noise column: {', '.join(_NOISES)}")

    def set_columns(self, columns: list[str]) -> None:
        self.columns = columns
        self.noise_column()
        if missing := [name for name in _COUNTS if name not in columns]:
            raise InputError(f"the table has no column {missing[0]}")

    def add(self, cells: list[str]) -> None:
        if not self.columns:
            raise InputError("this row comes before the header that names the columns")
        # Rows pasted from another version of AFF3CT differ in the timing columns, after the rates.
        needed = min(self.columns.index("BER") + 2, len(self.columns))
        row, column = dict(zip(self.columns, cells, strict=False)), self.noise_column()
        if len(cells) < needed:
            raise InputError(f"this row has {len(cells)} values, but the header names {len(self.columns)}")
        for name in (column, *_COUNTS):
            pattern = _NUMBER if name in (column, "BER") else _COUNT
            if not pattern.fullmatch(row.get(name, "")):
                raise InputError(f"{row.get(name, '')[:20]!r} cannot be a value of {name}")
        frames, bit_errors, frame_errors = (round(float(row[name])) for name in ("FRA", "BE", "FE"))
        if frame_errors > min(frames, bit_errors):
            raise InputError(f"FE cannot be {frame_errors} where FRA is {frames} and BE is {bit_errors}")
        time = _TIME.fullmatch(cells[-1])
        hours, minutes, seconds, mark = time.groups() if time else ("0", "0", "0", "")
        point = Point(
            noise=float(row[column]) + 0.0,
            noise_kind=_NOISES[column],
            k=self._bits_counted(frames, bit_errors, float(row["BER"])),
            stop_reason={"x": "interrupted", "*": "running", "": "errors"}[mark],
            frames=frames,
            frame_errors=frame_errors,
            bit_errors=bit_errors,
            seconds=0.0 if mark == "*" else 3600.0 * int(hours) + 60 * int(minutes) + int(seconds),
        )
        # A row marked * shows progress, with the time still to go. The next row of its level replaces it.
        if self.points and (self.points[-1].noise, self.points[-1].stop_reason) == (point.noise, "running"):
            self.points.pop()
        if frames:
            self.points.append(point)

    def _bits_counted(self, frames: int, bit_errors: int, printed_ber: float) -> int:
        """The bits per frame behind the BER: k, unless the settings are missing or code bits were counted."""
        counts_message = self.k and self.stated.get(("Simulation", "Coded monitoring")) != "yes"
        if counts_message or not (frames and printed_ber > 0):
            return self.k or 1
        return max(round(bit_errors / frames / printed_ber), 1)

    def modulation(self) -> str | None:
        kind, bits = self.stated.get(("Modem", "Type")), self.count("Modem", "Bits per symbol")
        if kind in ("PSK", "QAM") and bits and bits <= 16:
            return {1: "bpsk", 2: "qpsk"}.get(bits, f"{2**bits}{kind.lower()}")
        return kind and kind.lower()

    def curve(self, name: str) -> Curve:
        n, channel = self.count("Codec", "Frame size (N)"), self.stated.get(("Channel", "Type"), "")
        settings: dict[str, Any] = {
            "source": "AFF3CT",
            "code": self.title or name,
            "n": n,
            "k": self.k,
            "rate": self.k / n if self.k and n else None,
            "channel": channel.lower() or None,
            "modulation": "bpsk" if channel in ("BSC", "BEC") else self.modulation(),
        }
        return Curve(tuple(sorted(self.points, key=lambda point: point.noise)), settings)


def _runs(text: str) -> list[_Run]:
    runs, section = [_Run()], ""
    for number, raw in enumerate(text.split("\n"), 1):
        line = _COLOR.sub("", raw).replace("\N{MINUS SIGN}", "-").strip()
        title, heading, setting = _TITLE.match(line), _SECTION.match(line), _SETTING.match(line)
        is_header = "|" in line and "FRA" in _cells(line) and not title
        if runs[-1].columns and (title or heading or (is_header and runs[-1].points)):
            runs.append(_Run())
        try:
            if title:
                runs[-1].title = title[1].strip()
            elif heading:
                section = heading[1]
            elif setting:
                runs[-1].stated[section, setting[1]] = setting[2]
            elif is_header:
                runs[-1].set_columns(_cells(line))
            elif "|" in line and _ROW.match(line):
                runs[-1].add(_cells(line))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return [run for run in runs if run.points]


def read_aff3ct(path: str | os.PathLike[str]) -> list[Curve]:
    """The curves in a file of AFF3CT's output, one for each run that it holds.

    Rates are computed from the counts. Iterations and undetected errors are not printed, and read as 0.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "run.txt")
    ...     _ = path.write_text('''# Eb/N0 || FRA |  BE |  FE |      BER |      FER
    ...                               2.00 || 800 | 400 | 100 | 5.00e-03 | 1.25e-01''')
    ...     (curve,) = read_aff3ct(path)
    >>> curve[0].fer, curve[0].ber
    (0.125, 0.005)
    """
    file = Path(path)
    with naming(file):
        runs = _runs(read_text(file))
        if not runs:
            raise InputError("the file has no table of AFF3CT's results, with rows under FRA | BE | FE")
    return [run.curve(file.stem) for run in runs]
