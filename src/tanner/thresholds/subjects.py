"""From the code or ensemble that a user gives to the model on which density evolution runs."""

import dataclasses
from typing import NamedTuple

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
    given = [kind for kind, levels in stated.items() if levels is not None]
    if given == ["noise"] or not channel.is_built_in:
        if given != ["noise"]:
            raise InputError("give the noise of a channel of your own as noise")
        kind, levels = "noise", real_array("noise", stated["noise"]).ravel().tolist()  # type: ignore[arg-type]
    else:
        (kind, *_) = given or ["noise"]
        checked = noise_levels(channel.name, rate, **stated)  # type: ignore[arg-type]
        # A simulation rounds its levels to name them, but a prediction takes them as they are.
        exact = real_array(kind, stated[kind]).ravel().tolist()  # type: ignore[arg-type]
        levels = [dataclasses.replace(checked[0], level=level).parameter for level in exact]
    levels = [real_number(channel.parameter, level, *channel.noise_range) for level in levels]
    for level in levels:
        channel.validate(level)
    return levels  # type: ignore[no-any-return]


def one_noise(channel: SymmetricChannel, rate: float, **stated: ArrayLike | None) -> float:
    if len(levels := stated_noise(channel, rate, **stated)) != 1:
        raise InputError(f"give one noise level, not {len(levels)}")
    return levels[0]
