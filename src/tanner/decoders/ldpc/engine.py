"""Decoding an LDPC code: from the bits sent to the columns of its matrix, and back to the message."""

import numpy as np

from tanner.codes.ldpc import LDPCCode
from tanner.codes.sparse import Lists
from tanner.decoders.engine import Buffers, Engine, Settings
from tanner.decoders.ldpc.certainty import restore_certain_bits
from tanner.decoders.ldpc.lanes import Outputs
from tanner.decoders.ldpc.layers import Layers
from tanner.decoders.ldpc.layouts import RULES, Layouts
from tanner.decoders.ldpc.schedules import SCHEDULES
from tanner.decoders.ldpc.unsent import UnsentChecks
from tanner.decoders.mapping import Gather, Scatter, reject_nan
from tanner.decoders.result import Decoded
from tanner.inputs import InputError
from tanner.simd import Array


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
        h, self._code, self._unsent = code.parity_check, code, UnsentChecks(code, settings)
        rows, is_layered = ~self._unsent.rows, settings.schedule == "layered"
        self.layers = Layers.of(h, code.lifting, is_layered, rows, self._unsent.columns)
        self._layouts = Layouts(self.layers, settings, code.message_positions)
        self._checks = Lists.rows_of(h[rows])
        self._message = Gather.of(code.message_positions)
        self._received = None if code.sends_all_in_order else Scatter.of(code.transmitted, code.known)
        self.batch = self._layouts.batch

    def decode(self, llr: Array, soft: bool, results: Buffers) -> Decoded:
        frames, columns, received = len(llr), self.layers.columns, llr
        if self._received is not None:
            llr = self._received.apply(llr, results.take("columns", (frames, columns), np.float32))
        out = Outputs.taken_from(results, frames, self._code.parity_check.shape[1])
        posteriors = results.take("posteriors", out.bits.shape, np.float32) if soft else None
        self._layouts.decode(llr, out, posteriors)
        if not out.finite.all():
            reject_nan(received, llr)
            if not self._layouts.rule.keeps_certainty:
                restore_certain_bits(llr, self._checks, out)
            if posteriors is not None:
                np.copyto(posteriors[:, :columns], llr, where=np.isinf(llr))
        if soft or results.are_kept:
            self._unsent.complete(out.bits, posteriors)
        message = self._message.apply(out.bits, results.take("message", (frames, self._code.k), np.uint8))
        return Decoded(message, out.converged, out.iterations, out.bits, posteriors)
