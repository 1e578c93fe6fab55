"""A code as a spin glass (Sourlas, 1989), in the form of Macris (2006).

A soft check with coupling J is the same as a hard one with one more bit, whose LLR is 2J. So is a product of
spins, with LLR 0. Every Gibbs average is therefore a bitwise posterior of a slightly longer code.
"""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from tanner.codes.base import Code
from tanner.codes.ldpc import LDPCCode
from tanner.codes.linear import LinearCode
from tanner.codes.sparse import from_ones
from tanner.decoders.decoder import signed_frames
from tanner.decoders.mapping import reject_nan
from tanner.exact import disorder
from tanner.exact.marginals import Marginals
from tanner.exact.reach import MAX_SECONDS
from tanner.exact.solver import Solver
from tanner.inputs import InputError, frames_of, one_of, positions, real_array, whole_number
from tanner.simd import Array

_RANGES = {"awgn": (1e-6, 1e6), "bsc": (0, 0.5), "bec": (0, 1)}
_BATCH_VALUES = 1 << 18


def _for_each(name: str, values: ArrayLike, count: int, things: str, least: float, most: float) -> Array:
    array = real_array(name, values).astype(np.float64)
    if array.shape not in ((), (count,)):
        raise InputError(f"{name} must be one number, or one for each of the {count} {things}")
    if len(outside := array[~((least <= array) & (array <= most))]):
        raise InputError(f"{name} must be from {least:g} to {most:g}, not {outside[0]:g}")
    return np.broadcast_to(array, count)


def as_linear(code: Any) -> LinearCode:
    """A code, or the code of a matrix."""
    return LinearCode.of(code if isinstance(code, Code) else LDPCCode(code))


class SpinGlass:
    """The spins s = (-1)^x of a code's columns, with energy -Σ_A J_A (s_A - 1) - Σ_i h_i s_i.

    s_A is the product of the spins in check A, and the field h_i is half of column i's LLR. The *disorder* is
    the channel's noise, with the all-zero word sent, and the couplings J_A, which are normal with mean and
    variance t_A: the Nishimori line.

    Args:
        code: A code, or a parity-check matrix.
        t: The strength of every check, or of each. Infinity is a hard check, and 0 deletes one.
        channel: `awgn`, `bsc` or `bec`.
        sigma: The noise deviation of every bit sent, or of each. A field's strength is 1 / sigma².
        p: In place of `sigma`, for the last two channels. Only averages over the disorder need either.

    Attributes:
        soft_checks: The checks whose strength is neither 0 nor infinite, which are those with couplings.

    >>> glass = SpinGlass([[1, 1, 1]], t=1)
    >>> state = glass.gibbs(llr=[1, 2, -0.5], couplings=[0.8])
    >>> state.magnetisation.round(3), state.average([0, 1]).round(3)
    (array([ 0.359,  0.728, -0.012]), np.float64(0.201))
    """

    def __init__(
        self,
        code: Any,
        t: ArrayLike = math.inf,
        *,
        channel: str = "awgn",
        sigma: ArrayLike | None = None,
        p: ArrayLike | None = None,
    ) -> None:
        self._linear = as_linear(code)
        self.parity_check = self._linear.parity_check
        checks, self.spins = self.parity_check.shape
        self.t = _for_each("t", t, checks, "checks", 0, math.inf)
        self.soft_checks = np.flatnonzero((self.t > 0) & (self.t < math.inf))
        self.channel = one_of("channel", channel, disorder.CHANNELS)
        self._noise_name, noise, other = ("sigma", sigma, p) if channel == "awgn" else ("p", p, sigma)
        if other is not None:
            raise InputError(f"give the noise of the {channel} channel as {self._noise_name}")
        bits = self._linear.code.n, "bits sent", *_RANGES[channel]
        self._noise = None if noise is None else _for_each(self._noise_name, noise, *bits)
        self._solvers: dict[tuple[int, ...], Solver] = {}

    def gibbs(self, llr: ArrayLike, couplings: ArrayLike = ()) -> Gibbs:
        """The Gibbs measure for received LLRs of shape (..., n), and a coupling J for each soft check."""
        frames = signed_frames(llr, self._linear.code.n)
        received = frames.reshape(-1, frames.shape[-1])
        columns = self._linear.column_llr(received)
        reject_nan(received, columns)
        given = frames_of("couplings", couplings, len(self.soft_checks)).astype(np.float64)
        if given.shape[:-1] not in ((), frames.shape[:-1]) or np.isnan(given).any():
            raise InputError("couplings must be numbers: one row for all frames, or a row for each")
        fields = columns.reshape(*frames.shape[:-1], self.spins) / 2
        return Gibbs(self, fields, np.broadcast_to(given, (*frames.shape[:-1], given.shape[-1])))

    def _levels(self) -> tuple[Array, Array]:
        """The noise of the bits sent, and the sigma of the Gaussian channel that each soft check is."""
        if self._noise is None:
            raise InputError(f"to average over the noise, give the spin glass its {self._noise_name}")
        return self._noise, self.t[self.soft_checks] ** -0.5

    def sample(self, count: int, seed: int | np.random.Generator = 0) -> Gibbs:
        """The Gibbs measures of `count` draws of the disorder."""
        (noise, checks), count = self._levels(), whole_number("count", count)
        rng = (
            seed
            if isinstance(seed, np.random.Generator)
            else np.random.default_rng(whole_number("seed", seed))
        )
        llr = disorder.sampled_llr(self.channel, noise, count, rng)
        return self.gibbs(llr, disorder.sampled_llr("awgn", checks, count, rng) / 2)

    @property
    def batch(self) -> int:
        """How many draws to hold at once."""
        return max(1, _BATCH_VALUES // self.spins)

    def quadrature(self, points: int) -> Iterator[tuple[Gibbs, Array]]:
        """Batches of the Gibbs measures at the nodes of a product rule, and their probabilities."""
        noise, checks = self._levels()
        rules = [disorder.rule(self.channel, level, points) for level in noise]
        rules += [disorder.rule("awgn", level, points) for level in checks]
        for llr, probability in disorder.product_rule(rules, self.batch):
            yield self.gibbs(llr[:, : len(noise)], llr[:, len(noise) :] / 2), probability

    def _solver(self, product: tuple[int, ...]) -> Solver:
        """For the code with a column for each spin and soft check, and last for this product of spins."""
        if product not in self._solvers:
            extended = scipy.sparse.vstack(
                [
                    self.parity_check[self.soft_checks],
                    from_ones(np.zeros(len(product), int), np.array(product, int), (1, self.spins)),
                    self.parity_check[np.flatnonzero(self.t == math.inf)],
                ]
            )
            linked = np.arange(len(self.soft_checks) + bool(product))
            own = from_ones(linked, linked, (extended.shape[0], len(self.soft_checks) + 1))
            code = LDPCCode(scipy.sparse.hstack([extended, own]), name="this spin glass")
            self._solvers[product] = Solver(LinearCode.of(code), None, MAX_SECONDS)
        return self._solvers[product]

    def __repr__(self) -> str:
        hard = np.count_nonzero(self.t == math.inf)
        return f"<SpinGlass: {self.spins} spins, {hard} hard checks, {len(self.soft_checks)} soft checks>"


@dataclasses.dataclass(frozen=True, eq=False)
class Gibbs:
    """The measure exp(-energy) / Z, for each draw of the disorder. The leading axes of arrays are draws."""

    glass: SpinGlass
    fields: Array
    """h, half the LLR of each spin."""
    couplings: Array
    """J, for each of the glass's `soft_checks`."""

    def _solved(self, product: tuple[int, ...]) -> Marginals:
        # Without a product the last column is free, so that the code has a message even at full rank.
        last = np.full((*self.fields.shape[:-1], 1), 0 if product else math.inf)
        llr = 2 * np.concatenate([self.fields, self.couplings, last], axis=-1)
        found = self.glass._solver(product).marginals(llr.reshape(-1, llr.shape[-1]))
        return Marginals(*(part.reshape(llr.shape[:-1] + part.shape[1:]) for part in found))

    @functools.cached_property
    def _marginals(self) -> Marginals:
        return self._solved(())

    @property
    def llr(self) -> Array:
        """The posterior LLR of each spin's bit."""
        return self._marginals.llr[..., : self.glass.spins]

    @property
    def magnetisation(self) -> Array:
        """⟨s_i⟩ for each spin."""
        return np.asarray(np.tanh(self.llr / 2))

    def average(self, *sets: ArrayLike) -> Array:
        """⟨s_X⟩ for a set X of spins, or ⟨s_X s_Y …⟩ for several."""
        members = [positions("a set of spins", np.atleast_1d(each), self.glass.spins) for each in sets]
        product = np.flatnonzero(np.bincount(np.concatenate([np.empty(0, int), *members])) % 2)
        if len(product) < 2:
            return self.magnetisation[..., product].prod(axis=-1)
        return np.tanh(self._solved(tuple(product.tolist())).llr[..., -1] / 2)

    @property
    def log_partition(self) -> Array:
        """ln Z, which is infinite if a field is."""
        unchecked = np.abs(self.fields).sum(axis=-1) + 2 * np.maximum(-self.couplings, 0).sum(axis=-1)
        return self._marginals.log_weight + unchecked  # type: ignore[no-any-return]

    @property
    def free_energy(self) -> Array:
        """-ln Z."""
        return -self.log_partition

    @property
    def entropy(self) -> Array:
        """Of all the spins together, in bits."""
        return self._marginals.entropy[()]

    def energy(self, spins: ArrayLike) -> Array:
        """The Hamiltonian of rows of ±1 spins. It is infinite where a hard check fails."""
        glass, values = self.glass, frames_of("spins", spins, self.glass.spins)
        if (np.abs(values) != 1).any():
            raise InputError("spins must be 1 or -1")
        bits = (values < 0).reshape(-1, glass.spins)
        fails = ((glass.parity_check @ bits.T).T % 2 == 1).reshape(*values.shape[:-1], len(glass.t))
        soft = np.where(fails[..., glass.soft_checks], 2 * self.couplings, 0).sum(axis=-1)
        finite = soft - (self.fields * values).sum(axis=-1)
        return np.where(fails[..., glass.t == math.inf].any(axis=-1), math.inf, finite)[()]
