"""The one form to which every LDPC ensemble is brought: classes of nodes that exchange kinds of message."""

import dataclasses
import functools
import itertools

import numpy as np
from scipy import sparse

from tanner.codes.ensembles import CoupledEnsemble, Ensemble, ProtographEnsemble
from tanner.simd import Array
from tanner.thresholds.products import Plan, plans

_MOST_DENSE = 2000


class Side:
    """The classes of bits, or of checks.

    A port is a class together with a kind of message that it receives. Port p belongs to class `node[p]`
    and gets `count[p]` copies of message `source[p]`. What the ports send is averaged by the rows of `mix`
    into the messages of the other side; where a row sums to less than 1, the rest is perfect.
    """

    def __init__(self, degrees: sparse.csr_array, weight: Array, mix: sparse.csr_array | None = None) -> None:
        """`degrees` counts each class's messages of each kind, and `weight` is its nodes per bit sent."""
        self.degrees, self.weight = degrees, weight
        self.node = np.repeat(np.arange(len(weight)), np.diff(degrees.indptr))
        self.source, self.count = degrees.indices, degrees.data.astype(np.int64)
        self.edges = weight[self.node] * self.count
        self.received = np.bincount(self.source, self.edges, degrees.shape[1])
        """The edges per bit sent that carry each kind of message to this side."""
        if mix is None:
            shares = self.edges / self.received[self.source]
            mix = sparse.csr_array((shares, (self.source, np.arange(len(shares)))))
        self.mix = mix.toarray() if np.prod(mix.shape) <= _MOST_DENSE else mix

    @functools.cached_property
    def plans(self) -> tuple[Plan, Plan]:
        ports = [*zip(self.source.tolist(), self.count.tolist(), strict=True)]
        nodes = [ports[start:end] for start, end in itertools.pairwise(self.degrees.indptr)]
        return plans(self.degrees.shape[1], nodes)

    def totals(self, values: Array) -> Array:
        """For each class, the sum of a value over the messages that it receives."""
        return np.bincount(self.node, self.count * values[self.source])

    def others(self, values: Array) -> Array:
        """For each port, that sum without the message on the edge itself."""
        return self.totals(values)[self.node] - values[self.source]

    def any_sender(self, flags: Array) -> Array:
        """For each message sent, whether a flagged port has a share in it."""
        return self.mix @ (flags * 1.0) > 0  # type: ignore[no-any-return]


@dataclasses.dataclass(frozen=True, eq=False)
class Graph:
    bits: Side
    checks: Side
    repeats: Array
    shares: Array
    """The share of each class of bits that is sent `repeats[r]` times. The rest are known."""
    message: Array | None
    """The message bits in each class, per bit sent, if they are named."""
    description: str
    uncoupled: Ensemble | None = None
    """The regular ensemble that a coupled chain is made of."""

    @functools.cached_property
    def rate(self) -> float:
        """The unknown bits less the checks, per bit sent. A check on known bits alone does not count."""
        unknown = self.shares.sum(1)
        known = np.maximum(1 - self.bits.mix @ unknown[self.bits.node], 1e-300)
        is_idle = np.exp(self.checks.totals(np.log(known)))
        return float(self.bits.weight @ unknown - self.checks.weight @ (1 - is_idle))

    @property
    def ports(self) -> int:
        return len(self.bits.node) + len(self.checks.node)


def _all_sent(bits: Side, checks: Side, description: str, uncoupled: Ensemble | None = None) -> Graph:
    return Graph(bits, checks, np.array([1]), np.ones((len(bits.weight), 1)), None, description, uncoupled)


def degree_graph(ensemble: Ensemble) -> Graph:
    bits, checks = (
        Side(sparse.csr_array(np.array([*nodes])[:, None]), scale * np.array([*nodes.values()]))
        for nodes, scale in ((ensemble.variable_nodes, 1), (ensemble.check_nodes, 1 - ensemble.rate))
    )
    return _all_sent(bits, checks, ensemble.name)


def _hashes(labels: Array) -> Array:
    return np.random.default_rng(0).integers(0, 2**64, labels.max() + 1, np.uint64)[labels]  # type: ignore[no-any-return]


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _classes(node_of_edge: Array, counts: Array, kinds: Array, labels: Array) -> Array:
    """Nodes share a class if they share a label and have as many edges of each kind."""
    signatures = _hashes(labels + kinds.max() + 1)
    np.add.at(signatures, node_of_edge, _hashes(kinds) * counts.astype(np.uint64))
    return _ranks(signatures)


def symmetric_kinds(base: sparse.coo_array, shares: Array, message: Array | None) -> Array:
    """The fewest kinds of edge that keep density evolution on a protograph exact, by colour refinement."""
    rows, columns = np.zeros(base.shape[0], np.int64), _labels(shares, message)
    while True:
        finer_rows = _classes(base.row, base.data, columns[base.col], rows)
        finer_columns = _classes(base.col, base.data, finer_rows[base.row], columns)
        if (finer_rows.max(), finer_columns.max()) == (rows.max(), columns.max()):
            return _ranks(rows[base.row] * len(columns) + columns[base.col])
        rows, columns = finer_rows, finer_columns


def _labels(shares: Array, message: Array | None) -> Array:
    labels = np.zeros(len(shares), np.int64) if message is None else (message > 0).astype(np.int64)
    for column in shares.T:
        labels = _ranks(labels * len(shares) + _ranks(column))
    return labels


def typed_graph(
    base: sparse.coo_array,
    kinds: Array,
    repeats: Array,
    shares: Array,
    message: Array | None,
    description: str,
) -> Graph:
    """The ensemble that joins the edges of each kind at random. `shares` and `message` are by column."""
    sent = shares.sum(0) @ repeats
    sides = []
    for nodes, labels in (base.col, _labels(shares, message)), (base.row, np.zeros(base.shape[0], np.int64)):
        classes = _classes(nodes, base.data, kinds, labels)
        _, first, members = np.unique(classes, return_index=True, return_counts=True)
        degrees = sparse.csr_array((base.data.astype(np.int64), (nodes, kinds)))[first]
        sides.append((Side(degrees, members / sent), classes, first))
    (bits, classes, first), (checks, _, _) = sides
    message = None if message is None else np.bincount(classes, message) / sent
    return Graph(bits, checks, repeats, shares[first], message, description)


def protograph_graph(ensemble: ProtographEnsemble | CoupledEnsemble) -> Graph:
    base = sparse.coo_array(ensemble.base)
    is_punctured = np.isin(np.arange(base.shape[1]), getattr(ensemble, "punctured", ()))
    shares = np.column_stack([is_punctured, ~is_punctured]) * 1.0
    return typed_graph(base, symmetric_kinds(base, shares, None), np.arange(2), shares, None, ensemble.name)


def chain_graph(chain: CoupledEnsemble) -> Graph:
    uncoupled = Ensemble.regular(chain.dv, chain.dc)
    if chain.w is None:
        return dataclasses.replace(protograph_graph(chain), uncoupled=uncoupled)
    length, reach = chain.positions, chain.positions + chain.w - 1
    ahead = np.arange(reach)[:, None] - np.arange(length)
    window = ((ahead >= 0) & (ahead < chain.w)) / chain.w
    bits, checks = (
        Side(sparse.csr_array(degree * np.eye(count)), np.full(count, weight / length), sparse.csr_array(mix))
        for degree, count, weight, mix in (
            (chain.dv, length, 1, window),
            (chain.dc, reach, chain.dv / chain.dc, window.T),
        )
    )
    return _all_sent(bits, checks, chain.name, uncoupled)
