"""The ensemble to which an LDPC code belongs."""

import numpy as np
from scipy import sparse

from tanner.codes.ensembles import MAX_EDGE_TYPES, Ensemble, checked_rate
from tanner.codes.ldpc import LDPCCode
from tanner.inputs import InputError
from tanner.simd import Array
from tanner.thresholds.graph import Graph, degree_graph, symmetric_kinds, typed_graph

_MOST_KINDS = MAX_EDGE_TYPES // 3
_MOST_CLASSES = 20_000
_LOOSE_END_SHARE = 0.01


def _uses(code: LDPCCode, column_class: Array) -> tuple[Array, Array, Array | None]:
    """By class of column: the shares sent each number of times, and the share that carries the message."""
    times = np.bincount(code.transmitted, minlength=len(column_class))
    is_unknown = np.isin(np.arange(len(times)), code.known, invert=True)
    repeats, members = np.unique(times[is_unknown]), np.bincount(column_class)
    shares = np.column_stack(
        [np.bincount(column_class, is_unknown & (times == r)) / members for r in repeats]
    )
    if not code.has_given_message_positions:
        return repeats, shares, None
    return (
        repeats,
        shares,
        np.bincount(column_class[code.message_positions], minlength=len(members)) / members,
    )


def _pruned(
    base: sparse.csr_array, repeats: Array, shares: Array, message: Array | None
) -> tuple[sparse.coo_array, Array, Array | None]:
    """Without the known columns, or the checks that an unsent parity bit of degree 1 makes useless."""
    is_idle = (shares @ (repeats == 0) == 1) & (True if message is None else message == 0)
    columns, rows = shares.sum(1) > 0, np.ones(base.shape[0], bool)
    while (leaves := columns & is_idle & (rows.astype(np.int64) @ base == 1)).any():
        has_leaf = base @ leaves.astype(np.int64)
        if (has_leaf[rows] > 1).any():
            break
        rows, columns = rows & (has_leaf == 0), columns & ~leaves
    rows &= base @ columns.astype(np.int64) > 0
    if not rows.any() or (columns & (rows.astype(np.int64) @ base == 0)).any():
        raise InputError("the code has no threshold: some of its bits are in no check")
    return base[rows][:, columns].tocoo(), shares[columns], None if message is None else message[columns]


def _effects(code: LDPCCode) -> str:
    counts = {
        "punctured": len(code.punctured),
        "known": len(code.known),
        "repeated": code.n - len(np.unique(code.transmitted)),
    }
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f", with {listed} bits" if listed else ""


def _from_protograph(code: LDPCCode) -> Graph | None:
    if (protograph := code.protograph) is None or protograph.base.shape[1] > _MOST_CLASSES:
        return None
    repeats, shares, message = _uses(code, protograph.column_class)
    base, shares, message = _pruned(protograph.base, repeats, shares, message)
    if (kinds := symmetric_kinds(base, shares, message)).max() >= _MOST_KINDS:
        return None
    rows, columns = protograph.base.shape
    description = f"the code's {rows} by {columns} protograph{_effects(code)}"
    return typed_graph(base, kinds, repeats, shares, message, description)


def _census(degrees: Array) -> dict[int, float]:
    return {
        degree: count / len(degrees) for degree, count in enumerate(np.bincount(degrees).tolist()) if count
    }


def _from_degrees(code: LDPCCode) -> Graph:
    repeats, shares, message = _uses(code, np.arange(code.parity_check.shape[1]))
    h, shares, message = _pruned(code.parity_check, repeats, shares, message)
    degrees = np.bincount(h.col)
    # The last bit of a staircase is one bit in ever more, so it does not belong to the ensemble.
    has_staircase = 0 < (degrees == 1).sum() <= _LOOSE_END_SHARE * (degrees == 2).sum()
    if has_staircase:
        h.data = np.where(degrees[h.col] == 1, 2, h.data)
        degrees = np.maximum(degrees, 2)
    is_leaf, times = degrees == 1, shares @ repeats
    bit_kinds = np.select([is_leaf, times == 0, has_staircase & (degrees == 2)], [1, 2, 3], 0)
    if not bit_kinds.any() and (times == 1).all():
        ensemble = Ensemble.from_nodes(_census(degrees), _census(np.bincount(h.row)))
        ensemble.name = f"the code's degrees, {ensemble.name}{_effects(code)}"
        return degree_graph(ensemble)
    has_leaf = np.bincount(h.row, is_leaf[h.col]) > 0
    kinds = np.unique(2 * bit_kinds[h.col] + has_leaf[h.row], return_inverse=True)[1]
    names = {1: "degree-1", 2: "punctured", 3: "staircase"}
    apart = " and ".join(name for kind, name in names.items() if kind in bit_kinds)
    description = "the code's degrees" + f", keeping apart the edges of {apart} bits" * bool(apart)
    return typed_graph(h, kinds, repeats, shares, message, description + _effects(code))


def code_graph(code: LDPCCode) -> Graph:
    """The code's protograph, if it has one of a useful size, or else its degree distribution."""
    graph = _from_protograph(code) or _from_degrees(code)
    checked_rate(graph.rate)
    return graph
