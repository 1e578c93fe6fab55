"""The fixed point of density evolution whose messages have a given entropy.

Forward density evolution crawls near a threshold. Holding the entropy fixed and solving for the noise
does not, and it also finds the unstable fixed points.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from tanner.simd import Array
from tanner.thresholds.iteration import Evolver

_MEMORY = 10
_MOST_STEPS = 300
_STEPS_BEFORE_RESTART = 25
_MOST_RESTARTS = 3
_STEPS_BEFORE_CAPPING = 6
_LARGEST_PUSH = 0.5
_OVERSHOOT = 0.3
_NEAR = 0.5
"""Extrapolation waits until the residual is this small."""
_USABLE = 1e-3


class FixedPoint(NamedTuple):
    entropy: float
    noise: float
    state: Array
    scale: float = 0.0
    """The change in noise that adds 1 to the logit of an iteration's entropy. 0 if not yet measured."""
    residual: float = 0.0
    """How far from fixed the point is, as a share of its entropy."""
    is_capped: bool = False
    """No fixed point has this entropy below the most noise that was tried."""


class _Anderson:
    """Extrapolates an iteration from the combination of recent steps that best cancels its residual."""

    def __init__(self, size: int) -> None:
        self.outputs, self.residuals = np.empty((2, _MEMORY, size))
        self.products = np.empty((_MEMORY, _MEMORY))
        self.seen = 0

    def extrapolate(self, output: Array, residual: Array) -> Array:
        slot, self.seen = self.seen % _MEMORY, self.seen + 1
        used = min(self.seen, _MEMORY)
        self.outputs[slot], self.residuals[slot] = output, residual
        self.products[slot, :used] = self.products[:used, slot] = self.residuals[:used] @ residual
        products = self.products[:used, :used].copy()
        products.flat[:: used + 1] *= 1 + 1e-10
        weights = np.linalg.solve(products, np.ones(used))
        return weights / weights.sum() @ self.outputs[:used]


def plausible(evolver: Evolver, guess: Array, fallback: Array) -> Array:
    """An extrapolated state, with the rows that are clearly no densities replaced."""
    entropies = guess @ evolver.lattice.entropy
    return np.where(((entropies >= 0) & (entropies <= 1))[:, None], guess, fallback)


def _rescaled(evolver: Evolver, state: Array, entropy: float) -> tuple[Array, float]:
    """The state mixed with perfect messages so as to have this entropy, and its shortfall, like a logit."""
    factor = entropy / max(evolver.entropy(state), 1e-6 * entropy)
    rows = np.where(evolver.success.to_checks, factor, 1.0)
    if factor > 1:
        # No message may get worse than an erasure.
        rows = np.minimum(rows, 1 / np.clip(state @ evolver.lattice.entropy, 1e-300, 1))
    state = state * rows[:, None]
    state[:, -1] += 1 - rows
    return state, math.log(factor) / max(1 - entropy, 1e-6)


def _measure_scale(evolver: Evolver, state: Array, noise: float, entropy: float) -> float:
    """Over two iterations, as the noise on a bit of degree 1 takes that long to reach the others."""
    least, most = evolver.channel.noise_range
    nudge = 1e-3 * min(noise - least or most, most - least) * (1 if noise - least < most - noise else -1)
    shortfalls = []
    for each in noise + nudge, noise:
        once = _rescaled(evolver, evolver.step(state, each), entropy)[0]
        shortfalls.append(_rescaled(evolver, evolver.step(once, each), entropy)[1])
    # Far from a fixed point the response can be near 0, so the channel's own sets a floor.
    own = [
        logit(np.clip(evolver.channel_entropy(each), 1e-300, 1 - 1e-15)) for each in (noise + nudge, noise)
    ]
    return abs(nudge) / float(
        np.nanmax([abs(shortfalls[1] - shortfalls[0]), 0.1 * abs(own[1] - own[0]), 1e-6])
    )


@np.errstate(over="ignore", invalid="ignore")
def solve(evolver: Evolver, guess: FixedPoint, ceiling: float, tolerance: float) -> FixedPoint:
    """The fixed point with the entropy of `guess`.

    As in the power method, each iteration is rescaled to that entropy. The noise moves until no
    rescaling is needed.
    """
    entropy, floor = guess.entropy, evolver.channel.noise_range[0]
    state, noise = _rescaled(evolver, guess.state, entropy)[0], min(guess.noise, ceiling)
    scale = guess.scale or _measure_scale(evolver, state, noise, entropy)
    best = none = FixedPoint(entropy, ceiling, state, scale, math.inf, is_capped=True)
    importance = evolver.weights + 0.1 * evolver.graph.checks.received / evolver.graph.checks.received.sum()
    sizes = np.where(evolver.success.to_checks, entropy, 1)
    metric = (np.sqrt(importance) / sizes)[:, None] * evolver.lattice.bhattacharyya
    history, stalled, too_good, restarts = _Anderson(state.size + 1), 0, 0, 0
    last_push = 0.0
    for _ in range(_MOST_STEPS):
        following, shortfall = _rescaled(evolver, evolver.step(state, noise), entropy)
        is_capped = noise == ceiling and shortfall > 0
        is_pinned = is_capped or (noise == floor and shortfall < 0)
        push = 0.0 if is_pinned else max(-_LARGEST_PUSH, min(shortfall, _LARGEST_PUSH))
        residual = np.append((following - state) * metric, push)
        size, stalled = math.sqrt(residual @ residual), stalled + 1
        too_good = too_good + 1 if is_capped and shortfall > 0.05 else 0
        if is_capped and (size < max(tolerance, 0.1 * shortfall) or too_good == _STEPS_BEFORE_CAPPING):
            return none
        if push * last_push < -(_OVERSHOOT**2):
            scale, history.seen = scale / 2, 0
        last_push = push
        least = floor + (noise - floor) / 2 * (noise - floor > 1e-6 * (ceiling - floor))
        moved = max(least, min(noise + scale * push, ceiling))
        if size < best.residual:
            best, stalled = FixedPoint(entropy, moved, following, scale, size), 0
        if size < tolerance:
            return best
        if not size < max(1e3 * best.residual, 10) or stalled == _STEPS_BEFORE_RESTART:
            if (restarts := restarts + 1) > _MOST_RESTARTS:
                break
            state, noise, scale, history.seen, stalled = best.state, best.noise, scale / 2, 0, 0
        elif size > _NEAR or moved != noise + scale * push:
            state, noise, history.seen = following, moved, 0
        else:
            mixed = history.extrapolate(np.append(following, moved), residual)
            state, reach = (
                plausible(evolver, mixed[:-1].reshape(state.shape), following),
                _LARGEST_PUSH * scale,
            )
            noise = (
                moved
                if is_pinned
                else max(least, moved - reach, min(float(mixed[-1]), ceiling, moved + reach))
            )
    return best if best.residual < _USABLE else none
