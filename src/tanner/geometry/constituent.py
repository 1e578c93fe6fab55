"""One encoder of a turbo code, as a partial model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tanner.codes.sparse import MAX_SIDE
from tanner.codes.trellis import Trellis
from tanner.geometry import bcjr
from tanner.geometry.checks import Checks
from tanner.geometry.parts import IMPOSSIBLE, Jacobian, Part, log_2cosh, numbers
from tanner.geometry.patterns import sum_over_bits
from tanner.inputs import InputError, positions, whole_number
from tanner.simd import Array

MOST_STEPS_AS_CHECKS = 256
_LEAST_SAFE = 1e-270  # weights under 1e-308 are lost, which must be far less than any that matters


class _Pass(NamedTuple):
    """What BCJR leaves, as logarithms unless `is_linear`."""

    alpha: Array
    beta: Array
    scales: Array
    extrinsic: Array
    is_linear: bool

    def log(self, weights: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(weights), bcjr.UNREACHABLE) if self.is_linear else weights


class Constituent(Part):
    """A recursive encoder: c = Σ (LLR / 2) · y(x), over its outputs y = ±1.

    Args:
        trellis: Such as a `TurboCode`'s.
        order: The variable that the encoder reads at each step.
        llr: The LLR of each output, indexed by [step, output], where output 0 is the input bit. With `memory`
            more steps than `order` has, the encoder is terminated.
        reach: Steps further apart count as uncorrelated in the covariance form of the error.

    >>> part = Constituent(Trellis.of(0o7, 0o5), [0, 1], [[0, 3.0], [0, 0]])
    >>> part.messages(np.zeros(2))
    array([1.5, 0. ])
    """

    def __init__(self, trellis: Trellis, order: ArrayLike, llr: ArrayLike, *, reach: int = 128) -> None:
        self.variables = positions("order", order, MAX_SIDE).copy()
        self._llr, k, outputs = numbers("llr", llr), len(self.variables), trellis.outputs.shape[2]
        if self._llr.shape not in ((k, outputs), (k + trellis.memory, outputs)):
            raise InputError(
                f"llr must have shape {(k, outputs)}, or {(k + trellis.memory, outputs)} with a tail,"
                f" not {self._llr.shape}"
            )
        self.starts, self.reach = np.array([0, k]), whole_number("reach", reach, 1)
        self.is_hard = bool(np.isinf(self._llr).any())
        self._trellis, self._branches = trellis, bcjr.Branches.of(trellis)
        self._log_coupling = sum_over_bits(_penalties(self._llr))
        self._coupling = np.exp(self._log_coupling)
        self._best_term = np.abs(self._llr[np.isfinite(self._llr)]).sum() / 2

    def _log_prior(self, fields: Array) -> Array:
        return _penalties(np.concatenate([2 * fields, np.zeros(len(self._llr) - len(fields))]))

    def _run(self, coupling: Array, prior: Array, is_linear: bool) -> _Pass:
        steps, states = len(coupling), self._trellis.states
        alpha, beta = np.empty((steps + 1, states)), np.empty((steps + 1, states))
        always, never = (1, 0) if is_linear else (0, bcjr.UNREACHABLE)
        alpha[0] = np.where(np.arange(states) == 0, always, never)
        beta[-1] = alpha[0] if steps > len(self.variables) else always
        done = _Pass(alpha, beta, np.empty(steps), np.empty((steps, 2)), is_linear)
        domain = bcjr.Probabilities() if is_linear else bcjr.Logarithms()
        bcjr.forward_backward(domain, self._branches, coupling, prior, *done[:4])
        return done

    def _pass(self, fields: Array) -> _Pass:
        """In probabilities where that is accurate, and otherwise in logarithms."""
        log_prior = self._log_prior(fields)
        if not self.is_hard and log_prior.min() > np.log(_LEAST_SAFE):
            prior = np.exp(log_prior)
            done = self._run(self._coupling, prior, True)
            zeros, ones = (done.extrinsic * prior).T
            with np.errstate(invalid="ignore"):
                unlikely = (np.minimum(zeros, ones) / (zeros + ones))[: len(fields)]
            if unlikely.min() * (zeros + ones).min() > _LEAST_SAFE:
                return done
        return self._run(self._log_coupling, log_prior, False)

    def messages(self, fields: Array) -> Array:
        return _messages(self._pass(fields), len(fields))

    def sweep(self, posterior: Array, xi: Array) -> None:
        fields = posterior[self.variables] - xi
        xi[:] = self.messages(fields).clip(-self.limit, self.limit)
        posterior[self.variables] = fields + xi

    def log_gains(self, fields: Array) -> Array:
        done = self._pass(fields)
        paths = done.log(done.scales).sum() + np.logaddexp.reduce(
            done.log(done.alpha[-1]) + done.log(done.beta[-1])
        )
        finite = fields[np.isfinite(fields)]
        return np.array([self._best_term + paths - (log_2cosh(finite) - np.abs(finite)).sum()])

    def jacobian(self, fields: Array) -> Jacobian:
        done, k, branches = self._pass(fields), len(fields), self._branches
        before = done.log(done.alpha[:k])[..., None]
        onward = self._log_coupling[:k, branches.labels] + done.log(done.beta[1 : k + 1])[:, branches.ends]
        prior = self._log_prior(fields)[:k, None]
        starts, inputs = branches.arriving[..., 0], branches.arriving[..., 1]
        given_end = np.empty(onward.shape)
        arriving = before + self._log_coupling[:k, branches.labels] + prior
        given_end[:, starts, inputs] = _share_of_two(arriving[:, starts, inputs])
        through = before + onward
        given_input = np.exp(through - through.max(axis=1, keepdims=True))
        decisions = np.where(fields + _messages(done, k) < 0, -1.0, 1.0)
        given_input /= given_input.sum(axis=1, keepdims=True)
        departures = np.array([1.0, -1.0]) - decisions[:, None]
        chances = np.stack([given_end, _share_of_two(onward + prior), given_input]).copy()
        return _Tangent(bcjr.Posterior(branches.ends, chances[0], chances[1], chances[2], departures))

    def _labels(self, inputs: Iterable[Array]) -> Iterator[Array]:
        """The label of each step, tail included, for arrays of input bits."""
        state, given = np.zeros((), np.int64), iter(inputs)
        for step in range(len(self._llr)):
            bits = next(given) if step < len(self.variables) else self._trellis.tail_input[state]
            yield self._branches.labels[state, bits]
            state = self._trellis.next_state[state, bits]

    def terms(self, members: Array, patterns: Array) -> Array:
        labels = self._labels(patterns >> step & 1 for step in range(len(self.variables)))
        total = np.full(patterns.shape, self._best_term)
        for coupling, label in zip(self._log_coupling, labels, strict=True):
            total += coupling[label]
        return total

    def as_checks(self) -> Part | None:
        k = len(self.variables)
        if k > MOST_STEPS_AS_CHECKS:
            return None
        labels = np.array(list(self._labels(np.eye(k, dtype=np.int64)))).astype(np.int64)
        depends = labels[:, None] >> np.arange(self._llr.shape[1])[:, None] & 1
        h = np.zeros((np.count_nonzero(self._llr), self.variables.max() + 1), np.uint8)
        h[:, self.variables] = depends[self._llr != 0]
        return Checks(h, self._llr[self._llr != 0] / 2)


def _penalties(llr: Array) -> Array:
    """The log weights of bit 0 and bit 1, with 0 for the more likely."""
    return np.stack([llr, -llr], axis=-1).clip(-IMPOSSIBLE, 0)


def _messages(done: _Pass, k: int) -> Array:
    zeros, ones = done.log(done.extrinsic[:k]).T
    messages: Array = (zeros - ones) / 2
    return messages


def _share_of_two(log_weights: Array) -> Array:
    with np.errstate(over="ignore"):
        shares: Array = 1 / (1 + np.exp(log_weights[..., ::-1] - log_weights))
    return shares


class _Tangent(Jacobian):
    def __init__(self, posterior: bcjr.Posterior) -> None:
        self._posterior = posterior

    def times(self, v: Array) -> Array:
        return bcjr.tangent(self._posterior, np.ascontiguousarray(v))

    def entries(self, rows: Array, columns: Array) -> Array:
        order, entries = np.lexsort((columns, rows)), np.empty(len(rows))
        entries[order] = bcjr.band_entries(self._posterior, rows[order], columns[order])
        return entries
