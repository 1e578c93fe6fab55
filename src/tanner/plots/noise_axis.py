"""The horizontal axis of an error-rate plot, whose curves may state their noise in different ways."""

import dataclasses
from collections.abc import Sequence

from matplotlib.axes import Axes

from tanner.channels.constellations import BITS_PER_SYMBOL
from tanner.channels.noise import Noise, ebn0_of_sigma
from tanner.inputs import InputError, one_of
from tanner.plots import style
from tanner.simulation.results import Curve

GAUSSIAN_KINDS = ("ebn0", "esn0", "sigma")
_KINDS_BY_LABEL = {style.noise_label("", kind): kind for kind in GAUSSIAN_KINDS}


@dataclasses.dataclass(frozen=True)
class Link:
    """What a curve's limits depend on. Other programs' results may not state all of it."""

    n: int | None
    k: int | None
    channel: str | None
    modulation: str | None

    @classmethod
    def of(cls, curve: Curve) -> Link:
        stated = curve.settings
        return cls(stated.get("n"), stated.get("k"), stated.get("channel"), stated.get("modulation", "bpsk"))

    @property
    def rate(self) -> float:
        if not (self.n and self.k):
            raise InputError("its n and k are not stated")
        return self.k / self.n

    def noise(self, kind: str, level: float) -> Noise:
        rate = self.rate
        if self.modulation not in BITS_PER_SYMBOL:
            raise InputError(f"tanner does not know its modulation, {self.modulation}")
        return Noise(str(self.channel), kind, level, rate, self.modulation)

    def convert(self, level: float, kind: str, wanted: str) -> float:
        if kind == wanted:
            return level
        if kind not in GAUSSIAN_KINDS or wanted not in GAUSSIAN_KINDS:
            raise InputError(f"its noise is {kind}, which cannot share an axis with {wanted}")
        noise = self.noise(kind, level)
        if wanted == "sigma":
            return noise.parameter
        return ebn0_of_sigma(noise.parameter, noise.rate * noise.bits_per_symbol if wanted == "ebn0" else 1)


def axis_kind(curves: Sequence[Curve], ax: Axes | None, x: str | None) -> str:
    """As asked for, or else as the axes already have it, or else as the first curve states it."""
    if x is not None:
        return one_of("x", x, (*GAUSSIAN_KINDS, "p"))
    return _KINDS_BY_LABEL.get(ax.get_xlabel() if ax else "", curves[0][0].noise_kind)


def axis_label(curves: Sequence[Curve], kind: str) -> str:
    labels = {style.noise_label(str(curve.settings.get("channel")), kind) for curve in curves}
    return labels.pop() if len(labels) == 1 else style.NOISE_LABELS["p"]
