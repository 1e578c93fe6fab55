"""Ensembles: the families of ever longer random codes that density evolution describes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tanner.codes.trellis import Trellis
from tanner.inputs import InputError, positions, real_array, real_number, whole_number

MAX_DEGREE = 100_000
MAX_EDGE_TYPES = 3000
MAX_PERIOD = 64
SUM_TOLERANCE = 0.0101
"""Published fractions are rounded, so sums this near 1 are normalised."""


def _fractions(side: str, given: Mapping[int, float], least_degree: int) -> dict[int, float]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"the {side} fractions must map each degree to its share, as in {{2: 0.3, 3: 0.7}}")
    shares = {}
    for degree, share in given.items():
        if real_number(f"the fraction of {side} degree {degree}", share, 0):
            shares[whole_number(f"a {side} degree", degree, least_degree, MAX_DEGREE)] = float(share)
    total = math.fsum(shares.values())
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(f"the {side} fractions sum to {total:.6g}, but must sum to 1")
    return _normalised(shares)


def _normalised(weights: Mapping[int, float]) -> dict[int, float]:
    total = math.fsum(weights.values())
    total = 1 if abs(total - 1) < 1e-15 else total  # so that saved fractions read back unchanged
    return {degree: weights[degree] / total for degree in sorted(weights)}


def checked_rate(rate: float) -> float:
    if not 1e-9 < rate < 1 - 1e-9:
        raise InputError(f"the design rate is {round(rate, 8) + 0.0:.6g}, but must lie between 0 and 1")
    return rate


def _terms(fractions: Mapping[int, float]) -> str:
    if len(fractions) == 1:
        return str(*fractions)
    return "+".join(f"{degree}:{share:.6g}" for degree, share in fractions.items())


class AnyEnsemble:
    """What every kind of ensemble has."""

    name: str
    rate: float
    """The design rate: message bits per bit sent, if no check depends on the others."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: rate {self.rate:.6g}>"


class Ensemble(AnyEnsemble):
    """LDPC codes in which these fractions of the edges meet a bit (λ) and a check (ρ) of each degree.

    Attributes:
        variable_edges, check_edges: λ and ρ by degree, each normalised to sum to 1.
        variable_nodes, check_nodes: The fraction of the bits, and of the checks, of each degree.

    >>> ensemble = Ensemble({2: 0.25, 6: 0.75}, {8: 1})
    >>> ensemble.rate, ensemble.variable_nodes
    (0.5, {2: 0.5, 6: 0.5})
    """

    def __init__(
        self, variable_edges: Mapping[int, float], check_edges: Mapping[int, float], name: str | None = None
    ) -> None:
        self.variable_edges = lam = _fractions("variable", variable_edges, 1)
        self.check_edges = rho = _fractions("check", check_edges, 1)
        self.variable_nodes = _normalised({degree: share / degree for degree, share in lam.items()})
        self.check_nodes = _normalised({degree: share / degree for degree, share in rho.items()})
        self.mean_variable_degree = sum(degree * share for degree, share in self.variable_nodes.items())
        self.mean_check_degree = sum(degree * share for degree, share in self.check_nodes.items())
        self.rate = checked_rate(1 - self.mean_variable_degree / self.mean_check_degree)
        spec = "regular:dv={},dc={}" if len(lam) == len(rho) == 1 else "irregular:lambda={},rho={}"
        self.name = name or spec.format(_terms(lam), _terms(rho))

    @classmethod
    def regular(cls, dv: int, dc: int) -> Self:
        """Every bit has degree `dv`, and every check `dc`."""
        return cls({whole_number("dv", dv, 1, MAX_DEGREE): 1}, {whole_number("dc", dc, 1, MAX_DEGREE): 1})

    @classmethod
    def from_nodes(
        cls, variable_nodes: Mapping[int, float], check_nodes: Mapping[int, float], name: str | None = None
    ) -> Self:
        """The ensemble in which these fractions of the bits, and of the checks, have each degree."""
        sides = _fractions("variable", variable_nodes, 1), _fractions("check", check_nodes, 1)
        lam, rho = (_normalised({degree: degree * share for degree, share in side.items()}) for side in sides)
        return cls(lam, rho, name)

    def to_dict(self) -> dict[str, Any]:
        """What an ensemble's JSON file holds."""
        return {"lambda": self.variable_edges, "rho": self.check_edges}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ensemble) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((*self.variable_edges.items(), *self.check_edges.items()))


def _counts(name: str, values: ArrayLike) -> NDArray[np.int64]:
    table = real_array(name, values)
    if table.ndim != 2 or not table.size or not ((table >= 0) & (table <= 1000) & (table % 1 == 0)).all():
        raise InputError(f"{name} must be a table of whole numbers from 0 to 1000")
    return table.astype(np.int64)


class ProtographEnsemble(AnyEnsemble):
    """The random lifts of a protograph. `base[i][j]` counts the edges between check i and column j.

    >>> ProtographEnsemble([[0, 0, 1, 0, 2], [1, 1, 0, 1, 3], [1, 2, 0, 2, 1]], punctured=[4])
    <ProtographEnsemble 3 by 5 protograph: rate 0.5>
    """

    def __init__(self, base: Any, punctured: ArrayLike = (), name: str | None = None) -> None:
        self.base = _counts("the base matrix", base.toarray() if hasattr(base, "toarray") else base)
        checks, columns = self.base.shape
        whole_number("the number of non-zero entries", np.count_nonzero(self.base), 1, MAX_EDGE_TYPES)
        for axis, side in enumerate(("column", "row")):
            if len(empty := np.flatnonzero(~self.base.any(axis))):
                raise InputError(f"{side} {empty[0]} of the base matrix, counted from 0, has no edges")
        self.punctured = positions("punctured", punctured, columns)
        if len(self.punctured) == columns:
            raise InputError("every column is punctured")
        self.rate = checked_rate((columns - checks) / (columns - len(self.punctured)))
        self.name = name or f"{checks} by {columns} protograph"


class CoupledEnsemble(AnyEnsemble):
    """A chain of regular (dv, dc) codes at the positions -L to L, outside which all bits are known.

    Without `w`, it is the protograph `base`: position i has dc/dv bits, each with an edge to each of the
    checks i to i + dv - 1. With `w`, each edge goes at random to one of the next w positions.

    >>> round(CoupledEnsemble(3, 6, 16).rate, 4)
    0.4697
    """

    def __init__(self, dv: int, dc: int, L: int, w: int | None = None) -> None:  # noqa: N803
        self.dv, self.dc = whole_number("dv", dv, 2, 30), whole_number("dc", dc, 2, 200)
        self.L = whole_number("L", L, 0, MAX_EDGE_TYPES // (2 * self.dv))
        self.w = None if w is None else whole_number("w", w, 1, 2 * self.L + 1)
        self.positions = 2 * self.L + 1
        if self.w is None:
            if self.dc % self.dv:
                raise InputError(
                    f"dc must be a multiple of dv, unless w is given, but they are {dc} and {dv}"
                )
            checks = float(self.positions + self.dv - 1)
        else:
            # Near the ends, some checks get no edges at all.
            unused = sum((outside / self.w) ** self.dc for outside in range(self.w))
            checks = self.positions + self.w - 1 - 2 * unused
        self.rate = checked_rate(1 - self.dv / self.dc * checks / self.positions)
        self.name = f"coupled:dv={self.dv},dc={self.dc},L={self.L}" + (f",w={self.w}" if self.w else "")

    @property
    def base(self) -> NDArray[np.int64]:
        """The protograph of the chain without `w`."""
        ahead = np.arange(self.positions + self.dv - 1)[:, None] - np.arange(self.positions)
        return np.repeat((ahead >= 0) & (ahead < self.dv), self.dc // self.dv, axis=1).astype(np.int64)


class TurboEnsemble(AnyEnsemble):
    """Two copies of a recursive systematic encoder, joined by a long random interleaver.

    Args:
        feedback, forward: Polynomials, as for `TurboCode`.
        puncture: A repeating pattern with a row for each of x, z and z′, as for `TurboCode`. An entry is
            how often that bit is sent: 0, 1, more for repetition, or 0.5 for half of them at random.

    >>> TurboEnsemble(0o37, 0o21, puncture=[[1, 1], [1, 0], [0, 1]])
    <TurboEnsemble (37, 21) turbo ensemble: rate 0.5>
    """

    def __init__(
        self,
        feedback: int = 0o13,
        forward: int | Iterable[int] = 0o15,
        puncture: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        self.trellis = Trellis.of(feedback, forward)
        rows = 1 + 2 * len(self.trellis.forward)
        self.pattern = real_array("puncture", np.ones((rows, 1)) if puncture is None else puncture) * 1.0
        is_table = self.pattern.ndim == 2 and len(self.pattern) == rows
        if not is_table or not (self.pattern >= 0).all() or not self.pattern.any():
            raise InputError(f"puncture must be {rows} rows, for x, z and z′, of how often each bit is sent")
        whole_number("the period of puncture", self.pattern.shape[1], 1, MAX_PERIOD)
        self.rate = checked_rate(self.pattern.shape[1] / float(self.pattern.sum()))
        polynomials = ", ".join(f"{each:o}" for each in (self.trellis.feedback, *self.trellis.forward))
        self.name = name or f"({polynomials}) turbo ensemble"
