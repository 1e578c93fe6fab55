"""The path that the decoding of one frame takes across an EXIT chart.

The decoders here are plain, as they must show their messages. By symmetry the all-zero word serves.
"""

import math
from collections.abc import Iterator

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.turbo import TurboCode
from tanner.simd import Array
from tanner.thresholds import sampling
from tanner.thresholds.bcjr import LANES, LARGEST_LLR, extrinsics
from tanner.thresholds.graph import Graph
from tanner.thresholds.turbo_model import TurboModel

_RANDOM_LENGTH = 50_000


def information(llr: Array) -> float:
    """Between the bits and their LLRs. Overconfident messages, as loops make them, count against it."""
    return max(1 - float(np.logaddexp(0, -llr).mean()) / math.log(2), 0)


def _phi(magnitudes: Array) -> Array:
    return -np.log(np.tanh(np.clip(magnitudes, 1e-12, 30) / 2))


def _flooding(rows: Array, columns: Array, llr: Array) -> Iterator[float]:
    """The information in the messages to the checks, then in the replies, and so on."""
    replies = np.zeros(len(rows))
    while True:
        sent = (llr + np.bincount(columns, replies, len(llr)))[columns] - replies
        yield information(sent)
        doubts, is_negative = _phi(np.abs(sent)), sent < 0
        is_odd = (np.bincount(rows, is_negative).astype(np.int64) & 1)[rows] ^ is_negative
        replies = (1 - 2 * is_odd) * _phi(np.bincount(rows, doubts)[rows] - doubts)
        yield information(replies)


def of_ldpc_code(code: LDPCCode, values: Array, rng: np.random.Generator) -> Iterator[float]:
    h = code.parity_check.tocoo()
    llr = np.bincount(code.transmitted, sampling.drawn(values, (code.n,), rng), h.shape[1])
    llr[code.known] = 1e3
    is_unsent = np.isin(h.col, code.punctured) & (np.bincount(h.col)[h.col] == 1)
    is_used = np.isin(h.row, h.row[is_unsent], invert=True) & np.isin(h.col, code.known, invert=True)
    return _flooding(h.row[is_used], h.col[is_used], llr)


def of_graph(graph: Graph, values: Array, rng: np.random.Generator) -> Iterator[float]:
    """On a random graph of the ensemble. The few edges that rounding leaves over are dropped."""
    sockets = []
    for side in graph.checks, graph.bits:
        classes = np.repeat(
            np.arange(len(side.weight)), np.rint(side.weight * _RANDOM_LENGTH).astype(np.int64)
        )
        by_kind = side.degrees[classes].tocsc()
        ends = np.cumsum(by_kind.sum(0))[:-1].astype(np.int64)
        sockets.append(np.split(np.repeat(by_kind.indices, by_kind.data.astype(np.int64)), ends))
    joined = [
        [rng.permutation(end)[: min(map(len, ends))] for end in ends] for ends in zip(*sockets, strict=True)
    ]
    rows, columns = np.concatenate(joined, 1)
    llr = sampling.received(values, graph.repeats, graph.shares[classes], classes.shape, rng)
    return _flooding(rows, columns, llr)


def _turbo(model: TurboModel, order: Array, llrs: Array, is_terminated: bool) -> Iterator[float]:
    """`llrs` is indexed by [encoder, step, output]."""
    k, a_priori = len(order), np.zeros(len(order))
    while True:
        for llr, onward in zip(llrs, (order, np.argsort(order)), strict=True):
            given = np.repeat(llr[..., None].astype(np.float32), LANES, -1)
            given[:k, 0] += a_priori[:, None]
            extrinsic = extrinsics(model.trellis, given, ends_in_zero=is_terminated)[:k, 0]
            yield information(extrinsic)
            a_priori = extrinsic[onward]


def of_turbo_code(
    code: TurboCode, model: TurboModel, values: Array, rng: np.random.Generator
) -> Iterator[float]:
    llr = code.mother_llr(sampling.drawn(values, (code.n,), rng)).clip(-LARGEST_LLR, LARGEST_LLR)
    return _turbo(model, code.interleaver, llr[code.trellis_positions], code.terminated)


def of_turbo_model(model: TurboModel, values: Array, rng: np.random.Generator) -> Iterator[float]:
    shares = model.shares[np.arange(_RANDOM_LENGTH) % len(model.shares)]
    llr, order = (
        sampling.received(values, model.repeats, shares, shares.shape[:2], rng),
        rng.permutation(len(shares)),
    )
    inputs = llr[:, 0], llr[order, 0]
    llrs = np.array(
        [np.column_stack([inputs[each], llr[:, model.parity_streams(each)]]) for each in range(2)]
    )
    return _turbo(model, order, llrs, is_terminated=True)
