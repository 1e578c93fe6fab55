"""Choosing the reader of a matrix file."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE
from tanner.formats.alist import read_alist
from tanner.formats.array_files import read_npy, read_npz
from tanner.formats.matrix_market import BANNER, read_matrix_market
from tanner.formats.matrix_text import read_rows
from tanner.formats.qc import read_qc
from tanner.formats.stored import Reading, Stored
from tanner.formats.tables import cells_of, is_heading
from tanner.formats.text import naming, read_text
from tanner.inputs import InputError, one_of, whole_number
lazy from tanner.formats.matlab import read_mat  # scipy.io is slow to import

FORMATS = ("alist", "qc", "base", "mtx", "npz", "npy", "mat", "dense", "csv")
EXTENSIONS = {f".{name}": name for name in FORMATS} | {".mm": "mtx"}
_WITH_SETTINGS = re.compile(r"(.+):(\s*\w+\s*=[^:/\\]*)")
_SETTINGS = ("z", "z0", "modulo", "variable", "format")
_UNREAD = {".xlsx": "save it as CSV", ".xls": "save it as CSV", ".gz": "unpack it", ".zip": "unpack it"}
_UNREAD |= dict.fromkeys((".pkl", ".pickle"), "tanner never unpickles; use scipy.sparse.save_npz")


def _text_format(text: str) -> str:
    """The format of a text, from its first two rows: only an alist's and a .qc file's give sizes."""
    if BANNER.search(text, 0, 1000):
        return "mtx"
    lines = (cells_of(line[0]) for line in re.finditer(r".+", text))
    rows = (cells for cells in itertools.islice(lines, 1000) if any(cells) and not is_heading(cells))
    first, second = next(rows, [""]), next(rows, [])
    try:
        sizes = [float(cell) for cell in first]
    except ValueError:
        return "dense"
    is_a_string_of_bits = (
        len(first) == 1 and not first[0].strip("01") and len("".join(second)) in (0, len(first[0]))
    )
    if is_a_string_of_bits or sizes[0] < 2 or min(sizes) < 0:
        return "dense"
    if len(first) == 3 and sizes[0] == len(second):
        return "qc"
    return "dense" if len(first) == len(second) > 2 else "alist"


def _read(path: Path, format: str | None, reading: Reading) -> Stored:
    if format is None and path.suffix.lower() in _UNREAD and path.exists():
        raise InputError(f"a {path.suffix} file cannot be read: {_UNREAD[path.suffix.lower()]}")
    by_name = EXTENSIONS.get(path.suffix.lower())
    format = format or (by_name if by_name != "csv" else None)
    if reading.variable is not None and format not in ("npz", "mat"):
        raise InputError("only .npz and .mat files have variables")
    if format == "mat":
        return read_mat(path, reading)
    if format in ("npz", "npy"):
        return (read_npz if format == "npz" else read_npy)(path, reading)
    text = read_text(path)
    format = format or ("base" if reading.z else _text_format(text))
    if format in ("base", "dense", "csv"):
        return read_rows(text, reading, format == "base")
    if reading != Reading():
        raise InputError(f"z, z0 and modulo are for a bare base matrix, not for the {format} format")
    if format == "alist":
        return read_alist(text, str(path))
    return read_qc(text) if format == "qc" else read_matrix_market(text)


def file_named(source: str | os.PathLike[str]) -> Path:
    """The file in a name that may end in settings."""
    found = _WITH_SETTINGS.fullmatch(os.fspath(source))
    return Path(found[1] if found and not os.path.exists(source) else source)  # noqa: PTH110 (Path raises on a long name)


def _split_settings(source: str | os.PathLike[str]) -> tuple[Path, dict[str, Any]]:
    """A name such as `base.txt:z=27` as the file and the keywords of `read_matrix`."""
    path = file_named(source)
    written = "" if path == Path(source) else os.fspath(source).rpartition(":")[2]
    settings: dict[str, Any] = {}
    with naming(path):
        for setting in filter(str.strip, written.split(",")):
            key, _, text = (part.strip() for part in setting.partition("="))
            if one_of("a setting", key.lower(), _SETTINGS) in settings:
                raise InputError(f"{key} is given twice")
            settings[key.lower()] = (
                int(text) if re.fullmatch("[0-9]{1,18}", text) and key[0] in "zZ" else text
            )
        if "modulo" in settings:
            settings["modulo"] = one_of("modulo", settings["modulo"].lower(), ("true", "false")) == "true"
    return path, settings


def read_matrix(
    path: str | os.PathLike[str],
    *,
    z: int | None = None,
    z0: int | None = None,
    modulo: bool = False,
    variable: str | None = None,
    format: str | None = None,
) -> LDPCCode:
    """The code in a matrix file. Wherever a code is named, the keywords may follow it: `base.txt:z=27`.

    Args:
        z: The file is a base matrix of shifts, and its blocks have this size.
        z0: The shifts are for this size, and become floor(shift * z / z0), as in WiMAX.
        modulo: Shifts of z or more wrap around, as in 5G.
        variable: The array to take from a `.npz` or `.mat` file.
        format: `alist`, `qc`, `base`, `mtx`, `npz`, `npy`, `mat` or `dense`. By default the extension decides
            or, for any other, the first lines.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "base.txt").write_text("0 1 - 0\\n2 - 0 0\\n")
    ...     read_matrix(f"{folder}/base.txt", z=3)
    <LDPCCode base.txt:z=3: n=12, k=6>
    """
    path, settings = _split_settings(path)
    given = {"z": z, "z0": z0, "modulo": modulo or None, "variable": variable, "format": format}
    settings |= {key: value for key, value in given.items() if value is not None}
    with naming(path):
        if "format" in settings:
            format = one_of("format", settings.pop("format"), FORMATS)
        for key in settings.keys() & {"z", "z0"}:
            settings[key] = whole_number(key, settings[key], 1, MAX_SIDE)
        if "z0" in settings and settings.get("modulo"):
            raise InputError("give z0 or modulo, not both")
        h, notes = _read(path, format, Reading(**settings))
        stated = ",".join(
            f"{key}={str(value).lower() if value is True else value}" for key, value in settings.items()
        )
        code = LDPCCode(h, name=f"{path.name}:{stated}" if stated else path.name, **notes)
        if code.has_given_message_positions:
            _ = code.k  # so that positions which do not fit are blamed on the file
        return code
