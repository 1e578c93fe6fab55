"""Portable SIMD vectors for Numba, so that kernels are ordinary Python with operators.

A `Vec` is an LLVM vector value: one kernel compiles to AVX-512, AVX2, SSE2 or NEON. Vectors exist only
inside compiled code. They support `+ - * / & | ^ ~ << >>`, comparisons (which give masks), `abs`, `min` and
`max`. A scalar operand takes the lane type and is broadcast. Nothing is promoted, and integers wrap.

Array positions are flat offsets into C-contiguous arrays and are not checked. Lane counts are compile-time
constants: literals, globals or `Static` fields. A count wider than the CPU's is split over registers.
"""

from tanner.simd.arithmetic import adds, floor, fma, rint, sqrt, subs
from tanner.simd.cache import compile_listeners
from tanner.simd.decorators import compiled, inlined, kernel
from tanner.simd.elementary import exp2_parts, log, split_exponent
from tanner.simd.lanes import cast, fill, interleave, iota, lane, permute, permute_steps, splat, total, view
from tanner.simd.loops import keep_rolled
from tanner.simd.masks import count_ones, from_bits, lowest_one, select, sign_bit, to_bits
from tanner.simd.memory import load, load_part, peek, prefetch, store, store_part
from tanner.simd.structs import Static, Struct
from tanner.simd.target import VECTOR_BYTES, native_lanes
from tanner.simd.transpose import RADIX, pack_lanes, riffle, transpose, unpack_lane, unpack_lanes
from tanner.simd.vector import Array, Vec, Word
from tanner.simd.vectors import Vectors, aligned_zeros, on_stack

__all__ = [
    "RADIX", "VECTOR_BYTES", "Array", "Static", "Struct", "Vec", "Vectors", "Word", "adds", "aligned_zeros",
    "cast", "compile_listeners", "compiled", "count_ones", "exp2_parts", "fill", "floor", "fma", "from_bits",
    "inlined", "interleave", "iota", "keep_rolled", "kernel", "lane", "load", "load_part", "log",
    "lowest_one", "native_lanes", "on_stack", "pack_lanes", "peek", "permute", "permute_steps", "prefetch",
    "riffle", "rint", "select", "sign_bit", "splat", "split_exponent", "sqrt", "store", "store_part", "subs",
    "to_bits", "total", "transpose", "unpack_lane", "unpack_lanes", "view",
]  # fmt: skip
