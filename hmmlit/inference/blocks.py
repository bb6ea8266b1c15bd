"""The transition matrix as blocks of eight columns.

A block lists only the rows that are not zero in it, so a step costs time in proportion to the
transitions that exist.
"""

from typing import NamedTuple

import numpy as np

from hmmlit.compiled.jit import inline, kernel
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Numbers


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


def find_blocks(transition: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `starts` and `sources` for the blocks of the matrix, then those of its transpose."""
    n_blocks = padded(len(transition)) // LANES
    starts = np.zeros(2 * n_blocks + 1, np.int64)
    sources = np.empty(2 * n_blocks * len(transition), np.int64)
    return starts, sources[: _list_rows(transition, starts, sources)]


@kernel
def _list_rows(transition: np.ndarray, starts: np.ndarray, sources: np.ndarray) -> int:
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
def unpack(starts: np.ndarray, sources: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    """Write values that are laid out like the matrix's blocks into the (N, N) array `out`."""
    for block in range(len(starts) // 2):
        for e in range(starts[block], starts[block + 1]):
            for lane in range(min(LANES, len(out) - block * LANES)):
                out[sources[e], block * LANES + lane] = packed[e * LANES + lane]
