"""Infinite LLRs are certain, also in arithmetic that cannot hold them."""

import numpy as np

from tanner.codes.sparse import Lists
from tanner.decoders.ldpc.lanes import Outputs
from tanner.simd import Array, cast, kernel, load_part, native_lanes, select, store_part, to_bits

_FLOATS = native_lanes(np.float32)


@kernel
def restore_certain_bits(llr: Array, checks: Lists, out: Outputs) -> None:
    """Put back any certain bit that messages overruled, and test that frame's checks again."""
    frames, n = llr.shape
    for frame in range(frames):
        overruled = False
        for i in range(0, 0 if out.finite[frame] else n, _FLOATS):
            at = frame * out.bits.shape[1] + i
            x, bits = load_part(llr, frame * n + i, _FLOATS, n - i), load_part(out.bits, at, _FLOATS, n - i)
            right = select(abs(x) == np.inf, cast(x < 0, np.uint8), bits)
            if to_bits(right != bits):
                store_part(out.bits, at, right, n - i)
                overruled = True
        for check in range(checks.count() if overruled else 0):
            parity = 0
            for edge in checks.span(check):
                parity ^= out.bits[frame, checks.entry(edge)]
            if parity:
                out.converged[frame] = False
