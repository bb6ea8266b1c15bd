"""Turn AVX-512 off for every side, as on most laptops."""

import os
import re
import sys

from numba.core.codegen import get_host_cpu_features

PRESENT = "+avx512f" in get_host_cpu_features()
OFF = {
    "NUMBA_CPU_FEATURES": re.sub(r"\+(?=avx512|avx10|evex512|amx)", "-", get_host_cpu_features()),
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def turn_off():
    """Start the program again if need be, since the libraries read these variables as they load."""
    if not PRESENT:
        return "This processor has no AVX-512, so there was nothing to turn off."
    if not OFF.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | OFF)
    return "AVX-512 was turned off in numba, XLA, PyTorch, NumPy and OpenBLAS."
