"""AFF3CT's .qc format: `columns rows Z`, the shifts, and perhaps a flag per block column, 1 if sent."""

from pathlib import Path

import numpy as np

from tanner.codes.circulants import expand
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import MAX_SIDE, check_size
from tanner.formats.text import Tokens, read_text


def read_qc(path: Path) -> LDPCCode:
    tokens = Tokens(read_text(path))
    columns, rows, z = tokens.take(3, "the numbers of columns and rows, and Z", 1, MAX_SIDE).tolist()
    check_size(rows * z, columns * z)
    base = tokens.take(rows * columns, "the shifts", -1, 2**31).reshape(rows, columns)
    sent = tokens.take(columns, "the flags of the columns sent", 0, 1) if tokens.left else np.ones(columns)
    tokens.finish("the flags of the columns sent")
    return LDPCCode(expand(base, z), np.flatnonzero(np.repeat(sent == 0, z)), name=path.name)
