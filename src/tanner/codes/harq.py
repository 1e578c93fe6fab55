"""Hybrid ARQ: several transmissions of one mother codeword, for 5G, LTE or any other code."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.inputs import InputError, frames_of
from tanner.simd import Array, kernel

_Matched = LDPCCode | TurboCode


class Combined(NamedTuple):
    """A soft buffer. `code` sends each mother bit that has been received, once, and `llr` holds its sum."""

    code: _Matched
    llr: Array

    @property
    def mother_llr(self) -> Array:
        """The sums at every position of the mother codeword: 0 if never sent, and +∞ for fillers."""
        code = self.code
        length = code.parity_check.shape[1] if isinstance(code, LDPCCode) else code.mother_length
        mother = np.zeros((*self.llr.shape[:-1], length), self.llr.dtype)
        mother[..., code.transmitted] = self.llr
        mother[..., code.known] = np.inf
        return mother


def _sending(code: _Matched, transmitted: ArrayLike, name: str) -> _Matched:
    if isinstance(code, TurboCode):
        return code.sending(transmitted, name)
    message = code.message_positions if code.has_given_message_positions else None
    return LDPCCode(
        code.parity_check, transmitted=transmitted, known=code.known, message_positions=message, name=name
    )


def _check_kinds(codes: tuple[Any, ...]) -> None:
    if not codes:
        raise InputError("give at least one transmission")
    for code in codes:
        if not isinstance(code, _Matched):
            raise InputError(f"expected a code, not a {type(code).__name__}")


def retransmit(*codes: Code, name: str | None = None) -> _Matched:
    """The code that sends what each of `codes` sends, one after another. They must share a mother code.

    Its rate counts every transmission, so simulating it gives the error rate after the last of them.

    >>> import tanner
    >>> retransmit(tanner.code("nr:k=100,n=120"), tanner.code("nr:k=100,n=80,bg=2,rv=2")).rate
    0.5
    """
    _check_kinds(codes)
    matched = [code for code in codes if isinstance(code, _Matched)]
    first, *later = (_sending(code, [0], code.name) for code in matched)
    for mother in later:
        if mother.fingerprint != first.fingerprint:
            hint = "; in 5G, give both the same k and bg" if first.name.startswith("nr:") else ""
            raise InputError(f"{first.name} and {mother.name} have different mother codes{hint}")
    transmitted = np.concatenate([code.transmitted for code in matched])
    return _sending(first, transmitted, name or " then ".join(code.name for code in codes))


@functools.lru_cache(16)
def _soft_buffer(codes: tuple[Code, ...]) -> tuple[_Matched, list[Array]]:
    """The buffer's code, and for each transmission, the place in it of each bit."""
    whole = retransmit(*codes)
    received, place = np.unique(whole.transmitted, return_inverse=True)
    places = np.split(place.astype(np.uint32), np.cumsum([code.n for code in codes[:-1]], dtype=int))
    return _sending(whole, received, f"the soft buffer of {whole.name}"), places


@kernel
def _accumulate(places: Array, llr: Array, sums: Array) -> None:
    for frame in range(len(llr)):
        for bit in range(len(places)):
            sums[frame, places[bit]] += llr[frame, bit]


def combine(*transmissions: tuple[Code, ArrayLike]) -> Combined:
    """Add up the LLRs of several transmissions of the same messages, each given as a pair `(code, llr)`.

    The result is such a pair too: decode it, or combine it with the next transmission.

    >>> import tanner
    >>> first, second = tanner.code("nr:k=12,n=16"), tanner.code("nr:k=12,n=16,rv=3")
    >>> buffer = combine((first, np.ones(16)), (second, np.ones(16)))
    >>> buffer.mother_llr[:13]
    array([ 0.,  0.,  0.,  0.,  2.,  2.,  1.,  1.,  1.,  1.,  1.,  1., inf])
    >>> tanner.Decoder(buffer.code).decode(buffer.llr).message
    array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], dtype=uint8)
    """
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in transmissions):
        raise InputError("give each transmission as a pair, as in combine((first, llr), (second, more_llr))")
    codes = tuple(code for code, _ in transmissions)
    _check_kinds(codes)
    llrs = [frames_of(f"the llr of {code.name}", llr, code.n) for code, llr in transmissions]
    if len({llr.shape[:-1] for llr in llrs}) > 1:
        shapes = " and ".join(str(llr.shape) for llr in llrs)
        raise InputError(f"the transmissions must hold the same frames, but have shapes {shapes}")
    (code, places), dtype = _soft_buffer(codes), np.result_type(np.float32, *llrs)
    sums = np.zeros((*llrs[0].shape[:-1], code.n), np.float32 if dtype == np.float32 else np.float64)
    rows = sums.reshape(-1, code.n)
    for place, llr in zip(places, llrs, strict=True):
        _accumulate(place, np.ascontiguousarray(llr, sums.dtype).reshape(-1, len(place)), rows)
    if np.isnan(sums.max(initial=0)):
        has_nan = any(np.isnan(llr).any() for llr in llrs)
        cause = "holds NaN" if has_nan else "is certain that one bit is both 0 and 1"
        raise InputError(f"llr {cause}, first in frame {np.argwhere(np.isnan(rows))[0, 0]}")
    return Combined(code, sums)
