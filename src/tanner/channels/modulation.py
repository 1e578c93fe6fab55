"""Modulating bits and demapping samples of your own, with the arithmetic of the simulation."""

import numpy as np
from numpy.typing import ArrayLike

from tanner.channels.constellations import DEMAPPERS, modulation_name
from tanner.channels.modems import MOST_BITS, Modem, modem
from tanner.channels.noise import sigma_of_ebn0
from tanner.channels.random import LANES
from tanner.inputs import InputError, bit_frames, one_of, real_array, real_number
from tanner.simd import Array, fill, interleave, kernel, load_part, on_stack, store, store_part, to_bits
from tanner.simd.reshape import transposed

_PAIRS = 2 * LANES
_LARGEST_SCORE = 1e36  # sums and differences of these stay finite in float32


@kernel
def _modulate(modem: Modem, bits: Array, samples: Array) -> None:
    rows = on_stack(modem.row, MOST_BITS)
    for group in range(-(-len(bits) // modem.span)):
        modem.read_bits(bits, group * modem.span, len(bits) - group * modem.span, rows)
        real, imaginary = modem.point(rows)
        first, second = interleave(real, imaginary)
        at = group * _PAIRS
        store_part(samples, at, first, len(samples) - at)
        store_part(samples, at + LANES, second, len(samples) - at - LANES)


@kernel
def _demap(modem: Modem, samples: Array, powers: Array, precision: float, llr: Array) -> bool:
    """`samples` holds h* y as pairs, and `powers` |h|² or nothing. False if a score would not be finite."""
    rows = on_stack(modem.row, MOST_BITS)
    for group in range(-(-len(llr) // modem.span)):
        matched = load_part(samples, group * _PAIRS, _PAIRS, len(samples) - group * _PAIRS) * precision
        store(rows.array, 0, transposed(matched, LANES, 2))
        power = fill(rows[0], precision)
        if len(powers):
            power *= load_part(powers, group * LANES, LANES, len(powers) - group * LANES)
        if to_bits(~(abs(matched) < _LARGEST_SCORE)) | to_bits(~(power < _LARGEST_SCORE)):
            return False
        modem.demap(rows[0], rows[1], power, rows)
        modem.write_llr(rows, llr, group * modem.span, len(llr) - group * modem.span)
    return True


def modulate(bits: ArrayLike, modulation: str) -> Array:
    """The symbols, of mean energy 1, that carry the bits along the last axis.

    `modulation` is `bpsk`, `qpsk`, `8psk`, `16qam`, `64qam` or `256qam`. BPSK gives float32, and the others
    complex64.

    >>> (modulate([0, 0, 0, 0, 1, 0, 1, 1], "16qam") * 10**0.5).round()
    array([ 1.+1.j, -3.+3.j], dtype=complex64)
    """
    chosen = modem(modulation_name(modulation))
    bits = np.atleast_1d(real_array("bits", bits))
    bits = bit_frames("bits", bits, bits.shape[-1])
    count, spare = divmod(bits.shape[-1], chosen.bits)
    if spare:
        raise InputError(
            f"{modulation} takes {chosen.bits} bits per symbol, but a frame has {bits.shape[-1]}: "
            f"add {chosen.bits - spare} bits of padding"
        )
    if chosen.bits == 1:
        return 1 - 2 * bits.astype(np.float32)
    symbols = np.empty((*bits.shape[:-1], count), np.complex64)
    _modulate(chosen, bits.ravel(), symbols.ravel().view(np.float32))
    return symbols


def _complex_array(name: str, values: ArrayLike) -> Array:
    try:
        return np.asarray(values).astype(np.complex64, order="C", casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise InputError(f"{name} must be a rectangular array of real or complex numbers") from None


def _per_symbol(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(
            f"{name} has shape {values.shape}, which does not fit samples of shape {shape}"
        ) from None


def _deviation(sigma: ArrayLike | None, esn0: float | None) -> Array:
    if sigma is None and esn0 is not None:
        return np.array(sigma_of_ebn0(real_number("esn0", esn0, -100, 100), 1))
    if sigma is None or esn0 is not None:
        raise InputError("give the noise as one of sigma, esn0")
    deviation = real_array("sigma", sigma).astype(np.float64)
    if not (np.isfinite(deviation) & (deviation > 0)).all():
        raise InputError("sigma must be positive and finite")
    return deviation


def demap(
    received: ArrayLike,
    modulation: str,
    *,
    sigma: ArrayLike | None = None,
    esn0: float | None = None,
    gain: ArrayLike | None = None,
    demapper: str = "exact",
) -> Array:
    """The float32 LLRs, log P(0)/P(1), of the bits in `received = gain * symbols + noise`.

    The last axis grows by the bits per symbol, and the result goes into a decoder as it is.

    Args:
        modulation: `bpsk`, `qpsk`, `8psk`, `16qam`, `64qam` or `256qam`.
        sigma: The noise deviation on each axis, so that N0 = 2σ². It may differ from symbol to symbol.
        esn0: In place of `sigma`: 1/N0 in dB, which is Es/N0 where the gain is 1.
        gain: The channel's real or complex gain, for all symbols or for each. By default 1.
        demapper: `exact`, or `max-log`, which counts only the nearest point with a 0 and with a 1.

    >>> demap([0.3 - 1j], "16qam", sigma=0.25).round(1)
    array([  3.1, -13.9,   3.4,  -3.7], dtype=float32)
    """
    chosen = modem(modulation_name(modulation), one_of("demapper", demapper, DEMAPPERS))
    deviation, powers = _deviation(sigma, esn0), np.empty(0, np.float32)
    with np.errstate(all="ignore"):
        samples = np.atleast_1d(_complex_array("received", received))
        if gain is None and deviation.ndim == 0:
            precision = float(deviation**-2)
        else:
            gains = _per_symbol("gain", _complex_array("gain", 1 if gain is None else gain), samples.shape)
            inverse = _per_symbol("sigma", (1 / deviation).astype(np.float32), samples.shape)
            gains = gains * inverse
            samples, powers, precision = samples * inverse * gains.conj(), gains.real**2 + gains.imag**2, 1.0
    llr = np.empty((*samples.shape[:-1], samples.shape[-1] * chosen.bits), np.float32)
    if not _demap(chosen, samples.ravel().view(np.float32), powers.ravel(), precision, llr.ravel()):
        raise InputError("a sample or gain is NaN, infinite or too large for this noise")
    return llr
