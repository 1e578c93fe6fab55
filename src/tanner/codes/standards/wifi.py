"""The LDPC codes of IEEE 802.11n, which later Wi-Fi generations keep."""

from fractions import Fraction

import numpy as np

from tanner.codes.circulants import expand
from tanner.codes.ldpc import LDPCCode
from tanner.codes.standards.ldpc_tables import look_up

_BLOCK_COLUMNS = 24


def wifi(n: int, rate: Fraction) -> LDPCCode:
    """One of the 12 Wi-Fi codes. The message comes first."""
    name, shifts = look_up("wifi", n=n, rate=rate)
    h = expand(np.array(shifts), n // _BLOCK_COLUMNS)
    return LDPCCode(h, message_positions=np.arange(n - h.shape[0]), name=name)
