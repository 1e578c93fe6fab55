"""The three arithmetics in which a trellis is swept."""

import math

import numpy as np

from tanner.exact.marginals import BIG_UNIT
from tanner.simd import Struct, Vec, fill, iota, lane, select

_NEGLIGIBLE = 45  # in nats


class Semiring(Struct):
    """By default weights are held as costs, so they multiply by adding."""

    def one(self, like: Vec) -> Vec:
        return fill(like, 0)

    def zero(self, like: Vec) -> Vec:
        return fill(like, np.inf)

    def times(self, x: Vec, y: Vec) -> Vec:
        return x + y

    def plus(self, x: Vec, y: Vec) -> Vec:
        raise NotImplementedError


class MinSum(Semiring):
    """The cost of the best path."""

    def plus(self, x: Vec, y: Vec) -> Vec:
        return min(x, y)


class SumProduct(Semiring):
    """Plain weights: fast, but they underflow when LLRs reach the hundreds."""

    def one(self, like: Vec) -> Vec:
        return fill(like, 1)

    def zero(self, like: Vec) -> Vec:
        return fill(like, 0)

    def times(self, x: Vec, y: Vec) -> Vec:
        return x * y

    def plus(self, x: Vec, y: Vec) -> Vec:
        return x + y


class Wide(Semiring):
    """For any LLRs. Four lanes hold one weight: its big cost, its small cost, its paths' entropy, and 0."""

    best: bool
    """Keep the best path, rather than the sum of all."""

    def plus(self, x: Vec, y: Vec) -> Vec:
        if lane(y, 0) == np.inf:
            return x
        if lane(x, 0) == np.inf:
            return y
        gap = (lane(y, 0) - lane(x, 0)) * BIG_UNIT + (lane(y, 1) - lane(x, 1))
        if gap < 0:
            x, y, gap = y, x, -gap
        if self.best or gap > _NEGLIGIBLE:
            return x
        ratio = math.exp(-gap)
        gain, share = math.log1p(ratio), ratio / (1 + ratio)
        entropy = gain + share * (gap + lane(y, 2) - lane(x, 2))
        part = iota(np.int64, 4)
        return select(part == 1, x - gain, select(part == 2, x + entropy, x))
