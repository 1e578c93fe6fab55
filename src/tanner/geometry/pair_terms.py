"""What one pair of terms adds to the error of BP: in closed form for checks, and otherwise by enumeration.

Each function returns a value for each entry of the overlaps. The `local` ones return E_q[x] - η, where
q ∝ p_r p_s / p_0, together with log(1 + w_rs) for each pair.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy.special

from tanner.geometry.checks import leave_one_out, log_mean_weight, parity_messages
from tanner.geometry.overlaps import Overlaps
from tanner.geometry.parts import UnavailableError, log_2cosh, log_chances, log_partition
from tanner.geometry.patterns import MOST_BITS, means, sum_over_bits, totals_by_bit
from tanner.geometry.state import State
from tanner.simd import Array

_SIGNS = np.array([1.0, -1.0])
_BATCH = 1 << 20
_MOST_PATTERNS = 1 << 28


def cumulant_of_checks(state: State, overlaps: Overlaps, couplings: Array) -> Array:
    """B_r B_s η. `couplings` has a row for each pair."""
    eta, variance = state.eta[overlaps.variables], state.sigma[overlaps.variables] ** 2
    shared, first = overlaps.is_shared, overlaps.starts[:-1][overlaps.owners]
    alone, squares, slopes = np.where(shared, 1, eta), np.where(shared, eta**2, 1), variance * shared
    other_means = leave_one_out(overlaps.starts, alone, slopes)[0]
    other_squares, other_slopes = leave_one_out(overlaps.starts, squares, slopes)
    low_orders = (other_squares * (squares + slopes) + other_slopes * squares)[first]
    shape = np.where(shared, -2 * eta * other_slopes, 1 - low_orders)
    terms: Array = couplings.prod(axis=1)[overlaps.owners] * variance * other_means * shape
    return terms


def local_of_checks(state: State, overlaps: Overlaps, couplings: Array) -> tuple[Array, Array]:
    """Two checks form a tree, once the parity of their shared variables is a variable of its own."""
    model, xi, ends = state.model, overlaps.messages(state.xi), overlaps.starts[1:]
    h, theta = model.h[overlaps.variables], state.theta[overlaps.variables]
    fields, count = h + theta - xi.sum(axis=0), len(overlaps.pairs)
    starts, parities = overlaps.starts + np.arange(count + 1), ends + np.arange(count)

    def through(group: Array, coupling: Array, parity: Array) -> tuple[Array, Array]:
        """The messages of a check on a group and the shared parity: to the group, and to that parity."""
        sent = parity_messages(
            starts, np.ascontiguousarray(coupling), np.insert(np.where(group, fields, np.inf), ends, parity)
        )
        return np.delete(sent, parities) * group, sent[parities]

    groups = overlaps.edges[1] < 0, overlaps.edges[0] < 0, overlaps.is_shared
    checks = list(zip(groups, (*couplings.T, np.full(count, np.inf)), strict=True))
    opinions = np.array([through(*check, np.zeros(count))[1] for check in checks])
    verdict = opinions.sum(axis=0)
    answers = sum(through(*check, verdict - own)[0] for check, own in zip(checks, opinions, strict=True))
    joint_gain = log_2cosh(verdict) - log_2cosh(opinions).sum(axis=0) + 2 * math.log(2)
    own_gains = model.log_gains(state.fields)[overlaps.pairs] - log_mean_weight(couplings)
    rescaling = log_partition(h, theta - xi.sum(axis=0)) + log_partition(h, theta)
    rescaling -= log_partition(h, theta - xi).sum(axis=0)
    log_weights = overlaps.totals(rescaling) + joint_gain - own_gains.sum(axis=1)
    return np.tanh(fields + answers) - state.eta[overlaps.variables], log_weights


def _batches(state: State, overlaps: Overlaps) -> Iterator[tuple[Array, Array, list[Array]]]:
    """Pairs with equally many variables, their entries, and the two tables of terms."""
    sizes = np.diff(overlaps.starts)
    if sizes.max(initial=0) > MOST_BITS or (2.0**sizes).sum() > _MOST_PATTERNS:
        raise UnavailableError(
            f"it would enumerate {sizes.max():,} variables for a pair of terms, which is too many:"
            " the covariance form needs no enumeration"
        )
    for size in np.unique(sizes).tolist():
        alike, most = np.flatnonzero(sizes == size), _BATCH >> size
        for pairs in np.split(alike, np.arange(most, len(alike), most)):
            entries = overlaps.starts[pairs, None] + np.arange(size)
            yield (
                pairs,
                entries,
                [state.model.terms(side, overlaps.variables[entries]) for side in overlaps.pairs[pairs].T],
            )


def cumulant_by_enumeration(state: State, overlaps: Overlaps) -> Array:
    """E_0[(x - η) c̃_r c̃_s], where c̃ is a term less its best linear fit."""
    terms = np.empty(len(overlaps.variables))
    for _, entries, tables in _batches(state, overlaps):
        log_marginals = log_chances(state.llr[overlaps.variables[entries]].clip(-200, 200) / 2)
        weights, marginals = np.exp(sum_over_bits(log_marginals)), np.exp(log_marginals)
        centred = 2 * _SIGNS * marginals[..., ::-1]
        product = weights
        for table in tables:
            table = table - (weights * table).sum(axis=1, keepdims=True)
            slopes = (totals_by_bit(weights * table) * centred).sum(axis=2) / (4 * marginals.prod(axis=2))
            product = product * (table - sum_over_bits(slopes[..., None] * centred))
        terms[entries] = (totals_by_bit(product) * centred).sum(axis=2)
    return terms


def local_by_enumeration(state: State, overlaps: Overlaps) -> tuple[Array, Array]:
    terms, log_weights = np.empty(len(overlaps.variables)), np.empty(len(overlaps.pairs))
    messages = overlaps.messages(state.xi)
    for pairs, entries, tables in _batches(state, overlaps):
        variables = overlaps.variables[entries]
        independent = joint = sum_over_bits(log_chances(state.llr[variables] / 2))
        for table, xi in zip(tables, messages[:, entries], strict=True):
            log_ratio = table - sum_over_bits(xi[..., None] * _SIGNS)
            joint = (
                joint + log_ratio - scipy.special.logsumexp(independent + log_ratio, axis=1, keepdims=True)
            )
        log_weights[pairs] = scipy.special.logsumexp(joint, axis=1)
        terms[entries] = means(scipy.special.softmax(joint, axis=1)) - state.eta[variables]
    return terms, log_weights
