"""Chooses the rule, the schedule and the lanes for an LDPC code, and runs them."""

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Lists
from tanner.decoders.engine import Buffers, Engine, PerThread, Settings
from tanner.decoders.ldpc.across_frames import AcrossFrames, Outputs
from tanner.decoders.ldpc.certainty import restore_certain_bits
from tanner.decoders.ldpc.graph import Graph
from tanner.decoders.ldpc.min_sum import MinSumFloat, MinSumInt8
from tanner.decoders.ldpc.rule import Rule
from tanner.decoders.ldpc.schedules import SCHEDULES
from tanner.decoders.ldpc.sum_product import SumProduct
from tanner.decoders.mapping import Gather, Scatter, reject_nan
from tanner.decoders.result import Decoded
from tanner.inputs import InputError
from tanner.simd import VECTOR_BYTES, Array

RULES: dict[tuple[str, str], type[Rule]] = {
    ("sum-product", "float32"): SumProduct,
    ("min-sum", "float32"): MinSumFloat,
    ("min-sum", "int8"): MinSumInt8,
}
_NARROW_BYTES = 16
_BATCH_VALUES = 1 << 20
_MOST_BATCH_VALUES = 1 << 23


class LDPCEngine(Engine):
    algorithms = tuple(dict.fromkeys(algorithm for algorithm, _ in RULES))
    schedules = tuple(SCHEDULES)
    default_iterations = 50

    def __init__(self, code: LDPCCode, settings: Settings) -> None:
        if (settings.algorithm, settings.precision) not in RULES:
            raise InputError(
                f"{settings.algorithm} has no {settings.precision} form: use min-sum, or float32"
            )
        if settings.algorithm == "sum-product" and (settings.scale, settings.offset) != (1, 0):
            raise InputError("scale and offset belong to min-sum, not to sum-product")
        self._code, self._settings, self._memory = code, settings, PerThread()
        self._rule = RULES[settings.algorithm, settings.precision]
        self._itemsize = np.dtype(self._rule.dtype).itemsize
        self._columns = code.parity_check.shape[1]
        self._checks = Lists.rows_of(code.parity_check)
        self._message = Gather.of(code.message_positions)
        self._received = None if code.sends_all_in_order else Scatter.of(code.transmitted, code.known)
        lanes = VECTOR_BYTES // self._itemsize
        # Lanes idle while the last frames of a batch finish, so a batch fills them many times.
        wanted = max(16 * lanes, _BATCH_VALUES // self._columns)
        self.batch = max(lanes, min(wanted, _MOST_BATCH_VALUES // self._columns))

    def _workspace(self, vector_bytes: int) -> AcrossFrames:
        h, lanes = self._code.parity_check, vector_bytes // self._itemsize
        graph = Graph.of(h, vector_bytes)
        rule = self._rule.make(self._settings, lanes, graph.slots, h.nnz / max(graph.checks, 1))
        schedule = SCHEDULES[str(self._settings.schedule)].make(rule, graph, lanes)
        return AcrossFrames.make(schedule, self._code.message_positions)

    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        frames, settings = len(llr), self._settings
        received = llr
        if self._received is not None:
            llr = self._received.apply(llr, results.take("columns", (frames, self._columns), np.float32))
        out = Outputs(
            results.take("codeword", (frames, self._columns), np.uint8),
            results.take("converged", (frames,), np.bool_),
            results.take("iterations", (frames,), np.int32),
            results.take("finite", (frames,), np.bool_),
        )
        posteriors = results.take("posteriors", llr.shape, np.float32) if soft else None
        vector_bytes = _NARROW_BYTES if frames * self._itemsize <= _NARROW_BYTES else VECTOR_BYTES
        workspace = self._memory.get(vector_bytes, lambda: self._workspace(vector_bytes))
        workspace.decode(llr, out, posteriors, settings.iterations, settings.early_stop)
        if not out.finite.all():
            reject_nan(received, llr)
            if not self._rule.keeps_certainty:
                restore_certain_bits(llr, self._checks, out)
            if posteriors is not None:
                np.copyto(posteriors, llr, where=np.isinf(llr))
        message = self._message.apply(out.bits, results.take("message", (frames, self._code.k), np.uint8))
        return Decoded(message, out.converged, out.iterations, out.bits, posteriors)
