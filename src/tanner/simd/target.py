"""The CPU that Numba compiles for."""

import numpy as np
from llvmlite import binding
from numba import config
from numba.core.codegen import get_host_cpu_features
from numpy.typing import DTypeLike

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))


def has(feature: str) -> bool:
    return f"+{feature}" in _FEATURES


VECTOR_BYTES = 64 if has("avx512bw") else 32 if has("avx2") else 16


def native_lanes(dtype: DTypeLike) -> int:
    """How many `dtype` values fill one register."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize
