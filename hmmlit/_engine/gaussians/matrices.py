"""One covariance matrix at a time. A call of LAPACK costs more than a small matrix does."""

import math

import numpy as np

from hmmlit._engine.jit import routine

# The least eigenvalue of a correlation matrix; far enough from rounding for Cholesky to succeed.
_LEAST_CORRELATION_EIGENVALUE = 1e-12


@routine
def whiten(covariance: np.ndarray, out: np.ndarray) -> bool:
    """Write the inverse of the Cholesky factor to zeros; say whether it is positive definite."""
    rest, size, definite = covariance.T.copy(), len(covariance), True
    for d in range(size):
        definite &= rest[d, d] > 0
        # A matrix that is definite only by rounding keeps a pivot of that size.
        scale = 1 / math.sqrt(rest[d, d] if rest[d, d] > 0 else 1e-16 * abs(covariance[d, d]))
        out[d, d] = 1.0
        for e in range(d + 1):
            out[d, e] *= scale
        for below in range(d + 1, size):
            factor = rest[d, below] * scale
            for e in range(d + 1):
                out[below, e] -= factor * out[d, e]
            for e in range(below, size):
                rest[below, e] -= factor * scale * rest[d, e]
    return definite


@routine
def raise_to_floor(covariance: np.ndarray, floor: np.ndarray) -> None:
    """Make it the likeliest matrix that exceeds diag(floor): eigenvalues clipped in its units."""
    size = len(floor)
    units, excess = np.empty(size), np.empty((size, size))
    for d in range(size):
        units[d] = math.sqrt(max(floor[d], _LEAST_CORRELATION_EIGENVALUE * size * covariance[d, d]))
    for d in range(size):
        for e in range(size):
            excess[d, e] = covariance[d, e] / (units[d] * units[e]) - (d == e)
    if whiten(excess, np.zeros((size, size))):
        return
    values, vectors = np.linalg.eigh(excess)
    for k in range(size):
        for d in range(size if values[k] < 0 else 0):
            for e in range(size):
                lift = -values[k] * (vectors[d, k] * vectors[e, k])
                covariance[d, e] += lift * (units[d] * units[e])
