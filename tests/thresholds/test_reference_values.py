"""Every reference threshold that has a tolerance."""

import functools
import json
from fractions import Fraction
from pathlib import Path

import pytest

import tanner
from tanner.codes.ensembles import CoupledEnsemble, ProtographEnsemble, TurboEnsemble
from tanner.thresholds.capacity import shannon_limit

VALUES = json.loads((Path(__file__).parents[1] / "data/threshold_values.json").read_text())["values"]


def ensemble_of(entry):
    match entry["type"]:
        case "regular":
            return tanner.Ensemble.regular(entry["dv"], entry["dc"])
        case "irregular":
            return tanner.Ensemble(
                *({int(d): f for d, f in entry[side].items()} for side in ("lambda", "rho"))
            )
        case "protograph":
            return ProtographEnsemble(entry["base"], entry["punctured_columns"])
        case "turbo":
            pattern = [[1, 1], [1, 0], [0, 1]] if entry["parity_puncturing"] == "alternate" else None
            return TurboEnsemble(int(entry["feedback_octal"], 8), int(entry["feedforward_octal"], 8), pattern)
    return CoupledEnsemble(entry["dv"], entry["dc"], entry["L"], entry.get("w"))


@functools.cache
def limits_of(entry, channel):
    return tanner.threshold(ensemble_of(json.loads(entry)), channel)


@pytest.mark.parametrize(
    "case",
    [case for case in VALUES if case["tolerance"] is not None],
    ids=lambda case: f"{case['ensemble']['type']}-{case['channel']}-{case['value']}",
)
def test_reference_value(case):
    channel, in_db = case["channel"].replace("biawgn", "awgn"), case["unit"] == "Eb/N0 dB"
    if case["quantity"] == "shannon_threshold":
        limit = shannon_limit(Fraction(case["ensemble"]["rate"]), channel)
        found = limit.ebn0 if in_db else limit.noise
    else:
        limits = limits_of(json.dumps(case["ensemble"]), channel)
        name = "bp" if case["quantity"] == "bp_threshold" else "map_upper"
        found = getattr(limits, name + "_ebn0" * in_db)
        if case["ensemble"]["type"] in ("regular", "irregular"):
            # The references have eight decimals, of which the last is in doubt.
            assert abs(found - case["value"]) <= getattr(limits, name + "_error") + 5e-8 < 1e-5
    assert found == pytest.approx(case["value"], abs=case["tolerance"])
