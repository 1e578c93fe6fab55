"""Averages over the disorder: the noise, the couplings and the graph."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tanner.exact.glass import Gibbs, SpinGlass
from tanner.inputs import InputError, whole_number
from tanner.simd import Array

DEFAULT_SAMPLES = 2000
DEFAULT_GRAPHS = 20

Observable = Callable[[Gibbs], ArrayLike]
Glasses = SpinGlass | Callable[[int], SpinGlass]


@dataclasses.dataclass(frozen=True, eq=False)
class Estimate:
    """A mean and its standard error: two numbers, or two arrays that can be indexed together."""

    mean: Array
    error: Array

    @classmethod
    def of(cls, samples: Array) -> Self:
        """From independent samples along the first axis. With only one, the error is NaN."""
        count, mean = len(samples), samples.mean(axis=0)
        with np.errstate(invalid="ignore"):
            return cls(mean, np.sqrt(np.square(samples - mean).sum(axis=0) / (count * (count - 1))))

    def __getitem__(self, index: Any) -> Estimate:
        return Estimate(self.mean[index], self.error[index])

    def __repr__(self) -> str:
        if np.ndim(self.mean):
            return f"{np.array2string(self.mean, precision=4)} ± {np.array2string(self.error, precision=4)}"
        return f"{self.mean:.6g} ± {self.error:.1g}"


def _observed(observable: Observable, state: Gibbs) -> Array:
    values = np.asarray(observable(state), np.float64)
    if values.shape[:1] != (len(state.fields),):
        raise InputError(
            f"the observable must give a row for each of {len(state.fields)} draws, not shape {values.shape}"
        )
    return values


def _integrated(glass: SpinGlass, observable: Observable, points: int) -> Array:
    parts = [
        np.tensordot(weights, _observed(observable, state), 1) for state, weights in glass.quadrature(points)
    ]
    return np.sum(parts, axis=0)


def _sampled(glass: SpinGlass, observable: Observable, samples: int, rng: np.random.Generator) -> Estimate:
    counts = np.diff([*range(0, samples, glass.batch), samples])
    means, squares = [], []
    with np.errstate(invalid="ignore"):
        for count in counts:
            values = _observed(observable, glass.sample(count, rng))
            means.append(values.mean(axis=0))
            squares.append(np.square(values - means[-1]).sum(axis=0))
        mean = np.average(means, axis=0, weights=counts)
        spread = np.sum(squares, axis=0) + np.tensordot(counts, np.square(means - mean), 1)
        return Estimate(mean, np.sqrt(spread / (samples * (samples - 1))))


def disorder_average(
    glass: Glasses,
    observable: Observable,
    *,
    samples: int | None = None,
    points: int | None = None,
    graphs: int | None = None,
    seed: int = 0,
) -> Estimate:
    """The mean of `observable(state)`, which returns a number or an array for each draw in a `Gibbs` state.

    Args:
        glass: A `SpinGlass`, or a function that makes a random one from a seed, to average over graphs too.
        samples: Draws of the noise and couplings, for each graph: by default 2000 in all.
        points: Integrate in place of sampling, with this many Gauss-Hermite nodes for each Gaussian value.
            The BSC and BEC are summed exactly. The error is the change from a rule with a quarter fewer.
        graphs: How many random glasses to make: 20 by default. The error then comes from their spread.

    >>> glass = SpinGlass([[1, 1, 1, 0], [0, 1, 1, 1]], sigma=1.2)
    >>> disorder_average(glass, lambda state: state.magnetisation, points=12).mean.round(3)
    array([0.706, 0.576, 0.576, 0.706])
    """
    if samples is not None and points is not None:
        raise InputError("give samples or points, not both")
    if not callable(glass) and graphs is not None:
        raise InputError("to average over graphs, pass a function that makes a SpinGlass from a seed")
    rng = np.random.default_rng(whole_number("seed", seed))
    count = whole_number("graphs", DEFAULT_GRAPHS if graphs is None else graphs, 2) if callable(glass) else 1
    draws = whole_number("samples", max(1, DEFAULT_SAMPLES // count) if samples is None else samples, 1)
    nodes = None if points is None else whole_number("points", points, 2, 200)

    def over_noise(one: object) -> Estimate:
        if not isinstance(one, SpinGlass):
            raise InputError(f"expected a SpinGlass, not a {type(one).__name__}")
        if nodes is None:
            return _sampled(one, observable, draws, rng)
        mean = _integrated(one, observable, nodes)
        is_exact = one.channel != "awgn" and not len(one.soft_checks)
        coarse = mean if is_exact else _integrated(one, observable, 3 * nodes // 4)
        return Estimate(mean, np.abs(mean - coarse))

    if not callable(glass):
        return over_noise(glass)
    return Estimate.of(
        np.array([over_noise(glass(int(each))).mean for each in rng.integers(2**31, size=count)])
    )
