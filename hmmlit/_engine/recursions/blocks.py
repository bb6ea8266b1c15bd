"""The transition matrix as blocks of eight columns.

A block lists only the rows that are not zero in it, so a step costs time in proportion to the
transitions that exist.
"""

from typing import NamedTuple

import numpy as np

from hmmlit._engine.jit import inline, kernel
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.vectors.simd import LANES, Pointer


class Blocks(NamedTuple):
    """Entries `starts[b]` to `starts[b + 1]` make block b; entry e comes from row `sources[e]`."""

    starts: Pointer
    sources: Pointer
    weights: Numbers  # eight for each entry
    # Where `list_columns` has run: places[columns[j]:columns[j + 1]] are the weights of column j
    # that are not zero.
    columns: Pointer
    places: Pointer


@inline
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) & -LANES


@kernel
def list_rows(transition: np.ndarray, starts: np.ndarray, sources: np.ndarray) -> int:
    """Fill in `starts` and `sources` for the matrix, then its transpose; count the entries."""
    n, n_blocks = len(transition), len(starts) // 2
    for block in range(2 * n_blocks):
        first, count = block % n_blocks * LANES, starts[block]
        for i in range(n):
            used = False
            for j in range(first, min(first + LANES, n)):
                used |= (transition[i, j] if block < n_blocks else transition[j, i]) > 0
            sources[count] = i
            count += used
        starts[block + 1] = count
    return starts[-1]


@inline
def list_columns(matrix: Blocks, mantissas: Pointer, n_columns: int) -> None:
    """Fill in `columns`, of which the first is given, and `places`."""
    count = matrix.columns[0]
    for j in range(n_columns):
        for e in range(matrix.starts[j >> 3], matrix.starts[(j >> 3) + 1]):
            matrix.places[count] = e * LANES + (j & (LANES - 1))
            count += mantissas[matrix.places[count]] > 0
        matrix.columns[j + 1] = count


@kernel
def unpack(starts: np.ndarray, sources: np.ndarray, packed: np.ndarray, moves: np.ndarray) -> None:
    """Write the counts that a sweep leaves to zeros (1 + N, N): first states, then transitions."""
    n = moves.shape[1]
    for j in range(n):
        moves[0, j] = packed[j]
    for block in range(len(starts) // 2):
        for e in range(starts[block], starts[block + 1]):
            for lane in range(min(LANES, n - block * LANES)):
                moves[1 + sources[e], block * LANES + lane] = packed[n + e * LANES + lane]
