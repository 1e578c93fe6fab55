"""The exact posterior of a code's bits."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.codes.linear import LinearCode
from tanner.decoders.decoder import signed_frames
from tanner.decoders.mapping import reject_nan
from tanner.exact.reach import MAX_SECONDS
from tanner.exact.solver import Solver
from tanner.simd import Array


@dataclasses.dataclass(frozen=True, eq=False)
class Posterior:
    """What the received word says about the sent one. Every array has the input's leading axes."""

    llr: Array
    """Of each column (LDPC) or message bit (turbo), as float64. Its sign is the bitwise MAP decision."""
    entropy: Array
    """H(X | Y = y) of the whole codeword, in bits."""
    log_partition: Array
    """ln Σ_x Π_j P(x_j | y_j), over the codewords x and the n bits sent. It is finite for infinite LLRs."""

    @property
    def magnetisation(self) -> Array:
        """The mean of each spin (-1)^x, which is tanh(llr / 2)."""
        return np.asarray(np.tanh(self.llr / 2))


def received_frames(code: LinearCode, llr: ArrayLike) -> tuple[tuple[int, ...], Array, Array]:
    """The leading axes of a user's LLRs, their rows as float64, and the LLRs that they give the columns."""
    frames = signed_frames(llr, code.code.n)
    received = frames.reshape(-1, code.code.n).astype(np.float64, copy=False)
    columns = code.column_llr(received)
    reject_nan(received, columns)
    return frames.shape[:-1], received, columns


def reported(code: LinearCode, llr: Array) -> Array:
    """The columns that BP's soft output has."""
    return llr if code.code.family == "ldpc" else llr[:, code.code.message_positions]


def posterior(
    code: Code, llr: ArrayLike, *, method: str | None = None, max_seconds: float = MAX_SECONDS
) -> Posterior:
    """The exact bitwise MAP LLRs, entropy and log partition function, for LLRs of shape (..., n).

    Args:
        method: `enumeration`, `trellis` or `elimination` (for LLRs that are all 0 or infinite). By default
            each frame gets the cheapest.
        max_seconds: Raise `OutOfReach`, before any decoding, if a frame is estimated to take longer.

    >>> import tanner
    >>> exact = tanner.posterior(tanner.LDPCCode([[1, 1, 1]]), [1, 2, -0.5])
    >>> exact.llr.round(4), exact.entropy.round(4)
    (array([0.6225, 1.7727, 0.2353]), np.float64(1.5147))
    """
    linear = LinearCode.of(code)
    leading, received, columns = received_frames(linear, llr)
    found = Solver(linear, method, max_seconds).marginals(columns)
    agreement = np.where(columns[:, linear.code.transmitted] < 0, -received, received)
    log_partition = found.log_weight - np.logaddexp(0, -agreement).sum(axis=1)
    parts = reported(linear, found.llr), found.entropy, log_partition
    return Posterior(*(part.reshape(leading + part.shape[1:])[()] for part in parts))
