"""Density evolution at one noise level, iteration by iteration."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from tanner.codes.base import Code
from tanner.codes.ensembles import AnyEnsemble
from tanner.inputs import whole_number
from tanner.simd import Array
from tanner.thresholds import turbo_erasure
from tanner.thresholds.bcjr import LARGEST_LLR
from tanner.thresholds.bounds import picture_step
from tanner.thresholds.channels import AWGN, BEC, SymmetricChannel, channel_of
from tanner.thresholds.fine_lattice import FineLattice, fine_lattice
from tanner.thresholds.graph import Graph
from tanner.thresholds.iteration import Evolver
from tanner.thresholds.lattice import Lattice, coarse_lattice
from tanner.thresholds.subjects import decibels, one_noise, subject_of
from tanner.thresholds.turbo_model import TurboModel
from tanner.thresholds.turbo_sampling import Population

MAX_ITERATIONS = 2000
_TURBO_STEP = 0.25


@dataclasses.dataclass(frozen=True, eq=False)
class Evolution:
    """What flooding sum-product, or log-MAP, does to a very long code. Index i is after i iterations.

    Messages are those from bits to checks, or from turbo decoder 2 to decoder 1. The posterior is that of
    the message bits if the code names them, and otherwise of all bits. The all-zero word is sent.
    """

    name: str
    ensemble: str
    channel: str
    parameter: str
    noise: float
    ebn0: float | None
    entropy: Array
    """Of the messages, in bits."""
    message_error: Array
    bit_error: Array
    """Ties count as half an error."""
    mmse: Array
    """1 - E tanh(L/2) of the posterior."""
    llr: Array
    """The values, of which the last is infinity, to which the two densities give probabilities."""
    message_density: Array
    posterior_density: Array

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def _graph_run(evolver: Evolver, noise: float) -> Iterator[Array]:
    """The mean density of the messages and of the posterior, for ever."""
    graph, lattice, observed = evolver.graph, evolver.lattice, evolver.observed(noise)
    unknown = graph.shares.sum(1)
    counted = graph.bits.weight * unknown if graph.message is None else graph.message
    # A known bit has no spectrum, so dividing by the unknown share leaves it out of the mean.
    counted, edges = counted / counted.sum() / unknown, graph.checks.received / graph.checks.received.sum()
    state, extrinsic, is_settled = evolver.start(noise), np.ones_like(observed), False
    while not is_settled:
        yield (densities := np.array([edges @ state, lattice.density(counted @ (extrinsic * observed))]))
        replies = evolver.from_checks(state)
        state, before, earlier = evolver.from_bits(replies, noise), state, extrinsic
        extrinsic = evolver.extrinsic(replies)
        is_settled = (
            max(np.abs((state - before) @ lattice.entropy).max(), np.abs(extrinsic - earlier).max()) < 1e-15
        )
    yield from itertools.repeat(densities)


def _erasure_turbo_run(model: TurboModel, lattice: Lattice, noise: float) -> Iterator[Array]:
    erased, x, from_first = model.shares[:, 0] @ noise**model.repeats, 1.0, np.ones(1)
    while True:
        unknown = np.array([[x], [x * np.mean(erased * from_first)]])
        yield unknown * lattice.erased + (1 - unknown) * lattice.perfect
        streams = turbo_erasure.iterate(model, x, noise)
        x, from_first = streams[:, -1].mean(), streams[:, 0]


def _sampled_turbo_run(population: Population, lattice: FineLattice, noise: float) -> Iterator[Array]:
    def density(llr: Array) -> Array:
        magnitudes = np.abs(llr[np.abs(llr) < LARGEST_LLR - 1e-3]).astype(float)
        return lattice.quantised(magnitudes, np.full(len(magnitudes), 1 / len(llr)))

    passed = population.with_systematic(population.second, population.observe(noise))
    while True:
        yield np.array(
            [density(population.second), density(population.second + population.rng.permutation(passed))]
        )
        population.iterate(noise)
        passed = population.passed


def density_evolution(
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
) -> Evolution:
    """The densities and error rates of an ensemble after each iteration.

    A turbo ensemble is sampled, with `seed`, on every channel but `bec`.

    >>> import tanner
    >>> run = density_evolution(tanner.Ensemble.regular(3, 6), sigma=0.8, iterations=2)
    >>> run.message_error.round(6)
    array([0.10565 , 0.081221, 0.06693 ])
    """
    subject, family = subject_of(ensemble), channel_of(channel)
    level = one_noise(family, subject.rate, ebn0=ebn0, esn0=esn0, sigma=sigma, p=p, noise=noise)
    count, model = whole_number("iterations", iterations, 0, MAX_ITERATIONS) + 1, subject.model

    def taken(run: Iterator[Array]) -> Array:
        return np.stack([*itertools.islice(run, count)], 1)

    step = picture_step(model) if isinstance(model, Graph) else _TURBO_STEP
    lattice: Lattice = coarse_lattice(is_erasure=True) if family is BEC else fine_lattice(step, True)
    if isinstance(model, Graph):
        densities = taken(_graph_run(Evolver(model, family, lattice), level))
    elif family is BEC:
        densities = taken(_erasure_turbo_run(model, lattice, level))
    else:
        population = Population(model, family, whole_number("seed", seed))
        densities = taken(_sampled_turbo_run(population, fine_lattice(step, True), level))
    errors, entropy, mmse = (
        densities @ lattice.error_rate,
        densities[0] @ lattice.entropy,
        densities[1] @ lattice.mmse,
    )
    if isinstance(model, Graph) and family is not BEC:
        # The coarse lattice cannot be plotted, but it is the more accurate.
        coarse = coarse_lattice()
        sharper = taken(_graph_run(Evolver(model, family), level))
        entropy, mmse = sharper[0] @ coarse.entropy, sharper[1] @ coarse.mmse
        if family is AWGN and level < 2 and not (model.shares @ (model.repeats == 0)).any():
            errors = np.where(errors > 1e-5, coarse.smooth_error_rate(sharper), errors)
    return Evolution(
        subject.name,
        model.description,
        family.name,
        family.parameter,
        level,
        decibels(family, level, subject.rate),
        np.maximum(entropy, 0),
        errors[0],
        errors[1],
        np.maximum(mmse, 0),
        lattice.llrs,
        *lattice.signed(densities),
    )
