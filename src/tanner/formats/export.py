"""Saving a code in any matrix format."""

import functools
import os
from pathlib import Path

from tanner.codes.ldpc import LDPCCode
from tanner.formats.alist import alist_writer
from tanner.formats.array_files import npy_writer, npz_writer
from tanner.formats.matlab import mat_writer
from tanner.formats.matrices import EXTENSIONS
from tanner.formats.matrix_market import matrix_market_writer
from tanner.formats.matrix_text import base_writer, dense_writer
from tanner.formats.outputs import STANDARD_STREAM
from tanner.formats.qc import qc_writer
from tanner.formats.stored import Writer, save
from tanner.formats.stream_writers import delimiter_for
from tanner.inputs import InputError, one_of

_WRITERS: dict[str, Writer] = {
    "alist": alist_writer,
    "qc": qc_writer,
    "base": base_writer,
    "mtx": matrix_market_writer,
    "npz": npz_writer,
    "npy": npy_writer,
    "mat": mat_writer,
    "dense": dense_writer,
    "csv": functools.partial(dense_writer, delimiter=","),
}
_EXTENSIONS = EXTENSIONS | {".txt": "dense", ".tsv": "dense"}
_TABLES = ("base", "dense", "csv")


def export(
    code: LDPCCode, path: str | os.PathLike[str], *, format: str | None = None, matrix_only: bool = False
) -> None:
    """Save a code so that `tanner.code` gives it back, with its puncturing, fillers and message positions.

    What the format has no place for goes into notes, with a warning that other programs ignore them. An
    existing file is replaced only once the new one is complete.

    Args:
        format: `alist`, `qc`, `base`, `mtx`, `npz`, `npy`, `mat`, `dense` or `csv`. By default the extension
            decides, and `.txt` is dense.
        matrix_only: Save the parity-check matrix and nothing else.

    >>> import tanner, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(tanner.code("ar4ja:k=1024,rate=1/2"), f"{folder}/ar4ja.qc")
    ...     tanner.code(f"{folder}/ar4ja.qc")
    <LDPCCode ar4ja.qc: n=2048, k=1024>
    """
    extension = Path(path).suffix.lower()
    if format is None:
        format = "alist" if str(path) == STANDARD_STREAM else _EXTENSIONS.get(extension)
    if format is None:
        raise InputError(f"{path}: the extension names no format, so give one of {', '.join(_WRITERS)}")
    writer, named = _WRITERS[one_of("format", format, _WRITERS)], EXTENSIONS.get(extension, format)
    if named != format and not (named in ("dense", "csv") and format in _TABLES):
        raise InputError(
            f"{path}: a {extension} file would not be read back as {format}: choose another name"
        )
    if format == "dense":
        writer = functools.partial(dense_writer, delimiter=delimiter_for(path))
    save(code, path, writer, matrix_only)
