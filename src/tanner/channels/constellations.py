"""The modulations by name, and their points. Every constellation has mean energy 1."""

import re

import numpy as np
from numpy.typing import NDArray

from tanner.inputs import one_of

BITS_PER_SYMBOL = {"bpsk": 1, "qpsk": 2, "8psk": 3, "16qam": 4, "64qam": 6, "256qam": 8}
DEMAPPERS = ("exact", "max-log")
_EIGHTHS_OF_A_TURN = (1, 0, 4, 5, 2, 7, 3, 6)  # DVB-S2's Gray map


def modulation_name(modulation: object) -> str:
    """The key in `BITS_PER_SYMBOL` of a name, which may also be written as in 16-QAM or QAM16."""
    if isinstance(modulation, str):
        plain = re.sub(r"^(qam|psk)(\d+)$", r"\2\1", re.sub(r"[-_ ]", "", modulation.lower()))
        plain = {"4qam": "qpsk", "4psk": "qpsk"}.get(plain, plain)
        modulation = plain if plain in BITS_PER_SYMBOL else modulation
    return one_of("modulation", modulation, BITS_PER_SYMBOL)


def axis_levels(bits: int) -> NDArray[np.float64]:
    """One axis of a square QAM, by the label of its `bits` bits, as in 3GPP TS 38.211 section 5.1."""
    levels = np.zeros(1)
    for depth in range(bits):
        levels = np.concatenate([2**depth - levels, levels - 2**depth])
    return levels / np.sqrt(2 * np.mean(levels**2))  # type: ignore[no-any-return]


def constellation(modulation: str) -> NDArray[np.complex128]:
    """The point of each label. A label is a symbol's bits as a number, the first bit being the highest.

    In QAM the even bits choose the real part and the odd bits the imaginary part.

    >>> (constellation("16qam")[:4] * 10**0.5).round()
    array([1.+1.j, 1.+3.j, 3.+1.j, 3.+3.j])
    """
    name = modulation_name(modulation)
    if name == "bpsk":
        return np.array([1, -1], complex)
    if name == "8psk":
        return np.asarray(np.exp(0.25j * np.pi * np.array(_EIGHTHS_OF_A_TURN)).round(15), np.complex128)
    half = BITS_PER_SYMBOL[name] // 2
    levels = axis_levels(half)
    return np.ravel(levels.reshape([2, 1] * half) + 1j * levels.reshape([1, 2] * half))
