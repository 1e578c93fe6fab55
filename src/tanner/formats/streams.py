"""Reading frames from a file or a pipe, a batch at a time."""

import contextlib
import dataclasses
import functools
import io
import math
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from tanner.formats.outputs import STANDARD_STREAM, name_of
from tanner.formats.tables import MAX_LINE, Table
from tanner.formats.text import as_text, damaged, naming
from tanner.inputs import InputError, InputWarning, one_of
from tanner.simd import Array

Source = str | os.PathLike[str]

REAL_FORMATS = ("text", "npy", "float32", "float64", "int16", "int8")
BIT_FORMATS = ("text", "npy", "uint8", "packed", "float32")
BATCH_VALUES = 1 << 19
_EXTENSIONS = {".npy": "npy", ".f32": "float32", ".float32": "float32", ".f64": "float64", ".u8": "uint8"}
_EXTENSIONS |= {".cf32": "float32", ".cfile": "float32"}
_RAW_EXTENSIONS = (".bin", ".raw")
_TINY = 1e-8


@dataclasses.dataclass(frozen=True)
class Frames:
    """What a stream must hold: frames of `length` bits or reals. Complex samples are pairs of reals."""

    content: Literal["bits", "reals"]
    length: int
    pairs: bool = False

    def __str__(self) -> str:
        if self.pairs:
            return f"{self.length // 2:,} complex samples"
        return f"{self.length:,} {'bits' if self.content == 'bits' else 'values'}"


def format_by_name(path: Source, content: str) -> str:
    """The format that a file's extension stands for."""
    extension = Path(path).suffix.lower()
    if extension in _RAW_EXTENSIONS:
        return "uint8" if content == "bits" else "float32"
    return _EXTENSIONS.get(extension, "text")


def _misfit(found: str, frames: Frames, transposable: bool) -> InputError:
    advice = "; if each column is a frame, transpose the file" if transposable else ""
    return InputError(f"{found}, but a frame has {frames}{advice}")


def _text(file: io.BufferedReader, frames: Frames, batch: int) -> Iterator[Array]:
    text = as_text(file)
    try:
        lines = iter(functools.partial(text.readline, MAX_LINE), "")
        table = Table(lines, frames.content)
        is_a_value_a_line = table.width == 1 + frames.pairs
        if table.width == frames.length or is_a_value_a_line:
            while len(rows := table.take(batch * frames.length // table.width)):
                yield rows.ravel()
            return
        rows = table.take(2) if table.width % frames.length == 0 else np.empty(0)
        if len(rows) != 1:
            advice = " (if its comma is a decimal mark, use a point)" if table.width == 2 else ""
            found = f"line {table.first_line} has {table.width:,} values{advice}"
            raise _misfit(found, frames, transposable=abs(table.width - frames.length) > 1)
        yield rows.ravel()
    finally:
        if not file.closed:
            text.detach()


def _raw(file: io.BufferedReader, dtype: Any, count: int, limit: float = math.inf) -> Iterator[Array]:
    """Arrays of `count` values, and of `limit` in all. A last value that is cut short is dropped."""
    while limit:
        values = np.empty(int(min(count, limit)), dtype)
        got = file.readinto(values.view(np.uint8).data) // values.itemsize
        if got:
            yield values[:got]
        if got < len(values):
            break
        limit -= got
    if 0 < limit < math.inf:
        raise InputError("the file ends before the end of its array")


def npy_header(file: Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape of the array that follows, whether it is in Fortran order, and its type."""
    is_short = np.lib.format.read_magic(file) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0)(file)


def _npy(file: io.BufferedReader, frames: Frames, batch: int) -> Iterator[Array]:
    """The values of one array, or of several that were saved one after another."""
    while file.peek(1):
        with damaged("a .npy file"):
            shape, by_column, dtype = npy_header(file)
        _check_array(shape, dtype, frames)
        if by_column and sum(side > 1 for side in shape) > 1:
            chunks = _by_column(file, shape, dtype, batch)
        else:
            chunks = _raw(file, dtype, batch * frames.length // (1 + (dtype.kind == "c")), math.prod(shape))
        for chunk in chunks:
            yield chunk.view(chunk.real.dtype)


def _check_array(shape: tuple[int, ...], dtype: np.dtype[Any], frames: Frames) -> None:
    kinds = "biuf" if frames.content == "bits" else "ifc" if frames.pairs else "if"
    if dtype.kind not in kinds:
        wanted = "bits" if frames.content == "bits" else "signed real numbers"
        advice = "; to demap samples, give the modulation and the noise" if dtype.kind == "c" else ""
        raise InputError(f"the array holds {dtype.name} values, not {wanted}{advice}")
    length = frames.length // 2 if dtype.kind == "c" else frames.length
    is_paired = frames.pairs and dtype.kind != "c" and shape[-1:] == (2,)
    is_a_list = sum(side > 1 for side in shape) <= 1 or (is_paired and len(shape) == 2)
    fits = shape[-1:] == (length,) or (is_paired and shape[-2:] == (length // 2, 2))
    if min(shape, default=0) < 0 or not (fits or (is_a_list and math.prod(shape) % length == 0)):
        raise _misfit(f"the array has shape {shape}", frames, len(shape) == 2 and shape[0] == length)


def _by_column(file: io.BufferedReader, shape: tuple[int, ...], dtype: Any, batch: int) -> Iterator[Array]:
    """An array in Fortran order, as `np.save` leaves a transposed one. A frame is spread over the file."""
    if not file.seekable():
        raise InputError("a pipe cannot stream an array in Fortran order: save np.ascontiguousarray of it")
    start = file.tell()
    with damaged("a .npy file"):
        array = np.memmap(file, dtype, "r", start, shape, "F")
    rows = max(1, max(BATCH_VALUES, batch) // math.prod(shape[1:]))
    for first in range(0, shape[0], rows):
        yield array[first : first + rows].flatten()
    file.seek(start + array.nbytes)


def _plausible_floats(chunks: Iterator[Array]) -> Iterator[Array]:
    """Other types and byte orders, read as float32, give a large share of absurdly small values."""
    for index, chunk in enumerate(chunks):
        with np.errstate(invalid="ignore"):
            is_tiny = index == 0 and np.mean((chunk != 0) & (abs(chunk) < _TINY)) > 0.05
        if is_tiny or (index == 0 and len(chunk) > 16 and chunk.any() and not chunk[::2].any()):
            raise InputError(f"this does not look like float32: give the format ({', '.join(REAL_FORMATS)})")
        yield chunk


def _chunks(file: io.BufferedReader, format: str, frames: Frames, batch: int) -> Iterator[Array]:
    if format == "text":
        return _text(file, frames, batch)
    if format == "npy":
        return _npy(file, frames, batch)
    if format == "packed":
        return map(np.unpackbits, _raw(file, np.uint8, -(-batch * frames.length // 8)))
    return _raw(file, format, batch * frames.length)


def _choose_format(file: io.BufferedReader, path: Source, frames: Frames, format: str | None) -> str:
    formats = BIT_FORMATS if frames.content == "bits" else REAL_FORMATS
    start = file.peek(1)[:1000]
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return "npy"
    format = one_of("format", format or format_by_name(path, frames.content), formats)
    if format == "text" and min(start.translate(None, b"\t\n\r\f"), default=32) < 32:
        raise InputError(
            f"this is not UTF-8 text: save it as that, or give its format ({', '.join(formats)})"
        )
    return format


def _checked(rows: Array, frames: Frames, first: int) -> Array:
    if frames.content == "bits":
        wrong = rows > 1 if rows.dtype == np.uint8 else (rows != 0) & (rows != 1)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            rows = rows.astype(np.float32, copy=False)
        wrong = np.isnan(rows)
    if wrong.any():
        frame, at = np.argwhere(wrong)[0]
        expected = "0 or 1" if frames.content == "bits" else "a number"
        place = f"value {at} of frame {first + frame} (counted from 0)"
        raise InputError(f"{place} is {rows[frame, at]}, not {expected}")
    return rows.astype(np.uint8, copy=False) if frames.content == "bits" else rows


def batches(
    path: Source, frames: Frames, format: str | None = None, batch: int | None = None
) -> Iterator[Array]:
    """Arrays of up to `batch` frames: uint8 bits or float32 reals. The path `-` is standard input."""
    name, batch = name_of(path, "input"), batch or max(1, BATCH_VALUES // frames.length)
    with naming(name), contextlib.ExitStack() as stack:
        is_standard = str(path) == STANDARD_STREAM
        file = (
            cast(io.BufferedReader, sys.stdin.buffer)
            if is_standard
            else stack.enter_context(Path(path).open("rb"))
        )
        chosen = _choose_format(file, path, frames, format)
        chunks = _chunks(file, chosen, frames, batch)
        if format is None and chosen == "float32" and Path(path).suffix.lower() in _RAW_EXTENSIONS:
            chunks = _plausible_floats(chunks)
        spare, count = np.empty(0), 0
        for chunk in chunks:
            values = np.concatenate([spare, chunk]) if len(spare) else chunk
            whole = len(values) // frames.length
            rows, spare = (
                values[: whole * frames.length].reshape(whole, frames.length),
                values[whole * frames.length :],
            )
            for first in range(0, whole, batch):
                yield _checked(rows[first : first + batch], frames, count + first)
            count += whole
        if not count:
            raise _misfit(f"the file holds {len(spare):,} values", frames, False)
        if len(spare) > (7 if chosen == "packed" else 0):
            cause = f"{len(spare):,} values are left after {count:,} frames of {frames}"
            if chosen == "text" or frames.content == "bits":
                is_series = chosen == "text" and len(spare) == 1
                raise InputError(
                    cause + ("; if the first line names the column, delete it" if is_series else "")
                )
            warnings.warn(f"{name}: {cause}, and were dropped", InputWarning, stacklevel=2)
