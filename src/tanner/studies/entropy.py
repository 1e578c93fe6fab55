"""A real code's conditional entropy and MAP GEXIT curve."""

import math
import time

import numpy as np
from numpy.typing import ArrayLike

from tanner.channels.noise import noise_levels
from tanner.codes.base import Code
from tanner.codes.linear import LinearCode
from tanner.exact.averages import Estimate
from tanner.exact.disorder import CHANNELS
from tanner.exact.entropy import EntropyCurve, erasure_rounds, soft_rounds
from tanner.inputs import InputError, one_of, real_number, whole_number
from tanner.thresholds.channels import channel_of

_SOFT_LEVELS, _ERASURE_LEVELS = 20, 200
_SOFT_SAMPLES = 200
_ERASED_BITS = 50_000
_STEP = 1e-5


def entropy_curve(
    code: Code,
    channel: str = "awgn",
    *,
    ebn0: ArrayLike | None = None,
    esn0: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    p: ArrayLike | None = None,
    samples: int | None = None,
    max_seconds: float | None = None,
    seed: int = 0,
) -> EntropyCurve:
    """H(X|Y) / n and the MAP GEXIT function of a code within exact reach, with standard errors.

    Args:
        channel: `awgn`, `bsc` or `bec`.
        ebn0: The noise levels, as for `simulate`. By default they span all noise, in equal steps of capacity.
        samples: Received words at each level, 200 by default. On the BEC, orders in which all the bits are
            erased, each of which gives the whole curve: by default 50,000 / n, and at least 4.
        max_seconds: Stop sampling after this long, once there are two samples.

    >>> import tanner
    >>> curve = entropy_curve(tanner.code("regular:dv=3,dc=6,n=1000"), "bec")
    >>> print(f"{curve.area.mean:.3f}")
    0.500
    """
    linear, family = LinearCode.of(code), channel_of(one_of("channel", channel, CHANNELS))
    is_erasures, stated = channel == "bec", {"ebn0": ebn0, "esn0": esn0, "sigma": sigma, "p": p}
    usual = max(4, _ERASED_BITS // code.n) if is_erasures else _SOFT_SAMPLES
    most = whole_number("samples", usual if samples is None else samples, 1, 10**6)
    seconds = math.inf if max_seconds is None else real_number("max_seconds", max_seconds, 0.001)
    if spans_all := all(levels is None for levels in stated.values()):
        count = _ERASURE_LEVELS if is_erasures else _SOFT_LEVELS
        middles = (np.arange(count) + 0.5) / count
        noise = middles if is_erasures else np.array([family.noise_at(entropy) for entropy in middles])
    else:
        noise = np.sort([level.parameter for level in noise_levels(channel, code.rate, **stated)])  # type: ignore[arg-type]
    if is_erasures:
        uncoded, slopes = noise, np.ones(len(noise))
    else:
        below, uncoded, above = np.vectorize(family.entropy)(np.outer([1 - _STEP, 1, 1 + _STEP], noise))
        slopes = (above - below) / (2 * _STEP * np.maximum(noise, 1e-300))
    if len(extreme := noise[(uncoded < 1e-9) | (uncoded > 1 - 1e-9)]):
        raise InputError(
            f"at {family.parameter}={extreme[0]:g} the channel is perfect or useless: leave that out"
        )

    rng, rounds, started = np.random.default_rng(whole_number("seed", seed)), [], time.perf_counter()
    source = (
        erasure_rounds(linear, noise, rng, most)
        if is_erasures
        else soft_rounds(linear, channel, noise, rng, most)
    )
    for drawn in source:
        rounds.append(drawn)
        if time.perf_counter() - started > seconds and (len(rounds) > 1 or len(drawn) > 1):
            break
    entropy, gexit = np.concatenate(rounds).transpose(1, 0, 2)
    area = Estimate.of((gexit / slopes).mean(axis=1)) if spans_all else None
    estimates = Estimate.of(entropy), Estimate.of(gexit), Estimate.of(gexit / slopes)
    return EntropyCurve(code.name, code.n, code.rate, channel, noise, uncoded, *estimates, area, len(entropy))
