"""Compiles the channel and the decoders for 64-bit Arm, in another process. They are not run."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import numba, numpy as np, tanner
from llvmlite import binding
from numba.core import codegen
from tanner.channels import binary
from tanner.decoders.engine import NewArrays
from tanner.decoders.ldpc import across_frames, across_lifting
from tanner.decoders.ldpc.lanes import Outputs
from tanner.decoders.ldpc.layouts import Layout
from tanner.decoders.turbo import engine
from tanner.simd import cache, denormals, target

code, llr = tanner.code("wifi:n=648,rate=1/2"), np.zeros((1, 648), np.float32)
calls = [(binary._transmit, binary.Gaussian.at(1), llr.astype(np.uint8), np.uint64(0), 0, llr)]
for settings in {}, {"algorithm": "min-sum", "precision": "int8"}:
    for lifted, module in enumerate([across_frames, across_lifting]):
        work = tanner.Decoder(code, **settings).engine._layouts._workspace(Layout(bool(lifted), 16))
        calls.append((module._decode, work, llr, Outputs.taken_from(NewArrays(), 1, 648), llr, 1, True))


def record(*arguments, kernel=engine.decode_frames):
    calls.append((kernel, *arguments))
    raise StopIteration


engine.decode_frames, engine.choose_gains = record, lambda *_: None
for settings in {}, {"algorithm": "max-log-map", "precision": "int8"}:
    try:
        tanner.Decoder(tanner.code("lte:k=40"), **settings).decode(np.zeros(132))
    except StopIteration:
        pass

target.IS_ARM, denormals._IS_X86 = True, False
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
codegen.JITCPUCodegen.set_env = cache.KernelCache._path = lambda *_: None
for kernel, *arguments in calls:
    kernel.compile(tuple(map(numba.typeof, arguments)))
print("compiled", len(calls))
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="on Arm the other tests run these kernels")
def test_the_kernels_compile_to_neon():
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assembly = subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | generic, text=True)
    assert assembly.endswith("compiled 7\n")
    for instruction in "tbl", "sqadd", "umin", "fmla", "fsqrt":
        assert f"\t{instruction}\tv" in assembly
