"""Results too small for a normal float, which x86 computes slowly unless it may flush them to zero."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from tanner.simd.vector import I32, call, primitive

_IS_X86 = binding.get_process_triple().startswith("x86_64")
_FLUSH_TO_ZERO = 0x8000


def _set_mode(builder: Any, mode: Any) -> None:
    if _IS_X86:
        call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), cgutils.alloca_once_value(builder, mode))


@primitive
def flush_denormals(typing: Any) -> Any:
    """Flush them on this thread, and return the mode that `restore_denormals` must get."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        saved = cgutils.alloca_once_value(builder, I32(0))
        if _IS_X86:
            call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), saved)
        mode = builder.load(saved)
        _set_mode(builder, builder.or_(mode, I32(_FLUSH_TO_ZERO)))
        return mode

    return types.uint32(), emit


@primitive
def restore_denormals(typing: Any, mode: Any) -> Any:
    return types.none(types.uint32), lambda c, b, s, values: _set_mode(b, values[0])
