"""Drawing states and symbols. The random numbers are drawn by the caller."""

import math

import numpy as np

from hmmlit._engine.jit import inline, kernel


def cumulative(probs: np.ndarray) -> np.ndarray:
    """Return running sums along the last axis that end at exactly one."""
    sums = probs.cumsum(axis=-1)
    return sums / sums[..., -1:]


@inline
def _pick(sums: np.ndarray, row: int, uniform: float) -> int:
    """Find the first running sum above `uniform`, by a bisection that has no branches."""
    low, count = 0, sums.shape[1]
    while count > 1:
        half = count >> 1
        low += half * (sums[row, low + half - 1] <= uniform)
        count -= half
    return low


def draw_from_rows(sums: np.ndarray, rows: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Draw once from each of the given rows of cumulative laws."""
    rows = np.arange(len(sums))[rows]  # NumPy checks the bounds that the kernel does not
    drawn = np.empty(len(rows), np.int64)
    _pick_each(sums, rows, uniforms, drawn)
    return drawn


@kernel
def _pick_each(sums: np.ndarray, rows: np.ndarray, uniforms: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(rows)):
        out[t] = _pick(sums, rows[t], uniforms[t])


@kernel
def walk(sums: np.ndarray, offsets: np.ndarray, uniforms: np.ndarray, states: np.ndarray) -> None:
    """Run the chain for each sequence. `sums` has the cumulative rows of A, then that of pi."""
    for k in range(len(offsets) - 1):
        state = len(sums) - 1
        for t in range(offsets[k], offsets[k + 1]):
            state = states[t] = _pick(sums, state, uniforms[t])


@kernel
def walk_back(
    log_filter: np.ndarray,
    log_transpose: np.ndarray,
    offsets: np.ndarray,
    uniforms: np.ndarray,
    paths: np.ndarray,
) -> None:
    """Draw paths from the posterior, last state first. `uniforms` and `paths` are (T, n)."""
    n = len(log_transpose)
    sums = np.empty((n + 1, n))  # row j: the law of a state given that j follows; row n: the end
    made_at = np.full(n + 1, -1)
    for k in range(len(offsets) - 1):
        for t in range(offsets[k + 1] - 1, offsets[k] - 1, -1):
            for path in range(paths.shape[1]):
                j = paths[t + 1, path] if t + 1 < offsets[k + 1] else n
                if made_at[j] != t:
                    made_at[j], top, total = t, -np.inf, 0.0
                    for i in range(n):
                        sums[j, i] = log_filter[t, i] + (log_transpose[j, i] if j < n else 0.0)
                        top = max(top, sums[j, i])
                    for i in range(n):
                        total += math.exp(sums[j, i] - top)
                        sums[j, i] = total
                    for i in range(n):
                        sums[j, i] /= total
                paths[t, path] = _pick(sums, j, uniforms[t, path])
