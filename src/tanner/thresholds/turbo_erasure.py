"""Exact density evolution of turbo codes on the erasure channel.

With the all-zero word, BCJR's forward metric is uniform on the set of states still possible. Each step's
erasures map set to set, so the sets form a finite Markov chain, and so do the backward ones.
"""

import functools
import itertools

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import brentq
from scipy.special import expit, logit

from tanner.codes.trellis import Trellis
from tanner.inputs import InputError
from tanner.simd import Array
from tanner.thresholds.curve import Curve
from tanner.thresholds.fixed_points import FixedPoint
from tanner.thresholds.turbo_model import TurboModel

_LOGITS = np.arange(14, -14.1, -0.35)
"""The curve is smooth in the logit of the erasure probability, and is solved at these."""
_MOST_SQUARINGS = 50


def _chain(start: Array, end: Array, allowed: Array, states: int) -> tuple[Array, Array]:
    """The sets reached from state 0, as flags, and the transition matrix of each pattern of erasures."""
    sets, moves = [frozenset([0])], []
    for number, current in enumerate(sets):
        for pattern, branches in enumerate(allowed):
            following = frozenset(end[branches & np.isin(start, [*current])].tolist())
            if following not in sets:
                sets.append(following)
            moves.append((pattern, number, sets.index(following)))
    transitions = np.zeros((len(allowed), len(sets), len(sets)))
    transitions[*np.transpose(moves)] = 1
    return np.array([[state in each for state in range(states)] for each in sets]), transitions


def _steady(transitions: Array) -> Array:
    """The distribution before each step of a period, long after starting from a known state."""
    cycle = functools.reduce(np.matmul, transitions)
    cycle = 0.9 * cycle + 0.1 * np.eye(len(cycle))
    for _ in range(_MOST_SQUARINGS):
        cycle, before = cycle @ cycle, cycle[0]
        cycle /= cycle.sum(1, keepdims=True)
        if (np.abs(cycle[0] - before) <= 1e-9 * before + 1e-25).all():
            break
    return np.array([*itertools.accumulate(transitions[:-1], np.matmul, initial=cycle[0])])


class _Constituent:
    def __init__(self, trellis: Trellis) -> None:
        bits = trellis.outputs.reshape(2 * trellis.states, -1).astype(bool)
        start, end = np.arange(len(bits)) // 2, trellis.next_state.ravel()
        self.patterns = np.array([*itertools.product([False, True], repeat=bits.shape[1])])
        allowed = np.asarray((bits <= self.patterns[:, None]).all(-1))
        before, self.forward = _chain(start, end, allowed, trellis.states)
        after, self.backward = _chain(end, start, allowed, trellis.states)
        # An output stays unknown if a branch on which it is 1 joins the two sets and fits the other outputs.
        fits_others = (bits <= self.patterns[:, None, None] | np.eye(bits.shape[1], dtype=bool)[:, None]).all(
            -1
        )
        is_unknown = np.einsum("fb,pob,gb->pofg", before[:, start], fits_others & bits.T, after[:, end])
        self.is_unknown = is_unknown.reshape(-1, len(before) * len(after)).T * 1.0

    def extrinsic(self, erasures: Array) -> Array:
        """The probability that each output stays unknown, given that it is erased, by [phase, output]."""
        chances = np.where(self.patterns, erasures[:, None], 1 - erasures[:, None]).prod(-1)
        before = _steady(np.tensordot(chances, self.forward, 1))
        after = _steady(np.tensordot(chances[::-1], self.backward, 1))[::-1]
        pairs = (before[:, :, None] * after[:, None]).reshape(len(chances), -1)
        return (chances[:, None] @ (pairs @ self.is_unknown).reshape(*chances.shape, -1))[:, 0]  # type: ignore[no-any-return]


_constituent = functools.cache(_Constituent)


def _decode(model: TurboModel, encoder: int, erased: Array, inputs: Array) -> Array:
    """`inputs` is the probability that neither the channel nor the other decoder gives the input bit."""
    inputs = np.full(len(erased), inputs.mean()) if encoder else inputs
    return _constituent(model.trellis).extrinsic(
        np.column_stack([inputs, erased[:, model.parity_streams(encoder)]])
    )


def iterate(model: TurboModel, x: float, p: float) -> Array:
    """One iteration, from the erasure probability x of decoder 2's messages.

    The result is indexed by [phase, stream], with decoder 2's new message as a last stream.
    """
    erased = model.shares @ p**model.repeats
    first = _decode(model, 0, erased, erased[:, 0] * x)
    second = _decode(model, 1, erased, erased[:, 0] * first[:, 0])
    return np.column_stack([first, second[:, 1:], second[:, 0]])


def transfer(model: TurboModel, x: float, p: float) -> list[float]:
    """The erasure probability of each decoder's messages, when x is that of those it receives."""
    erased = model.shares @ p**model.repeats
    return [_decode(model, encoder, erased, erased[:, 0] * x)[:, 0].mean() for encoder in range(2)]


def _noise_of(model: TurboModel, x: float, near: float = 0.5) -> float:
    """The channel's erasure probability at which x is a fixed point."""

    @functools.cache
    def growth(p: float) -> float:
        return float(logit(np.clip(iterate(model, x, p)[:, -1].mean(), 1e-100, 1 - 1e-15)) - logit(x))

    for reach in 0.03, 1:
        low, high = max(near - reach, 0), min(near + reach, 1)
        if growth(low) < 0 < growth(high):
            return float(brentq(growth, low, high, xtol=1e-11))
    raise InputError("the ensemble has no threshold: its puncturing stalls the decoder even without noise")


def erasure_stability_limit(model: TurboModel) -> float:
    """On any channel, success is stable while the Bhattacharyya parameter is below this."""
    for x in 1 - 1e-6, 0.99, 0.9, 0.7, 0.5, 0.3, 0.1:
        if iterate(model, x, 0)[:, -1].mean() >= x:
            _noise_of(model, x)
    return _noise_of(model, 1e-10)


class TurboCurve(Curve):
    """Splines through exact fixed points."""

    def __init__(self, model: TurboModel) -> None:
        self.model = model
        noises, gexits = [0.9], []
        for x in expit(_LOGITS):
            noises.append(p := _noise_of(model, x, noises[-1]))
            unknown = iterate(model, x, p)[:, :-1]
            unknown[:, 0] *= x
            gexits.append(self._weighted(unknown, p))
        self.samples = np.array([_LOGITS, noises[1:], gexits])[:, ::-1]
        self.fit(self.samples)

    def _weighted(self, unknown: Array | float, p: float) -> float:
        """The GEXIT function, from the probability that the rest of the word leaves each bit unknown."""
        model = self.model
        slopes = model.shares @ (model.repeats * p ** np.maximum(model.repeats - 1, 0))
        return float(model.rate * (slopes * unknown).sum(1).mean())

    def fit(self, samples: Array) -> None:
        logits, noises, gexits = samples
        self._noise, self._gexit = (make_interp_spline(logits, each, 7) for each in (noises, gexits))
        self._area = make_interp_spline(logits, gexits * self._noise.derivative()(logits), 7).antiderivative()
        self._offset = self.trial_entropy(self.beyond(noises[-1])) - self._area(logits[-1])
        self.scan = [self.at(x) for x in expit(np.linspace(logits[-1], logits[0], 281))]

    def at(self, entropy: float) -> FixedPoint:
        return FixedPoint(entropy, float(self._noise(logit(entropy))), np.empty(0))

    def beyond(self, noise: float) -> FixedPoint:
        """There the decoders learn nothing, so each bit received removes one bit of entropy."""
        return FixedPoint(1, noise, np.empty(0))

    def trial_entropy(self, point: FixedPoint) -> float:
        if point.entropy == 1:
            received = (self.model.shares @ (1 - point.noise**self.model.repeats)).sum(1).mean()
            return float(self.model.rate * (1 - received))
        return float(self._offset + self._area(logit(point.entropy)))

    def gexit(self, point: FixedPoint) -> tuple[float, float]:
        if point.entropy == 1:
            return self._weighted(1, point.noise), 1.0
        return float(self._gexit(logit(point.entropy))), 1.0

    def stability_limit(self) -> float:
        return erasure_stability_limit(self.model)
