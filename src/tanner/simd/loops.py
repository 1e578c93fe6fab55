"""Steering the compiler's treatment of loops."""

from typing import Any

from llvmlite import ir
from numba import types

from tanner.simd.vector import primitive


@primitive
def keep_rolled(typing: Any) -> Any:
    """Keep LLVM from unrolling a loop whose length it does not know. In short ones that adds branches."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=["convergent", "nounwind"])

    return types.none(), emit
