"""Integration over LLR magnitudes, cell by cell of a lattice."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial.legendre import Legendre

from tanner.simd import Array

_POINTS = 9
_HALVINGS_AT_ZERO = 10
_MOST_HALVINGS = 36
_MOST_CELLS = 20_000


@functools.cache
def _lobatto() -> tuple[Array, Array]:
    """A rule on [0, 1]. Its nodes all but touch the ends, so that no jump can hide there."""
    legendre = Legendre.basis(_POINTS - 1)
    nodes = np.concatenate([[-1], legendre.deriv().roots().real, [1]])
    return (1 + nodes * (1 - 1e-13)) / 2, 1 / (_POINTS * (_POINTS - 1) * legendre(nodes) ** 2)


def _rule(starts: Array, widths: Array) -> tuple[Array, Array]:
    nodes, weights = _lobatto()
    return starts[:, None] + widths[:, None] * nodes, widths[:, None] * weights


def _edges(step: float, cells: int) -> Array:
    """A very noisy channel keeps all its mass near 0, so the first cell is graded."""
    return np.concatenate(
        [[0], step / 2 ** np.arange(_HALVINGS_AT_ZERO, 0, -1), step * np.arange(1, cells + 1)]
    )


@functools.cache
def fixed_rule(step: float, cells: int) -> tuple[Array, Array]:
    """Nodes and weights for a density that is smooth."""
    edges = _edges(step, cells)
    nodes, weights = _rule(edges[:-1], np.diff(edges))
    return nodes.ravel(), weights.ravel()


def adaptive_rule(
    density: Callable[[Array], Array], step: float, cells: int, *, tail: bool = False
) -> tuple[Array, Array]:
    """Nodes and masses for any density: a cell is halved until that no longer changes its mass."""

    def integrate(starts: Array, widths: Array) -> tuple[Array, Array]:
        nodes, weights = _rule(starts, widths)
        return nodes, weights * density(nodes.ravel()).reshape(nodes.shape)

    edges = _edges(step, cells)
    if tail:
        edges = np.concatenate([edges, edges[-1] * 1.05 ** np.arange(1, 400)])
    starts, widths = edges[:-1], np.diff(edges)
    nodes, masses = integrate(starts, widths)
    settled = []
    for _ in range(_MOST_HALVINGS):
        starts, widths = np.concatenate([starts, starts + widths / 2]), np.tile(widths / 2, 2)
        finer_nodes, finer = integrate(starts, widths)
        is_rough = np.abs(finer.sum(1).reshape(2, -1).sum(0) - masses.sum(1)) > 1e-11
        settled.append((nodes[~is_rough], masses[~is_rough]))
        again = np.tile(is_rough, 2)
        starts, widths, nodes, masses = starts[again], widths[again], finer_nodes[again], finer[again]
        if not 0 < len(starts) < _MOST_CELLS:
            break
    all_nodes, all_masses = zip(*settled, (nodes, masses), strict=True)
    return np.concatenate(all_nodes).ravel(), np.concatenate(all_masses).ravel()
