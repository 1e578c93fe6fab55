"""Choosing what the lanes hold. All layouts give the same results, bit for bit."""

import functools
from typing import NamedTuple

import numpy as np

from tanner.decoders.engine import PerThread, Settings
from tanner.decoders.ldpc.across_frames import AcrossFrames
from tanner.decoders.ldpc.across_lifting import AcrossLifting
from tanner.decoders.ldpc.graph import Graph
from tanner.decoders.ldpc.lanes import Outputs
from tanner.decoders.ldpc.layers import Layers, largest_divisor
from tanner.decoders.ldpc.lifted_graph import LiftedGraph
from tanner.decoders.ldpc.min_sum import MinSumFloat, MinSumInt8
from tanner.decoders.ldpc.rule import Rule
from tanner.decoders.ldpc.schedules import SCHEDULES
from tanner.decoders.ldpc.sum_product import SumProduct
from tanner.simd import VECTOR_BYTES, Array, permute_steps

RULES: dict[tuple[str, str], type[Rule]] = {
    ("sum-product", "float32"): SumProduct,
    ("min-sum", "float32"): MinSumFloat,
    ("min-sum", "int8"): MinSumInt8,
}
_NARROW_BYTES = 16
_NEAR_BYTES = 1 << 20  # about what a core's own cache holds
_BATCH_VALUES = 1 << 19
_MOST_BATCH_VALUES = 1 << 23
_MANY = 64  # from here on one layout serves all batches, so that a simulation compiles only that


class Layout(NamedTuple):
    is_lifted: bool
    vector_bytes: int


class Layouts:
    """Decodes the checks of `layers`. A frame has not converged while a `needed` column is undecided."""

    def __init__(self, layers: Layers, settings: Settings, needed: Array) -> None:
        self._layers, self._settings, self._needed = layers, settings, needed
        self.rule = RULES[settings.algorithm, settings.precision]
        self._itemsize, self._memory = np.dtype(self.rule.dtype).itemsize, PerThread()
        self._lanes = VECTOR_BYTES // self._itemsize
        self._width = largest_divisor(layers.width, self._lanes)
        self._mean_degree = len(layers.row) / max(int(np.count_nonzero(np.bincount(layers.row))), 1)
        # Across frames, lanes idle while the last frames of a batch finish, so a batch fills them many times.
        wanted = max(8 * self._lanes, 256, _BATCH_VALUES // layers.columns)
        self.batch = self._lanes * max(1, min(wanted, _MOST_BATCH_VALUES // layers.columns) // self._lanes)
        if self.choose(self.batch).is_lifted:
            self.batch = 1 << max(0, (_BATCH_VALUES // 4 // layers.columns).bit_length())

    @functools.cached_property
    def _lifted_graph(self) -> LiftedGraph:
        return LiftedGraph.lifted(self._layers, self._width, self._lanes, self._itemsize)

    @functools.cached_property
    def _lanes_matched(self) -> float:
        """The lifted layout is as fast as the other one is with this many lanes at work."""
        steps, edges = permute_steps(self._itemsize), len(self._layers.row)
        if self._width == 1 or not edges or steps is None:
            return 0
        lifted_edges = len(self._lifted_graph.pattern_of)
        spills = lifted_edges * VECTOR_BYTES < _NEAR_BYTES < edges * VECTOR_BYTES
        return edges / lifted_edges / (1 + steps / 5) * (1.5 if spills else 1)

    def choose(self, frames: int) -> Layout:
        busy_lanes = 0.7 * self._lanes * min(1, frames / min(_MANY, 2 * self._lanes))
        is_few = frames * self._itemsize <= _NARROW_BYTES
        if self._lanes_matched > (frames if is_few else busy_lanes):
            return Layout(True, VECTOR_BYTES)
        return Layout(False, _NARROW_BYTES if is_few else VECTOR_BYTES)

    def _workspace(self, layout: Layout) -> AcrossFrames | AcrossLifting:
        lanes = layout.vector_bytes // self._itemsize
        graph = self._lifted_graph if layout.is_lifted else Graph.of(self._layers, layout.vector_bytes)
        rule = self.rule.make(self._settings, lanes, graph.slots, self._mean_degree)
        schedule = SCHEDULES[str(self._settings.schedule)].make(rule, graph, lanes)
        if layout.is_lifted:
            return AcrossLifting.make(schedule, self._layers, self._width, self._needed)
        return AcrossFrames.make(schedule, self._needed)

    def decode(self, llr: Array, out: Outputs, posteriors: Array | None) -> None:
        """The rows of `out.bits` and `posteriors` may be longer than those of `llr`."""
        layout = self.choose(len(llr))
        workspace = self._memory.get(layout, lambda: self._workspace(layout))
        workspace.decode(llr, out, posteriors, self._settings.iterations, self._settings.early_stop)
