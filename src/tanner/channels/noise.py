"""The channels by name, and the ways to state their noise."""

import dataclasses
import hashlib
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tanner.channels import binary
from tanner.channels.constellations import BITS_PER_SYMBOL, DEMAPPERS, modulation_name
from tanner.channels.modems import modem
from tanner.channels.modulated import Modulated
from tanner.inputs import InputError, one_of, real_array, real_number

MAX_LEVELS = 1000
_DECIBELS = ("ebn0", "esn0")
_GAUSSIAN_RANGES = {"ebn0": (-100.0, 100.0), "esn0": (-100.0, 100.0), "sigma": (1e-6, 1e6)}


class _Family(NamedTuple):
    model: type[binary.BinaryChannel]
    ranges: dict[str, tuple[float, float]]


CHANNELS = {
    "awgn": _Family(binary.Gaussian, _GAUSSIAN_RANGES),
    "rayleigh": _Family(binary.Rayleigh, _GAUSSIAN_RANGES),
    "bsc": _Family(binary.Symmetric, {"p": (0.0, 0.5)}),
    "bec": _Family(binary.Erasure, {"p": (0.0, 1.0)}),
}


def sigma_of_ebn0(ebn0: float, rate: float) -> float:
    """The noise deviation on each axis, for symbols of mean energy 1: σ² = 1 / (2 R Eb/N0).

    R is in message bits per symbol: the code's rate times the bits per symbol. R = 1 converts Es/N0.
    """
    return math.sqrt(1 / (2 * rate * 10 ** (ebn0 / 10)))


def ebn0_of_sigma(sigma: float, rate: float) -> float:
    return -10 * math.log10(2 * rate * sigma**2)


@dataclasses.dataclass(frozen=True)
class Noise:
    """One noise level of a channel, as the user stated it, for a code of this rate."""

    channel: str
    kind: str
    level: float
    rate: float
    modulation: str = "bpsk"
    demapper: str = "exact"

    @property
    def bits_per_symbol(self) -> int:
        return BITS_PER_SYMBOL[self.modulation]

    @property
    def parameter(self) -> float:
        """Sigma, or the probability of a flip or an erasure. Larger is always noisier."""
        if self.kind in _DECIBELS:
            return sigma_of_ebn0(self.level, self.rate * self.bits_per_symbol if self.kind == "ebn0" else 1)
        return self.level

    def model(self) -> binary.Channel:
        if self.modulation == "bpsk":
            return CHANNELS[self.channel].model.at(self.parameter)
        return Modulated(
            modem(self.modulation, self.demapper), self.channel == "rayleigh", 1 / self.parameter
        )

    def key(self, seed: int) -> int:
        """The 64 bits from which this level's messages and noise are drawn."""
        return int.from_bytes(hashlib.sha256(f"{seed} {self.level!r}".encode()).digest()[:8])


def _rounded(kind: str, level: float) -> float:
    """So that 1 + 7 * 0.1, and 1.7 in float32, are 1.7. Adding 0.0 turns -0.0 into 0.0."""
    return (round(level, 5) if kind in _DECIBELS else float(f"{level:.6g}")) + 0.0


def modulation_of(channel: str, modulation: str, demapper: str = "exact") -> tuple[str, str]:
    """The modulation and demapper by their usual names, checked against the channel."""
    modulation, demapper = modulation_name(modulation), one_of("demapper", demapper, DEMAPPERS)
    if modulation != "bpsk" and "sigma" not in CHANNELS[one_of("channel", channel, CHANNELS)].ranges:
        raise InputError(f"the {channel} channel carries bits, not {modulation}: use awgn or rayleigh")
    # With one bit on each axis the two demappers are the same.
    return modulation, demapper if BITS_PER_SYMBOL[modulation] > 2 else "exact"


def noise_levels(
    channel: str,
    rate: float,
    *,
    modulation: str = "bpsk",
    demapper: str = "exact",
    **stated: ArrayLike | None,
) -> list[Noise]:
    """The distinct levels in the one keyword, of `ebn0`, `esn0`, `sigma` and `p`, that is not None."""
    ranges = CHANNELS[one_of("channel", channel, CHANNELS)].ranges
    modulation, demapper = modulation_of(channel, modulation, demapper)
    given = {kind: values for kind, values in stated.items() if values is not None}
    if len(given) != 1 or not given.keys() <= ranges.keys():
        wanted = ("one of " if len(ranges) > 1 else "") + ", ".join(ranges)
        found = f", not as {' and '.join(given)}" if given else ""
        raise InputError(f"give the noise of the {channel} channel as {wanted}{found}")
    ((kind, values),) = given.items()
    levels = np.atleast_1d(real_array(kind, values))
    if levels.ndim != 1 or not 1 <= len(levels) <= MAX_LEVELS:
        raise InputError(f"{kind} must be a number or a list of 1 to {MAX_LEVELS} numbers")
    rounded = [real_number(kind, _rounded(kind, level), *ranges[kind]) for level in levels.tolist()]
    return [Noise(channel, kind, level, rate, modulation, demapper) for level in dict.fromkeys(rounded)]
