"""What makes two simulations the same experiment, so that one may continue the other's counts."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from tanner.channels.noise import Noise
from tanner.decoders.result import AnyDecoder
from tanner.simulation.own_decoders import fingerprint, is_tanners

NUMERICS = 2
"""Rises when, and only when, a release changes the counts of some experiment."""


def _decoding(decoder: Any) -> Mapping[str, Any]:
    if not is_tanners(decoder):
        name = getattr(decoder, "name", None)
        return {"algorithm": name if isinstance(name, str) else type(decoder).__name__}
    settings = decoder.settings
    return settings if isinstance(settings, Mapping) else dataclasses.asdict(settings)


def describe(decoder: AnyDecoder, noise: Noise, seed: int) -> dict[str, Any]:
    """The settings of a curve."""
    code = decoder.code
    return {
        "code": code.name,
        "n": code.n,
        "k": code.k,
        "rate": code.rate,
        **_decoding(decoder),
        "channel": noise.channel,
        "modulation": noise.modulation,
        "demapper": noise.demapper if noise.bits_per_symbol > 2 else None,
        "seed": seed,
    }


def short_hash(facts: object, digits: int) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "x" + hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:digits]


@dataclasses.dataclass(frozen=True)
class Identity:
    experiment: str
    """A hash of all that the counts depend on but the noise level, and of no name."""
    code_fingerprint: str
    numerics_version: int


def identify(decoder: AnyDecoder, noise: Noise, seed: int) -> Identity:
    """Saved runs resume only while this gives the same hash, so a new setting must be None by default."""
    facts = describe(decoder, noise, seed)
    facts |= {"code": decoder.code.fingerprint, "rate": None, "noise_kind": noise.kind, "numerics": NUMERICS}
    if not is_tanners(decoder):
        facts["algorithm"] = ["own", fingerprint(decoder)]
    stated = {name: value for name, value in facts.items() if value is not None}
    return Identity(short_hash(stated, 16), f"x{decoder.code.fingerprint}", NUMERICS)
