"""Diagonal-covariance densities and weighted moments, with one state in each lane.

The parameters here are (D, N), with N padded to whole vectors. Observations are centred before
anything is squared, so a large offset costs no digits. Missing features are left out. Looking
for them first would cost a pass over the data, so each kernel assumes none until it meets one.
"""

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector


@inline
def _four_steps(x: np.ndarray, t: int) -> tuple[Pointer, Pointer, Pointer, Pointer]:
    """Point at steps t to t + 3; past the end, the last step stands in."""
    values, last, width = simd.address(x), len(x) - 1, x.shape[1]
    a, b = simd.advance(values, t * width), simd.advance(values, min(t + 1, last) * width)
    c, d = (
        simd.advance(values, min(t + 2, last) * width),
        simd.advance(values, min(t + 3, last) * width),
    )
    return a, b, c, d


@inline
def _where_seen(deviation: Vector, value: Vector) -> Vector:
    return simd.where_greater(deviation, -np.inf, value, 0.0)


@routine
def log_densities(
    x: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    log_scales: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write log N(x_t | state i) to out (T, N). `log_scales` is log(2 pi variance)."""
    if not _try_log_densities(x, means, precisions, log_scales, out, False):
        _try_log_densities(x, means, precisions, log_scales, out, True)


@inline
def _try_log_densities(
    x: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    log_scales: np.ndarray,
    out: np.ndarray,
    gaps: bool,
) -> bool:
    (n_features, width), n = means.shape, out.shape[1]
    for i in range(0, n, LANES):
        constant = simd.splat(0.0)
        for d in range(0 if gaps else n_features):
            constant = constant + simd.load(simd.address(log_scales), d * width + i)
        for t in range(0, len(x), 4):
            steps = _four_steps(x, t)
            p = q = r = s = constant
            for d in range(n_features):
                mean = simd.load(simd.address(means), d * width + i)
                precision = simd.load(simd.address(precisions), d * width + i)
                state = mean, precision, simd.load(simd.address(log_scales), d * width + i), gaps
                p, q = _add_cost(p, steps[0][d], state), _add_cost(q, steps[1][d], state)
                r, s = _add_cost(r, steps[2][d], state), _add_cost(s, steps[3][d], state)
            if not gaps and simd.any_nan((p + q) + (r + s)):
                return False
            _put(out, t, i, p)
            _put(out, t + 1, i, q)
            _put(out, t + 2, i, r)
            _put(out, t + 3, i, s)
    return True


@inline
def _add_cost(total: Vector, value: float, state: tuple[Vector, Vector, Vector, bool]) -> Vector:
    mean, precision, log_scale, gaps = state
    deviation = value - mean
    if gaps:
        return total + _where_seen(
            deviation, simd.multiply_add(deviation * precision, deviation, log_scale)
        )
    return simd.multiply_add(deviation * precision, deviation, total)


@inline
def _put(out: np.ndarray, t: int, i: int, cost: Vector) -> None:
    n = out.shape[1]
    simd.store_first(simd.address(out), t * n + i, n - i if t < len(out) else 0, -0.5 * cost)


@routine
def moments(x: np.ndarray, means: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Write each feature's weight, weighted deviation and its square to out (3 D, padded N)."""
    if not _try_moments(x, means, weights, out, False):
        _try_moments(x, means, weights, out, True)


@inline
def _try_moments(
    x: np.ndarray, means: np.ndarray, weights: np.ndarray, out: np.ndarray, gaps: bool
) -> bool:
    (n_features, width), n, sums = means.shape, weights.shape[1], simd.address(out)
    for at in range(0, out.size, LANES):
        simd.store(sums, at, 0.0)
    for i in range(0, n, LANES):
        total = simd.splat(0.0)
        for t in range(0, len(x), 4):
            steps = _four_steps(x, t)
            p, q = _weight(weights, t, i), _weight(weights, t + 1, i)
            r, s = _weight(weights, t + 2, i), _weight(weights, t + 3, i)
            total, check = total + ((p + q) + (r + s)), simd.splat(0.0)
            for d in range(n_features):
                mean, at = simd.load(simd.address(means), d * width + i), 3 * d * width + i
                moments = (
                    simd.splat(0.0),
                    simd.load(sums, at + width),
                    simd.load(sums, at + 2 * width),
                )
                moments = _add_step(moments, steps[0][d] - mean, p, gaps)
                moments = _add_step(moments, steps[1][d] - mean, q, gaps)
                moments = _add_step(moments, steps[2][d] - mean, r, gaps)
                seen, first, second = _add_step(moments, steps[3][d] - mean, s, gaps)
                if gaps:
                    simd.store(sums, at, simd.load(sums, at) + seen)
                simd.store(sums, at + width, first)
                simd.store(sums, at + 2 * width, second)
                check = check + first
            if not gaps and simd.any_nan(check):
                return False
        for d in range(0 if gaps else n_features):
            simd.store(sums, 3 * d * width + i, total)
    return True


@inline
def _weight(weights: np.ndarray, t: int, i: int) -> Vector:
    n = weights.shape[1]
    return simd.load_first(simd.address(weights), t * n + i, n - i if t < len(weights) else 0, 0.0)


@inline
def _add_step(
    moments: tuple[Vector, Vector, Vector], deviation: Vector, weight: Vector, gaps: bool
) -> tuple[Vector, Vector, Vector]:
    seen, first, second = moments
    if gaps:
        seen, deviation = seen + _where_seen(deviation, weight), _where_seen(deviation, deviation)
    weighted = weight * deviation
    return seen, first + weighted, simd.multiply_add(weighted, deviation, second)
