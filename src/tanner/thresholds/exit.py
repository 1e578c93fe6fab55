"""EXIT charts: the information that each half of a decoder returns for the information that it is given."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import tanner
from tanner.codes.base import Code
from tanner.codes.ensembles import AnyEnsemble
from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.inputs import InputError, whole_number
from tanner.simd import Array
from tanner.thresholds import sampling, trajectories, turbo_erasure
from tanner.thresholds.channels import AWGN, BEC, SymmetricChannel, channel_of
from tanner.thresholds.graph import Graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.subjects import Model, decibels, one_noise, subject_of
from tanner.thresholds.success import success
from tanner.thresholds.turbo_model import TurboModel
from tanner.thresholds.turbo_sampling import Population

_A_PRIORI = np.concatenate([[0, 0.005], np.arange(1, 40) / 40, [0.99, 0.997, 1]])
_TURBO_BLOCKS = 6
_DONE = 0.9999


@dataclasses.dataclass(frozen=True, eq=False)
class ExitChart:
    """The mutual information that leaves each half of the decoder, for each value of `a_priori`.

    The a priori LLRs are Gaussian, or erasures on the erasure channel.
    """

    name: str
    ensemble: str
    channel: str
    parameter: str
    noise: float
    ebn0: float | None
    halves: tuple[str, str]
    a_priori: Array
    first: Array
    second: Array
    trajectory: Array
    """The corners of one simulated frame's staircase: (what the second half sent, what the first did)."""
    is_open: bool | None
    """Whether the curves leave a tunnel. None if bits of degree 1 make them cross even when BP succeeds."""

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def _repr_html_(self) -> str:
        return tanner.plots.preview("EXIT chart", tanner.plots.exit_chart, self)


def _graph_entropies(evolver: Evolver, noise: float) -> Array:
    graph, lattice = evolver.graph, evolver.lattice
    prior = BEC if evolver.channel is BEC else AWGN
    entropies = []
    for information in _A_PRIORI:
        given = lattice.channel(prior, prior.noise_at(1 - information)) if information else lattice.erased
        to_checks = evolver.from_bits(np.tile(given, (len(graph.bits.received), 1)), noise)
        to_bits = evolver.from_checks(np.tile(given, (len(graph.checks.received), 1)))
        sent = (to_checks, graph.checks.received), (to_bits, graph.bits.received)
        entropies.append([np.average(each @ lattice.entropy, weights=edges) for each, edges in sent])
    return np.transpose(entropies)


def _turbo_entropies(model: TurboModel, channel: SymmetricChannel, noise: float, seed: int) -> Array:
    if channel is BEC:
        return np.transpose([turbo_erasure.transfer(model, 1 - each, noise) for each in _A_PRIORI])
    population, entropies = Population(model, channel, seed), np.zeros((2, len(_A_PRIORI)))
    priors = [sampling.quantiles(AWGN, AWGN.noise_at(1 - each)) * (each > 0) for each in _A_PRIORI]
    for _ in range(_TURBO_BLOCKS):
        # The same draws at every point keep the curves smooth.
        observed, ranks = population.observe(noise), population.shuffled(np.arange(len(priors[0])))
        in_random_order = population.shuffled(population.with_systematic(population.second, observed))
        for encoder, systematic in enumerate((observed[:, 0], in_random_order)):
            outputs = (population.decode(encoder, observed, prior[ranks] + systematic) for prior in priors)
            entropies[encoder] += [sampling.mean_entropy(each) for each in outputs]
    return entropies / _TURBO_BLOCKS


def _half_iterations(
    source: object, model: Model, values: Array, rng: np.random.Generator
) -> Iterator[float]:
    if isinstance(model, Graph):
        if isinstance(source, LDPCCode):
            return trajectories.of_ldpc_code(source, values, rng)
        return trajectories.of_graph(model, values, rng)
    if isinstance(source, TurboCode):
        return trajectories.of_turbo_code(source, model, values, rng)
    return trajectories.of_turbo_model(model, values, rng)


def _staircase(half_iterations: Iterator[float], iterations: int) -> Array:
    corners = [(0.0, 0.0)]
    for first, second in itertools.islice(zip(half_iterations, half_iterations, strict=False), iterations):
        corners += [(corners[-1][0], first), (second, first)]
        if first > _DONE or np.abs(np.subtract(corners[-1], corners[-3])).max() < 1e-6:
            break
    return np.array(corners)


def exit_chart(
    ensemble: AnyEnsemble | Code,
    channel: str | SymmetricChannel = "awgn",
    *,
    ebn0: float | None = None,
    esn0: float | None = None,
    sigma: float | None = None,
    p: float | None = None,
    noise: float | None = None,
    iterations: int = 50,
    seed: int = 0,
) -> ExitChart:
    """The EXIT chart at one noise level, with the trajectory of a frame of the code, or of a long random one.

    >>> import tanner
    >>> [exit_chart(tanner.Ensemble.regular(3, 6), ebn0=each, iterations=0).is_open for each in (1.0, 1.2)]
    [False, True]
    """
    subject, family, seed = subject_of(ensemble), channel_of(channel), whole_number("seed", seed)
    level = one_noise(family, subject.rate, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p, noise=noise)
    iterations, model = whole_number("iterations", iterations, 0, 2000), subject.model
    if not isinstance(model, Graph):
        halves, entropies = ("decoder 1", "decoder 2"), _turbo_entropies(model, family, level, seed)
    elif model.uncoupled:
        raise InputError(
            "a coupled chain decodes as a wave, which an EXIT chart cannot show: use its GEXIT curve"
        )
    else:
        halves, entropies = ("bits", "checks"), _graph_entropies(Evolver(model, family), level)
    frame = _half_iterations(ensemble, model, sampling.quantiles(family, level), np.random.default_rng(seed))
    first, second = 1 - entropies.clip(0, 1)
    is_open = bool((np.interp(first, _A_PRIORI, second) > _A_PRIORI)[_A_PRIORI < 0.98].all())
    must_cross = isinstance(model, Graph) and not success(model).to_checks.all()
    return ExitChart(
        subject.name,
        model.description,
        family.name,
        family.parameter,
        level,
        decibels(family, level, subject.rate),
        halves,
        _A_PRIORI.copy(),
        first,
        second,
        _staircase(frame, iterations),
        None if must_cross else is_open,
    )
