"""Matrices in the binary files of NumPy, SciPy and MATLAB. Nothing is unpickled."""

import io
import math
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, check_size
from tanner.formats.base_matrices import NEEDS_Z, check_blocks, lifted
from tanner.formats.matrix_text import dense_rows
from tanner.formats.stored import NOTES, Notes, Reading, Stored, meaning
from tanner.formats.streams import npy_header
from tanner.formats.text import check_file_size, damaged
from tanner.inputs import InputError, real_array, whole_number

_PREFIX = "tanner_"


def _matrix(array: Any, reading: Reading, stated_z: Any = None) -> Any:
    """The array itself, or its lifting if Z is given, or if the file has a Z and the array is not binary."""
    is_sparse = scipy.sparse.issparse(array)
    real_array("the matrix", array.data if is_sparse else array)
    if array.ndim != 2 or not array.shape[1]:
        raise InputError(f"expected a matrix, but the array has shape {array.shape}")
    check_size(*array.shape)
    if reading.z is None and (is_sparse or ((array == 0) | (array == 1)).all()):
        return array if is_sparse else array != 0
    check_blocks(math.prod(array.shape) if reading.z else 0)
    if reading.z is None and stated_z is None:
        row, column = np.argwhere((array != 0) & (array != 1))[0]
        raise InputError(f"row {row}, column {column} (counted from 0) holds {array[row, column]}; {NEEDS_Z}")
    z = reading.z or whole_number("Z", stated_z, 1, MAX_SIDE)
    return lifted(array.toarray() if is_sparse else array, z, reading)


def _choose(shapes: Mapping[str, tuple[int, ...]], variable: str | None) -> str:
    """The variable that is asked for, or the only matrix, or the one named H."""
    names = [name for name in shapes if not name.startswith(_PREFIX)]
    matrices = [name for name in names if len(shapes[name]) == 2 and min(shapes[name]) > 1]
    named_h = [name for name in names if name.lower() == "h" and len(shapes[name]) == 2]
    if variable is not None and variable not in names:
        raise InputError(f"there is no variable {variable!r}, only {_listed(names)}")
    candidates = matrices or named_h or names
    for found in [variable] if variable else [], candidates, [name for name in named_h if name in matrices]:
        if len(found) == 1:
            return found[0]
    if not names:
        raise InputError("the file holds no variables")
    raise InputError(f"choose one of {_listed(candidates)} by adding :variable=NAME to the file's name")


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:20])


def _notes(names: Any, load: Callable[[str], Any]) -> Notes:
    return {name: np.ravel(load(_PREFIX + name)) for name in NOTES if _PREFIX + name in names}


def among_variables(
    shapes: Mapping[str, tuple[int, ...]], load: Callable[[str], Any], reading: Reading
) -> Stored:
    sizes = [name for name in shapes if name.lower() in ("z", "zc") and math.prod(shapes[name]) == 1]
    stated_z = real_array("Z", load(sizes[0])).item() if len(sizes) == 1 else None
    return Stored(_matrix(load(_choose(shapes, reading.variable)), reading, stated_z), _notes(shapes, load))


def checked_sparse(matrix: Any) -> Any:
    """SciPy trusts the indices that it loads, and would write outside its arrays on damaged ones."""
    check_size(matrix.shape[0], matrix.shape[-1])
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return scipy.sparse.csr_array(matrix)


def _shape(file: Any) -> tuple[int, ...]:
    shape, _, dtype = npy_header(file)
    check_file_size(math.prod(shape) * dtype.itemsize)
    return shape


def _load(file: Any) -> Any:
    _, _, dtype = npy_header(file)
    if dtype.hasobject:
        raise InputError(
            "the array holds pickled objects, which tanner never loads: save a sparse matrix with "
            "scipy.sparse.save_npz"
        )
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def read_npy(path: Path, reading: Reading) -> Stored:
    with damaged("a .npy file"), path.open("rb") as file:
        _shape(file)
        file.seek(0)
        array = _load(file)
    return Stored(_matrix(array, reading), {})


def read_npz(path: Path, reading: Reading) -> Stored:
    with damaged("a .npz file"), zipfile.ZipFile(path) as archive:
        check_file_size(sum(member.file_size for member in archive.infolist()))
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name: _shape(archive.open(f"{name}.npy")) for name in names}

        def load(name: str) -> Any:
            return _load(archive.open(f"{name}.npy"))

        if {"format", "shape", "data"} <= shapes.keys() and reading.variable is None:
            return Stored(_matrix(checked_sparse(scipy.sparse.load_npz(path)), reading), _notes(shapes, load))
        return among_variables(shapes, load, reading)


def as_variables(notes: Notes) -> dict[str, Any]:
    return {_PREFIX + name: columns for name, columns in notes.items()}


def npz_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    """SciPy's own format, with the notes as further arrays."""
    buffer = io.BytesIO()
    scipy.sparse.save_npz(buffer, code.parity_check)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, columns in as_variables(notes).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, columns)
    file.write(buffer.getvalue())
    return notes


def npy_writer(file: BinaryIO, code: LDPCCode, notes: Notes) -> Notes:
    if notes:
        raise InputError(f"a .npy file cannot say {meaning(notes)}: write .npz, or ask for the matrix only")
    header = {"descr": "|u1", "fortran_order": False, "shape": tuple(map(int, code.parity_check.shape))}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(rows.tobytes() for rows in dense_rows(code))
    return notes
