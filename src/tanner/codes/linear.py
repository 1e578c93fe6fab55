"""Any code as a plain linear code on its columns: those of its matrix, or of its turbo mother codeword."""

import dataclasses
import functools

import numpy as np
import scipy.sparse

from tanner.codes import gf2
from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Matrix, from_ones
from tanner.codes.turbo import TurboCode
from tanner.inputs import InputError
from tanner.simd import Array


@dataclasses.dataclass(frozen=True, eq=False)
class LinearCode:
    """Two of these are equal when their codes have the same fingerprint."""

    code: LDPCCode | TurboCode
    columns: int
    known: Array

    @classmethod
    def of(cls, code: Code) -> LinearCode:
        if isinstance(code, LDPCCode):
            return cls(code, code.parity_check.shape[1], code.known)
        if isinstance(code, TurboCode):
            return cls(code, code.mother_length, code.known)
        raise InputError(f"expected a code, such as tanner.code(...) returns, not a {type(code).__name__}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinearCode) and other.code.fingerprint == self.code.fingerprint

    def __hash__(self) -> int:
        return hash(self.code.fingerprint)

    @functools.cached_property
    def parity_check(self) -> Matrix:
        return self.code.parity_check if isinstance(self.code, LDPCCode) else _turbo_checks(self.code)

    def generator(self) -> Array:
        """The dense matrix whose row i is the codeword of message bit i alone."""
        words = self.code.codeword_words(np.ascontiguousarray(gf2.identity(self.code.k).T))
        return gf2.unpack(words.T, self.code.k).T

    def column_llr(self, llr: Array) -> Array:
        """Rows of received LLRs as float64 LLRs of the columns: repeats add, and known bits are certain."""
        if self.code.sends_all_in_order and not len(self.known):
            return np.asarray(llr, np.float64)
        combined = np.zeros((len(llr), self.columns))
        combined[:, self.known] = np.inf
        with np.errstate(invalid="ignore", over="ignore"):
            np.add.at(combined, (slice(None), self.code.transmitted), llr)  # type: ignore[arg-type]
        return combined


def _turbo_checks(code: TurboCode) -> Matrix:
    """forward(D) x(D) = feedback(D) z(D) at each step, and only zeros enter the register during the tail."""
    trellis, steps = code.trellis, code.trellis_positions.shape[1]
    impulse, state = np.empty(steps, np.int64), 0
    for step in range(steps):
        state = trellis.next_state[state, int(step == 0)]
        impulse[step] = state >> trellis.memory - 1
    blocks = []
    for places in code.trellis_positions:
        for output, forward in enumerate(trellis.forward, 1):
            terms = [
                (np.arange(delay, steps), places[: max(steps - delay, 0), stream])
                for stream, polynomial in ((0, forward), (output, trellis.feedback))
                for delay in range(trellis.memory + 1)
                if polynomial >> trellis.memory - delay & 1
            ]
            rows, columns = map(np.concatenate, zip(*terms, strict=True))
            blocks.append(from_ones(rows, columns, (steps, code.mother_length)))
        for step in range(code.k, steps):
            columns = places[step - np.flatnonzero(impulse[: step + 1]), 0]
            blocks.append(from_ones(np.zeros_like(columns), columns, (1, code.mother_length)))
    return scipy.sparse.csr_array(scipy.sparse.vstack(blocks))
