"""Base matrices: a shift for each block of size Z, or -1 for an empty one."""

from typing import Any

import numpy as np

from tanner.codes.circulants import expand
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Matrix
from tanner.formats.stored import Reading
from tanner.inputs import InputError
from tanner.simd import Array

MAX_BLOCKS = 10_000_000
NEEDS_Z = "if this is a base matrix, give its lifting size by adding, say, :z=27 to the file's name"


def check_blocks(count: int) -> None:
    if count > MAX_BLOCKS:
        raise InputError(f"the base matrix is past the limit of {MAX_BLOCKS:,} blocks")


def lifted(shifts: Any, z: int, reading: Reading) -> Matrix:
    """The matrix of an array of shifts, in which NaN also marks an empty block."""
    check_blocks(shifts.size)
    shifts = np.where(np.isnan(shifts), -1, shifts.astype(np.float64))
    if len(wrong := np.argwhere((shifts < -1) | (shifts >= 2**31) | (shifts != np.floor(shifts)))):
        row, column = wrong[0]
        place = f"row {row}, column {column} (counted from 0)"
        raise InputError(f"{place} holds {shifts[row, column]:g}, not a whole shift or -1")
    base = shifts.astype(np.int64)
    if reading.z0 and base.max() >= reading.z0:
        raise InputError(f"the shift {base.max()} is not below z0 = {reading.z0}")
    if reading.z0:
        base = np.where(base < 0, base, base * z // reading.z0)
    elif base.max() >= z and not reading.modulo:
        raise InputError(
            f"the shift {base.max()} is not below z = {z}, and standards differ on what that means: add "
            "modulo=true to wrap shifts as 5G does, or z0=96 to scale them from that size as WiMAX does"
        )
    return expand(base, z)


def base_matrix_of(code: LDPCCode) -> tuple[Array, int]:
    """The shifts and Z of a code that has at most one circulant in each block."""
    lifting, advice = code.lifting, "write it as alist, mtx, npz or mat"
    if lifting is None or lifting.rows.dealt or len(lifting.shifts) * lifting.z != code.parity_check.nnz:
        raise InputError(f"{code.name} is not made of circulant blocks, so it has no base matrix: {advice}")
    check_blocks(lifting.rows.blocks * lifting.columns.blocks)
    base = np.full((lifting.rows.blocks, lifting.columns.blocks), -1)
    base[lifting.block_rows, lifting.block_columns] = lifting.shifts
    if np.sum(base >= 0) < len(lifting.shifts):
        raise InputError(
            f"a block of {code.name} is a sum of circulants, which one shift cannot say: {advice}"
        )
    return base, lifting.z
