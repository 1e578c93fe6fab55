"""One section of the trellis: the recursions of BCJR, in any arithmetic."""

from typing import Self

import numpy as np

from tanner.codes.trellis import Trellis
from tanner.decoders.turbo.arithmetic import Arithmetic
from tanner.simd import Array, Static, Struct, Vec, Vectors
from tanner.simd.bundles import Bundle, dots, pairwise, take

type Indices = tuple[int, ...]


class Section(Struct):
    """A branch joins state s to state s′, and its label is the bits that it sends.

    Each recursion lists the branches in its own order, so that those which it adds up lie together.
    """

    arithmetic: Arithmetic
    states: Static[int]
    labels: Static[int]
    parities: Static[int]
    label_bits: Static[tuple[Indices, ...]]
    """For each output, its bit in each label. The labels with input 0 come first."""
    by_target: Static[tuple[Indices, ...]]
    """The source and the label of each branch."""
    by_source: Static[tuple[Indices, ...]]
    """The target and the label of each branch."""
    by_label: Static[tuple[Indices, ...]]
    """The source and the target of each branch."""

    @classmethod
    def of(cls, trellis: Trellis, arithmetic: Arithmetic) -> Self:
        source, target = np.arange(trellis.states).repeat(2), trellis.next_state.ravel()
        bits, label = np.unique(trellis.outputs.reshape(len(source), -1), axis=0, return_inverse=True)

        label = label.ravel()

        def constants(rows: Array) -> tuple[Indices, ...]:
            return tuple(map(tuple, rows.tolist()))

        def listed_by(key: Array, *rows: Array) -> tuple[Indices, ...]:
            return constants(np.array(rows)[:, np.lexsort((label, key))])

        return cls(
            arithmetic,
            trellis.states,
            len(bits),
            len(trellis.forward),
            constants(bits.T),
            listed_by(target, source, label),
            listed_by(source, target, label),
            listed_by(label, source, target),
        )

    def parity_weights(self, beliefs: Vectors, row: int) -> Bundle:
        """The weight that the parity bits, from `row` on, give to each label."""
        weights = take(self.arithmetic.weights(beliefs[row]), self.label_bits[1])
        for j in range(1, self.parities):
            more = take(self.arithmetic.weights(beliefs[row + j]), self.label_bits[1 + j])
            weights = pairwise(self.arithmetic.times, weights, more)
        return weights

    def gamma(self, prior: Vec, parity: Bundle) -> Bundle:
        """γ(label) = P(input) P(parity bits)"""
        weights = take(self.arithmetic.weights(prior), self.label_bits[0])
        if self.parities == 1:
            return pairwise(self.arithmetic.join, weights, parity)
        return pairwise(self.arithmetic.times, weights, parity)

    def forward(self, alpha: Bundle, gamma: Bundle) -> Bundle:
        """α(s′) = Σ α(s) γ(s, s′)"""
        a, (source, label) = self.arithmetic, self.by_target
        return dots(a.times, a.add_product, take(alpha, source), take(gamma, label), self.states)

    def backward(self, beta: Bundle, gamma: Bundle) -> Bundle:
        """β(s) = Σ γ(s, s′) β(s′)"""
        a, (target, label) = self.arithmetic, self.by_source
        return dots(a.times, a.add_product, take(beta, target), take(gamma, label), self.states)

    def input_weights(self, alpha: Bundle, parity: Bundle, beta: Bundle) -> Bundle:
        """Σ α(s) P(parity bits) β(s′) over the branches with input 0, and over those with input 1."""
        a, (source, target) = self.arithmetic, self.by_label
        through = dots(a.times, a.add_product, take(alpha, source), take(beta, target), self.labels)
        return dots(a.times, a.add_product, through, parity, 2)
