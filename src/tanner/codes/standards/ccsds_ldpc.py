"""The CCSDS LDPC codes: AR4JA for telemetry, and the short code for telecommand."""

from fractions import Fraction

import numpy as np

from tanner.codes.circulant_encoder import CirculantCode
from tanner.codes.circulants import lift
from tanner.codes.ldpc import LDPCCode
from tanner.codes.standards.ldpc_tables import Table, look_up


def _from_circulants(name: str, table: Table, k: int, punctured_blocks: int) -> LDPCCode:
    rows = np.repeat(np.arange(len(table)), [len(row) // 2 for row in table])
    columns, shifts = np.concatenate(table).reshape(-1, 2).T
    width = int(columns.max()) + 1
    z = k // (width - len(table))
    h = lift(rows, columns, shifts, z, (len(table), width))
    punctured = np.arange((width - punctured_blocks) * z, width * z)
    return CirculantCode(h, z, punctured, name)


def ar4ja(k: int, rate: Fraction) -> LDPCCode:
    """One of the 9 AR4JA codes. The message comes first, and the last M = 4Z columns are not sent."""
    return _from_circulants(*look_up("ar4ja", k=k, rate=rate), k, punctured_blocks=4)


def ccsds_tc(n: int = 128) -> LDPCCode:
    """The telecommand code of rate 1/2. The message comes first."""
    return _from_circulants(*look_up("ccsds-tc", n=n), n // 2, punctured_blocks=0)
