"""Density evolution of turbo codes by sampling: a population of messages stands for their density."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tanner.simd import Array
from tanner.thresholds import sampling
from tanner.thresholds.bcjr import LANES, extrinsics
from tanner.thresholds.channels import SymmetricChannel
from tanner.thresholds.turbo_model import TurboModel

_STEPS = 4096
_MARGIN = 192
"""The ends of a block, where the state is known, are left out."""
_SCAN_LOGITS = np.arange(2.5, -4.6, -0.5)
_PROPORTIONAL_GAIN, _INTEGRAL_GAIN = 0.25, 0.1
_BATCH = 10


class Population:
    """The extrinsic LLRs that each decoder gave last."""

    def __init__(self, model: TurboModel, channel: SymmetricChannel, seed: int) -> None:
        self.model, self.channel, self.rng = model, channel, np.random.default_rng(seed)
        self.first = self.second = self.passed = np.zeros(_STEPS * LANES, np.float32)
        self._shares = model.shares[np.arange(_STEPS + 2 * _MARGIN) % len(model.shares), :, None]

    def observe(self, noise: float) -> Array:
        """Fresh channel LLRs, by [step, stream, lane]."""
        shape = (*self._shares.shape[:2], LANES)
        values = sampling.quantiles(self.channel, noise)
        return sampling.received(values, self.model.repeats, self._shares, shape, self.rng)

    def decode(self, encoder: int, observed: Array, inputs: Array) -> Array:
        llr = np.concatenate([inputs[:, None], observed[:, self.model.parity_streams(encoder)]], 1)
        return extrinsics(self.model.trellis, llr)[_MARGIN:-_MARGIN].ravel()

    def shuffled(self, values: Array) -> Array:
        return sampling.drawn(values, (len(self._shares), LANES), self.rng)

    def with_systematic(self, extrinsic: Array, observed: Array) -> Array:
        return extrinsic + observed[_MARGIN:-_MARGIN, 0].ravel()  # type: ignore[no-any-return]

    def iterate(self, noise: float) -> None:
        observed = self.observe(noise)
        self.first = self.decode(0, observed, self.shuffled(self.second) + observed[:, 0])
        self.passed = self.with_systematic(self.first, observed)
        self.second = self.decode(1, observed, self.shuffled(self.passed))


class _Regulator:
    """Steers the noise to hold the population's entropy. The mean noise is then a fixed point's."""

    def __init__(self, population: Population) -> None:
        self.population = population
        self.setting = float(logit(1 - population.model.rate))
        self._settings = self.setting + np.linspace(-8, 3, 45)
        self._noises = [population.channel.noise_at(float(entropy)) for entropy in expit(self._settings)]

    def hold(self, target: float, iterations: int) -> Array:
        """The noise in each iteration, and the logit of the entropy that it met."""
        record = []
        for _ in range(iterations):
            level = float(logit(np.clip(sampling.mean_entropy(self.population.second), 1e-6, 1 - 1e-6)))
            error = float(np.clip(target - level, -2, 2))
            self.setting = float(np.clip(self.setting + _INTEGRAL_GAIN * error, *self._settings[[0, -1]]))
            noise = float(np.interp(self.setting + _PROPORTIONAL_GAIN * error, self._settings, self._noises))
            self.population.iterate(noise)
            record.append((noise, level))
        return np.array(record)


class Estimate(NamedTuple):
    noise: float
    error: float
    """Half the width of a 95% interval."""


def lowest_fixed_point(model: TurboModel, channel: SymmetricChannel, seed: int) -> Estimate:
    """Scan the extended BP curve roughly, then fit a parabola to long runs around its lowest point."""
    regulator = _Regulator(population := Population(model, channel, seed))
    regulator.hold(_SCAN_LOGITS[0], 6)
    noises, states = [], []
    for target in _SCAN_LOGITS:
        noises.append(regulator.hold(target, 10)[4:, 0].mean())
        states.append((population.second, regulator.setting))
    smoothed = np.convolve(np.pad(noises, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    centre = int(np.clip(smoothed.argmin(), 1, len(noises) - 2))
    population.second, regulator.setting = states[centre - 1]
    batches = []
    for target in _SCAN_LOGITS[centre] + np.linspace(0.6, -0.6, 5):
        regulator.hold(target, 8)
        batches.append(regulator.hold(target, 4 * _BATCH).reshape(-1, _BATCH, 2).mean(1))
    means, levels = np.concatenate(batches).T
    parabola, covariance = np.polyfit(levels, means, 2, cov=True)
    powers = np.vander(np.linspace(levels.min(), levels.max(), 101), 3)
    lowest = powers[np.argmin(powers @ parabola)]
    # Student's t for the 17 degrees of freedom that 20 batches leave.
    return Estimate(float(lowest @ parabola), 2.11 * math.sqrt(lowest @ covariance @ lowest))
