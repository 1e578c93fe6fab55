"""Nishimori's identities and the two correlation inequalities, with both sides measured on the same noise.

Each function passes its keywords to `disorder_average`.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tanner.exact.averages import Estimate, Glasses, disorder_average
from tanner.exact.glass import Gibbs
from tanner.inputs import InputError
from tanner.simd import Array


@dataclasses.dataclass(frozen=True, eq=False)
class Sides:
    """The two sides of an identity. Their `difference` has its own error, since they share their draws."""

    left: Estimate
    right: Estimate
    difference: Estimate


def _measured(glass: Glasses, sides: Callable[[Gibbs], tuple[Array, Array]], **averaging: Any) -> Sides:
    def observable(state: Gibbs) -> Array:
        left, right = sides(state)
        return np.column_stack([left, right, left - right])

    found = disorder_average(glass, observable, **averaging)
    return Sides(found[0], found[1], found[2])


def nishimori_identity(glass: Glasses, *sets: ArrayLike, **averaging: Any) -> Sides:
    """E[⟨s_X⟩⟨s_Y⟩…] = E[⟨s_X s_Y …⟩⟨s_X⟩⟨s_Y⟩…], for any sets of spins, channel and checks.

    >>> from tanner.exact import SpinGlass
    >>> sides = nishimori_identity(SpinGlass([[1, 1, 1]], channel="bsc", p=0.1), [0], [1], points=2)
    >>> print(sides.left, "and", sides.right)
    0.644461 ± 0 and 0.644461 ± 0
    """
    if not sets:
        raise InputError("give at least one set of spins")

    def sides(state: Gibbs) -> tuple[Array, Array]:
        product = np.prod([state.average(each) for each in sets], axis=0)
        return product, product * state.average(*sets)

    return _measured(glass, sides, **averaging)


def first_inequality(glass: Glasses, x: ArrayLike, **averaging: Any) -> Sides:
    """E⟨s_X⟩ = E[⟨s_X⟩²], so that no product of spins has a negative mean.

    >>> from tanner.exact import SpinGlass
    >>> sides = first_inequality(SpinGlass([[1, 1, 1]], channel="bec", p=0.5), [0], points=2)
    >>> print(sides.left, "and", sides.right)
    0.625 ± 0 and 0.625 ± 0
    """
    return nishimori_identity(glass, x, **averaging)


def second_inequality(glass: Glasses, x: ArrayLike, y: ArrayLike, **averaging: Any) -> Sides:
    """∂E⟨s_X⟩/∂t_Y = E[(⟨s_X s_Y⟩ - ⟨s_X⟩⟨s_Y⟩)²], so that a stronger check never lowers a mean.

    t_Y is the strength of a check on the set Y, and is 0 if the glass has none. The left side is found by
    Gaussian integration by parts, as E[(∂/∂J + ½ ∂²/∂J²) ⟨s_X⟩], which uses no identity of Nishimori.

    >>> from tanner.exact import SpinGlass
    >>> glass = SpinGlass([[1, 1, 1]], t=1, sigma=np.array([0.5, 0.7, 0.3]) ** -0.5)
    >>> sides = second_inequality(glass, [0], [0, 1, 2], points=20)
    >>> print(f"{sides.left.mean:.4f} and {sides.right.mean:.4f}")
    0.0179 and 0.0179
    """

    def sides(state: Gibbs) -> tuple[Array, Array]:
        check = state.average(y)
        covariance = state.average(x, y) - state.average(x) * check
        return covariance * (1 - check), covariance**2

    return _measured(glass, sides, **averaging)
