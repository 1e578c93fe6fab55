"""A model is a linear term plus partial models: p(x) ∝ exp(h·x + Σ c_r(x)), over x in {+1, -1}^N."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse
import scipy.special
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.decoders.decoder import as_llr
from tanner.decoders.mapping import reject_nan
from tanner.geometry.checks import DECODER_LIMIT, Checks
from tanner.geometry.constituent import Constituent
from tanner.geometry.parts import Part, UnavailableError, log_chances, log_partition, numbers
from tanner.geometry.patterns import MOST_BITS, means, sum_over_bits, totals_by_bit
from tanner.inputs import InputError, real_number
from tanner.simd import Array, compiled


class Exact(NamedTuple):
    """The true distribution of a small model."""

    log_z: float
    eta: Array
    """E[x_i]."""
    chances: Array
    """The probability of each pattern, with variable i in bit i of the index."""


class Model:
    """`h` holds half an LLR for each variable, and each part is a family of terms c_r.

    The members of all parts are numbered in order, and so are their edges. An infinite `h` is certain: Z and
    F then leave out that bit's infinite constant.

    >>> from tanner.geometry import Bonds
    >>> chain = Model([0.5, 0, 0], Bonds([(0, 1), (1, 2)], 1.0))
    >>> chain.exact().eta.round(3)
    array([0.462, 0.352, 0.268])
    """

    def __init__(self, h: ArrayLike, *parts: Part) -> None:
        self.h, self.parts = numbers("h", h), parts
        if self.h.ndim != 1:
            raise InputError(f"h must hold one number for each variable, but has shape {self.h.shape}")
        if not parts or not all(isinstance(part, Part) for part in parts):
            raise InputError("a model needs parts after h: Checks, Bonds, Tables or Constituent")
        self.variables = np.concatenate([part.variables for part in parts])
        if self.variables.max(initial=-1) >= len(self.h):
            raise InputError(f"a part names variable {self.variables.max()}, but h has only {len(self.h)}")
        self._indices = self.variables.astype(np.uint32)
        self.degrees = np.bincount(self.variables, minlength=len(self.h))
        self.starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        self.first_members = np.cumsum([0, *(part.members for part in parts)])
        self._edges = [slice(*ends) for ends in itertools.pairwise(self.starts[self.first_members])]
        self.limits = np.concatenate([np.full(len(part.variables), part.limit) for part in parts])

    @classmethod
    def of(
        cls, code: Code, llr: ArrayLike, *, coupling: float | None = None, limit: float = DECODER_LIMIT
    ) -> Self:
        """The posterior of one frame. Its variables are an LDPC code's columns, or a turbo code's message.

        Args:
            coupling: For an LDPC code, makes the checks soft, with this strength. For a turbo code,
                multiplies the LLRs of the parity and tail bits.
            limit: The size at which an LDPC code's messages are clipped, as half an LLR.

        >>> import tanner
        >>> Model.of(tanner.LDPCCode([[1, 1, 1]], punctured=[2]), [1, -3]).h
        array([ 0.5, -1.5,  0. ])
        """
        combined = combined_llr(code, llr)
        if coupling is not None:
            coupling = real_number("coupling", coupling, 1e-9)
        if isinstance(code, LDPCCode):
            return cls(combined / 2, Checks(code.parity_check, coupling or np.inf, limit=limit))
        assert isinstance(code, TurboCode)
        outputs = combined[code.trellis_positions] * (coupling or 1)
        outputs[:, : code.k, 0] = 0
        orders = np.arange(code.k), code.interleaver
        parts = (Constituent(code.trellis, *each) for each in zip(orders, outputs, strict=True))
        return cls(combined[code.message_positions] / 2, *parts)

    @property
    def members(self) -> int:
        """R, the number of terms c_r."""
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        return len(self.variables)

    @property
    def is_turbo(self) -> bool:
        """Whether there are just two parts, of one member each."""
        return [part.members for part in self.parts] == [1, 1]

    def spans(self) -> Iterator[tuple[Part, slice]]:
        """Each part, with its edges."""
        return zip(self.parts, self._edges, strict=True)

    def total(self, on_edges: Array) -> Array:
        """For each variable, the sum over its edges: θ, given ξ."""
        return _total(self._indices, np.ascontiguousarray(on_edges, np.float64), len(self.h))

    def others(self, on_edges: Array) -> Array:
        """For each edge, the sum over the other edges of its variable: ζ, given ξ."""
        return _others(self._indices, np.ascontiguousarray(on_edges, np.float64), len(self.h))

    def messages(self, fields: Array) -> Array:
        """Every member's answer to its fields h + ζ_r, before clipping."""
        return np.concatenate([part.messages(fields[edges]) for part, edges in self.spans()])

    def log_gains(self, fields: Array) -> Array:
        return np.concatenate([part.log_gains(fields[edges]) for part, edges in self.spans()])

    def by_member(self, on_edges: Array) -> scipy.sparse.csr_array[Any]:
        """Values on edges, as a sparse matrix with a row for each member and a column for each variable."""
        matrix = scipy.sparse.csr_array(
            (on_edges, self.variables, self.starts), (self.members, len(self.h)), copy=True
        )
        matrix.sort_indices()
        return matrix

    @functools.cached_property
    def owners(self) -> Array:
        """The member of each edge."""
        return np.repeat(np.arange(self.members), np.diff(self.starts))

    def terms(self, members: Array, variables: Array) -> Array:
        """The table of each member's c_r over its row of sorted `variables`, which include its scope."""
        count = variables.shape[1]
        tables, part_of = (
            np.empty((len(members), 1 << count)),
            self.first_members.searchsorted(members, "right") - 1,
        )
        places = self._places[np.repeat(members, count), variables.ravel()].reshape(variables.shape)
        bit_values = np.where(places > 0, 2.0 ** (places - 1), 0)
        patterns = sum_over_bits(bit_values[..., None] * np.arange(2)).astype(np.int64)
        for index in np.unique(part_of):
            rows = part_of == index
            tables[rows] = self.parts[index].terms(members[rows] - self.first_members[index], patterns[rows])
        return tables

    @functools.cached_property
    def _places(self) -> scipy.sparse.csr_array[Any]:
        """The place of each variable in each scope, counted from 1."""
        return self.by_member(np.arange(self.edges) - self.starts[self.owners] + 1)

    def exact(self) -> Exact:
        """By enumeration, for up to 20 variables."""
        if len(self.h) > MOST_BITS:
            raise UnavailableError(f"enumerating {len(self.h):,} variables is past the limit of {MOST_BITS}")
        weights, everything = sum_over_bits(log_chances(self.h)), np.arange(len(self.h))[None]
        for member in range(self.members):
            weights += self.terms(np.array([member]), everything)[0]
        if weights.max() == -np.inf:
            raise UnavailableError("the model forbids every pattern")
        log_z = scipy.special.logsumexp(weights) + log_partition(self.h, np.zeros(len(self.h))).sum()
        chances = scipy.special.softmax(weights)
        return Exact(float(log_z), means(chances), chances)

    def project(self, chances: ArrayLike) -> Array:
        """Theorem 1: the θ of the independent bits nearest to a distribution, which has the same marginals.

        `chances` lists the probability of each pattern, with variable i in bit i of the index.

        >>> from tanner.geometry import Bonds
        >>> pair = Model([0.5, 0], Bonds([(0, 1)], 1.0))
        >>> np.tanh(pair.h + pair.project(pair.exact().chances)).round(3)
        array([0.462, 0.352])
        """
        table = numbers("chances", chances)
        if (
            len(self.h) > MOST_BITS
            or table.shape != (1 << len(self.h),)
            or table.min() < 0
            or not table.any()
        ):
            raise InputError(
                f"chances must be 2**{len(self.h)} probabilities, for at most {MOST_BITS} variables"
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            zeros, ones = np.log(totals_by_bit(table)).T
            return np.where(np.isinf(self.h), 0, (zeros - ones) / 2 - self.h)


@compiled
def _total(variables: Array, on_edges: Array, count: int) -> Array:
    total = np.zeros(count)
    for edge in range(len(variables)):
        total[variables[edge]] += on_edges[edge]
    return total


@compiled
def _others(variables: Array, on_edges: Array, count: int) -> Array:
    total, others = _total(variables, on_edges, count), np.empty(len(variables))
    for edge in range(len(variables)):
        others[edge] = total[variables[edge]] - on_edges[edge]
    return others


def combined_llr(code: Code, llr: ArrayLike) -> Array:
    """One frame's float64 LLR for each column, or each position of a turbo code's mother codeword."""
    if not isinstance(code, LDPCCode | TurboCode):
        raise InputError(f"expected an LDPC or turbo code, not a {type(code).__name__}")
    rounded = as_llr(llr, code.n)
    if rounded.size != code.n:
        raise InputError(f"llr must be one frame of {code.n} values, but has shape {rounded.shape}")
    received = np.where(np.isinf(rounded), rounded, np.asarray(llr, np.float64)).ravel()
    length = code.parity_check.shape[1] if isinstance(code, LDPCCode) else code.mother_length
    combined = np.bincount(code.transmitted, received, length)
    with np.errstate(invalid="ignore"):
        combined[code.known] += np.inf
    reject_nan(received[None], combined[None])
    return combined
