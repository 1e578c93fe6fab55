"""One pass of BCJR over one encoder's trellis, with a frame in each lane.

α is kept for one block of steps at a time, so that it stays in the cache, and β only at the blocks' edges.
"""

from typing import Self

import numpy as np

from tanner.codes.turbo import TurboCode
from tanner.decoders.turbo.arithmetic import Arithmetic
from tanner.decoders.turbo.section import Section
from tanner.simd import (
    VECTOR_BYTES,
    Array,
    Struct,
    Vectors,
    Word,
    fill,
    from_bits,
    inlined,
    keep_rolled,
    kernel,
    load,
    peek,
    prefetch,
    select,
    store,
    to_bits,
)
from tanner.simd.bundles import Bundle, load_bundle, store_bundle

_SHORT_BLOCK, _WARMED_BLOCK = 32, 64
_WARM_UP = 16
_MOST_WARMED_RATE = 0.55  # with fewer parity bits, β takes longer to forget its start
_CACHED_BYTES = 1 << 19  # of α, which then need no blocks
_NEXT_BLOCK = 64
_AHEAD = 16
_START, _END, _PAST_MESSAGE, _FIRST_EDGE = range(4)


class Constituents(Struct):
    """What the decoders of both encoders work on. Step t of encoder e is step e * steps + t here."""

    section: Section
    k: int
    steps: int
    block: int
    warms_up: bool
    """β starts a few steps past each block, from the last iteration's value there, which spares a sweep."""
    input_row: Array
    """The row of each step's input bit: the message in its own order, then the tails."""
    channel: Vectors
    """The beliefs received about the input bits, and then about each step's parity bits."""
    first_parity: int
    priors: Vectors
    """For each input bit, its channel belief combined with the last pass's extrinsic."""
    alphas: Vectors
    edges: Vectors
    """Bundles of metrics: at the trellis's ends, past the message, and at each encoder's blocks in turn."""
    decisions: Array
    """A word for each message bit, from the last pass."""
    doubts: Vectors
    """The greatest doubt about any of those decisions."""
    frames: Array
    """The frame in each lane."""

    @classmethod
    def make(cls, code: TurboCode, arithmetic: Arithmetic, lanes: int) -> Self:
        section, k, steps = Section.of(code.trellis, arithmetic), code.k, code.trellis_positions.shape[1]
        inputs, dtype = 2 * steps - k, arithmetic.dtype
        input_row = channel_rows(code)[code.trellis_positions[..., 0].ravel()]
        is_cached = k * section.states * VECTOR_BYTES <= _CACHED_BYTES
        warms_up = arithmetic.may_warm_up and k <= _MOST_WARMED_RATE * (
            code.mother_length - len(code.punctured)
        )
        block = _WARMED_BLOCK if warms_up else k if is_cached else _SHORT_BLOCK
        bundles = _FIRST_EDGE + 2 * -(-k // block)
        edges = Vectors.full(bundles * section.states, lanes, dtype, arithmetic.possible)
        edges.array[1 : section.states] = arithmetic.impossible
        if code.terminated:
            edges.array[section.states + 1 : 2 * section.states] = arithmetic.impossible
        return cls(
            section,
            k,
            steps,
            block,
            warms_up,
            np.pad(input_row, (0, _NEXT_BLOCK)),
            Vectors.full(code.mother_length, lanes, dtype, arithmetic.silent),
            inputs,
            Vectors.full(inputs, lanes, dtype),
            Vectors.full(block * section.states, lanes, dtype),
            edges,
            np.zeros(k, np.uint64),
            Vectors.full(1, lanes, dtype),
            np.zeros(lanes, np.int64),
        )


def channel_rows(code: TurboCode) -> Array:
    """The row of `Constituents.channel` for each position of the mother codeword."""
    first, second = code.trellis_positions[..., 0]
    in_row_order = np.concatenate([first, second[code.k :], code.trellis_positions[..., 1:].ravel()])
    return np.argsort(in_row_order).astype(np.int32)


@inlined
def restart(work: Constituents) -> None:
    """Forget the last frames, once `channel` holds the next."""
    for row in range(work.first_parity):
        keep_rolled()
        work.priors[row] = work.channel[row]
    if work.warms_up:
        for row in range(_FIRST_EDGE * work.section.states, len(work.edges.array)):
            keep_rolled()
            work.edges[row] = work.edges[_START]


@inlined
def _rewind(work: Constituents, first: int, beta: Bundle, start: int, stop: int) -> Bundle:
    """β at step `start` from β at step `stop`, for the encoder whose step 0 is `first`."""
    section, arithmetic = work.section, work.section.arithmetic
    for t in range(stop - 1, start - 1, -1):
        prefetch(work.priors.array, peek(work.input_row, first + max(t - _AHEAD, 0)) * work.priors.lanes)
        parity = section.parity_weights(work.channel, work.first_parity + (first + t) * section.parities)
        beta = section.backward(beta, section.gamma(work.priors[peek(work.input_row, first + t)], parity))
        if t & arithmetic.period - 1 == 0 and t < work.k:  # `is_lost` must see what the tail took from β
            beta = arithmetic.normalise(beta)
    return beta


@kernel
def bcjr(
    work: Constituents, encoder: int, scale: float, posteriors: Array, wanted: Word
) -> tuple[Word, Word]:
    """Replace the other encoder's extrinsics in `priors` by this one's, and decide each message bit.

    The `wanted` lanes of `posteriors` are filled. Returns the lanes in which a decision changed, and those
    that are lost.
    """
    section, arithmetic, k, edges = work.section, work.section.arithmetic, work.k, work.edges
    warm_up = _WARM_UP if arithmetic.may_warm_up and work.warms_up else 0
    first, lanes, blocks = encoder * work.steps, edges.lanes, -(-k // work.block)
    first_edge, parity_row = _FIRST_EDGE + encoder * blocks, work.first_parity + first * section.parities

    beta = _rewind(work, first, load_bundle(edges, _END, section.states), k, work.steps)
    store_bundle(edges, _PAST_MESSAGE, beta)
    for block in range(0 if warm_up else blocks - 1, 0, -1):
        beta = _rewind(work, first, beta, block * work.block, min((block + 1) * work.block, k))
        store_bundle(edges, first_edge + block, beta)

    alpha = load_bundle(edges, _START, section.states)
    doubt, lost = fill(alpha[0], arithmetic.no_doubt), from_bits(0, lanes)
    changed, damped = np.uint64(0), scale != 1
    for block in range(blocks):
        start, stop = block * work.block, min((block + 1) * work.block, k)
        for t in range(start, stop):
            store_bundle(work.alphas, t - start, alpha)
            parity = section.parity_weights(work.channel, parity_row + t * section.parities)
            prior = work.priors[peek(work.input_row, first + t)]
            alpha = section.forward(alpha, section.gamma(prior, parity))
            if t + 1 & arithmetic.period - 1 == 0:
                alpha = arithmetic.normalise(alpha)

        edge = min(stop + warm_up, k)
        beta = load_bundle(edges, _PAST_MESSAGE if edge == k else first_edge + block + 1, section.states)
        if warm_up:
            beta = _rewind(work, first, beta, stop, edge)
        for t in range(stop - 1, start - 1, -1):
            later = peek(work.input_row, first + t + _NEXT_BLOCK) * lanes
            prefetch(work.priors.array, later)
            prefetch(work.channel.array, later)
            prefetch(work.channel.array, (parity_row + (t + _NEXT_BLOCK) * section.parities) * lanes)

            row = peek(work.input_row, first + t)
            prior = work.priors[row]
            parity = section.parity_weights(work.channel, parity_row + t * section.parities)
            weights = section.input_weights(load_bundle(work.alphas, t - start, section.states), parity, beta)
            extrinsic = arithmetic.extrinsic(weights)
            posterior = arithmetic.combine(prior, extrinsic)
            if damped:
                extrinsic = arithmetic.damp(extrinsic, scale)
            work.priors[row] = arithmetic.combine(work.channel[row], extrinsic)

            ones = to_bits(arithmetic.is_one(posterior))
            changed |= ones ^ work.decisions[np.uint64(row)]
            work.decisions[np.uint64(row)] = ones
            doubt = max(doubt, arithmetic.doubt(posterior))
            lost |= arithmetic.is_lost(prior, weights)
            if wanted:
                kept = load(posteriors, row * lanes, lanes)
                store(posteriors, row * lanes, select(from_bits(wanted, lanes), posterior, kept))

            beta = section.backward(beta, section.gamma(prior, parity))
            if t & arithmetic.period - 1 == 0:
                beta = arithmetic.normalise(beta)
                if warm_up and t == start + warm_up:
                    store_bundle(edges, first_edge + block, beta)
    work.doubts[0] = doubt
    return changed, to_bits(lost)
