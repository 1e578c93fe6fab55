"""The Shannon limit of each channel and modulation."""

import dataclasses
import math

import numpy as np
from scipy.optimize import brentq

from tanner.channels.constellations import BITS_PER_SYMBOL, modulation_name
from tanner.channels.noise import ebn0_of_sigma, modulation_of
from tanner.inputs import InputError, real_number
from tanner.thresholds.channels import SymmetricChannel, channel_of
from tanner.thresholds.finite_length import capacity_and_dispersion

_LEAST_RATE = 1e-4


@dataclasses.dataclass(frozen=True)
class ShannonLimit:
    """The most noise at which any code of a rate can be decoded."""

    noise: float
    """Sigma on each axis, for symbols of mean energy 1, or the probability of a flip or an erasure."""
    ebn0: float | None
    esn0: float | None
    """In dB, on the AWGN and Rayleigh channels."""


def _modulated_sigma(rate: float, channel: str, modulation: str) -> float:
    def excess(log_sigma: float) -> float:
        capacity = capacity_and_dispersion(channel, modulation, np.exp([log_sigma]))[0]
        return float(capacity[0]) - rate * BITS_PER_SYMBOL[modulation]

    return math.exp(brentq(excess, -12, 6, xtol=1e-10))


def shannon_limit(
    rate: float, channel: str | SymmetricChannel = "awgn", modulation: str = "bpsk"
) -> ShannonLimit:
    """The noise at which the capacity, with equally likely symbols of this modulation, equals `rate`.

    >>> limit = shannon_limit(1 / 2)
    >>> round(limit.noise, 6), round(limit.ebn0, 4)
    (0.978694, 0.1871)
    >>> round(shannon_limit(1 / 2, modulation="16qam").ebn0, 2)
    2.11
    """
    if not 0 < (rate := real_number("rate", rate)) < 1:
        raise InputError(f"the rate is {rate:.6g}, but must lie between 0 and 1 to have a Shannon limit")
    real_number("rate", rate, _LEAST_RATE, 1 - 1e-6)
    family, modulation = channel_of(channel), modulation_name(modulation)
    if modulation == "bpsk":
        noise = family.noise_at(1 - rate)
        if noise in family.noise_range:
            raise InputError(
                f"the channel's capacity does not pass the rate {rate:.6g} within its noise_range"
            )
        family.validate(noise)
    elif not family.is_built_in:
        raise InputError(f"a channel given by its LLRs carries bits, not {modulation}")
    else:
        modulation_of(family.name, modulation)
        noise = _modulated_sigma(rate, family.name, modulation)
    if not family.has_decibels:
        return ShannonLimit(noise, None, None)
    return ShannonLimit(
        noise, ebn0_of_sigma(noise, rate * BITS_PER_SYMBOL[modulation]), ebn0_of_sigma(noise, 1)
    )
