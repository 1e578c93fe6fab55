"""Checks whose own parity bit is never sent, as in a high-rate 5G code. They tell the other bits nothing."""

import dataclasses
import functools

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.decoders.engine import NewArrays, Settings
from tanner.decoders.ldpc.lanes import Outputs
from tanner.decoders.ldpc.layers import Layers
from tanner.decoders.ldpc.layouts import Layouts
from tanner.decoders.mapping import runs_of
from tanner.simd import Array, kernel, load_part, native_lanes, peek, store_part

_BYTES = native_lanes(np.uint8)


class UnsentChecks:
    """Decoding leaves out the checks in the mask `rows`, and the columns from `columns` on."""

    def __init__(self, code: LDPCCode, settings: Settings) -> None:
        self._code, self._settings, h = code, settings, code.parity_check
        is_private = np.bincount(h.indices, minlength=h.shape[1]) == 1
        is_private[np.concatenate([code.transmitted, code.known, code.message_positions])] = False
        self._own = np.full(h.shape[0], -1)
        ones = np.flatnonzero(is_private[h.indices])
        self._own[np.searchsorted(h.indptr, ones, side="right") - 1] = h.indices[ones]
        self.rows, unit = self._own >= 0, 1
        if lifting := code.lifting:
            block = lifting.rows.locate(np.arange(h.shape[0]))[0]
            self.rows &= np.bincount(block, ~self.rows)[block] == 0
            unit = h.shape[1] if lifting.columns.dealt else lifting.z
        self._filled = self._own[self.rows]
        last_used = int(np.delete(np.arange(h.shape[1]), self._filled)[-1])
        self.columns = (last_used // unit + 1) * unit

    @functools.cached_property
    def _layers(self) -> Layers:
        h = self._code.parity_check
        return Layers.of(h, self._code.lifting, False, self.rows, h.shape[1])

    @functools.cached_property
    def _runs(self) -> Array:
        layers = self._layers
        order = np.lexsort([layers.row, layers.rank])
        own, other = self._own[layers.row[order]], layers.column[order]
        return runs_of(other[own != other], own[own != other])

    @functools.cached_property
    def _last_pass(self) -> Layouts:
        once = dataclasses.replace(self._settings, schedule="flooding", iterations=1, precision="float32")
        return Layouts(self._layers, once, np.empty(0, np.int64))

    def complete(self, bits: Array, posteriors: Array | None) -> None:
        """Work out the bits, and the posteriors, that decoding left out."""
        if not len(self._filled):
            return
        bits[:, self.columns :] = 0
        _add_runs(self._runs, bits)
        if posteriors is not None:
            posteriors[:, self.columns :] = 0
            if self._settings.iterations:
                after = np.empty_like(posteriors)
                self._last_pass.decode(posteriors, Outputs.taken_from(NewArrays(), *bits.shape), after)
                posteriors[:, self._filled] = after[:, self._filled]


@kernel
def _add_runs(runs: Array, bits: Array) -> None:
    for start in range(0, bits.size, bits.shape[1]):
        for at in range(0, runs.size, 3):
            to, source, length = start + peek(runs, at), start + peek(runs, at + 1), peek(runs, at + 2)
            for i in range(0, length, _BYTES):
                left = length - i
                both = load_part(bits, to + i, _BYTES, left) ^ load_part(bits, source + i, _BYTES, left)
                store_part(bits, to + i, both, left)
