"""What successful decoding looks like on a graph: which messages become perfect, and which never can."""

from typing import NamedTuple

import numpy as np

from tanner.inputs import InputError
from tanner.simd import Array
from tanner.thresholds.graph import Graph

PART_DECODES = "the ensemble has no threshold: the bits whose error vanishes do not determine the message"


class Success(NamedTuple):
    """Flags for the fixed point that BP reaches when the noise is low enough."""

    informative: Array
    """The bit-to-check messages that say anything at all."""
    to_checks: Array
    to_bits: Array
    """The messages that are perfect. A bit of degree 1 keeps the others at its check imperfect."""
    decoded: Array
    """The classes of bits whose error vanishes."""


def _informative(graph: Graph) -> Array:
    bits, checks = graph.bits, graph.checks
    is_observed = graph.shares @ (graph.repeats == 0) < 1
    to_checks = np.zeros(len(checks.received), bool)
    while True:
        to_bits = checks.any_sender(checks.others(~to_checks) == 0)
        reached = bits.any_sender(is_observed[bits.node] | (bits.others(to_bits) > 0))
        if (reached == to_checks).all():
            return to_checks
        to_checks = reached


def success(graph: Graph) -> Success:
    bits, checks = graph.bits, graph.checks
    to_checks = informative = _informative(graph)
    while True:
        to_bits = ~checks.any_sender(checks.others(~to_checks) > 0)
        kept = to_checks & ~bits.any_sender(bits.others(to_bits) == 0)
        if (kept == to_checks).all():
            return Success(informative, to_checks, to_bits, bits.totals(to_bits) > 0)
        to_checks = kept


def require_threshold(graph: Graph, outcome: Success) -> None:
    """Refuse a graph on which the error of the message bits does not vanish at any noise."""
    if graph.message is None:
        # The decoded bits can hold the message only if there are checks enough to determine the others.
        bits, checks = graph.bits, graph.checks
        at_others = checks.totals(bits.any_sender(~outcome.decoded[bits.node])) > 0
        can_succeed = (
            bits.weight * graph.shares.sum(1)
        ) @ ~outcome.decoded <= checks.weight @ at_others + 1e-12
        can_succeed &= outcome.decoded.any()
    else:
        can_succeed = not graph.message[~outcome.decoded].any()
    if can_succeed and outcome.to_checks.any():
        return
    if not outcome.informative.all():
        cause = "BP cannot recover its punctured bits even without noise"
    else:
        cause = "its bits of degree 1 leave errors in the message at every noise level"
    raise InputError(f"the ensemble has no threshold: {cause}")
