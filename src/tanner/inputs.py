"""The error for bad input, and the checks that every package applies to its arguments."""

import math
import numbers
from collections.abc import Collection
from typing import Any

lazy import numpy as np
lazy from numpy.typing import ArrayLike, NDArray


class InputError(ValueError):
    """Input that tanner cannot use. The message is one line that names the cause."""


class InputWarning(UserWarning):
    """Input that tanner read in a way the user should know about."""


def whole_number(name: str, value: object, least: int = 0, most: int = 2**62) -> int:
    """`value` as an int. Floats such as 1e6 count if they are whole."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    whole = int(math.floor(value))  # noqa: RUF046 (mypy does not know that this is an int)
    if whole < least:
        raise InputError(f"{name} must be at least {least:,}, not {whole:,}")
    if whole > most:
        raise InputError(f"{name} must be at most {most:,}, not {whole:,}")
    return whole


def real_number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """`value` as a finite float from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    real = float(value)
    if not least <= real <= most:
        bounds = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be {bounds}, not {real:g}")
    return real


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def real_array(name: str, values: ArrayLike) -> NDArray[Any]:
    """`values` as an array of booleans, integers or floats, without a copy if it is one."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be a rectangular array: its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values")
    return array


def frames_of(name: str, values: ArrayLike, length: int) -> NDArray[Any]:
    """`values` as an array of shape (..., length)."""
    array = real_array(name, values)
    if array.shape[-1:] != (length,):
        raise InputError(f"{name} must have {length} values per frame, but has shape {array.shape}")
    return array


def bit_frames(name: str, values: ArrayLike, length: int) -> NDArray[Any]:
    """`values` as contiguous uint8 zeros and ones of shape (..., length)."""
    array = frames_of(name, values, length)
    is_binary = array.max(initial=0) <= 1 if array.dtype == np.uint8 else ((array == 0) | (array == 1)).all()
    if not is_binary:
        raise InputError(f"{name} must hold only zeros and ones")
    return np.ascontiguousarray(array, np.uint8)


def positions(name: str, values: ArrayLike, count: int, *, repeats: bool = False) -> NDArray[Any]:
    """`values` as a new, read-only array of indices below `count`."""
    array = real_array(name, values)
    if array.ndim != 1 or array.dtype.kind == "b" or (array % 1 != 0).any():
        raise InputError(f"{name} must be a list of whole positions, counted from 0")
    outside = array[(array < 0) | (array >= count)]
    if len(outside):
        raise InputError(f"{name} holds {outside[0]}, but positions run from 0 to {count - 1}")
    indices = array.astype(np.int64)
    if not repeats and (uses := np.bincount(indices)).max(initial=0) > 1:
        raise InputError(f"{name} holds {uses.argmax()} more than once")
    indices.flags.writeable = False
    return indices
