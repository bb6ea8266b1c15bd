"""Sums over the components of a mixture, with one step in each lane.

Component c of state i is column c N + i.
"""

import math

import numpy as np

from hmmlit._engine.jit import kernel
from hmmlit._engine.vectors import rows, simd
from hmmlit._engine.vectors.elementary import LOG_TWO, exp, log2
from hmmlit._engine.vectors.memory import allocate
from hmmlit._engine.vectors.rows import TILE
from hmmlit._engine.vectors.simd import LANES


@kernel
def log_sum(terms: np.ndarray, log_weights: np.ndarray, with_shares: bool, out: np.ndarray) -> None:
    """Write to out (T, N) the log of the weighted sum of exp(terms) (T, C N) over the components.

    `with_shares` replaces each term by its share of that sum.
    """
    (n_steps, n_terms), (n_components, n) = terms.shape, log_weights.shape
    size, layer, logs = n_terms * TILE, n * TILE, simd.address(log_weights)
    parts, memory = allocate(2 * size + 2 * layer + rows.COLUMNS * TILE)
    tops = simd.advance(parts, size)
    totals, shrinks = simd.advance(tops, layer), simd.advance(tops, 2 * layer)
    for start in range(0, n_steps, TILE):
        # Each pass covers the tile, so that its loop is short and many rounds of it overlap.
        rows.read_tile(terms, start, parts)
        # The sum is total * exp(top). Each new term, or else the total so far, is shrunk to the
        # scale of the other, which takes one exponential fewer than there are components.
        for at in range(0, layer, LANES):
            term = simd.load(parts, at) + logs[at // TILE]
            part = simd.where_greater(term, -np.inf, 1.0, 0.0)
            simd.store(tops, at, simd.maximum(term, -1e308))
            simd.store(totals, at, part)
            simd.store(parts, at, part)
        for c in range(1, n_components):
            for at in range(0, layer, LANES):
                own, top = c * layer + at, simd.load(tops, at)
                term = simd.load(parts, own) + logs[own // TILE]
                ratio = exp(simd.minimum(term - top, top - term))
                part = simd.where_greater(term, top, 1.0, ratio)
                shrink = simd.where_greater(term, top, ratio, 1.0)
                simd.store(tops, at, simd.maximum(term, top))
                simd.store(totals, at, simd.multiply_add(simd.load(totals, at), shrink, part))
                simd.store(parts, own, part)
                simd.store(shrinks, own, shrink)
        for at in range(0, layer, LANES):
            bits = log2(simd.load(totals, at))
            simd.store(tops, at, simd.multiply_add(bits, LOG_TWO, simd.load(tops, at)))
        for at in range(0, layer if with_shares else 0, LANES):
            scale = 1.0 / simd.maximum(simd.load(totals, at), 1.0)
            for c in range(n_components - 1, -1, -1):
                simd.store(parts, c * layer + at, simd.load(parts, c * layer + at) * scale)
                scale = scale * simd.load(shrinks, c * layer + at)
        rows.write_tile(out, start, tops)
        if with_shares:
            rows.write_tile(terms, start, parts)
    simd.keep_alive(memory)


@kernel
def weigh(x: np.ndarray, weights: np.ndarray, shares: np.ndarray, totals: np.ndarray) -> None:
    """Multiply shares (T, C N) by their states' weights (T, N), and total those of seen steps."""
    simd.keep_loops_short()
    (n_steps, n_terms), n = shares.shape, weights.shape[1]
    parts, memory = allocate((2 * n_terms + n + 2 * rows.COLUMNS + 1) * LANES)
    memory.fill(0.0)
    n_components = n_terms // n
    factors = simd.advance(parts, (n_terms + rows.COLUMNS) * LANES)
    sums = simd.advance(factors, (n + rows.COLUMNS) * LANES)
    for start in range(0, n_steps, LANES):
        seen = simd.first_lanes(n_steps - start)
        steps = rows.consecutive(start, n_steps - 1)
        for lane in range(min(LANES, n_steps - start)):
            d = 0
            while d < x.shape[1] and math.isnan(x[start + lane, d]):
                d += 1
            if d == x.shape[1]:
                seen = simd.with_lane(seen, lane, 0.0)
        rows.read(simd.address(shares), steps, n_terms, parts, LANES)
        rows.read(simd.address(weights), steps, n, factors, LANES)
        for c in range(n_components):
            for i in range(n):
                at = (c * n + i) * LANES
                share = simd.load(parts, at) * simd.load(factors, i * LANES)
                simd.store(parts, at, share)
                simd.store(sums, at, simd.multiply_add(share, seen, simd.load(sums, at)))
        rows.write(simd.address(shares), steps, n_terms, parts, LANES)
    for term in range(n_terms):
        totals[term] = simd.lane_sum(simd.load(sums, term * LANES))
    simd.keep_alive(memory)
