"""MATLAB's .mat files, up to version 7."""

import io
import math
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.io
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.formats.array_files import among_variables, as_variables, checked_sparse
from tanner.formats.stored import Notes, Reading, Stored
from tanner.formats.text import MAX_BYTES, check_file_size, damaged
from tanner.inputs import InputError

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16}
_SPARSE, _NUMBER_CLASSES, _COMPLEX = 5, range(5, 16), 1 << 11


def _as_file(data: bytes = b"") -> Any:
    return io.BytesIO(data)  # SciPy's annotations allow only paths


def _elements(data: memoryview, order: Any, padding: int) -> list[tuple[int, memoryview]]:
    """The type and the content of each tagged element."""
    elements, at = [], 0
    while at + 8 <= len(data):
        kind, size = (int.from_bytes(data[at + i : at + i + 4], order) for i in (0, 4))
        start, after = at + 8, at + 8 + size + -size % padding
        if kind >> 16:
            kind, size, start, after = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        if start + size > min(len(data), after):
            raise ValueError("it ends inside a variable")
        elements.append((kind, data[start : start + size]))
        at = after
    return elements


def _numeric_variables(data: bytes) -> tuple[bytes, bool]:
    """The file with only its arrays of numbers, and whether it held anything else.

    SciPy's reader crashes the process on a damaged tag, so it is given nothing that has not been checked.
    """
    order: Any = "little" if data[_HEADER - 2 : _HEADER] == b"IM" else "big"
    kept, has_others, room = [data[:_HEADER]], False, MAX_BYTES
    for kind, content in _elements(memoryview(data)[_HEADER:], order, 1):
        if kind == _COMPRESSED:
            inflated = zlib.decompressobj().decompress(content, room + 1)
            room -= len(inflated)
            check_file_size(MAX_BYTES - room)
            ((kind, content),) = _elements(memoryview(inflated), order, 8)
        if kind != _MATRIX:
            raise ValueError("expected a variable")
        parts = _elements(content, order, 8)
        flags = int.from_bytes(parts[0][1][:4], order) if parts else 0
        if flags & 0xFF not in _NUMBER_CLASSES or flags & _COMPLEX:
            has_others = True
            continue
        is_whole = len(parts) == (6 if flags & 0xFF == _SPARSE else 4) and len(parts[0][1]) == 8
        if not is_whole or any(kind not in _NUMBER_TYPES for kind, _ in parts):
            raise ValueError("a variable has the wrong parts")
        if len(parts[2][1]):  # the data of objects are in a variable without a name
            kept += [_MATRIX.to_bytes(4, order), len(content).to_bytes(4, order), bytes(content)]
    return b"".join(kept), has_others


def read_mat(path: Path, reading: Reading) -> Stored:
    check_file_size(path.stat().st_size)
    data, has_others = path.read_bytes(), False
    if data.startswith((b"MATLAB 7.3", b"\x89HDF", b"# Created by Octave")):
        raise InputError(
            "this is version 7.3 (HDF5) or Octave's text: save it with save('h.mat', 'H', '-v7')"
        )
    with damaged("a .mat file"):
        if scipy.io.matlab.matfile_version(_as_file(data))[0]:
            data, has_others = _numeric_variables(data)
        variables = scipy.io.whosmat(_as_file(data))
        if has_others and not any(math.prod(shape) > 1 for _, shape, _ in variables):
            raise InputError(
                "there is no array of real numbers: take the matrix out of its struct or cell, or for a gf "
                "object save double(H.x)"
            )

        def load(name: str) -> Any:
            array = scipy.io.loadmat(_as_file(data), variable_names=[name], spmatrix=False)[name]
            return checked_sparse(array) if scipy.sparse.issparse(array) else array

        return among_variables({name: shape for name, shape, _ in variables}, load, reading)


def mat_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    buffer = _as_file()
    variables = {"H": scipy.sparse.csc_array(code.parity_check, dtype=np.float64), **as_variables(notes)}
    scipy.io.savemat(buffer, variables, do_compression=True)
    file.write(buffer.getvalue())
    return notes
