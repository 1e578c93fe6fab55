"""The LDPC codes of DVB-S2, without the outer BCH code."""

from fractions import Fraction

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import from_ones
from tanner.codes.standards.ldpc_tables import look_up

_GROUP = 360


def dvbs2(n: int, rate: Fraction) -> LDPCCode:
    """One of the 21 DVB-S2 codes. `rate` is the standard's label, which is nominal for some short frames."""
    name, addresses = look_up("dvbs2", n=n, rate=rate)
    k = _GROUP * len(addresses)
    m, offsets = n - k, np.arange(_GROUP)
    groups = np.repeat(np.arange(len(addresses)), [len(row) for row in addresses])
    checks = (np.concatenate(addresses)[:, None] + offsets * (m // _GROUP)) % m
    bits = groups[:, None] * _GROUP + offsets
    stairs = np.arange(m)
    rows = np.concatenate([checks.ravel(), stairs, stairs[1:]])
    columns = np.concatenate([bits.ravel(), k + stairs, k + stairs[:-1]])
    return LDPCCode(from_ones(rows, columns, (m, n)), message_positions=np.arange(k), name=name)
