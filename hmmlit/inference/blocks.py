"""The transition matrix as blocks of eight columns, and its products with state vectors.

A block lists only the rows that are not zero in it, so a step costs time in proportion to the
transitions that exist. Up to four sequences take each step together: their sums are independent,
which keeps the processor busy, and they share each load of the matrix.
"""

from typing import NamedTuple

import numpy as np

from hmmlit.compiled.jit import inline, kernel
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Numbers

GROUP = 4
Four = tuple[Numbers, Numbers, Numbers, Numbers]


class Blocks(NamedTuple):
    """Entries `starts[b]` to `starts[b + 1]` make block b; entry e comes from row `sources[e]`."""

    width: int  # the state count, rounded up to whole blocks
    starts: Pointer
    sources: Pointer
    weights: Numbers  # eight for each entry


@inline
def of_width(matrix: Blocks, width: int) -> Blocks:
    """Restate the width, so that the compiler sees it wherever the caller has it as a constant."""
    return Blocks(width, matrix.starts, matrix.sources, matrix.weights)


def find_blocks(transition: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `starts` and `sources` for the blocks of the matrix, then those of its transpose."""
    n_blocks = (len(transition) + LANES - 1) // LANES
    starts = np.zeros(2 * n_blocks + 1, np.int64)
    sources = np.empty(2 * n_blocks * len(transition), np.int64)
    return starts, sources[: _list_rows(transition, starts, sources)]


@kernel
def _list_rows(transition: np.ndarray, starts: np.ndarray, sources: np.ndarray) -> int:
    n, n_blocks = len(transition), len(starts) // 2
    used = np.zeros((2 * n_blocks, n), np.bool_)
    for i in range(n):
        for j in range(n):
            if transition[i, j] > 0:
                used[j // LANES, i] = used[n_blocks + i // LANES, j] = True
    count = 0
    for block in range(2 * n_blocks):
        for i in range(n):
            sources[count] = i
            count += used[block, i]
        starts[block + 1] = count
    return count


@inline
def propagate_one(matrix: Blocks, vector: Numbers, out: Numbers) -> None:
    """Multiply one row vector by the matrix, in four partial sums that do not wait for another."""
    width, starts, sources, weights = matrix
    for block in range(width >> 3):
        a = b = c = d = out.zero()
        e, stop = starts[block], starts[block + 1]
        while e + 4 <= stop:
            a = a.plus_product(vector.spread(sources[e]), weights.load(e * LANES))
            b = b.plus_product(vector.spread(sources[e + 1]), weights.load((e + 1) * LANES))
            c = c.plus_product(vector.spread(sources[e + 2]), weights.load((e + 2) * LANES))
            d = d.plus_product(vector.spread(sources[e + 3]), weights.load((e + 3) * LANES))
            e += 4
        a = a.plus(b).plus(c.plus(d))
        while e < stop:
            a = a.plus_product(vector.spread(sources[e]), weights.load(e * LANES))
            e += 1
        out.store(block * LANES, a)


@inline
def propagate_group(matrix: Blocks, vectors: Numbers, out: Numbers) -> None:
    """Multiply four row vectors, which lie one after another, by the matrix."""
    width, starts, sources, weights = matrix
    block, n_blocks = 0, width >> 3
    while block < n_blocks:
        first, stop = starts[block], starts[block + 1]
        sums = others = (out.zero(), out.zero(), out.zero(), out.zero())
        if out.planes() == 1 and block + 1 < n_blocks and _same_rows(matrix, block):
            # Two blocks at once: eight sums are what it takes to keep the multipliers busy.
            for e in range(first, stop):
                row = _spread_group(vectors, sources[e], width)
                sums = _plus_products(sums, row, weights.load(e * LANES))
                others = _plus_products(others, row, weights.load((e + stop - first) * LANES))
            _store_group(out, (block + 1) * LANES, width, others)
            _store_group(out, block * LANES, width, sums)
            block += 2
            continue
        if out.planes() == 1:  # for the same reason, two entries at once
            while first + 1 < stop:
                row, next_row = (
                    _spread_group(vectors, sources[first], width),
                    _spread_group(vectors, sources[first + 1], width),
                )
                sums = _plus_products(sums, row, weights.load(first * LANES))
                others = _plus_products(others, next_row, weights.load((first + 1) * LANES))
                first += 2
            a, b = sums[0].plus(others[0]), sums[1].plus(others[1])
            sums = a, b, sums[2].plus(others[2]), sums[3].plus(others[3])
        for e in range(first, stop):
            row = _spread_group(vectors, sources[e], width)
            sums = _plus_products(sums, row, weights.load(e * LANES))
        _store_group(out, block * LANES, width, sums)
        block += 1


@inline
def first_blocks(vectors: Numbers, width: int) -> Four:
    """Load each member's first block. Carried to the next step, it never waits on memory."""
    return vectors.load(0), vectors.load(width), vectors.load(2 * width), vectors.load(3 * width)


@inline
def _same_rows(matrix: Blocks, block: int) -> bool:
    """Say whether a block and the next both list just the rows from 0 up to some row."""
    _, starts, sources, _ = matrix
    first, middle, stop = starts[block], starts[block + 1], starts[block + 2]
    count = middle - first
    return 0 < count == stop - middle and sources[middle - 1] == sources[stop - 1] == count - 1


@inline
def _spread_group(vectors: Numbers, i: int, width: int) -> Four:
    a, b = vectors.spread(i), vectors.spread(i + width)
    return a, b, vectors.spread(i + 2 * width), vectors.spread(i + 3 * width)


@inline
def _plus_products(sums: Four, row: Four, weight: Numbers) -> Four:
    a, b = sums[0].plus_product(row[0], weight), sums[1].plus_product(row[1], weight)
    return a, b, sums[2].plus_product(row[2], weight), sums[3].plus_product(row[3], weight)


@inline
def _store_group(out: Numbers, j: int, width: int, sums: Four) -> None:
    out.store(j, sums[0])
    out.store(j + width, sums[1])
    out.store(j + 2 * width, sums[2])
    out.store(j + 3 * width, sums[3])


@inline
def add_outer_product(pairs: Blocks, row: Numbers, column: Numbers) -> None:
    """Add row[i] * column[j] to each stored (i, j)."""
    width, starts, sources, sums = pairs
    for block in range(width >> 3):
        a = column.load(block * LANES)
        for e in range(starts[block], starts[block + 1]):
            sums.store(e * LANES, sums.load(e * LANES).plus_product(row.spread(sources[e]), a))


@inline
def add_outer_products(pairs: Blocks, rows: Numbers, columns: Numbers) -> None:
    """Do `add_outer_product` for four pairs of vectors at once."""
    width, starts, sources, sums = pairs
    for block in range(width >> 3):
        j = block * LANES
        a, b = columns.load(j), columns.load(j + width)
        c, d = columns.load(j + 2 * width), columns.load(j + 3 * width)
        for e in range(starts[block], starts[block + 1]):
            row = _spread_group(rows, sources[e], width)
            total = sums.load(e * LANES).plus_product(row[0], a).plus_product(row[1], b)
            sums.store(e * LANES, total.plus_product(row[2], c).plus_product(row[3], d))


@kernel
def unpack(starts: np.ndarray, sources: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    """Write values that are laid out like the matrix's blocks into the (N, N) array `out`."""
    for block in range(len(starts) // 2):
        for e in range(starts[block], starts[block + 1]):
            for lane in range(min(LANES, len(out) - block * LANES)):
                out[sources[e], block * LANES + lane] = packed[e * LANES + lane]
