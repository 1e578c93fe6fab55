"""Compiles the decoders for 64-bit Arm, in another process. They are not run."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
from llvmlite import binding
from numba.core import codegen
from tanner.simd import target

target.IS_ARM = True
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine(features="+neon")


def build_for_arm(library):
    module = library._final_module.clone()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    print(machine.emit_assembly(module))
    library._finalized = True


codegen.JITCodeLibrary._finalize_final_module = build_for_arm
codegen.JITCodeLibrary.get_pointer_to_function = lambda *_: 0
codegen.JITCPUCodegen.set_env = lambda *_: None
"""
PREPARE = """
import numba, numpy as np, tanner
from tanner.channels import binary
from tanner.decoders.ldpc import across_frames, across_lifting
from tanner.decoders.ldpc.lanes import Outputs
from tanner.decoders.ldpc.layouts import Layout
from tanner.decoders.engine import NewArrays

code, llr = tanner.code("wifi:n=648,rate=1/2"), np.zeros((1, 648), np.float32)
calls = [(binary._transmit, binary.Gaussian.at(1), llr.astype(np.uint8), np.uint64(0), 0, llr)]
for settings in {}, {"algorithm": "min-sum", "precision": "int8"}:
    for lifted, module in enumerate([across_frames, across_lifting]):
        work = tanner.Decoder(code, **settings).engine._layouts._workspace(Layout(bool(lifted), 16))
        calls.append((module._decode, work, llr, Outputs.taken_from(NewArrays(), 1, 648), llr, 1, True))
"""
COMPILE = """
for kernel, *arguments in calls:
    kernel.compile(tuple(map(numba.typeof, arguments)))
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="on Arm the other tests run these kernels")
def test_the_kernels_compile_to_neon():
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "TANNER_CACHE_DIR": os.devnull}
    command = [sys.executable, "-c", PREPARE + PROGRAM + COMPILE]
    assembly = subprocess.check_output(command, env=os.environ | generic, text=True)
    for instruction in "tbl", "sqadd", "umin", "fmla", "fsqrt":
        assert f"\t{instruction}\tv" in assembly
