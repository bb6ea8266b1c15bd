"""The inputs of a sweep, as pointers that kernels can pass around cheaply."""

from typing import NamedTuple

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline
from hmmlit.compiled.simd import Pointer


class Problem(NamedTuple):
    """A chain and some sequences. Step t has the densities in row `index[t]` of the table."""

    n_states: int
    initial: Pointer  # (2, N): mantissas, then exponents
    transition: Pointer  # (N, N)
    starts: Pointer
    sources: Pointer
    table: Pointer  # (n_rows, N)
    n_rows: int
    indexed: bool  # if not, step t has row t
    logarithms: bool  # if not, the table holds probabilities
    index: Pointer
    offsets: Pointer  # sequence k has the steps from offsets[k] to offsets[k + 1]
    n_sequences: int
    # Windows, which all have one length, also run through this many steps before and after them.
    lead: int
    trail: int
    seams: Pointer  # (n_sequences, N_SEAMS, 2, N), if `joined`
    joined: bool


@inline
def pose(
    initial: np.ndarray,
    transition: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    table: np.ndarray,
    logarithms: bool,
    index: np.ndarray,
    offsets: np.ndarray,
    seams: np.ndarray,
) -> Problem:
    """Describe a problem by pointers into arrays. An empty index gives each step its own row.

    If there is room for `seams`, the steps outside the offsets are the margins of windows.
    """
    joined, n_steps = len(seams) > 0, len(index) if len(index) else len(table)
    return Problem(
        len(transition),
        simd.address(initial),
        simd.address(transition),
        simd.address(starts),
        simd.address(sources),
        simd.address(table),
        len(table),
        len(index) > 0,
        bool(logarithms),
        simd.address(index),
        simd.address(offsets),
        len(offsets) - 1,
        offsets[0] if joined else 0,
        n_steps - offsets[-1] if joined else 0,
        simd.address(seams),
        joined,
    )
