"""Entropy and mutual information of probability tables, in nats."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr, rel_entr


def entropy(probabilities: ArrayLike, axis: int | None = None) -> NDArray[np.float64]:
    """Entropy of a table that sums to one along `axis` (by default, as a whole)."""
    return entr(probabilities).sum(axis=axis)


def information(joint: ArrayLike) -> NDArray[np.float64]:
    """Mutual information between the last two axes of a table of probabilities or counts.

    A table with no mass gives NaN.
    """
    table = np.asarray(joint, dtype=float)
    rows = table.sum(axis=-1, keepdims=True)
    total = rows.sum(axis=-2, keepdims=True)
    with np.errstate(invalid="ignore"):
        marginal = table.sum(axis=-2, keepdims=True) / total
        # One divergence a row: the product of two tiny marginals would underflow.
        divergences = rel_entr(table / rows, marginal)
        terms = np.where((table > 0) & (marginal > 0), rows * divergences, 0.0)
        return np.maximum(terms.sum(axis=(-2, -1)) / total[..., 0, 0], 0.0)
