"""What the parts of a report share: the code, the settings, and what earlier parts have found."""

import dataclasses
import shlex
from typing import Any

from tanner.channels.noise import CHANNELS
from tanner.codes.base import Code
from tanner.decoders.decoder import Decoder
from tanner.simulation.results import Curve
from tanner.thresholds.capacity import shannon_limit
from tanner.thresholds.result import Threshold

_DEFAULTS = {"channel": "awgn", "seed": 0}


def _words(name: str, value: object) -> list[str]:
    option = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    values = value if isinstance(value, list) else [value]
    return [
        f"--{option}",
        ",".join(f"{each:.9g}" if isinstance(each, float) else str(each) for each in values),
    ]


def command(verb: str, subject: str, **options: object) -> str:
    """A command line, without the options that have their default."""
    given = {name: value for name, value in options.items() if value not in (None, _DEFAULTS.get(name))}
    words = [word for name, value in given.items() for word in _words(name, value)]
    return shlex.join(["tanner", verb, f"./{subject}" if subject.startswith("-") else subject, *words])


def sentence(reason: object) -> str:
    text = str(reason)
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


@dataclasses.dataclass
class Study:
    code: Code
    source: str
    """What names the code in a command."""
    decoder: Decoder
    channel: str
    seconds: float
    seed: int
    jobs: int | None
    limits: Threshold | None = None
    curve: Curve | None = None
    max_frames: int | None = None
    explained_frame: tuple[float, int] | None = None
    """A noise level, and the index of a frame that failed at it."""

    @property
    def kind(self) -> str:
        """How the report states noise."""
        return "p" if "p" in CHANNELS[self.channel].ranges else "ebn0"

    @property
    def noise_name(self) -> str:
        return "p" if self.kind == "p" else "Eb/N0"

    @property
    def run(self) -> dict[str, Any]:
        return {"channel": self.channel, "seed": self.seed, "jobs": self.jobs}

    @property
    def shannon(self) -> float:
        limit = shannon_limit(self.code.rate, self.channel)
        return limit.noise if limit.ebn0 is None else limit.ebn0

    @property
    def expected_waterfall(self) -> float:
        """The BP threshold, or what is known in its place."""
        if self.limits:
            return self.limits.bp if self.limits.bp_ebn0 is None else self.limits.bp_ebn0
        if self.code.rate < 1:
            return self.shannon
        return 0.01 if self.kind == "p" else 0.0

    def level(self, value: float) -> str:
        """A noise level, or a gap between two, with its unit."""
        text = f"{value:#.3g}" if self.kind == "p" else f"{value:.2f} dB"
        return text.replace("-", "\N{MINUS SIGN}")

    def command(self, verb: str, **options: object) -> str:
        return command(verb, self.source, **{"channel": self.channel, "seed": self.seed} | options)
