"""The part of an LDPC code's graph that takes part in decoding."""

import numpy as np
import scipy.sparse

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Matrix
from tanner.geometry.checks import Checks
from tanner.simd import Array


class LiveGraph:
    """A parity bit that is not sent and lies in one check only is *idle*, and so is that check.

    They tell the other bits nothing, and at 5G's high rates they are most of the matrix.
    """

    def __init__(self, code: LDPCCode) -> None:
        h = code.parity_check
        is_loose = np.bincount(h.indices, minlength=h.shape[1]) == 1
        is_loose[np.concatenate([code.transmitted, code.known, code.message_positions])] = False
        is_idle_check = h @ is_loose.view(np.uint8) == 1
        self.h: Matrix = scipy.sparse.csr_array(h.multiply(~is_idle_check[:, None]))
        """The matrix, with the idle checks emptied."""
        self.h.eliminate_zeros()
        self._idle_checks = Checks(h[np.flatnonzero(is_idle_check)])
        self._is_idle_edge = is_loose[self._idle_checks.variables]
        self.idle_bits = self._idle_checks.variables[self._is_idle_edge]

    def completed(self, llr: Array) -> Array:
        """Posteriors of the live graph, with each idle bit's filled in from its check."""
        whole = llr.copy()
        messages = self._idle_checks.messages(llr[self._idle_checks.variables] / 2)
        whole[self.idle_bits] = 2 * messages[self._is_idle_edge].clip(
            -self._idle_checks.limit, self._idle_checks.limit
        )
        return whole
