"""Density evolution of turbo codes by sampling: a population of messages stands for their density."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tanner.simd import Array
from tanner.thresholds import sampling
from tanner.thresholds.bcjr import LANES, LARGEST_LLR, extrinsics
from tanner.thresholds.channels import SymmetricChannel
from tanner.thresholds.turbo_model import TurboModel

_STEPS = 4096
_MARGIN = 192
"""The ends of a block, where the state is known, are left out."""
_SCAN_LOGITS = np.arange(4.2, -4.3, -0.6)
_GAIN = 0.5
_NUDGE = 0.1
_BATCH = 7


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
        return extrinsic + observed[_MARGIN:-_MARGIN, 0].ravel()

    def iterate(self, noise: float) -> None:
        observed = self.observe(noise)
        self.first = self.decode(0, observed, self.shuffled(self.second) + observed[:, 0])
        self.passed = self.with_systematic(self.first, observed)
        self.second = self.decode(1, observed, self.shuffled(self.passed))

    def bring_to(self, entropy: float) -> None:
        """Erase some of decoder 2's messages, or make some perfect, so that they have this entropy."""
        now = sampling.mean_entropy(self.second)
        share, value = ((entropy - now) / (1 - now), 0) if now < entropy else (1 - entropy / now, LARGEST_LLR)
        self.second = self.second.copy()
        self.second[: round(share * len(self.second))] = value


class _Regulator:
    """Finds the noise at which an iteration returns the entropy that it was given."""

    def __init__(self, population: Population) -> None:
        self.population, self._setting = population, float(logit(1 - population.model.rate))
        self._settings = self._setting + np.linspace(-8, 3, 45)
        self._noises = [population.channel.noise_at(float(entropy)) for entropy in expit(self._settings)]

    def _noise(self, setting: float) -> float:
        """A setting is the logit of the channel's entropy."""
        return float(np.interp(setting, self._settings, self._noises))

    def _level_after(self, target: float, setting: float) -> float:
        self.population.bring_to(float(expit(target)))
        self.population.iterate(self._noise(setting))
        return float(logit(np.clip(sampling.mean_entropy(self.population.second), 1e-6, 1 - 1e-6)))

    def _response(self, target: float) -> float:
        """How strongly the level follows the setting, from two iterations on the same random numbers."""
        population = self.population
        before, generator = population.second, population.rng.bit_generator.state
        nudged = self._level_after(target, self._setting + _NUDGE)
        population.second, population.rng.bit_generator.state = before, generator
        return max((nudged - self._level_after(target, self._setting)) / _NUDGE, 1.5)

    def hold(self, target: float, iterations: int) -> Array:
        """An estimate of the noise from each iteration, at the entropy whose logit is `target`."""
        response, estimates = self._response(target), []
        for _ in range(iterations):
            push = float(np.clip(target - self._level_after(target, self._setting), -3, 3)) / response
            estimates.append(self._noise(self._setting + push))
            self._setting = float(np.clip(self._setting + _GAIN * push, *self._settings[[0, -1]]))
        return np.array(estimates)


class Estimate(NamedTuple):
    noise: float
    error: float
    """Half the width of a 95% interval."""


def lowest_fixed_point(model: TurboModel, channel: SymmetricChannel, seed: int) -> Estimate:
    """Scan the extended BP curve roughly, then fit a cubic to long runs around its lowest point."""
    regulator = _Regulator(Population(model, channel, seed))
    regulator.hold(_SCAN_LOGITS[0], 4)
    noises = [regulator.hold(target, 6)[3:].mean() for target in _SCAN_LOGITS]
    smoothed = np.convolve(np.pad(noises, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    targets = _SCAN_LOGITS[np.clip(smoothed.argmin(), 1, len(noises) - 2)] + np.linspace(-0.75, 0.75, 6)
    regulator.hold(targets[0], 6)
    batches = [regulator.hold(target, 5 * _BATCH).reshape(5, -1)[1:].mean(1) for target in targets]
    cubic, covariance = np.polyfit(np.repeat(targets, 4), np.concatenate(batches), 3, cov=True)
    powers = np.vander(np.linspace(targets[0], targets[-1], 101), 4)
    lowest = powers[np.argmin(powers @ cubic)]
    # Student's t for the 20 degrees of freedom that 24 batches leave.
    return Estimate(float(lowest @ cubic), 2.09 * math.sqrt(lowest @ covariance @ lowest))
