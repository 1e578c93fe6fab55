"""The LDPC codes of DVB-S2, without the outer BCH code."""

from fractions import Fraction

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import from_ones
from tanner.codes.standards.ldpc_tables import look_up
from tanner.inputs import whole_number

_GROUP = 360


def dvbs2(n: int, rate: Fraction, qm: int = 1) -> LDPCCode:
    """One of the 21 DVB-S2 codes. `rate` is the standard's label, which is nominal for some short frames.

    `qm` is the bits per symbol. From 3 (8-PSK) to 5 (32-APSK), the bits are sent through the bit interleaver.
    """
    name, addresses = look_up("dvbs2", n=n, rate=rate)
    k = _GROUP * len(addresses)
    m, offsets = n - k, np.arange(_GROUP)
    groups = np.repeat(np.arange(len(addresses)), [len(row) for row in addresses])
    checks = (np.concatenate(addresses)[:, None] + offsets * (m // _GROUP)) % m
    bits = groups[:, None] * _GROUP + offsets
    stairs = np.arange(m)
    rows = np.concatenate([checks.ravel(), stairs, stairs[1:]])
    columns = np.concatenate([bits.ravel(), k + stairs, k + stairs[:-1]])
    transmitted = np.arange(n)
    if whole_number("qm", qm, 1, 5) >= 3:
        backwards = qm == 3 and rate == Fraction(3, 5)
        transmitted = transmitted.reshape(qm, -1)[:: -1 if backwards else 1].T.ravel()
        name += f",qm={qm}"
    h = from_ones(rows, columns, (m, n))
    return LDPCCode(h, transmitted=transmitted, message_positions=np.arange(k), name=name)
