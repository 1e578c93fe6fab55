"""The three ways to compile a function."""

from collections.abc import Callable
from typing import Any

from numba import njit

from tanner.simd.cache import KernelCache
from tanner.simd.stack import AlignedCompiler

_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _cached[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    if function.__closure__:
        raise TypeError(f"{function.__qualname__} is a closure: specialise it by a Struct's Static fields")
    dispatcher = njit(nogil=True, pipeline_class=AlignedCompiler, **_COMMON, **options)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher  # type: ignore[no-any-return]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing. It is cached on disk and releases the GIL."""
    return _cached(function, _nrt=False)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for a function that makes arrays of its own."""
    return _cached(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    return njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_COMMON)(function)  # type: ignore[no-any-return]
