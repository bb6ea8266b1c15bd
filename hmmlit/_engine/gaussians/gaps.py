"""Full-covariance Gaussians at steps where some features are missing, one state in each lane.

Given the features that were seen, the missing ones are Gaussian too. Their covariance is the
inverse of their block of the precision matrix, which is small because few are missing at a time.
The parameters here have the states on their last axis, padded to whole vectors.
"""

import math

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.elementary import LOG_TWO, log2
from hmmlit._engine.vectors.memory import allocate
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector


@routine
def fill_gaps(
    x: np.ndarray,
    steps: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    precisions: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score some of the steps, or add their expected moments.

    With no `weights`, write to out (T, N) their log-densities, but for the normalising constant of
    a complete step. With weights (T, N), add to out (D (2 + D), padded N) what `add_moments` would.
    """
    simd.keep_loops_short()
    n_features, n = len(means), weights.shape[1] if len(weights) else out.shape[1]
    deviations, memory = allocate(LANES * n_features * (2 + n_features))
    pulls = simd.advance(deviations, LANES * n_features)
    unknown = simd.advance(pulls, LANES * n_features)
    missing = np.empty(n_features, np.int64)
    for t in steps:
        k = 0
        for d in range(n_features):
            missing[k] = d
            k += math.isnan(x[t, d])
        for i in range(0, n if k < n_features or len(weights) == 0 else 0, LANES):
            for d in range(n_features):
                known = x[t, d] - _get(means, d, i)
                simd.store(deviations, d * LANES, simd.where_greater(known, -np.inf, known, 0.0))
            for a in range(k):
                row = missing[a] * n_features
                simd.store(pulls, a * LANES, _dot(precisions, row, i, deviations, n_features))
                for b in range(k):
                    simd.store(unknown, (a * k + b) * LANES, _get(precisions, row + missing[b], i))
            log_determinant = _invert(unknown, k)
            for a in range(k):
                expected = simd.splat(0.0)
                for b in range(k):
                    expected = expected - simd.load(unknown, (a * k + b) * LANES) * simd.load(
                        pulls, b * LANES
                    )
                simd.store(deviations, missing[a] * LANES, expected)

            if len(weights) == 0:
                # The joint density at the completed point, over the conditional one at its mode.
                total = log_determinant - k * math.log(2 * math.pi)
                for d in range(n_features):
                    z = _dot(whiteners, d * n_features, i, deviations, d + 1)
                    total = simd.multiply_add(z, z, total)
                simd.store_first(simd.address(out), t * n + i, n - i, -0.5 * total)
                continue
            weight = simd.load_first(simd.address(weights), t * n + i, n - i, 0.0)
            for d in range(n_features):
                row, weighted = d * (2 + n_features), weight * simd.load(deviations, d * LANES)
                _add(out, row, i, weight)
                _add(out, row + 1, i, weighted)
                for e in range(d + 1):
                    _add(out, row + 2 + e, i, weighted * simd.load(deviations, e * LANES))
            for a in range(k):
                for b in range(a + 1):
                    spread = weight * simd.load(unknown, (a * k + b) * LANES)
                    _add(out, missing[a] * (2 + n_features) + 2 + missing[b], i, spread)
    simd.keep_alive(memory)


@inline
def _get(array: np.ndarray, row: int, state: int) -> Vector:
    return simd.load(simd.address(array), row * array.shape[1] + state)


@inline
def _add(array: np.ndarray, row: int, state: int, value: Vector) -> None:
    simd.store(simd.address(array), row * array.shape[1] + state, _get(array, row, state) + value)


@inline
def _dot(matrix: np.ndarray, first: int, state: int, vector: Pointer, count: int) -> Vector:
    total = simd.splat(0.0)
    for e in range(count):
        total = simd.multiply_add(
            _get(matrix, first + e, state), simd.load(vector, e * LANES), total
        )
    return total


@inline
def _invert(matrix: Pointer, k: int) -> Vector:
    """Invert a positive definite matrix in place, by Gauss-Jordan; return its log-determinant."""
    bits = simd.splat(0.0)
    for p in range(k):
        own = simd.advance(matrix, p * k * LANES)
        pivot = simd.load(own, p * LANES)
        bits = bits + log2(pivot)
        simd.store(own, p * LANES, 1.0)
        for b in range(0, k * LANES, LANES):
            simd.store(own, b, simd.load(own, b) / pivot)
        for a in range(k):
            if a != p:
                other = simd.advance(matrix, a * k * LANES)
                factor = simd.load(other, p * LANES)
                simd.store(other, p * LANES, 0.0)
                for b in range(0, k * LANES, LANES):
                    simd.store(other, b, simd.load(other, b) - factor * simd.load(own, b))
    return bits * LOG_TWO
