"""The inputs of a sweep, as pointers that kernels can pass around cheaply."""

from typing import NamedTuple

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer

TINY = 2.0**-100


class Problem(NamedTuple):
    """A chain and some sequences. Step t has the densities in row `index[t]` of the table."""

    n_states: int
    initial: Pointer  # N probabilities
    n_exponents: int  # N if their exponents follow them, as in a carry, and otherwise zero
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
        len(initial) - len(transition),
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


@routine
def has_tiny_probability(problem: Problem) -> bool:
    """Say whether pi, A or a table of probabilities has an entry between zero and `TINY`."""
    simd.keep_loops_short()
    n = problem.n_states
    found = _any_tiny(problem.initial, n)
    found |= _any_tiny(problem.table, 0 if problem.logarithms else problem.n_rows * n)
    for j in range(0, n, LANES):
        for e in range(problem.starts[j >> 3], problem.starts[(j >> 3) + 1]):
            row = simd.advance(problem.transition, problem.sources[e] * n + j)
            found |= _any_tiny(row, min(LANES, n - j))
    return found


@inline
def _any_tiny(values: Pointer, count: int) -> bool:
    least = simd.splat(1.0)
    for at in range(0, count, LANES):
        value = simd.load_first(values, at, count - at, 0.0)
        least = simd.minimum(least, simd.where_greater(value, 0.0, value, 1.0))
    return simd.any_greater(TINY, least)
