"""Theorem 5: the second-order error of BP, and three forms of it that survive strong coupling."""

import dataclasses

import numpy as np
import scipy.sparse

from tanner.geometry import pair_terms
from tanner.geometry.checks import Checks
from tanner.geometry.model import Model
from tanner.geometry.overlaps import Overlaps, check_entries
from tanner.geometry.parts import UnavailableError
from tanner.geometry.state import State
from tanner.simd import Array

FORMS = ("cumulant", "ratio", "local", "covariance")


@dataclasses.dataclass(frozen=True, eq=False)
class Correction:
    """An estimate δ of η_exact - η, for each variable, and where it comes from."""

    form: str
    delta: Array
    eta: Array
    """The corrected means: η + δ, clipped to [-1, 1]."""
    pairs: Array
    """The pairs that contribute, the largest first: variables in the covariance form, and otherwise terms."""
    sizes: Array
    """The Euclidean norm of each pair's share of δ."""

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.delta))


def _ranked(state: State, form: str, delta: Array, pairs: Array, sizes: Array) -> Correction:
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return Correction(form, delta, (state.eta + delta).clip(-1, 1), pairs[order], sizes[order])


def _assembled(state: State, form: str, pieces: list[tuple[Overlaps, Array]]) -> Correction:
    delta = np.zeros(len(state.model.h))
    for overlaps, terms in pieces:
        delta += np.bincount(overlaps.variables, terms, len(delta))
    pairs = np.concatenate([overlaps.pairs for overlaps, _ in pieces])
    squares = np.concatenate([overlaps.totals(terms**2) for overlaps, terms in pieces])
    return _ranked(state, form, delta, pairs, np.sqrt(squares))


def _by_kind(model: Model, pairs: Array) -> tuple[Overlaps, Array, Overlaps]:
    """The pairs of checks and their couplings, and the other pairs."""
    couplings = np.concatenate(
        [
            part.couplings if isinstance(part, Checks) else np.full(part.members, np.nan)
            for part in model.parts
        ]
    )[pairs]
    are_checks = ~np.isnan(couplings).any(axis=1)
    return (
        Overlaps.of(model, pairs[are_checks]),
        couplings[are_checks],
        Overlaps.of(model, pairs[~are_checks]),
    )


def cumulant(state: State, pairs: Array) -> Correction:
    model = state.model
    if any(part.is_hard for part in model.parts):
        raise UnavailableError("the cumulant form is undefined for hard checks: the local form is finite")
    if model.is_turbo and len(pairs):
        first, second = (part.as_checks() for part in model.parts)
        if first and second:
            return _cumulant_of_outputs(state, Model(model.h, first, second), pairs)
    checks, couplings, others = _by_kind(model, pairs)
    pieces = [
        (checks, pair_terms.cumulant_of_checks(state, checks, couplings)),
        (others, pair_terms.cumulant_by_enumeration(state, others)),
    ]
    return _assembled(state, "cumulant", pieces)


def _cumulant_of_outputs(state: State, expanded: Model, pairs: Array) -> Correction:
    """The cumulant is bilinear in the two terms, and each output of an encoder is a soft check."""
    split, delta = expanded.first_members[1], np.zeros(len(expanded.h))
    outputs = Overlaps.find(expanded)
    across = outputs[(outputs[:, 0] < split) & (outputs[:, 1] >= split)]
    for batch in np.array_split(across, len(across) // 4096 + 1):
        checks, couplings, _ = _by_kind(expanded, batch)
        delta += np.bincount(
            checks.variables, pair_terms.cumulant_of_checks(state, checks, couplings), len(delta)
        )
    return _ranked(state, "cumulant", delta, pairs, np.linalg.norm(delta[None], axis=1))


def local_or_ratio(state: State, pairs: Array, form: str) -> Correction:
    checks, couplings, others = _by_kind(state.model, pairs)
    found = [
        (others, *pair_terms.local_by_enumeration(state, others)),
        (checks, *pair_terms.local_of_checks(state, checks, couplings)),
    ]
    if form == "local":
        return _assembled(state, form, [(overlaps, terms) for overlaps, terms, _ in found])
    total = 1 + sum(np.expm1(log_weights).sum() for *_, log_weights in found)
    pieces = [(each, terms * np.exp(log_weights)[each.owners] / total) for each, terms, log_weights in found]
    return _assembled(state, form, pieces)


def loops(state: State, pairs: Array) -> tuple[Array, Array]:
    """Pairs of variables i < j that lie in two scopes, and Σ C_r[i, j] C_s[i, j] over r < s for each."""
    model, overlaps = state.model, Overlaps.of(state.model, pairs)
    shared = np.flatnonzero(overlaps.is_shared)
    shared = shared[np.lexsort((overlaps.edges[0, shared], overlaps.owners[shared]))]
    owners, edges = overlaps.owners[shared], overlaps.edges[:, shared]
    reach = np.concatenate([np.full(len(part.variables), part.reach) for part in model.parts])[edges]
    first, found, count = np.arange(len(shared)), [np.zeros((2, 0), int)], 0
    for offset in range(1, len(shared)):
        first = first[first + offset < len(shared)]
        second = first + offset
        first = first[
            (owners[first] == owners[second]) & (edges[0, second] - edges[0, first] <= reach[0, first])
        ]
        if not len(first):
            break
        near = first[np.abs(edges[1, first + offset] - edges[1, first]) <= reach[1, first]]
        found.append(np.stack([near, near + offset]))
        count += len(near)
        check_entries(count)
    i, j = np.concatenate(found, axis=1)
    weights = state.correlations(edges[0, i], edges[0, j]) * state.correlations(edges[1, i], edges[1, j])
    ends = np.sort(model.variables[edges[0, [i, j]]], axis=0)
    summed = scipy.sparse.coo_array((weights, tuple(ends)), (len(model.h),) * 2).tocsr().tocoo()
    return np.column_stack([summed.row, summed.col]).astype(np.int64), summed.data


def covariance(state: State, ends: Array, weights: Array) -> Correction:
    delta = -2 * state.eta * np.bincount(ends.ravel(), np.repeat(weights, 2), len(state.model.h))
    return _ranked(state, "covariance", delta, ends, 2 * np.abs(weights) * np.hypot(*state.eta[ends].T))
