import numba
import pytest

from tanner.simd import VECTOR_BYTES
from tanner.simd.stack import AlignedCompiler

pytestmark = pytest.mark.kernels


def test_a_function_asks_for_an_aligned_stack():
    double = numba.njit(pipeline_class=AlignedCompiler)(lambda x: 2 * x)
    assert double(21) == 42
    assert f"alignstack={VECTOR_BYTES}" in double.inspect_llvm(double.signatures[0])
