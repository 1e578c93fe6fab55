"""Plain BCJR on any trellis, for the sampled analysis of turbo codes. Each lane is a block of its own."""

import numpy as np

from tanner.codes.trellis import Trellis
from tanner.simd import Array, Vectors, fill, fma, kernel, peek

LANES = 16
LARGEST_LLR = 20.0
_FLOOR = 1e-18
"""Keeps state probabilities out of the subnormal range."""


def extrinsics(trellis: Trellis, llr: Array, *, ends_in_zero: bool = True) -> Array:
    """The extrinsic LLR of each input bit, by [step, lane], from float32 LLRs by [step, output, lane]."""
    steps, outputs, _ = llr.shape
    odds = np.exp(-np.clip(llr, -LARGEST_LLR, LARGEST_LLR)).reshape(-1, LANES)
    parities = trellis.outputs[..., 1:] @ (1 << np.arange(outputs - 1))
    alpha = np.empty(((steps + 1) * trellis.states, LANES), np.float32)
    alpha[: trellis.states] = np.eye(trellis.states, 1)
    beta = np.tile(alpha[: trellis.states] if ends_in_zero else np.ones_like(alpha[: trellis.states]), (2, 1))
    weights, result = np.ones((1 << outputs - 1, LANES), np.float32), np.empty((steps, LANES), np.float32)
    vectors = (Vectors(each, LANES) for each in (odds, alpha, beta, weights, result))
    _forward_backward(trellis.next_state, parities, outputs, *vectors)
    return -np.log(np.clip(result, np.exp(-LARGEST_LLR), np.exp(LARGEST_LLR), dtype=np.float32))  # type: ignore[no-any-return]


@kernel
def _weigh_parities(odds: Vectors, first: int, outputs: int, weights: Vectors) -> None:
    """The likelihood of each value of a step's parity bits, relative to all zeros."""
    for bit in range(outputs - 1):
        for lower in range(1 << bit):
            weights[lower + (1 << bit)] = weights[lower] * odds[first + 1 + bit]


@kernel
def _normalise(metrics: Vectors, first: int, states: int) -> None:
    total = metrics[first]
    for state in range(1, states):
        total += metrics[first + state]
    scale = 1 / total
    for state in range(states):
        metrics[first + state] = fma(metrics[first + state], scale, _FLOOR)


@kernel
def _forward_backward(
    next_state: Array,
    parities: Array,
    outputs: int,
    odds: Vectors,
    alpha: Vectors,
    beta: Vectors,
    weights: Vectors,
    result: Vectors,
) -> None:
    steps, states, zero = len(result.array), len(next_state), fill(odds[0], 0)
    for t in range(steps):
        _weigh_parities(odds, t * outputs, outputs, weights)
        now, later = t * states, (t + 1) * states
        for branch in range(0, 2 * states, 2):
            alpha[later + peek(next_state, branch)] = (
                alpha[now + branch // 2] * weights[peek(parities, branch)]
            )
        for branch in range(1, 2 * states, 2):
            weight = weights[peek(parities, branch)] * odds[t * outputs]
            alpha[later + peek(next_state, branch)] += alpha[now + branch // 2] * weight
        _normalise(alpha, later, states)
    later, now = 0, states
    for t in range(steps - 1, -1, -1):
        _weigh_parities(odds, t * outputs, outputs, weights)
        if_zero = if_one = zero
        for state in range(states):
            by_zero = beta[later + peek(next_state, 2 * state)] * weights[peek(parities, 2 * state)]
            by_one = beta[later + peek(next_state, 2 * state + 1)] * weights[peek(parities, 2 * state + 1)]
            beta[now + state] = fma(by_one, odds[t * outputs], by_zero)
            if_zero = fma(alpha[t * states + state], by_zero, if_zero)
            if_one = fma(alpha[t * states + state], by_one, if_one)
        result[t] = if_one / max(if_zero, 1e-37)
        _normalise(beta, now, states)
        later, now = now, later
