"""Lifting protographs, and drawing spatially coupled chains."""

import math

import numpy as np

from tanner.codes.circulants import lift
from tanner.codes.ensembles import CoupledEnsemble
from tanner.codes.random_graphs import Random, RandomGraph
from tanner.codes.shifts import choose_shifts
from tanner.codes.sparse import Matrix, check_size
from tanner.inputs import InputError
from tanner.simd import Array

_LEAST_FIRST_LIFT = 4


def default_circulant(base: Array, z: int) -> int:
    """z itself, unless the base has parallel edges, which a first lift by permutations must separate.

    Circulants commute, so lifting a small base in one step bounds the distance however large z is: the base
    [3 3] always has codewords of weight 6 (Smarandache and Vontobel, 2012).
    """
    if base.max() == 1:
        return z
    least = max(_LEAST_FIRST_LIFT, 2 * int(base.max()))
    return max((size for size in range(1, z // least + 1) if z % size == 0), default=1)


def _lift_by_permutations(rows: Array, columns: Array, copies: int, rng: Random, girth: int) -> RandomGraph:
    width = int(columns.max()) + 1
    row_of = (rows[:, None] * copies + np.arange(copies)).ravel()
    permutations = np.argsort(rng.random_sample((len(rows), copies)), axis=1, kind="stable")
    column_of, order = (columns[:, None] * copies + permutations).ravel(), np.argsort(row_of, kind="stable")
    graph = RandomGraph(row_of[order], column_of[order], (int(row_of.max()) + 1, width * copies), rng)
    kinds = np.unique(rows * width + columns, return_inverse=True)[1].repeat(copies)[order]
    graph.remove_repeats(kinds)
    if girth > 4:
        graph.remove_four_cycles(kinds)
    return graph


def lifted_matrix(base: Array, z: int, circulant: int, rng: Random, girth: int) -> Matrix:
    """Lift `base` by z in all: by permutations of size z / `circulant`, and then by circulants."""
    check_size(len(base) * z, base.shape[1] * z, int(base.sum()) * z)
    if z % circulant:
        raise InputError(f"circulant must divide z, which is {z}")
    if z < base.max():
        raise InputError(f"z must be at least {base.max()}, the largest entry of the base matrix")
    rows, columns = (np.repeat(side, base[base > 0]) for side in np.nonzero(base))
    blocks = len(base), base.shape[1]
    if (copies := z // circulant) > 1:
        if copies < base.max():
            raise InputError(f"z / circulant must be 1, or at least {base.max()} to separate parallel edges")
        graph = _lift_by_permutations(rows, columns, copies, rng, girth)
        if circulant == 1:
            return graph.matrix()
        rows, columns, blocks = graph.row_of, graph.column_of.astype(np.int64), graph.shape
    return lift(rows, columns, choose_shifts(rows, columns, circulant, rng), circulant, blocks)


def bits_per_position(chain: CoupledEnsemble) -> int:
    """The fewest that fill whole checks."""
    return chain.dc // math.gcd(chain.dv, chain.dc)


def spread_matrix(chain: CoupledEnsemble, w: int, z: int, rng: Random, girth: int) -> Matrix:
    """A chain in which each position deals its edges evenly to the checks of the next w positions."""
    bits = z * bits_per_position(chain)
    sockets, reach = bits * chain.dv, chain.positions + w - 1
    check_size(reach * sockets // chain.dc, chain.positions * bits, chain.positions * sockets)
    position, socket = np.divmod(np.arange(chain.positions * sockets), sockets)
    at_bits, at_checks = (
        np.stack([rng.permutation(sockets) for _ in range(count)]) for count in (chain.positions, reach)
    )
    ahead = position + socket % w
    column_of = (position * sockets + at_bits.ravel()) // chain.dv
    # Near the ends, some checks get no edge and are left out.
    used, row_of = np.unique((ahead * sockets + at_checks[ahead, socket]) // chain.dc, return_inverse=True)
    order = np.argsort(row_of, kind="stable")
    graph = RandomGraph(row_of[order], column_of[order], (len(used), chain.positions * bits), rng)
    graph.remove_repeats(position[order])
    if girth > 4:
        graph.remove_four_cycles(position[order])
    return graph.matrix()
