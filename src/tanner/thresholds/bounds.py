"""Bounds on the BP threshold from both sides, which hold up to floating-point rounding."""

import numpy as np

from tanner.simd import Array
from tanner.thresholds.channels import BEC
from tanner.thresholds.fine_lattice import fine_lattice
from tanner.thresholds.fixed_points import FixedPoint, solve
from tanner.thresholds.graph import Graph
from tanner.thresholds.iteration import Evolver

_TOLERANCE = 1e-8
_WORK = 2e9
"""Roughly the nanoseconds that one forward run may take."""


def picture_step(graph: Graph) -> float:
    """The finest lattice on which an iteration takes a few milliseconds at most."""
    return 0.02 if graph.ports <= 60 else 0.05 if graph.ports <= 250 else 0.1


def _is_bound_to_succeed(evolver: Evolver, state: Array, noise: float) -> bool:
    """Bhattacharyya parameters multiply at a bit, and at most add at a check.

    That map is convex and keeps 0, so once it shrinks every parameter it does so for ever.
    """
    graph, outcome = evolver.graph, evolver.success
    observed = (graph.shares @ evolver.channel.bhattacharyya(noise) ** graph.repeats)[graph.bits.node]
    allowed = np.where(outcome.to_checks, 1 - 1e-9, 1 + 1e-12)
    bound = np.maximum(state @ evolver.lattice.bhattacharyya, 0)
    for _ in range(20):
        replies = graph.checks.mix @ graph.checks.others(bound)
        replies = np.clip(replies, 1e-300, np.where(outcome.to_bits, 1e3, 1))
        following = graph.bits.mix @ (observed * np.exp(np.minimum(graph.bits.others(np.log(replies)), 99)))
        if (following <= allowed * bound + 1e-200).all() and replies.max() < 1e3:
            return True
        bound = np.minimum(following, 1)
    return False


def _succeeds(evolver: Evolver, noise: float) -> bool:
    graph, cells = evolver.graph, evolver.lattice.cells
    products = len(graph.checks.plans[0].steps) * (10 + 2 / evolver.lattice.step) + 20 * graph.ports
    state, entropy = evolver.start(noise), np.inf
    for _ in range(max(int(_WORK / (4e4 + products * (cells + 1))), 300) // 20):
        for _ in range(20):
            state = evolver.step(state, noise)
        if _is_bound_to_succeed(evolver, state, noise):
            return True
        before, entropy = entropy, evolver.entropy(state)
        if before <= entropy * (1 + 1e-9):
            break
    return False


def threshold_bounds(
    evolver: Evolver, lowest: FixedPoint, bp: float, is_stability_limit: bool, ceiling: float
) -> tuple[float, float]:
    """Degraded densities decode at the first noise, and upgraded ones are stuck at the second."""
    graph, channel, floor = evolver.graph, evolver.channel, evolver.channel.noise_range[0]
    step = picture_step(graph)
    lattices = [evolver.lattice] * 2 if channel is BEC else [fine_lattice(step, up) for up in (False, True)]
    degraded, upgraded = (Evolver(graph, channel, lattice) for lattice in lattices)
    lower = upper = bp
    if not is_stability_limit:
        ends = []
        for each in degraded, upgraded:
            state = each.start(bp)
            for _ in range(30):
                state = each.step(state, bp)
            ends.append(solve(each, FixedPoint(lowest.entropy, bp, state, lowest.scale), ceiling, _TOLERANCE))
        lower, stuck = min(ends[0].noise, bp), ends[1]
        upper = max(min(float(stuck.noise + 10 * stuck.scale * stuck.residual), ceiling), bp)

    def below(margin: float) -> float:
        return float(lower - margin * (lower - floor))

    margins = (1e-4 if step < 0.05 or channel is BEC else 4e-4) * 4.0 ** np.arange(6)
    for margin in margins:
        if _succeeds(degraded, below(margin)):
            can_halve = margin > margins[0] and _succeeds(degraded, below(margin / 2))
            return below(margin / 2 if can_halve else margin), upper
    return floor, upper
