"""What the best code of a given length achieves: the normal approximation.

Polyanskiy, Poor and Verdú's approximation is k = nC - sqrt(nV) Q⁻¹(FER) + ½ log2 n, where C and V are the
mean and variance of the information density of one channel use. The erasure channel has no logarithmic term.
"""

from typing import Any

import numpy as np
import scipy.special
from numpy.typing import ArrayLike, NDArray

from tanner.channels.constellations import BITS_PER_SYMBOL, axis_levels, constellation, modulation_name
from tanner.channels.noise import noise_levels
from tanner.inputs import whole_number

_Floats = NDArray[np.float64]

# The integrands are analytic, so the trapezoid rule converges exponentially.
_STEP = 0.25
_NORMALS = np.arange(-8, 8 + _STEP, _STEP)
_LOG_POWERS = (-22.0, 4.0)
"""Beyond this range of ln |h|², Rayleigh fading has a probability below 1e-9."""


def _gaussian_moments(modulation: str, sigmas: _Floats) -> tuple[_Floats, _Floats]:
    """C and V of equally likely symbols, in bits."""
    bits = BITS_PER_SYMBOL[modulation]
    noise: NDArray[Any] = _NORMALS
    points: NDArray[Any]
    sent: NDArray[Any]
    density = np.exp(-0.5 * _NORMALS**2)
    if modulation == "8psk":
        points = constellation(modulation)
        axes, sent = 1, points[:1]  # By symmetry, all points are alike.
        noise, density = np.add.outer(noise, 1j * noise).ravel(), np.outer(density, density).ravel()
    else:
        # The two axes of a square constellation are independent.
        axes, points = (1, constellation(modulation)) if bits == 1 else (2, axis_levels(bits // 2) + 0j)
        sent = points
    weights = density / density.sum() / len(sent)
    gaps = np.subtract.outer(sent, points)[:, :, None]
    squares, projections = 0.5 * np.abs(gaps) ** 2, (gaps * noise.conj()).real
    means, variances = np.empty_like(sigmas), np.empty_like(sigmas)
    for i, sigma in enumerate(sigmas):
        loss = np.log2(np.exp(-squares / sigma**2 - projections / sigma).sum(axis=1))
        mean_loss = (weights * loss).sum()
        means[i], variances[i] = bits - axes * mean_loss, axes * (weights * (loss - mean_loss) ** 2).sum()
    return means, variances


def _rayleigh_moments(modulation: str, sigmas: _Floats) -> tuple[_Floats, _Floats]:
    """With a known gain for each symbol. All levels share one table over the faded signal-to-noise ratio."""
    log_snrs = -2 * np.log(sigmas)
    faded = np.arange(log_snrs.min() + _LOG_POWERS[0], log_snrs.max() + _LOG_POWERS[1], _STEP)
    given_mean, given_variance = _gaussian_moments(modulation, np.exp(-faded / 2))
    log_powers = faded - log_snrs[:, None]
    weights = np.exp(log_powers - np.exp(log_powers))
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ given_mean
    return means, (weights * (given_variance + (given_mean - means[:, None]) ** 2)).sum(axis=1)


def capacity_and_dispersion(channel: str, modulation: str, parameters: _Floats) -> tuple[_Floats, _Floats]:
    """C in bits and V in bits squared, per symbol, at each sigma or probability."""
    if channel == "bec":
        return 1 - parameters, parameters * (1 - parameters)
    if channel == "bsc":
        p, q = parameters, 1 - parameters
        spread = np.sqrt(p * q)
        deviation = scipy.special.xlogy(spread, q) - scipy.special.xlogy(spread, p)
        return 1 - (scipy.special.entr(p) + scipy.special.entr(q)) / np.log(2), (deviation / np.log(2)) ** 2
    return (_gaussian_moments if channel == "awgn" else _rayleigh_moments)(modulation, parameters)


def normal_approximation(
    n: int,
    k: int,
    *,
    channel: str = "awgn",
    modulation: str = "bpsk",
    ebn0: ArrayLike | None = None,
    esn0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    p: ArrayLike | None = None,
) -> _Floats:
    """Roughly the least frame error rate of any code that sends `n` bits for `k`, at each noise level.

    It is an approximation, not a bound, and a rough one below about n = 100.

    >>> normal_approximation(128, 64, ebn0=[2, 3]).round(5).tolist()
    [0.0069, 6e-05]
    """
    n = whole_number("n", n, 1)
    k = whole_number("k", k, 1, n)
    stated: dict[str, Any] = {"ebn0": ebn0, "esn0": esn0, "sigma": sigma, "p": p}
    kind = noise_levels(channel, k / n, modulation=modulation, **stated)[0].kind
    # One at a time, as a list of levels loses its repeats.
    levels = [
        noise_levels(channel, k / n, modulation=modulation, **{kind: level})[0]
        for level in np.ravel(np.asarray(stated[kind]))
    ]
    modulation = modulation_name(modulation)
    symbols = -(-n // BITS_PER_SYMBOL[modulation])
    parameters = np.array([level.parameter for level in levels])
    capacity, dispersion = capacity_and_dispersion(channel, modulation, parameters)
    margin = symbols * capacity - k + (0 if channel == "bec" else 0.5 * np.log2(symbols))
    rates: _Floats = scipy.special.ndtr(-margin / np.sqrt(symbols * np.maximum(dispersion, 1e-300)))
    return rates
