"""One iteration of density evolution, and the quantities that belong to a state of it.

The state is the density of each kind of message from bits to checks, one to a row.
"""

import numpy as np

from tanner.simd import Array
from tanner.thresholds.channels import BEC, SymmetricChannel
from tanner.thresholds.graph import Graph
from tanner.thresholds.lattice import Lattice, coarse_lattice
from tanner.thresholds.success import success


class Evolver:
    def __init__(self, graph: Graph, channel: SymmetricChannel, lattice: Lattice | None = None) -> None:
        self.graph, self.channel = graph, channel
        self.lattice = lattice or coarse_lattice(channel is BEC)
        self.success = success(graph)
        edges = graph.checks.received * self.success.to_checks
        self.weights = edges / (edges.sum() or 1)
        """The share of each message among those that success makes perfect."""
        self._observed: tuple[float, Array] | None = None

    def observed(self, noise: float) -> Array:
        """The spectrum of what the channel says about each class of bits."""
        if self._observed is None or self._observed[0] != noise:
            once = self.lattice.spectrum(self.lattice.channel(self.channel, noise))
            self._observed = (
                noise,
                self.graph.shares @ np.array([once**r for r in self.graph.repeats.tolist()]),
            )
        return self._observed[1]

    def channel_entropy(self, noise: float) -> float:
        return float(self.lattice.channel(self.channel, noise) @ self.lattice.entropy)

    def start(self, noise: float) -> Array:
        """The state before the first iteration."""
        return self.lattice.density(self.graph.bits.mix @ self.observed(noise)[self.graph.bits.node])

    def from_checks(self, state: Array) -> Array:
        checks = self.graph.checks
        return checks.mix @ self.lattice.at_checks(state, checks.plans[0])  # type: ignore[no-any-return]

    def from_bits(self, replies: Array, noise: float) -> Array:
        bits, lattice = self.graph.bits, self.lattice
        sent = lattice.at_bits(lattice.spectrum(replies), bits.plans[0]) * self.observed(noise)[bits.node]
        return lattice.density(bits.mix @ sent)

    def step(self, state: Array, noise: float) -> Array:
        return self.from_bits(self.from_checks(state), noise)

    def entropy(self, state: Array) -> float:
        """The mean entropy of the messages that success makes perfect."""
        return float(self.weights @ (state @ self.lattice.entropy))

    def extrinsic(self, replies: Array) -> Array:
        """The spectrum of what the checks say about each class of bits."""
        bits = self.graph.bits
        return self.lattice.at_bits(self.lattice.spectrum(replies), bits.plans[1])[len(bits.node) :]

    def _posterior_entropy(self, extrinsic: Array, noise: float) -> float:
        posterior = self.lattice.density(self.graph.bits.weight @ (extrinsic * self.observed(noise)))
        return float(posterior @ self.lattice.entropy)

    def trial_entropy(self, state: Array, noise: float) -> float:
        """The replica-symmetric entropy per bit sent, in bits. It is stationary at a fixed point."""
        checks = self.graph.checks
        sent, totals = np.split(self.lattice.at_checks(state, checks.plans[1]), [len(checks.node)])
        spare_edges = checks.weight * (checks.totals(np.ones(len(state))) - 1)
        at_checks = (spare_edges @ totals - checks.edges @ sent) @ self.lattice.entropy
        return self._posterior_entropy(self.extrinsic(checks.mix @ sent), noise) + float(at_checks)

    def gexit(self, state: Array, noise: float) -> tuple[float, float]:
        """The GEXIT function in bits per unit of noise, and the same for the channel alone."""
        extrinsic = self.extrinsic(self.from_checks(state))
        least, most = self.channel.noise_range
        margin = 1e-5 * (abs(noise) or 1e-4 * (most - least))
        ends = max(noise - margin, least), min(noise + margin, most)
        coded = [self._posterior_entropy(extrinsic, end) for end in ends]
        uncoded = [self.channel_entropy(end) for end in ends]
        return (coded[1] - coded[0]) / (ends[1] - ends[0]), (uncoded[1] - uncoded[0]) / (ends[1] - ends[0])
