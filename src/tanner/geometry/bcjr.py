"""BCJR in float64, and its tangent. A branch is a state and an input bit."""

import math
from typing import Self

import numpy as np

from tanner.codes.trellis import Trellis
from tanner.simd import Array, Struct, compiled, kernel

UNREACHABLE = -1e30


class Branches(Struct):
    ends: Array
    """Indexed by [state, input], as are the labels."""
    labels: Array
    """The outputs, with output j in bit j."""
    arriving: Array
    """Indexed by [state, 0 or 1]: the start, the input and the label of each branch into a state."""

    @classmethod
    def of(cls, trellis: Trellis) -> Self:
        labels = trellis.outputs @ (1 << np.arange(trellis.outputs.shape[2]))
        by_end = np.argsort(trellis.next_state.ravel(), kind="stable").reshape(-1, 2)
        arriving = np.stack([by_end // 2, by_end % 2, labels.ravel()[by_end]], axis=2)
        return cls(*(table.astype(np.uint64) for table in (trellis.next_state, labels, arriving)))


class Probabilities(Struct):
    """Quick, but only for LLRs up to several hundred."""

    zero: float = 0.0

    def plus(self, a: float, b: float) -> float:
        return a + b

    def times(self, a: float, b: float) -> float:
        return a * b

    def inverse(self, a: float) -> float:
        return 1 / a


class Logarithms(Probabilities):
    zero: float = 4 * UNREACHABLE

    def plus(self, a: float, b: float) -> float:
        gap = abs(a - b)
        return max(a, b) + (math.log(1 + math.exp(-gap)) if gap < 40 else 0.0)

    def times(self, a: float, b: float) -> float:
        return a + b

    def inverse(self, a: float) -> float:
        return -a


@kernel
def forward_backward(
    domain: Probabilities,
    branches: Branches,
    coupling: Array,
    prior: Array,
    alpha: Array,
    beta: Array,
    scales: Array,
    extrinsic: Array,
) -> None:
    """From `alpha[0]` and `beta[-1]`. A branch weighs `coupling[step, label]` times `prior[step, input]`.

    Each row of `alpha` and `beta` is scaled to a largest weight of 1, and `scales` holds alpha's divisors.
    `extrinsic[step, input]` is the total weight of the paths through an input, without its prior.
    """
    steps, states, arriving = len(coupling), alpha.shape[1], branches.arriving
    for k in range(steps):
        largest = domain.zero
        for state in range(states):
            a = domain.times(coupling[k, arriving[state, 0, 2]], prior[k, arriving[state, 0, 1]])
            b = domain.times(coupling[k, arriving[state, 1, 2]], prior[k, arriving[state, 1, 1]])
            weight = domain.plus(
                domain.times(alpha[k, arriving[state, 0, 0]], a),
                domain.times(alpha[k, arriving[state, 1, 0]], b),
            )
            alpha[k + 1, state], largest = weight, max(largest, weight)
        scales[k], factor = largest, domain.inverse(largest)
        for state in range(states):
            alpha[k + 1, state] = domain.times(alpha[k + 1, state], factor)
    for k in range(steps - 1, -1, -1):
        largest = zeros = ones = domain.zero
        for state in range(states):
            a = domain.times(coupling[k, branches.labels[state, 0]], beta[k + 1, branches.ends[state, 0]])
            b = domain.times(coupling[k, branches.labels[state, 1]], beta[k + 1, branches.ends[state, 1]])
            zeros = domain.plus(zeros, domain.times(alpha[k, state], a))
            ones = domain.plus(ones, domain.times(alpha[k, state], b))
            weight = domain.plus(domain.times(a, prior[k, 0]), domain.times(b, prior[k, 1]))
            beta[k, state], largest = weight, max(largest, weight)
        extrinsic[k, 0], extrinsic[k, 1], factor = zeros, ones, domain.inverse(largest)
        for state in range(states):
            beta[k, state] = domain.times(beta[k, state], factor)


class Posterior(Struct):
    """The chance of each branch, indexed by [step, state, input], under three conditions."""

    ends: Array
    given_end: Array
    given_start: Array
    given_input: Array
    departures: Array
    """x - x̂ for each [step, input]. Leaving out the hard decision x̂ keeps confident bits accurate."""


@compiled
def tangent(posterior: Posterior, v: Array) -> Array:
    """J v: how the mean of Σ v_j x_j, over the other steps, depends on each step's input."""
    steps, states, _ = posterior.given_end.shape
    ends, before = posterior.ends, np.zeros((steps + 1, states))
    for k in range(steps):
        for x in range(2):
            z = v[k] * posterior.departures[k, x]
            for state in range(states):
                before[k + 1, ends[state, x]] += posterior.given_end[k, state, x] * (before[k, state] + z)
    after, earlier, out = np.zeros(states), np.zeros(states), np.empty(steps)
    for k in range(steps - 1, -1, -1):
        z0, z1 = v[k] * posterior.departures[k, 0], v[k] * posterior.departures[k, 1]
        given_zero = given_one = 0.0
        for state in range(states):
            a, b = after[ends[state, 0]], after[ends[state, 1]]
            given_zero += posterior.given_input[k, state, 0] * (before[k, state] + a)
            given_one += posterior.given_input[k, state, 1] * (before[k, state] + b)
            chances = posterior.given_start
            earlier[state] = chances[k, state, 0] * (a + z0) + chances[k, state, 1] * (b + z1)
        for state in range(states):
            after[state] = earlier[state]
        out[k] = (given_zero - given_one) / 2
    return out


@compiled
def band_entries(posterior: Posterior, rows: Array, columns: Array) -> Array:
    """J[row, column] for pairs in sorted order, by pushing the effect of a row's input down the trellis."""
    states, ends = posterior.given_end.shape[1], posterior.ends
    effect, out = np.zeros((2, states)), np.empty(len(rows))
    step = 0
    for pair in range(len(rows)):
        row, column = rows[pair], columns[pair]
        if pair == 0 or row != rows[pair - 1]:
            step = row
        while step < column:
            now, following = step & 1, ~step & 1
            for state in range(states):
                effect[following, state] = 0
            for state in range(states):
                for x in range(2):
                    if step == row:
                        flow = (0.5 - x) * posterior.given_input[step, state, x]
                    else:
                        flow = effect[now, state] * posterior.given_start[step, state, x]
                    effect[following, ends[state, x]] += flow
            step += 1
        total = 0.0
        for state in range(states):
            for x in range(2):
                flow = effect[step & 1, state] * posterior.given_start[step, state, x]
                total += flow * posterior.departures[step, x]
        out[pair] = total
    return out
