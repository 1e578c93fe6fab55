"""Writing frames to a file or a pipe, a batch at a time."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from tanner.formats.outputs import STANDARD_STREAM, name_of, replacing
from tanner.formats.streams import BIT_FORMATS, Frames, Source, format_by_name
from tanner.formats.text import naming
from tanner.inputs import InputError, one_of
from tanner.simd import Array

_REAL_FORMATS = ("text", "npy", "float32", "float64")
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_UNSTREAMED = (".npz", ".mat", ".xlsx", ".json", ".gz")


def delimiter_for(path: Source) -> str:
    return _DELIMITERS.get(Path(path).suffix.lower(), " ")


def bits_as_text(bits: Array, delimiter: str) -> bytes:
    """A line for each row."""
    text = bits.astype("<u2")
    text += ord("0") + (ord(delimiter) << 8)
    text.view(np.uint8)[:, -1] = ord("\n")
    return text.tobytes()


class _Writer:
    def __init__(self, file: IO[bytes], path: Source, frames: Frames) -> None:
        self._file, self._path, self._frames = file, path, frames

    def _encode(self, rows: Array) -> bytes:
        raise NotImplementedError

    def write(self, rows: Array) -> None:
        """Add frames of uint8 bits, float32 reals or complex64 samples."""
        with naming(name_of(self._path, "output")):
            self._file.write(self._encode(rows))
            self._file.flush()

    def finish(self) -> None:
        """Complete the file."""


class _Text(_Writer):
    def _encode(self, rows: Array) -> bytes:
        delimiter = delimiter_for(self._path)
        if self._frames.content == "bits":
            return bits_as_text(rows, delimiter)
        line = delimiter.join(["%.9g"] * self._frames.length) + "\n"
        return "".join(
            line % tuple(row) for row in np.ascontiguousarray(rows).view(np.float32).tolist()
        ).encode()


class _Raw(_Writer):
    def __init__(self, file: IO[bytes], path: Source, frames: Frames, dtype: str) -> None:
        super().__init__(file, path, frames)
        self._dtype = dtype

    def _encode(self, rows: Array) -> bytes:
        return np.ascontiguousarray(rows).view(rows.real.dtype).astype(self._dtype, copy=False).tobytes()


class _Packed(_Writer):
    """Eight bits a byte, the first in the top bit, with no gaps between frames."""

    _spare: Array = np.empty(0, np.uint8)

    def _encode(self, rows: Array) -> bytes:
        bits = np.concatenate([self._spare, rows.ravel()])
        whole, self._spare = np.split(bits, [len(bits) // 8 * 8])
        return np.packbits(whole).tobytes()

    def finish(self) -> None:
        self._file.write(np.packbits(self._spare).tobytes())


class _Npy(_Writer):
    """The header holds the number of frames. It has room to grow, and is written again at the end."""

    def __init__(self, file: IO[bytes], path: Source, frames: Frames) -> None:
        super().__init__(file, path, frames)
        self._count = 0
        self.finish()

    def _encode(self, rows: Array) -> bytes:
        self._count += len(rows)
        return rows.tobytes()

    def finish(self) -> None:
        frames = self._frames
        dtype = np.dtype("u1" if frames.content == "bits" else "c8" if frames.pairs else "f4")
        shape = self._count, frames.length // (1 + frames.pairs)
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(
            self._file, {"descr": dtype.str, "fortran_order": False, "shape": shape}
        )


@contextlib.contextmanager
def frame_writer(path: Source, frames: Frames, format: str | None = None) -> Iterator[_Writer]:
    """Something to `write` batches to. An existing file is replaced only if all goes well."""
    name, formats = name_of(path, "output"), BIT_FORMATS if frames.content == "bits" else _REAL_FORMATS
    if format is None and Path(path).suffix.lower() in _UNSTREAMED:
        raise InputError(f"{name}: frames can be written as {', '.join(formats)}, not as {Path(path).suffix}")
    format = one_of("the output format", format or format_by_name(path, frames.content), formats)
    with replacing(path, keep_if_interrupted=True) as file, contextlib.ExitStack() as stack:
        # A pipe cannot go back to the header, so its array waits on disk.
        is_spooled = format == "npy" and (str(path) == STANDARD_STREAM or not file.seekable())
        target = stack.enter_context(tempfile.TemporaryFile()) if is_spooled else file
        kind = {"text": _Text, "npy": _Npy, "packed": _Packed}.get(format)
        writer = kind(target, path, frames) if kind else _Raw(target, path, frames, format)

        def finish() -> None:
            with naming(name):
                writer.finish()
                if is_spooled:
                    target.seek(0)
                    shutil.copyfileobj(target, file)
                file.flush()

        try:
            yield writer
        except KeyboardInterrupt:
            finish()
            raise
        finish()
