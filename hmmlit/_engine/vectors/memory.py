"""Scratch memory for kernels."""

import sys
from typing import Any

import numpy as np
from numba.core import types

from hmmlit._engine.jit import inline
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer

_MADV_HUGEPAGE = 14
_madvise: Any = types.ExternalFunction("madvise", types.intc(types.intp, types.intp, types.intc))


@inline
def allocate(size: int) -> tuple[Pointer, np.ndarray]:
    """Return a pointer to `size` floats, and the array to keep alive while it is in use."""
    memory = np.empty(size + LANES)
    start: Any = np.int64(memory.ctypes.data)
    _ask_for_huge_pages(start, 8 * size)
    # Vectors that straddle two cache lines load at half the speed.
    return simd.advance(simd.address(memory), -start // 8 % LANES), memory


if sys.platform == "linux":

    @inline
    def _ask_for_huge_pages(start: int, n_bytes: int) -> None:
        """As NumPy does: touching a long trellis page by page takes longer than filling it."""
        if n_bytes > 1 << 22:
            _madvise(start + -start % 4096, n_bytes - 4096, _MADV_HUGEPAGE)

else:

    @inline
    def _ask_for_huge_pages(start: int, n_bytes: int) -> None:
        pass
