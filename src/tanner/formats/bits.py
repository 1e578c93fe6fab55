"""Files of bits."""

import numpy as np

from tanner.formats.streams import Frames, Source, batches
from tanner.simd import Array


def read_bits(path: Source, length: int, *, format: str | None = None) -> Array:
    """The frames of `length` bits in a file, as uint8 of shape (frames, length)."""
    return np.concatenate([*batches(path, Frames("bits", length), format)])
