"""A turbo ensemble, as density evolution sees it: a trellis, and how often each of its bits is sent."""

import dataclasses

import numpy as np

from tanner.codes.ensembles import MAX_PERIOD, TurboEnsemble, checked_rate
from tanner.codes.trellis import Trellis
from tanner.codes.turbo import TurboCode
from tanner.simd import Array


@dataclasses.dataclass(frozen=True, eq=False)
class TurboModel:
    trellis: Trellis
    repeats: Array
    shares: Array
    """Indexed by [phase, stream, r]: the share of those bits that is sent `repeats[r]` times.

    The streams are the input, the parities of encoder 1, then those of encoder 2. The input's phase is
    that of encoder 1, and encoder 2 meets the phases in random order.
    """
    description: str

    @property
    def rate(self) -> float:
        return len(self.shares) / float((self.shares @ self.repeats).sum())

    def parity_streams(self, encoder: int) -> slice:
        parities = len(self.trellis.forward)
        return slice(1 + encoder * parities, 1 + (encoder + 1) * parities)


def ensemble_model(ensemble: TurboEnsemble) -> TurboModel:
    times = ensemble.pattern.T
    repeats = np.union1d(np.floor(times), np.ceil(times)).astype(np.int64)
    shares = np.maximum(1 - np.abs(times[..., None] - repeats), 0)
    return TurboModel(ensemble.trellis, repeats, shares, ensemble.name)


def _by_phase(values: Array, period: int) -> Array:
    return np.array([values[phase::period].mean(0) for phase in range(period)])


def _period(times: Array) -> int:
    """The shortest exact period, or else the shortest that explains about as much as any does."""
    for period in range(1, min(MAX_PERIOD, len(times) // 2) + 1):
        if (times[period:] == times[:-period]).all():
            return period
    periods = range(1, min(MAX_PERIOD, max(len(times) // 8, 1)) + 1)
    unexplained = np.array(
        [np.var(times - np.resize(_by_phase(times, each), times.shape)) for each in periods]
    )
    return periods[int(np.argmax(unexplained <= 1.25 * unexplained.min()))]


def code_model(code: TurboCode) -> TurboModel:
    """The code's constituents and puncturing. The tail vanishes as the code grows."""
    streams = 1 + 2 * len(code.trellis.forward)
    times = np.bincount(code.transmitted, minlength=code.mother_length)[: code.k * streams].reshape(
        -1, streams
    )
    repeats, period = np.unique(times), _period(times)
    polynomials = ", ".join(f"{each:o}" for each in (code.trellis.feedback, *code.trellis.forward))
    effects = " and ".join(["puncturing"] * int(repeats[0] == 0) + ["repetition"] * int(repeats[-1] > 1))
    description = f"the ({polynomials}) turbo ensemble, with a random interleaver"
    description += f" and the code's {effects}" * bool(effects)
    checked_rate(code.k / max(int(times.sum()), 1))
    return TurboModel(code.trellis, repeats, _by_phase(times[..., None] == repeats, period), description)
