"""The optimal decoders."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.codes.linear import LinearCode
from tanner.decoders.result import Decoded
from tanner.exact.posterior import received_frames, reported
from tanner.exact.reach import MAX_SECONDS
from tanner.exact.solver import Solver
from tanner.inputs import one_of
from tanner.simd import Array

ALGORITHMS = ("map", "ml")


@dataclasses.dataclass(frozen=True)
class ExactSettings:
    algorithm: str


class ExactDecoder:
    """An optimal decoder, for short codes or for erasures. Threads can share one.

    Args:
        algorithm: `map` decides each bit by its exact posterior, which gives the least bit error rate.
            `ml` returns a most likely codeword, which gives the least frame error rate.
        method: As for `posterior`.
        max_seconds: As for `posterior`.

    A frame has converged if its decisions form a codeword and no message bit is tied. With `soft=True`, `ml`
    gives each bit the log ratio of the likeliest codewords with a 0 and with a 1.

    >>> import tanner
    >>> code = tanner.LDPCCode([[1, 1, 1]])
    >>> [ExactDecoder(code, algorithm).decode([1, 1.1, -0.9]).codeword for algorithm in ("map", "ml")]
    [array([0, 0, 1], dtype=uint8), array([0, 0, 0], dtype=uint8)]
    """

    thread_safe = True

    def __init__(
        self,
        code: Code,
        algorithm: str = "map",
        *,
        method: str | None = None,
        max_seconds: float = MAX_SECONDS,
    ) -> None:
        self._solver = Solver(LinearCode.of(code), method, max_seconds)
        self.code = code
        self.settings = ExactSettings(one_of("algorithm", algorithm, ALGORITHMS))

    def seconds_per_frame(self, erasures: bool = False) -> float:
        """An estimate, for soft LLRs or for erasures. Raises `OutOfReach` if it is past the limit."""
        return self._solver.method(erasures).seconds

    def decode(self, llr: ArrayLike, soft: bool = False) -> Decoded:
        """Decode LLRs, log P(0)/P(1), of shape (..., n). With `soft`, also return the posterior LLRs."""
        linear = self._solver.code
        leading, received, columns = received_frames(linear, llr)
        positions = linear.code.message_positions
        if self.settings.algorithm == "ml":
            # With 16 spare bits, repeats of one LLR add up exactly, so the BSC's ties stay ties.
            rounded = (received.view(np.int64) & -(1 << 16)).view(np.float64)
            words, posteriors = self._solver.best_words(linear.column_llr(rounded))
            converged: Array = np.ones(len(words), np.bool_)
        else:
            posteriors = self._solver.marginals(columns).llr
            words = (posteriors < 0).view(np.uint8)
            converged = (linear.parity_check @ words.T & 1).sum(axis=0) == 0
        return Decoded(
            np.ascontiguousarray(words[:, positions]),
            converged & posteriors[:, positions].all(axis=1),
            np.zeros(len(words), np.int32),
            words if self.code.family == "ldpc" else None,
            reported(linear, posteriors) if soft else None,
        ).reshaped(leading)

    def __repr__(self) -> str:
        return f"ExactDecoder({self.code!r}, {self.settings.algorithm!r})"
