"""The stability limit: the most noise at which a small error dies out."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tanner.simd import Array
from tanner.thresholds.graph import Side
from tanner.thresholds.iteration import Evolver

_SETTLING_STEPS = 500


def _from_others(side: Side) -> sparse.csr_array:
    """How many copies of each message go into what each port sends."""
    own = sparse.eye_array(side.degrees.shape[1], format="csr")[side.source]
    return sparse.csr_array(side.degrees[side.node] - own)


def _spectral_radius(matrix: sparse.csr_array) -> float:
    """Chains of degree-2 bits are nilpotent, which ruins eigenvalues unless they are split off first."""
    matrix.eliminate_zeros()
    _, component = connected_components(matrix, connection="strong")
    radius = matrix.diagonal().max()
    for each in np.flatnonzero(np.bincount(component) > 1):
        members = np.flatnonzero(component == each)
        radius = max(radius, np.abs(np.linalg.eigvals(matrix[members][:, members].toarray())).max())
    return float(radius)


def _replies_at_success(evolver: Evolver, noise: float) -> Array:
    """The Bhattacharyya parameter of each message to the bits, at the fixed point of success."""
    lattice = evolver.lattice
    state = np.where(evolver.success.informative[:, None], lattice.perfect, lattice.erased)
    for _ in range(_SETTLING_STEPS):
        state, before = evolver.from_bits(replies := evolver.from_checks(state), noise), state
        if np.abs((state - before) @ lattice.bhattacharyya).max() < 1e-12:
            break
    return replies @ lattice.bhattacharyya  # type: ignore[no-any-return]


def stability_limit(evolver: Evolver) -> float | None:
    """Where B(c) λ₂ ρ′(1) = 1, or its form for several kinds of message. None if success is always stable."""
    graph, outcome, channel = evolver.graph, evolver.success, evolver.channel
    bits, checks = graph.bits, graph.checks
    # An error passes in proportion only through a bit that has a single other perfect message.
    is_linear = (bits.others(outcome.to_bits) == 1) & ~bits.mix.T.dot(~outcome.to_checks * 1.0).astype(bool)
    if not is_linear.any():
        return None
    perfect_replies = sparse.diags_array(outcome.to_bits * 1.0) @ sparse.csr_array(checks.mix)
    passed = _from_others(bits) @ perfect_replies @ _from_others(checks)
    has_help = (bits.others(~outcome.to_bits)[is_linear] > 0).any()
    mix = sparse.csr_array(bits.mix)

    def growth(noise: float) -> float:
        gains = is_linear * (graph.shares @ channel.bhattacharyya(noise) ** graph.repeats)[bits.node]
        if has_help:
            replies = np.where(outcome.to_bits, 1, _replies_at_success(evolver, noise))
            gains *= np.exp(bits.others(np.log(np.maximum(replies, 1e-300))))
        if mix.shape[0] == 1:
            return float(((bits.mix * gains) @ passed).item())
        return _spectral_radius(sparse.csr_array(mix @ sparse.diags_array(gains) @ passed))

    return None if growth(channel.noise_range[1]) <= 1 + 1e-9 else channel.noise_at(1, growth)
