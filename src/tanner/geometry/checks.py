"""Hard and soft parity checks. An Ising bond is a soft check on two variables."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.sparse import MAX_SIDE, binary_matrix, from_ones
from tanner.geometry.parts import Jacobian, Part, log_2cosh, numbers
from tanner.inputs import InputError, positions, real_array, real_number
from tanner.simd import Array, compiled

DECODER_LIMIT = 31 * math.log(2)
"""Half of the LLR of 43 at which the sum-product decoder caps a message."""
HIGHEST_LIMIT = 300.0
_LARGEST_FIELD = 350.0  # exp(-2 * this) is still a normal number


class Checks(Part):
    """One parity check for each row of `h`: c_r = coupling · Π x_i, over the row's ones.

    Args:
        couplings: One for all rows, or one for each. The default, +∞, is a hard check: c_r is 0 where the
            check is met and -∞ elsewhere.
        limit: The size at which messages are clipped, as half an LLR, up to 300. By default the decoder's.

    >>> (2 * Checks([[1, 1, 1]]).messages(np.array([0.0, 7.5, 7.5]))).round(4)
    array([14.3069,  0.    ,  0.    ])
    """

    def __init__(self, h: Any, couplings: ArrayLike = math.inf, *, limit: float = DECODER_LIMIT) -> None:
        matrix = binary_matrix(h)
        self.starts, self.variables = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        given = numbers("couplings", couplings)
        if given.shape not in ((), (self.members,)):
            raise InputError(f"give one coupling, or one for each of the {self.members} checks")
        self.couplings = np.broadcast_to(given, self.members).copy()
        self.is_hard = bool(np.isinf(self.couplings).any())
        self.limit = real_number("limit", limit, 1, HIGHEST_LIMIT)

    def messages(self, fields: Array) -> Array:
        return parity_messages(self.starts, self.couplings, fields)

    def sweep(self, posterior: Array, xi: Array) -> None:
        _sweep(self.starts, self.variables, self.couplings, self.limit, posterior, xi)

    def log_gains(self, fields: Array) -> Array:
        # The logarithm of |Π tanh| keeps 1 - |Π tanh| accurate where a check is firmly violated.
        log_size = _log_tanh(self.couplings) + self.totals(_log_tanh(fields))
        is_violated = (self.totals(fields < 0) + (self.couplings < 0)) % 2 == 1
        with np.errstate(divide="ignore"):
            agreement = np.where(is_violated, np.log(-np.expm1(log_size)), np.log1p(np.exp(log_size)))
        gains: Array = log_mean_weight(self.couplings) + agreement
        return gains

    def jacobian(self, fields: Array) -> Jacobian:
        return _CheckJacobian(self, fields)

    def terms(self, members: Array, patterns: Array) -> Array:
        couplings = self.couplings[members, None]
        terms = np.where(np.bitwise_count(patterns) & 1, -couplings, couplings)
        return np.where(terms == np.inf, 0, terms)

    def totals(self, values: Array) -> Array:
        """The sum over each check's edges."""
        return np.bincount(self.owners, values, self.members)


class Bonds(Checks):
    """Ising bonds: c_r = couplings[r] · x_i x_j for each (i, j) in `pairs`.

    >>> Bonds([(0, 1)], 0.5).messages(np.array([np.inf, 0.0]))
    array([0. , 0.5])
    """

    def __init__(self, pairs: ArrayLike, couplings: ArrayLike) -> None:
        ends = scopes_of("pairs", pairs)
        if ends.shape[1] != 2:
            raise InputError(f"a bond joins two variables, not {ends.shape[1]}")
        rows = np.repeat(np.arange(len(ends)), 2)
        matrix = from_ones(rows, ends.ravel(), (len(ends), int(ends.max()) + 1))
        super().__init__(matrix, couplings, limit=HIGHEST_LIMIT)
        self.variables = ends.ravel()


def scopes_of(name: str, values: ArrayLike) -> Array:
    """`values` as rows of distinct variables."""
    given = real_array(name, values)
    if given.ndim != 2 or not given.size:
        raise InputError(f"{name} must be a list of equally long lists of variables")
    scopes = positions(name, given.ravel(), MAX_SIDE, repeats=True).reshape(given.shape).copy()
    if len(repeating := np.flatnonzero((np.diff(np.sort(scopes)) == 0).any(axis=1))):
        raise InputError(f"row {repeating[0]} of {name} names a variable twice")
    return scopes


def log_mean_weight(couplings: Array) -> Array:
    """log κ: the mean of exp c_r over all patterns is cosh(coupling), or 1/2 for a hard check."""
    return np.where(np.isinf(couplings), 0, log_2cosh(couplings)) - math.log(2)


def _log_tanh(x: Array) -> Array:
    """log |tanh x|."""
    with np.errstate(divide="ignore", over="ignore"):
        result: Array = -np.log1p(2 / np.expm1(2 * np.abs(x)))
    return result


def parity_messages(starts: Array, couplings: Array, fields: Array) -> Array:
    """artanh(tanh(coupling) · Π tanh(the check's other fields)), for every edge."""
    xi = np.zeros(len(fields))
    _sweep(starts, np.arange(len(fields)), couplings, HIGHEST_LIMIT, fields.astype(np.float64), xi)
    return xi


@compiled
def _tanh_and_doubt(field: float) -> tuple[float, float]:
    """tanh, and 1 - |tanh| without cancellation."""
    if abs(field) > _LARGEST_FIELD:
        return math.copysign(1.0, field), 0.0
    odds = math.exp(-2 * abs(field))
    share = 1 / (1 + odds)
    return math.copysign((1 - odds) * share, field), 2 * odds * share


@compiled
def _sweep(
    starts: Array, variables: Array, couplings: Array, limit: float, posterior: Array, xi: Array
) -> None:
    """A product of tanh carries its doubt, 1 - |product|, so that neither end of its range loses digits."""
    widest = 0
    for check in range(len(couplings)):
        widest = max(widest, starts[check + 1] - starts[check])
    notes = np.empty((widest, 5))
    for check in range(len(couplings)):
        first, degree = starts[check], starts[check + 1] - starts[check]
        product, doubt = _tanh_and_doubt(couplings[check])
        for j in range(degree):
            notes[j, 0] = posterior[np.uint64(variables[first + j])] - xi[first + j]
        for j in range(degree):
            t, q = _tanh_and_doubt(notes[j, 0])
            notes[j, 1], notes[j, 2], notes[j, 3], notes[j, 4] = t, q, product, doubt
            product, doubt = product * t, doubt + abs(product) * q
        product, doubt = 1.0, 0.0
        for j in range(degree - 1, -1, -1):
            others, others_doubt = notes[j, 3] * product, notes[j, 4] + abs(notes[j, 3]) * doubt
            new = math.copysign(min(0.5 * math.log(1 + 2 * abs(others) / others_doubt), limit), others)
            xi[first + j] = new
            posterior[np.uint64(variables[first + j])] = notes[j, 0] + new
            product, doubt = product * notes[j, 1], doubt + abs(product) * notes[j, 2]


@compiled
def leave_one_out(starts: Array, factors: Array, slopes: Array) -> tuple[Array, Array]:
    """For each entry, the product of the other factors of its list, and that product's slope."""
    products, derivatives = np.empty(len(factors)), np.empty(len(factors))
    for row in range(len(starts) - 1):
        product, derivative = 1.0, 0.0
        for edge in range(starts[row], starts[row + 1]):
            at = np.uint64(edge)
            products[at], derivatives[at] = product, derivative
            product, derivative = product * factors[at], derivative * factors[at] + product * slopes[at]
        product, derivative = 1.0, 0.0
        for edge in range(starts[row + 1] - 1, starts[row] - 1, -1):
            at = np.uint64(edge)
            derivatives[at] = derivatives[at] * product + products[at] * derivative
            products[at] *= product
            product, derivative = product * factors[at], derivative * factors[at] + product * slopes[at]
    return products, derivatives


class _CheckJacobian(Jacobian):
    """J[i, j] = τ cosh²(ξ_i) · sech²(a_j) · Π tanh(a_k), over the check's other edges k."""

    def __init__(self, checks: Checks, fields: Array) -> None:
        self._checks, self._tanh = checks, np.tanh(fields)
        self._out = np.tanh(checks.couplings)[checks.owners] * np.cosh(checks.messages(fields)) ** 2
        self._in = 4 * np.exp(-2 * log_2cosh(fields))

    def times(self, v: Array) -> Array:
        result: Array = self._out * leave_one_out(self._checks.starts, self._tanh, self._in * v)[1]
        return result

    def entries(self, rows: Array, columns: Array) -> Array:
        def over_the_others(values: Array) -> Array:
            totals: Array = self._checks.totals(values)[self._checks.owners[rows]]
            return totals - values[rows] - values[columns]  # type: ignore[no-any-return]

        is_zero = self._tanh == 0
        size = np.exp(over_the_others(np.log(np.abs(self._tanh) + is_zero))) * (over_the_others(is_zero) == 0)
        sign = 1 - 2 * (over_the_others(self._tanh < 0) % 2)
        result: Array = self._out[rows] * self._in[columns] * size * sign
        return result
