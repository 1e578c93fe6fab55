"""The turbo code of 3GPP TS 36.212: encoding (5.1.3.2) and rate matching (5.1.4.1) of one code block."""

import functools
from pathlib import Path

import numpy as np

from tanner.codes.interleavers import qpp_interleaver, standard_length
from tanner.codes.turbo import MAX_SENT, TurboCode
from tanner.inputs import whole_number
from tanner.simd import Array

_COLUMNS = 32
_COLUMN_ORDER = np.array([int(f"{column:05b}"[::-1], 2) for column in range(_COLUMNS)])
_DUMMY = -1


@functools.cache
def qpp_table() -> dict[int, tuple[int, int]]:
    """(f1, f2) for each of the 188 sizes."""
    rows = np.loadtxt(Path(__file__).with_name("lte_qpp.txt"), int, encoding="utf-8").tolist()
    return {k: (f1, f2) for k, f1, f2 in rows}


def _circular_buffer(k: int) -> Array:
    """The mother position at each place of the buffer. Stream j is every third position from j."""
    streams = np.arange(3 * (k + 4)).reshape(-1, 3).T
    padded = np.pad(streams, [(0, 0), (-(k + 4) % _COLUMNS, 0)], constant_values=_DUMMY)
    padded[2] = np.roll(padded[2], -1)
    x, z, z2 = padded.reshape(3, -1, _COLUMNS)[:, :, _COLUMN_ORDER].transpose(0, 2, 1).reshape(3, -1)
    return np.concatenate([x, np.column_stack([z, z2]).ravel()])


def rate_matching(k: int, n: int, rv: int, ncb: int | None = None) -> Array:
    """The mother position of each of the `n` bits that redundancy version `rv` sends."""
    buffer = _circular_buffer(k)
    rows = len(buffer) // (3 * _COLUMNS)
    buffer = buffer[:ncb]
    start = rows * (2 * -(-len(buffer) // (8 * rows)) * rv + 2)
    turned = np.roll(buffer, -start)
    return np.resize(turned[turned != _DUMMY], n)


def lte(k: int, n: int | None = None, rv: int | None = None, ncb: int | None = None) -> TurboCode:
    """The LTE code with `k` message bits, which include any CRC.

    With `k` alone, the 3k + 12 bits of the streams d0, d1 and d2 are sent in turn. Any other argument turns
    on rate matching: `n` bits (E) from redundancy version `rv`, out of a buffer limited to `ncb` places.

    >>> lte(40), lte(40, n=60, rv=2)
    (<TurboCode lte:k=40: n=132, k=40>, <TurboCode lte:k=40,n=60,rv=2: n=60, k=40>)
    """
    k = standard_length("LTE", k, qpp_table())
    mother = TurboCode(qpp_interleaver(k, *qpp_table()[k]), 0o13, 0o15, name=f"lte:k={k}")
    if n is None and rv is None and ncb is None:
        return mother
    n = mother.n if n is None else whole_number("n", n, 1, MAX_SENT)
    rv = whole_number("rv", rv or 0, 0, 3)
    limit = "" if ncb is None else f",ncb={whole_number('ncb', ncb, k)}"
    return mother.sending(rate_matching(k, n, rv, ncb and int(ncb)), f"lte:k={k},n={n},rv={rv}{limit}")
