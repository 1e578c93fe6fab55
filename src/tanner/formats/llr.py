"""Files of LLRs."""

from collections.abc import Iterator

import numpy as np

from tanner.formats.outputs import name_of
from tanner.formats.streams import Frames, Source, batches
from tanner.inputs import InputError, whole_number
from tanner.simd import Array


def _are_hard_bits(llr: Array) -> bool:
    return bool(llr.size > 3 and llr.min() == 0 and llr.max() == 1 and (llr % 1 == 0).all())


def llr_batches(
    path: Source, n: int, *, format: str | None = None, flip_sign: bool = False, batch: int | None = None
) -> Iterator[Array]:
    """Like `read_llr`, in constant memory: arrays of up to `batch` frames."""
    for index, llr in enumerate(batches(path, Frames("reals", whole_number("n", n, 1)), format, batch)):
        if index == 0 and _are_hard_bits(llr):
            raise InputError(
                f"{name_of(path, 'input')}: these are zeros and ones, not LLRs: a 1 needs a negative LLR. "
                "`tanner decode` takes hard bits with --p"
            )
        yield -llr if flip_sign else llr


def read_llr(path: Source, n: int, *, format: str | None = None, flip_sign: bool = False) -> Array:
    """The frames of `n` LLRs in a file, as float32 of shape (frames, n).

    Args:
        format: `text`, `npy`, `float32`, `float64`, `int16` or `int8`. By default the extension decides.
        flip_sign: The file holds log P(1)/P(0), as Sionna's and GNU Radio's do.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "llr.csv").write_text("a;b;c\\n1,5;-2;0\\n")
    ...     read_llr(f"{folder}/llr.csv", 3)
    array([[ 1.5, -2. ,  0. ]], dtype=float32)
    """
    return np.concatenate([*llr_batches(path, n, format=format, flip_sign=flip_sign)])
