"""A compiler whose functions align their stack to a vector.

Left alone, LLVM spills wide registers to unaligned slots. Where one of those straddles two pages, which
depends on how deep the caller's stack is, the kernel takes half as long again.
"""

from typing import Any

from numba.core import compiler, compiler_machinery, lowering, typed_passes

from tanner.simd.target import VECTOR_BYTES


class _AlignedLower(lowering.Lower):  # type: ignore[misc]
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.function.attributes.alignstack = VECTOR_BYTES
        self.function.attributes.add("nounwind")  # llvmlite prints no attributes while this set is empty


class _AlignedLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "tanner_aligned_lowering"
    lowering_class = _AlignedLower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_AlignedLowering)


class AlignedCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_AlignedLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
