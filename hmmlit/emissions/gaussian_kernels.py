"""Gaussian densities and weighted moments, a tile of steps at a time with one step in each lane.

Observations are centred before anything is squared, so a large offset costs no digits.
"""

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, kernel
from hmmlit.compiled.memory import allocate
from hmmlit.compiled.simd import LANES, Pointer, Vector

_TILE = 4 * LANES
Four = tuple[Vector, Vector, Vector, Vector]


@inline
def _read_tile(rows: np.ndarray, start: int, tile: Pointer) -> None:
    """Copy steps into a tile that has one row for each column; zero past the end."""
    n_steps, width = rows.shape
    for t in range(0, _TILE, LANES):
        first = min(start + t, n_steps - 1) * width
        for d in range(width):
            column = simd.gather(simd.address(rows), first + d, width, n_steps - start - t)
            simd.store(tile, d * _TILE + t, column)


@inline
def _load(tile: Pointer, row: int) -> Four:
    at = row * _TILE
    return (
        simd.load(tile, at),
        simd.load(tile, at + LANES),
        simd.load(tile, at + 2 * LANES),
        simd.load(tile, at + 3 * LANES),
    )


@inline
def _centre(tile: Pointer, mean: Pointer, n_features: int, centred: Pointer) -> None:
    for d in range(n_features):
        for at in range(d * _TILE, (d + 1) * _TILE, LANES):
            simd.store(centred, at, simd.load(tile, at) - mean[d])


@inline
def _add_to(sums: Pointer, cell: int, a: Four, b: Four) -> None:
    total = simd.multiply_add(a[0], b[0], simd.load(sums, cell * LANES))
    total = simd.multiply_add(a[1], b[1], total)
    total = simd.multiply_add(a[2], b[2], total)
    simd.store(sums, cell * LANES, simd.multiply_add(a[3], b[3], total))


@inline
def _where_seen(x: Vector, value: Vector) -> Vector:
    return simd.where_greater(x, -np.inf, value, 0.0)


@kernel
def log_densities(
    x: np.ndarray, means: np.ndarray, whiteners: np.ndarray, log_scales: np.ndarray, out: np.ndarray
) -> None:
    """Write log N(x_t | state i) to out (T, N).

    `whiteners` are 1 / sd (N, D, 1), and a missing feature is left out; or inverse Cholesky
    factors (N, D, D), and it gives NaN. `log_scales` (N, D) is log(2 pi) - 2 log(their diagonal).
    """
    n, n_features = means.shape
    tile, memory = allocate((2 * n_features + 1) * _TILE)
    centred = simd.advance(tile, n_features * _TILE)
    totals = simd.advance(tile, 2 * n_features * _TILE)
    for start in range(0, len(x), _TILE):
        _read_tile(x, start, tile)
        for i in range(n):
            mean = simd.advance(simd.address(means), i * n_features)
            p = q = r = s = simd.splat(0.0)
            if whiteners.shape[2] == 1:
                for d in range(n_features):
                    a, b, c, e = _load(tile, d)
                    m, w, k = mean[d], whiteners[i, d, 0], log_scales[i, d]
                    p, q = p + _cost(a, m, w, k), q + _cost(b, m, w, k)
                    r, s = r + _cost(c, m, w, k), s + _cost(e, m, w, k)
            else:
                _centre(tile, mean, n_features, centred)
                for d in range(n_features):
                    a, b, c, e = _whiten(centred, whiteners, i, d)
                    k = log_scales[i, d]
                    p, q = p + simd.multiply_add(a, a, k), q + simd.multiply_add(b, b, k)
                    r, s = r + simd.multiply_add(c, c, k), s + simd.multiply_add(e, e, k)
            simd.store(totals, 0, p)
            simd.store(totals, LANES, q)
            simd.store(totals, 2 * LANES, r)
            simd.store(totals, 3 * LANES, s)
            column = simd.advance(simd.address(out), start * n + i)
            for t in range(min(_TILE, len(x) - start)):
                column[t * n] = -0.5 * totals[t]
    simd.keep_alive(memory)


@inline
def _cost(x: Vector, mean: float, whitener: float, log_scale: float) -> Vector:
    z = (x - mean) * whitener
    return _where_seen(x, simd.multiply_add(z, z, log_scale))


@inline
def _whiten(centred: Pointer, whiteners: np.ndarray, state: int, row: int) -> Four:
    n_features = whiteners.shape[1]
    factors = simd.advance(simd.address(whiteners), (state * n_features + row) * n_features)
    a = b = c = d = simd.splat(0.0)
    for e in range(row + 1):
        v, factor = _load(centred, e), factors[e]
        a, b = simd.multiply_add(v[0], factor, a), simd.multiply_add(v[1], factor, b)
        c, d = simd.multiply_add(v[2], factor, c), simd.multiply_add(v[3], factor, d)
    return a, b, c, d


@kernel
def add_moments(x: np.ndarray, means: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Add weighted sums about `means` to out (N, D, 2 + 1) or, for full covariances, (N, D, 2 + D).

    For feature d they are the weight, the deviation, and its square or its products with the
    deviations up to d. Only the diagonal form leaves out missing features.
    """
    n, n_features, width = out.shape
    tile, memory = allocate((2 * n_features + n) * _TILE + out.size * LANES)
    memory.fill(0.0)
    centred = simd.advance(tile, n_features * _TILE)
    weight_tile = simd.advance(centred, n_features * _TILE)
    sums = simd.advance(weight_tile, n * _TILE)
    one = simd.splat(1.0)
    for start in range(0, len(x), _TILE):
        _read_tile(x, start, tile)
        _read_tile(weights, start, weight_tile)
        for i in range(n):
            w = _load(weight_tile, i)
            _centre(tile, simd.advance(simd.address(means), i * n_features), n_features, centred)
            for d in range(n_features):
                cell = (i * n_features + d) * width
                a, b, c, e = _load(centred, d)
                seen = (
                    _where_seen(a, one),
                    _where_seen(b, one),
                    _where_seen(c, one),
                    _where_seen(e, one),
                )
                known = _where_seen(a, a), _where_seen(b, b), _where_seen(c, c), _where_seen(e, e)
                weighted = w[0] * known[0], w[1] * known[1], w[2] * known[2], w[3] * known[3]
                _add_to(sums, cell, w, seen)
                _add_to(sums, cell + 1, w, known)
                if width == 3:
                    _add_to(sums, cell + 2, weighted, known)
                else:
                    for other in range(d + 1):
                        _add_to(sums, cell + 2 + other, weighted, _load(centred, other))
    totals = simd.address(out)
    for cell in range(out.size):
        totals[cell] += simd.lane_sum(simd.load(sums, cell * LANES))
    simd.keep_alive(memory)
