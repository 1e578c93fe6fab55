"""Codes of a given length from an ensemble."""

import warnings
from collections.abc import Mapping

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from tanner.codes import cycles, protographs
from tanner.codes.edge_growth import grown_matrix
from tanner.codes.ensembles import AnyEnsemble, CoupledEnsemble, Ensemble, ProtographEnsemble
from tanner.codes.ldpc import LDPCCode
from tanner.codes.lifting import Protograph
from tanner.codes.random_graphs import random_matrix, seeded
from tanner.codes.sparse import MAX_SIDE, Matrix
from tanner.inputs import InputError, InputWarning, one_of, whole_number
from tanner.simd import Array

_LIGHT_WORD = 20


class StructuredCode(LDPCCode):
    """A lifted protograph or a chain. It keeps its `ensemble`, which its degrees alone do not describe."""

    def __init__(
        self, h: Matrix, punctured: ArrayLike, ensemble: ProtographEnsemble | CoupledEnsemble, name: str
    ) -> None:
        super().__init__(h, punctured, name=name)
        self.ensemble = ensemble

    @property
    def protograph(self) -> Protograph | None:
        if isinstance(self.ensemble, CoupledEnsemble) and self.ensemble.w:
            return None
        base, columns = self.ensemble.base, self.parity_check.shape[1]
        z = columns // base.shape[1]
        return Protograph(scipy.sparse.csr_array(base), np.arange(columns) // z, z)


def _apportion(fractions: Mapping[int, float], nodes: int) -> Array:
    """The degree of each node, highest first. Rounding running totals keeps the number of edges close too."""
    degrees = sorted(fractions, reverse=True)
    totals = np.rint(np.cumsum([fractions[degree] for degree in degrees]) * nodes).astype(np.int64)
    return np.repeat(degrees, np.diff(totals, prepend=0))


def node_degrees(ensemble: Ensemble, n: int) -> tuple[Array, Array]:
    """The degree of each column and row. A few rows gain or lose an edge, so that the sums are equal."""
    checks = round(n * (1 - ensemble.rate))
    if not 0 < checks < n:
        raise InputError(f"n={n} is too short for rate {ensemble.rate:.6g}")
    columns, rows = _apportion(ensemble.variable_nodes, n), _apportion(ensemble.check_nodes, checks)
    lacking = int(columns.sum() - rows.sum())
    each, extra = divmod(abs(lacking), checks)
    change = each + (np.arange(checks) < extra)
    rows = rows + change[::-1] if lacking > 0 else rows - change
    if columns.max() > checks or rows.max() > n or rows.min() < 1:
        raise InputError(f"n={n} is too short for these degrees: it gives {checks} checks")
    return columns, rows


def _from_degrees(ensemble: Ensemble, n: int, method: str, seed: int, girth: int) -> Matrix:
    columns, rows = node_degrees(ensemble, n)
    h = grown_matrix(columns, rows, seed) if method == "peg" else random_matrix(columns, rows, seed, girth)
    light = np.count_nonzero(columns == 2)
    if len(rows) < light < n and (weight := (cycles.girth(h[:, columns == 2]) or 0) // 2) < _LIGHT_WORD:
        warnings.warn(
            f"{light:,} bits of degree 2 on {len(rows):,} checks leave codewords of weight {weight}, "
            "and so an error floor; for a lower one, design with --low-floor and build with peg",
            InputWarning,
            stacklevel=3,
        )
    return h


def _lifting_size(n: int | None, z: int | None, bits: int) -> int:
    """How many copies to make of a protograph that sends `bits`."""
    if (n is None) == (z is None):
        raise InputError("give either n, the bits sent, or z, the lifting size")
    if n is not None and n % bits:
        raise InputError(f"n must be a multiple of {bits} for this ensemble, such as {n + -n % bits}")
    return whole_number("z", z if n is None else n // bits, 1, MAX_SIDE)


def _structured(
    ensemble: ProtographEnsemble | CoupledEnsemble,
    size: tuple[int | None, int | None],
    circulant: int | None,
    seed: int,
    girth: int,
    name: str,
) -> StructuredCode:
    rng, hidden = seeded(seed), getattr(ensemble, "punctured", ())
    if isinstance(ensemble, CoupledEnsemble) and ensemble.w:
        if circulant is not None:
            raise InputError("a chain with w has no circulants")
        z = _lifting_size(*size, ensemble.positions * protographs.bits_per_position(ensemble))
        h = protographs.spread_matrix(ensemble, ensemble.w, z, rng, girth)
    else:
        base = ensemble.base
        z = _lifting_size(*size, base.shape[1] - len(hidden))
        circulant = protographs.default_circulant(base, z) if circulant is None else circulant
        h = protographs.lifted_matrix(base, z, whole_number("circulant", circulant, 1), rng, girth)
    if h.max() > 1:
        raise InputError(f"found no lifting by z={z} that keeps parallel edges apart; raise z")
    found = 4 if cycles.four_cycles(h) else 6 if girth <= 6 else cycles.girth(h) or girth
    if found < girth:
        raise InputError(
            f"found no lifting by z={z} without {found}-cycles; "
            f"raise z, try another seed, or give girth={found}"
        )
    return StructuredCode(h, np.flatnonzero(np.isin(np.arange(h.shape[1]) // z, hidden)), ensemble, name)


def construct(
    ensemble: AnyEnsemble,
    n: int | None = None,
    *,
    z: int | None = None,
    method: str = "random",
    seed: int = 0,
    girth: int = 6,
    circulant: int | None = None,
    name: str | None = None,
) -> LDPCCode:
    """An LDPC code of `n` bits sent from an ensemble. The same arguments always give the same code.

    Args:
        z: For a protograph or a chain, the lifting size, in place of `n`.
        method: `random`, or for degree fractions `peg`: progressive edge growth, which has longer cycles.
        girth: A protograph or a chain is refused if it keeps a cycle shorter than this, which is 4, 6, 8 or
            10. From degree fractions, 6 removes 4-cycles as far as possible and 4 leaves them.
        circulant: The size of the circulants, which divides z. With 1, the lifting is by random permutations.

    >>> code = construct(Ensemble({2: 0.4, 3: 0.6}, {5: 1}), 200, method="peg", seed=1)
    >>> code.n, code.k, code.describe()["column_degrees"]
    (200, 100, {2: 100, 3: 100})
    """
    n = None if n is None else whole_number("n", n, 2, MAX_SIDE)
    one_of("method", method, ("random", "peg"))
    if girth not in (4, 6, 8, 10):
        raise InputError(f"girth must be 4, 6, 8 or 10, not {girth!r}")
    if not isinstance(ensemble, Ensemble | ProtographEnsemble | CoupledEnsemble):
        raise InputError(f"expected an LDPC ensemble, not a {type(ensemble).__name__}; see tanner.ensemble")
    stated = {"n": n, "z": z, "circulant": circulant, "girth": None if girth == 6 else girth, "seed": seed}
    settings = ",".join(f"{key}={value}" for key, value in stated.items() if value is not None)
    name = name or f"{ensemble.name} ({method}, {settings})"
    if not isinstance(ensemble, Ensemble):
        if method == "peg":
            raise InputError("peg builds from degree fractions, not from a protograph or a chain")
        return _structured(ensemble, (n, z), circulant, seed, girth, name)
    if n is None or z is not None or circulant is not None:
        raise InputError("degree fractions take n, the length, and neither z nor circulant")
    if method == "peg" and girth != 6:
        raise InputError("peg takes no girth: it makes every cycle as long as it can")
    return LDPCCode(_from_degrees(ensemble, n, method, seed, girth), name=name)
