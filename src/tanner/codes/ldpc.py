"""A code given by a parity-check matrix."""

import functools
import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes import cycles, ldpc_encoder
from tanner.codes.base import Code
from tanner.codes.lifting import Lifting, Protograph, find_lifting
from tanner.codes.sparse import binary_matrix
from tanner.inputs import InputError, positions
from tanner.simd import Array


class LDPCCode(Code):
    """The code whose words meet every check of `h`, a dense or SciPy sparse matrix of zeros and ones.

    Rows may be dependent: k is the number of columns less the rank. The other arguments list columns.

    Args:
        punctured: Columns that are not sent.
        transmitted: In place of `punctured`, the column of each bit sent, in order. Repeats are allowed.
        known: Columns that are always 0, which the decoder knows: fillers, or shortened bits.
        message_positions: The columns that carry the message. By default tanner chooses them, at the
            front where it can.

    >>> code = LDPCCode([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]], punctured=[6])
    >>> code.n, code.k, code.message_positions
    (6, 4, array([0, 1, 2, 3]))
    >>> code.encode([1, 0, 0, 0])
    array([1, 0, 0, 0, 1, 1], dtype=uint8)
    """

    family = "ldpc"

    def __init__(
        self,
        h: Any,
        punctured: ArrayLike = (),
        *,
        transmitted: ArrayLike | None = None,
        known: ArrayLike = (),
        message_positions: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        self.parity_check = binary_matrix(h)
        checks, columns = self.parity_check.shape
        self.name = name or f"{checks} by {columns} matrix"
        self.known = positions("known", known, columns)
        punctured = positions("punctured", punctured, columns)
        if transmitted is None:
            transmitted = np.delete(np.arange(columns), np.concatenate([punctured, self.known]))
        elif len(punctured):
            raise InputError("give punctured or transmitted, not both")
        self.transmitted = positions("transmitted", transmitted, columns, repeats=True)
        self.n = len(self.transmitted)
        if self.n == 0:
            raise InputError("the code sends no bits: every column is punctured or known")
        self.sends_all_in_order = np.array_equal(self.transmitted, np.arange(columns))
        self.has_given_message_positions = message_positions is not None
        self._chosen_positions = None
        if message_positions is not None:
            self._chosen_positions = positions("message_positions", message_positions, columns)

    @functools.cached_property
    def _encoder(self) -> ldpc_encoder.Encoder:
        encoder = ldpc_encoder.build_encoder(self.parity_check, self.known, self._chosen_positions)
        if len(encoder.message_positions) == 0:
            raise InputError(f"{self.name} carries no message: its checks leave only the all-zero word")
        return encoder

    @functools.cached_property
    def message_positions(self) -> Array:
        """The column of each message bit."""
        return positions("message_positions", self._encoder.message_positions, self.parity_check.shape[1])

    @property
    def k(self) -> int:
        return len(self.message_positions)

    @property
    def punctured(self) -> Array:
        """The columns that are neither sent nor known."""
        return np.delete(
            np.arange(self.parity_check.shape[1]), np.concatenate([self.transmitted, self.known])
        )

    @functools.cached_property
    def lifting(self) -> Lifting | None:
        """The circulants of the matrix, if it is quasi-cyclic."""
        return find_lifting(self.parity_check)

    @property
    def protograph(self) -> Protograph | None:
        """The graph that a quasi-cyclic matrix is lifted from."""
        return self.lifting.protograph() if self.lifting else None

    @functools.cached_property
    def fingerprint(self) -> str:
        h, digest = self.parity_check, hashlib.sha256(b"ldpc")
        for part in (
            h.shape,
            h.indptr,
            h.indices,
            self.transmitted,
            np.sort(self.known),
            self.message_positions,
        ):
            digest.update(np.concatenate([[len(part)], part]).astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def codeword_words(self, messages: Array) -> Array:
        """Like `encode_words`, with a word for every column."""
        return ldpc_encoder.encode_words(self._encoder, messages, self.parity_check.shape[1])

    def encode_words(self, messages: Array) -> Array:
        words = self.codeword_words(messages)
        return words if self.sends_all_in_order else words.take(self.transmitted, axis=1)

    def describe(self) -> dict[str, object]:
        h = self.parity_check
        four_cycles = cycles.four_cycles(h)
        return {
            "code": self.name,
            "n": self.n,
            "k": self.k,
            "rate": self.rate,
            "checks": h.shape[0],
            "columns": h.shape[1],
            "rank": h.shape[1] - len(self.known) - self.k,
            "ones": h.nnz,
            "punctured": len(self.punctured),
            "known": len(self.known),
            "column_degrees": _census(np.bincount(h.indices, minlength=h.shape[1])),
            "row_degrees": _census(np.diff(h.indptr)),
            "circulant_size": self.lifting.z if self.lifting else None,
            "girth": 4 if four_cycles else cycles.girth(h),
            "four_cycles": four_cycles,
        }


def _census(degrees: Array) -> dict[int, int]:
    return {degree: int(count) for degree, count in enumerate(np.bincount(degrees)) if count}
