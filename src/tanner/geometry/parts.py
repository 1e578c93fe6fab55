"""What the analysis asks of a family of partial models.

Bit 0 is x = +1, and every field is half an LLR. Member r of a family is the distribution
p_r(x) ∝ exp(c_r(x) + a·x) over the variables of its scope, where a = h + ζ_r are its *fields*. An *edge* is a
member and one variable of its scope. Arrays over edges list them member by member.
"""

import abc
import functools

import numpy as np
from numpy.typing import ArrayLike

from tanner.inputs import InputError, real_array
from tanner.simd import Array

IMPOSSIBLE = 1e7
"""Stands for an infinite penalty, so that certainties which contradict each other give no NaN."""
LOUDEST = 1e4
"""The message that stands for certainty, from a part that works in logarithms."""


class UnavailableError(InputError):
    """A quantity that does not exist here, or that is out of reach. The message says why."""


class Jacobian(abc.ABC):
    """J_r = ∂ξ_r/∂ζ_r of every member of a family: a block-diagonal matrix over its edges."""

    @abc.abstractmethod
    def times(self, v: Array) -> Array: ...

    @abc.abstractmethod
    def entries(self, rows: Array, columns: Array) -> Array:
        """The entries at these pairs of edges. A pair belongs to one member, and its row is the smaller."""


class Part(abc.ABC):
    """A family of terms c_r, each of which can be marginalised."""

    starts: Array
    """The first edge of each member, and then the number of edges."""
    variables: Array
    """The variable of each edge."""
    is_hard: bool
    """Whether some c_r is -∞ somewhere."""
    limit: float = LOUDEST
    """The iteration clips messages to this size."""
    reach: int = 2**31
    """Edges of a member that lie further apart than this count as uncorrelated."""

    @property
    def members(self) -> int:
        return len(self.starts) - 1

    @functools.cached_property
    def owners(self) -> Array:
        """The member of each edge."""
        return np.repeat(np.arange(self.members), np.diff(self.starts))

    @abc.abstractmethod
    def messages(self, fields: Array) -> Array:
        """ξ_r = π(p_r) - ζ_r: what each member's m-projection adds to its fields."""

    @abc.abstractmethod
    def sweep(self, posterior: Array, xi: Array) -> None:
        """Renew the members' messages in turn, and keep `posterior` = h + θ in step, both in place."""

    @abc.abstractmethod
    def log_gains(self, fields: Array) -> Array:
        """log E[exp c_r] for each member, over independent bits with these fields."""

    @abc.abstractmethod
    def jacobian(self, fields: Array) -> Jacobian: ...

    @abc.abstractmethod
    def terms(self, members: Array, patterns: Array) -> Array:
        """c_r, for a row of patterns per member. Bit j of a pattern is the j-th variable of the scope."""

    def as_checks(self) -> Part | None:
        """A family of one member, written as a sum of parity checks, if that is of moderate size."""
        return None


def log_chances(fields: Array) -> Array:
    """log P(bit 0) and log P(bit 1) along a new last axis."""
    penalties: Array = np.logaddexp(0, fields[..., None] * np.array([-2.0, 2.0]))
    return -penalties.clip(max=IMPOSSIBLE)


def log_2cosh(x: Array) -> Array:
    result: Array = np.abs(x) + np.log1p(np.exp(-2 * np.abs(x)))
    return result


def log_partition(h: Array, shift: Array) -> Array:
    """log 2cosh(h + shift), less the infinite constant |h| where a bit is certain."""
    return np.where(np.isinf(h), np.sign(h) * shift, log_2cosh(h + shift))


def numbers(name: str, values: ArrayLike) -> Array:
    """A float64 copy of `values`, which may be infinite."""
    array = real_array(name, values).astype(np.float64)
    if np.isnan(array).any():
        raise InputError(f"{name} holds NaN, first at position {np.isnan(array).argmax()}")
    return array
