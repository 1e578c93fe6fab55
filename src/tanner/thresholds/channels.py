"""Binary symmetric channels, as families of LLR densities that worsen with one parameter."""

import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from tanner.inputs import InputError, one_of, real_number
from tanner.simd import Array
from tanner.thresholds.quadrature import adaptive_rule, fixed_rule

_WIDE = (0.5, 120)
"""The step and count of cells that hold all the entropy of any density."""
_TOLERANCE = 1e-4


def entropy_of(magnitudes: Array) -> Array:
    """The entropy in bits of a bit whose LLR has this finite magnitude."""
    wrong = np.exp(-magnitudes)
    return (np.log1p(wrong) + magnitudes * wrong / (1 + wrong)) / math.log(2)  # type: ignore[no-any-return]


@dataclasses.dataclass(frozen=True, eq=False)
class SymmetricChannel:
    """A family of channels, given by the distribution of the LLR when 0 is sent.

    The distribution must be symmetric, a(-L) = exp(-L) a(L), as that of a true LLR is, and the channel
    must get worse as `noise` grows.

    Args:
        density: `density(llr, noise)`, for an array of LLRs. It may have jumps.
        atoms: `atoms(noise)` gives the LLRs that have a probability of their own, and those probabilities.
            An LLR may be infinite.
        noise_range: The least and the most noise to try.

    >>> from tanner import shannon_limit
    >>> def erasures_and_flips(noise):
    ...     llr = np.log(0.99 / 0.01)
    ...     return [0, llr, -llr], [noise, 0.99 * (1 - noise), 0.01 * (1 - noise)]
    >>> channel = SymmetricChannel(atoms=erasures_and_flips, noise_range=(0, 1))
    >>> round(shannon_limit(0.5, channel).noise, 4)
    0.4561
    """

    density: Callable[[Array, float], ArrayLike] | None = None
    atoms: Callable[[float], tuple[ArrayLike, ArrayLike]] | None = None
    _: dataclasses.KW_ONLY
    noise_range: tuple[float, float]
    name: str = "custom"
    parameter: str = "noise"

    def __post_init__(self) -> None:
        if not all(each is None or callable(each) for each in (self.density, self.atoms)):
            raise InputError("a channel's density and atoms must be functions")
        if self.density is None and self.atoms is None:
            raise InputError("give the channel's density, its atoms, or both")
        if np.shape(self.noise_range) != (2,):
            raise InputError("noise_range must be the least noise and the most, as in (0.1, 10)")
        least, most = (real_number("each end of noise_range", end) for end in self.noise_range)
        if least >= most:
            raise InputError(f"noise_range must rise, but runs from {least:g} to {most:g}")

    @property
    def is_built_in(self) -> bool:
        return CHANNELS.get(self.name) is self

    @property
    def has_decibels(self) -> bool:
        return self.is_built_in and self.parameter == "sigma"

    def _signed_density(self, llr: Array, noise: float) -> Array:
        with np.errstate(all="ignore"):
            values = np.asarray(self.density(llr, noise) if self.density else 0 * llr, float)
        if values.shape != llr.shape or not (values >= 0).all():
            raise InputError(f"the density must be 0 or more at every LLR, but is not at noise {noise:g}")
        return values

    def magnitude_density(self, magnitudes: Array, noise: float) -> Array:
        return self._signed_density(magnitudes, noise) + self._signed_density(-magnitudes, noise)

    def _signed_atoms(self, noise: float) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            llrs, masses = (
                np.array(each, float, ndmin=1) for each in (self.atoms(noise) if self.atoms else ((), ()))
            )
        if llrs.shape != masses.shape or np.isnan(llrs).any() or not (masses >= 0).all():
            raise InputError(
                f"atoms must give LLRs and a probability for each, but does not at noise {noise:g}"
            )
        return llrs, masses

    def magnitudes(self, noise: float, step: float, cells: int) -> tuple[Array, Array]:
        """Magnitudes up to `step * cells` and their masses, which integrate what is smooth in each cell."""
        llrs, masses = self._signed_atoms(noise)
        kept = np.abs(llrs) < step * cells
        values, masses = np.abs(llrs[kept]), masses[kept]
        if self.density is None:
            return values, masses
        if self.is_built_in:
            nodes, weights = fixed_rule(step, cells)
            return nodes, weights * self.magnitude_density(nodes, noise)
        nodes, weights = adaptive_rule(lambda nodes: self.magnitude_density(nodes, noise), step, cells)
        return np.concatenate([values, nodes]), np.concatenate([masses, weights])

    def entropy(self, noise: float) -> float:
        """1 less the capacity, in bits."""
        values, masses = self.magnitudes(noise, *_WIDE)
        return float(masses @ entropy_of(values))

    def bhattacharyya(self, noise: float) -> float:
        values, masses = self.magnitudes(noise, *_WIDE)
        return float(masses @ (1 / np.cosh(values / 2)))

    def noise_at(self, value: float, measure: Callable[[float], float] | None = None) -> float:
        """The noise at which the entropy, or `measure`, has this value, or else the range's nearer end."""
        measure = functools.cache(measure or self.entropy)
        least, most = self.noise_range
        if measure(least) >= value or measure(most) <= value:
            return float(least if measure(least) >= value else most)
        while least > 0 and most > 4 * least:
            middle = math.sqrt(least * most)
            least, most = (middle, most) if measure(middle) < value else (least, middle)
        return float(brentq(lambda noise: measure(noise) - value, least, most, xtol=1e-15, rtol=1e-13))

    def validate(self, noise: float) -> None:
        """Refuse a distribution that is not that of an LLR."""
        if self.is_built_in:
            return
        llrs, masses = self._signed_atoms(noise)
        nodes, weights = adaptive_rule(lambda nodes: self.magnitude_density(nodes, noise), *_WIDE, tail=True)
        if abs((total := masses.sum() + weights.sum()) - 1) > _TOLERANCE:
            raise InputError(f"the channel's probabilities sum to {total:.6g} at noise {noise:g}, not to 1")
        signs = self._signed_density(nodes, noise) / np.maximum(self.magnitude_density(nodes, noise), 1e-300)
        soft = np.tanh(np.concatenate([llrs, nodes, -nodes]) / 2)
        masses = np.concatenate([masses, weights * signs, weights * (1 - signs)])
        if any(abs(masses @ (soft**power - soft ** (power + 1))) > _TOLERANCE for power in (1, 3, 9)):
            raise InputError(
                f"the channel is not symmetric at noise {noise:g}: an LLR's density has a(-L) = exp(-L) a(L)"
            )


def _gaussian(llr: Array, sigma: float) -> Array:
    return sigma / math.sqrt(8 * math.pi) * np.exp(-((llr * sigma - 2 / sigma) ** 2) / 8)


def _rayleigh(llr: Array, sigma: float) -> Array:
    """With a gain of mean square 1 that the receiver knows, the LLR is two-sided exponential."""
    root = math.sqrt(1 + 2 * sigma**2)
    return sigma**2 / (2 * root) * np.exp((llr - root * np.abs(llr)) / 2)


def _flips(p: float) -> tuple[ArrayLike, ArrayLike]:
    llr = math.log((1 - p) / p) if p else math.inf
    return [llr, -llr], [1 - p, p]


def _erasures(p: float) -> tuple[ArrayLike, ArrayLike]:
    return [0, math.inf], [p, 1 - p]


CHANNELS = {
    "awgn": SymmetricChannel(_gaussian, noise_range=(0.05, 1e3), name="awgn", parameter="sigma"),
    "rayleigh": SymmetricChannel(_rayleigh, noise_range=(1e-6, 1e3), name="rayleigh", parameter="sigma"),
    "bsc": SymmetricChannel(atoms=_flips, noise_range=(0, 0.5), name="bsc", parameter="p"),
    "bec": SymmetricChannel(atoms=_erasures, noise_range=(0, 1), name="bec", parameter="p"),
}
AWGN, BEC = CHANNELS["awgn"], CHANNELS["bec"]


def channel_of(channel: str | SymmetricChannel) -> SymmetricChannel:
    if not isinstance(channel, SymmetricChannel):
        return CHANNELS[one_of("channel", channel, CHANNELS)]
    least, most = map(channel.entropy, channel.noise_range)
    if least >= most:
        raise InputError(
            f"the channel must worsen as its noise grows, but its entropy goes from {least:.4g} to {most:.4g}"
        )
    channel.validate(channel.noise_at((least + most) / 2))
    return channel
