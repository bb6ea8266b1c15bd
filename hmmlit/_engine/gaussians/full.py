"""Full-covariance densities and weighted moments, with one step in each lane.

Observations are centred before anything is squared, so a large offset costs no digits.
"""

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.vectors import rows, simd
from hmmlit._engine.vectors.memory import allocate
from hmmlit._engine.vectors.rows import TILE
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector

Four = tuple[Vector, Vector, Vector, Vector]


@inline
def _load(tile: Pointer, row: int) -> Four:
    at = row * TILE
    return (
        simd.load(tile, at),
        simd.load(tile, at + LANES),
        simd.load(tile, at + 2 * LANES),
        simd.load(tile, at + 3 * LANES),
    )


@inline
def _centre(tile: Pointer, mean: Pointer, n_features: int, centred: Pointer) -> None:
    for d in range(n_features):
        for at in range(d * TILE, (d + 1) * TILE, LANES):
            simd.store(centred, at, simd.load(tile, at) - mean[d])


@inline
def _add_to(sums: Pointer, cell: int, a: Four, b: Four) -> None:
    total = simd.multiply_add(a[0], b[0], simd.load(sums, cell * LANES))
    total = simd.multiply_add(a[1], b[1], total)
    total = simd.multiply_add(a[2], b[2], total)
    simd.store(sums, cell * LANES, simd.multiply_add(a[3], b[3], total))


@inline
def _plus_multiple(sums: Four, a: Four, factor: float) -> Four:
    p, q = simd.multiply_add(a[0], factor, sums[0]), simd.multiply_add(a[1], factor, sums[1])
    return p, q, simd.multiply_add(a[2], factor, sums[2]), simd.multiply_add(a[3], factor, sums[3])


@inline
def _plus_squares(sums: Four, a: Four) -> Four:
    p, q = simd.multiply_add(a[0], a[0], sums[0]), simd.multiply_add(a[1], a[1], sums[1])
    return p, q, simd.multiply_add(a[2], a[2], sums[2]), simd.multiply_add(a[3], a[3], sums[3])


@inline
def _times(a: Four, b: Four) -> Four:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]


@routine
def log_densities(
    x: np.ndarray, means: np.ndarray, whiteners: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Write log N(x_t | state i) to out (T, N); NaN where a feature is missing.

    `whiteners` (N, D, D) are inverse Cholesky factors, and `scales` the log-densities at the means.
    """
    simd.keep_loops_short()
    n, n_features = means.shape
    tile, memory = allocate((2 * n_features + n + rows.COLUMNS) * TILE)
    centred = simd.advance(tile, n_features * TILE)
    totals = simd.advance(tile, 2 * n_features * TILE)
    zeros = simd.splat(0.0), simd.splat(0.0), simd.splat(0.0), simd.splat(0.0)
    for start in range(0, len(x), TILE):
        rows.read_tile(x, start, tile)
        for i in range(n):
            _centre(tile, simd.advance(simd.address(means), i * n_features), n_features, centred)
            total = zeros
            # Two rows at once, from the last, share their loads. Row 0 may be left to pair itself.
            for d in range(n_features - 1, -1, -2):
                row = simd.advance(simd.address(whiteners), (i * n_features + d) * n_features)
                above = simd.advance(row, -n_features if d else 0)
                z = y = zeros
                for e in range(d + 1):
                    v = _load(centred, e)
                    z, y = _plus_multiple(z, v, row[e]), _plus_multiple(y, v, above[e])
                total = _plus_squares(total, z)
                total = _plus_squares(total, y) if d else total
            for k in range(4):
                simd.store(totals, i * TILE + k * LANES, scales[i] - 0.5 * total[k])
        rows.write_tile(out, start, totals)
    simd.keep_alive(memory)


@routine
def add_moments(x: np.ndarray, means: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add weighted sums about `means`, for complete steps, to out (N, D, 2 + D).

    For feature d they are the weight, the deviation, and its products with the deviations up to d.
    """
    simd.keep_loops_short()
    n, n_features, width = out.shape
    tile, memory = allocate((2 * n_features + n + rows.COLUMNS) * TILE + out.size * LANES)
    memory.fill(0.0)
    centred = simd.advance(tile, n_features * TILE)
    weight_tile = simd.advance(centred, n_features * TILE)
    sums = simd.advance(weight_tile, (n + rows.COLUMNS) * TILE)
    for start in range(0, len(x), TILE):
        rows.read_tile(x, start, tile)
        rows.read_tile(weights, start, weight_tile)
        left = len(x) - start
        real = (
            simd.first_lanes(left),
            simd.first_lanes(left - LANES),
            simd.first_lanes(left - 2 * LANES),
            simd.first_lanes(left - 3 * LANES),
        )
        for i in range(n):
            w = _times(_load(weight_tile, i), real)
            _centre(tile, simd.advance(simd.address(means), i * n_features), n_features, centred)
            for d in range(n_features - 1, -1, -2):
                cell = (i * n_features + d) * width
                weighted, above = (
                    _times(w, _load(centred, d)),
                    _times(w, _load(centred, max(d - 1, 0))),
                )
                for e in range(d):
                    v = _load(centred, e)
                    _add_to(sums, cell + 2 + e, weighted, v)
                    _add_to(sums, cell - width + 2 + e, above, v)
                _add_to(sums, cell + 2 + d, weighted, _load(centred, d))
            _add_to(sums, i * n_features * width, w, real)
            for d in range(n_features):
                _add_to(sums, (i * n_features + d) * width + 1, w, _load(centred, d))
    totals = simd.address(out)
    for cell in range(out.size):
        own = cell if cell % width else cell - cell % (n_features * width)  # the weights are alike
        totals[cell] += simd.lane_sum(simd.load(sums, own * LANES))
    simd.keep_alive(memory)
