"""Saving counts as they grow, and reading them back."""

import contextlib
import dataclasses
import errno
import os
import shutil
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

lazy import filelock

from tanner.inputs import InputError, InputWarning
from tanner.simulation import csv_format
from tanner.simulation.csv_format import Record, Row, Table
from tanner.simulation.identity import Identity
from tanner.simulation.results import Curve, Point

MAX_BYTES = 100_000_000
SAVE_SECONDS = 2.0
_LONGEST_PAUSE = 60.0
_MOST_TIME_SHARE = 0.01


def pause_after(seconds: float) -> float:
    """The time between saves that each take this long. On a slow disk they are spaced out."""
    return min(max(SAVE_SECONDS, seconds / _MOST_TIME_SHARE), _LONGEST_PAUSE)


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a results file, not a {type(path).__name__}")
    return Path(path).expanduser()


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path) -> Table:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"results files have a limit of {MAX_BYTES // 10**6} MB")
        table = csv_format.parse(file.read(MAX_BYTES))
    if table.torn_line:
        message = f"{path}: line {table.torn_line} is cut short, so its point is left out"
        warnings.warn(message, InputWarning, stacklevel=3)
    return table


def _longest(table: Table) -> dict[str, dict[float, tuple[Row, Record]]]:
    """By experiment and noise level, the row with the most frames. Those of the others are among them."""
    experiments: dict[str, dict[float, tuple[Row, Record]]] = {}
    for row in table.rows:
        if record := row.record:
            levels, point = experiments.setdefault(record.identity.experiment, {}), record.point
            if point.noise not in levels or point.frames > levels[point.noise][1].point.frames:
                levels[point.noise] = row, record
    return experiments


def read_results(path: str | os.PathLike[str]) -> list[Curve]:
    """The curves in a file that `simulate` saved: one for each experiment, with points sorted by `noise`.

    >>> import pathlib, tempfile, tanner
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     out = pathlib.Path(folder, "results.csv")
    ...     run = tanner.simulate(tanner.code("regular:dv=3,dc=6,n=96"), ebn0=[1, 2], errors=5, out=out)
    ...     (saved,) = read_results(out)
    >>> saved.points == run.points
    True
    """
    path, curves = _as_path(path), []
    with _blaming(path):
        table = _read(path)
    for levels in _longest(table).values():
        records = [levels[noise][1] for noise in sorted(levels)]
        points, fingerprint = tuple(each.point for each in records), records[0].identity.code_fingerprint
        curves.append(
            Curve(points, dict(records[0].settings), code_fingerprint=fingerprint.removeprefix("x"))
        )
        if lines := ", ".join(str(record.line) for record in records if not record.is_intact):
            message = f"{path}: line {lines}: the counts were changed after tanner saved them"
            warnings.warn(message, InputWarning, stacklevel=2)
    return curves


class ResultsFile:
    """One experiment's rows of a results file, which stays locked against other writers until `close`.

    Each save writes a whole new file and then renames it, so a crash or a full disk leaves the one before.
    """

    def __init__(self, path: object, identity: Identity, settings: Mapping[str, Any]) -> None:
        self._shown_path, self._identity, self._settings = _as_path(path), identity, settings
        self._unsaved: dict[float, Point] = {}
        self.error: str | None = None
        """Why the last save failed, if it did."""
        with _blaming(self._shown_path), contextlib.ExitStack() as opening:
            self._path = Path(os.path.realpath(self._shown_path))
            self._check_path()
            self._lock(opening)
            self._table = _read(self._shown_path) if self._path.exists() else Table()
            self._levels = _longest(self._table).get(identity.experiment, {})
            self._write()
            self._opened = opening.pop_all()
        self._due = time.monotonic() + SAVE_SECONDS

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(f".{self._path.name}.{suffix}")

    def _check_path(self) -> None:
        if not self._path.parent.is_dir():
            raise InputError("its folder does not exist")
        if self._shown_path.exists() and not self._shown_path.is_file():
            raise InputError("results need an ordinary file, not a folder or a device")
        if self._path.exists() and not os.access(self._path, os.W_OK):
            raise InputError(os.strerror(errno.EACCES))

    def _lock(self, stack: contextlib.ExitStack) -> None:
        try:
            stack.enter_context(filelock.FileLock(self._beside("lock"), blocking=False))
        except filelock.Timeout:
            raise InputError("another run is writing this file; wait for it, or save to another") from None

    def saved(self, noise: float) -> Point | None:
        """The counts from which this level can go on."""
        if noise not in self._levels:
            return None
        record = self._levels[noise][1]
        if not record.is_intact:
            raise InputError(
                f"{self._shown_path}: line {record.line} was changed after it was saved (a spreadsheet may "
                "round long numbers), so it cannot be resumed; restore it, or delete it to run it again"
            )
        return dataclasses.replace(record.point, stop_reason="running")

    def update(self, point: Point) -> None:
        """Take a point's latest counts, and save if that is due."""
        if point.frames:
            self._unsaved[point.noise] = point
        if time.monotonic() >= self._due:
            self._save()

    def close(self) -> None:
        with self._opened:
            self._save()

    def _save(self) -> None:
        started = time.monotonic()
        if self._unsaved:
            for point in self._unsaved.values():
                self._put(point)
            try:
                self._write()
            except OSError as error:
                self._report(error)
            else:
                self._unsaved, self.error = {}, None
        self._due = started + pause_after(time.monotonic() - started)

    def _report(self, error: OSError) -> None:
        """A disk may have room again soon, and the counts are still good, so the run goes on."""
        is_news, self.error = self.error is None, f"{self._shown_path}: {error.strerror or error}"
        if is_news:
            message = f"{self.error}; the file keeps its earlier counts until saving works again"
            warnings.warn(message, InputWarning, stacklevel=1)

    def _put(self, point: Point) -> None:
        blank = Row([""] * (len(csv_format.COLUMNS) + len(self._table.own_columns)))
        row, old = self._levels.get(point.noise, (blank, None))
        if old and old.point.frames > point.frames:
            return
        row.record = Record(self._identity, self._settings, point)
        row.cells[: len(csv_format.COLUMNS)] = csv_format.cells_of(row.record)
        if row is blank:
            self._table.rows.append(row)
        self._levels[point.noise] = row, row.record

    def _write(self) -> None:
        draft = self._beside("new")
        try:
            with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.write(self._table.text())
                file.flush()
                os.fsync(file.fileno())
            with contextlib.suppress(OSError):  # there may be no file yet, or no modes on this disk
                shutil.copymode(self._path, draft)
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
