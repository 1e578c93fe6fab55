"""From the code or ensemble that a user gives to the model on which density evolution runs."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tanner.channels.noise import ebn0_of_sigma, noise_levels
from tanner.codes.base import Code
from tanner.codes.ensembles import AnyEnsemble, CoupledEnsemble, Ensemble, ProtographEnsemble, TurboEnsemble
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.inputs import InputError, real_array, real_number
from tanner.thresholds import graph, turbo_model
from tanner.thresholds.channels import SymmetricChannel
from tanner.thresholds.code_graphs import code_graph

Model = graph.Graph | turbo_model.TurboModel


class Subject(NamedTuple):
    name: str
    model: Model
    rate: float
    """A code's true rate, or an ensemble's design rate. Eb/N0 uses this."""


def _model(source: object) -> Model:
    match source:
        case Ensemble():
            return graph.degree_graph(source)
        case ProtographEnsemble():
            return graph.protograph_graph(source)
        case CoupledEnsemble():
            return graph.chain_graph(source)
        case TurboEnsemble():
            return turbo_model.ensemble_model(source)
        case LDPCCode() if drawn_from := getattr(source, "ensemble", None):
            return _model(drawn_from)
        case LDPCCode():
            return code_graph(source)
        case TurboCode():
            return turbo_model.code_model(source)
    hint = "; pass text through tanner.ensemble or tanner.code" if isinstance(source, str) else ""
    raise InputError(f"expected an ensemble or a code, not a {type(source).__name__}{hint}")


def subject_of(source: AnyEnsemble | Code) -> Subject:
    model = _model(source)
    return Subject(source.name, model, source.rate)


def decibels(channel: SymmetricChannel, noise: float | None, rate: float) -> float | None:
    """Eb/N0, where the channel has one."""
    return ebn0_of_sigma(noise, rate) if noise and channel.has_decibels else None


def stated_noise(channel: SymmetricChannel, rate: float, **stated: ArrayLike | None) -> list[float]:
    """The channel's own parameter at each level of `ebn0`, `esn0`, `sigma`, `p` or `noise`."""
    given: dict[str, Any] = {kind: levels for kind, levels in stated.items() if levels is not None}
    if [*given] == ["noise"]:
        levels = real_array("noise", given["noise"]).ravel().tolist()
    elif not channel.is_built_in:
        raise InputError("give the noise of a channel of your own as noise")
    else:
        first = noise_levels(channel.name, rate, **given)[0]
        # A simulation rounds its levels to name them, but a prediction takes them as they are.
        exact = np.ravel(given[first.kind]).tolist()
        levels = [dataclasses.replace(first, level=level).parameter for level in exact]
    checked = [real_number(channel.parameter, level, *channel.noise_range) for level in levels]
    for level in checked:
        channel.validate(level)
    return checked


def one_noise(channel: SymmetricChannel, rate: float, **stated: ArrayLike | None) -> float:
    if len(levels := stated_noise(channel, rate, **stated)) != 1:
        raise InputError(f"give one noise level, not {len(levels)}")
    return levels[0]
