"""Exact marginals on a code's minimal trellis."""

import contextlib
import math
import threading

import numpy as np

from tanner.codes.linear import LinearCode
from tanner.exact import bit_order
from tanner.exact.marginals import BIG_UNIT, Marginals, costs_of, on_grid, split
from tanner.exact.reach import OutOfReach, too_slow
from tanner.exact.sections import LANE_BITS, LANES, Sections, rows_to_hold, shortest_spans, sweep
from tanner.exact.semirings import MinSum, Semiring, SumProduct, Wide
from tanner.simd import Array, Vectors

MAX_ENTRIES = 1 << 24
"""Of the generator matrix."""
_LOG2_SECONDS_PER_STATE = math.log2(1e-9)
_MOST_MOVES = 600_000
_CALL_SECONDS = 0.05  # Ctrl-C waits for a kernel to return
_SAFE_RANGE = 650  # in nats: what underflows is then below 1e-30 of any sum
_MODERATE = 4096
_LARGE_STATES = 1 << 16
_large_sweeps = threading.BoundedSemaphore(12)  # of at most 256 MB each, however many threads there are


def _optimised_order(code: LinearCode, generator: Array, max_seconds: float) -> Array:
    """Anneal briefly, refuse if that is hopeless, and otherwise go on for as long as it will repay."""
    found = bit_order.first_guess(generator, code.parity_check)
    if found.widths.max() <= bit_order.MAX_WIDTH and found.widths.max() > 6:
        found = bit_order.annealed(generator, found, min(150, _MOST_MOVES // code.columns), seed=0)
    log2_seconds = found.log2_states() + _LOG2_SECONDS_PER_STATE
    if log2_seconds > math.log2(max_seconds) + 3 or found.widths.max() > bit_order.MAX_WIDTH:
        slow = too_slow(log2_seconds, max_seconds)
        raise OutOfReach(f"the best trellis found has 2^{found.widths.max()} states, and takes {slow}")
    sweeps = int(min(_MOST_MOVES, 3e8 * 2**log2_seconds)) // code.columns // 4
    for seed in range(1, 5 if sweeps >= 50 else 1):
        found = bit_order.annealed(generator, found, sweeps, seed)
    return found.order


class MinimalTrellis:
    name = "trellis"

    def __init__(self, code: LinearCode, max_seconds: float) -> None:
        if code.code.k * code.columns > MAX_ENTRIES:
            size = f"{code.code.k:,} message bits and {code.columns:,} columns"
            raise OutOfReach(f"no trellis is sought for {size}, as their product is past {MAX_ENTRIES:,}")
        generator = code.generator()
        self.order = _optimised_order(code, generator, max_seconds)
        rows = shortest_spans(generator[:, self.order])
        held, self.seconds = rows_to_hold(rows)
        if self.seconds > max_seconds:
            raise OutOfReach(f"the best trellis found takes {too_slow(math.log2(self.seconds), max_seconds)}")
        self._sections, self._cosets = Sections.of(rows, held), 1 << len(held)
        self._k, self._always_zero = len(rows), ~rows.any(axis=0)
        self._lane_flips = np.bitwise_count(self._sections.coset_labels[:, None] & np.arange(LANES)) & 1
        self.batch = max(1, min(int(_CALL_SECONDS / self.seconds), (1 << 12) // code.columns))

    def marginals(self, llr: Array, best: bool) -> Marginals:
        costs = costs_of(llr[:, self.order])
        found, is_accurate = self._best(costs) if best else self._summed(costs)
        if not is_accurate.all():
            found.put(~is_accurate, self._wide(costs[~is_accurate], best))
        found.llr[:, self.order] = found.llr.copy()
        return found

    def _swept(self, ring: Semiring, weights: Array, nothing: Array, cosets: range) -> Array:
        """`weights` has axes for frames, sections, labels and lanes, and so has the result."""
        lanes, size = weights.shape[-1], int(self._sections.offsets[-1])
        given = Vectors(np.ascontiguousarray(weights).reshape(-1, lanes), lanes)
        sums = Vectors.full(len(given.array), lanes, np.float64, nothing)
        at_once = max(1, int(len(cosets) * _CALL_SECONDS / self.seconds) * cosets.step // LANES)
        with _large_sweeps if size > _LARGE_STATES else contextlib.nullcontext():
            states, gates = _uninitialised(size, lanes), _uninitialised(3, lanes)
            for first in range(0, len(cosets), at_once):
                part = np.array(cosets[first : first + at_once])
                sweep(ring, self._sections, part, given, sums, states, gates)
        return sums.array.reshape(weights.shape)

    def _in_lanes(self, ring: Semiring, weights: Array, nothing: float) -> Array:
        """Sweep a coset in each lane. A coset's only trace is that it exchanges some sections' labels."""
        flipped = self._lane_flips[:, None, :] > 0
        spread = np.where(flipped, weights[:, :, ::-1, None], weights[..., None])
        sums = self._swept(ring, spread, np.array(nothing), range(0, self._cosets, 1 << LANE_BITS))
        return np.where(flipped, sums[:, :, ::-1], sums)[..., : self._cosets]

    def _summed(self, costs: Array) -> tuple[Marginals, Array]:
        weights = np.exp(-costs)
        sums = np.einsum("fcbl->fcb", self._in_lanes(SumProduct(), weights, 0))
        logs, total = np.log(sums), sums[:, 0].sum(axis=1)
        # An underflow loses at most 1e-308, times the weight of all the paths that continue it.
        growth = np.minimum(self._k * math.log(2), np.log(weights[..., 0] + weights[..., 1]).sum(axis=1))
        is_safe = np.isinf(costs) | (logs > growth[:, None, None] - _SAFE_RANGE)
        is_safe[:, self._always_zero, 1] = True
        mean_cost = np.einsum("fcb,fcb->f", sums / total[:, None, None], np.minimum(costs, 1e3))
        found = Marginals(
            logs[..., 0] - logs[..., 1], np.log(total), np.log2(total) + mean_cost / math.log(2)
        )
        return found, is_safe.all(axis=(1, 2)) & (growth < _SAFE_RANGE) & (total > 0)

    def _best(self, costs: Array) -> tuple[Marginals, Array]:
        least = self._in_lanes(MinSum(), on_grid(costs), np.inf).min(axis=-1)
        found = Marginals(least[..., 1] - least[..., 0], -least[:, 0].min(axis=1), np.zeros(len(costs)))
        is_moderate = (np.isinf(costs) | (costs < _MODERATE)).all(axis=(1, 2))
        return found, is_moderate & np.isfinite(found.log_weight)

    def _wide(self, costs: Array, best: bool) -> Marginals:
        weights = np.zeros((*costs.shape, 4))
        weights[..., 0], small = split(costs)
        weights[..., 1] = on_grid(small) if best else small
        sums = self._swept(Wide(best), weights, np.array([np.inf, 0, 0, 0]), range(self._cosets))
        big, (small, entropy) = (
            sums[..., 0],
            np.where(sums[..., 0] < np.inf, np.moveaxis(sums, -1, 0)[1:3], 0),
        )
        llr = (big[..., 1] - big[..., 0]) * BIG_UNIT + (small[..., 1] - small[..., 0])
        # The totals follow from any one section: here, the first.
        frames, likelier, gap = np.arange(len(llr)), (llr[:, 0] < 0).astype(int), np.abs(llr[:, 0])
        gain, share = np.log1p(np.exp(-gap)), 1 / (1 + np.exp(gap))
        ours, theirs = entropy[frames, 0, likelier], entropy[frames, 0, 1 - likelier]
        log_weight = gain - big[frames, 0, likelier] * BIG_UNIT - small[frames, 0, likelier]
        nats = ours + gain + share * (np.minimum(gap, 1e3) + theirs - ours)
        return Marginals(llr, log_weight, nats / math.log(2))


def _uninitialised(count: int, lanes: int) -> Vectors:
    raw = np.empty(count * lanes + LANES)
    start = -raw.ctypes.data % (8 * LANES) // 8
    return Vectors(raw[start : start + count * lanes].reshape(count, lanes), lanes)
