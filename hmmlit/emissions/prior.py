"""Pseudocounts, floors, and the re-estimation of a row of probabilities."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmlit._engine.jit import kernel
from hmmlit.checks import non_negative, reject

NEGLIGIBLE = 1e-40  # expected counts below this are rounding, not data
_SAMPLE_STEPS = 1024
_MEDIAN_OF_CHI_SQUARED = 0.454936423119572


class Pseudocounts(NamedTuple):
    """Imaginary counts added to each allowed entry: a number, or an array that broadcasts.

    For a Gaussian, `emission` counts observations that have the data's noise variance; for a
    mixture it is also added to each weight; for a Poisson it counts events at the data's mean rate.

    Examples
    --------
    >>> import hmmlit as hl
    >>> smoothing = hl.Pseudocounts(initial=1, transition=1, emission=[0.5, 0.3, 0.2])
    >>> result = hl.baum_welch(hl.examples.diary_model(), [["fine"] * 3], pseudocount=smoothing)
    >>> bool(result.model.emission.probs.min() > 0)
    True
    """

    initial: Any = 0.0
    transition: Any = 0.0
    emission: Any = 0.0


class Prior:
    """What an update knows beside the statistics: the pseudocounts and the data's own scale.

    Parameters
    ----------
    x : ndarray of shape (T,) or (T, D)
        The encoded training data, from which the scale is read when a family asks for it.
    pseudocount : float or Pseudocounts
        Kept as the attributes `initial`, `transition` and `emission`.
    variance_floor : float
        The least variance of a state, as a share of `variance`.

    Examples
    --------
    >>> import hmmlit as hl, numpy as np
    >>> hl.Prior(np.array([1.0, 2.0, np.nan, 6.0])).mean
    array([3.])
    """

    def __init__(
        self, x: np.ndarray, pseudocount: float | Pseudocounts = 0.0, variance_floor: float = 1e-6
    ) -> None:
        self._x = x
        self.variance_floor = non_negative(variance_floor, "variance_floor")
        if not variance_floor:
            raise ValueError("variance_floor must be above 0, or a variance could reach zero")
        self.initial: Any
        self.transition: Any
        self.emission: Any
        if isinstance(pseudocount, Pseudocounts):
            self.initial, self.transition, self.emission = map(_checked, pseudocount)
        else:
            self.initial = self.transition = self.emission = non_negative(
                pseudocount, "pseudocount"
            )

    @cached_property
    def mean(self) -> np.ndarray:
        """Each feature's mean, of shape (D,)."""
        x = self._x.reshape(len(self._x), -1)
        return np.nansum(x, axis=0) / np.maximum(len(x) - np.isnan(x).sum(axis=0), 1)

    @cached_property
    def variance(self) -> np.ndarray:
        """Each feature's noise variance, of shape (D,), from the median jump between steps.

        Unlike the plain variance it is not inflated by outliers or by states that lie far apart.
        """
        x = self._x.reshape(len(self._x), -1)
        spread = np.arange(_SAMPLE_STEPS) * (math.sqrt(5) - 1) / 2 % 1  # in step with no period
        steps = (
            (spread * (len(x) - 1)).astype(int) if len(x) > _SAMPLE_STEPS else np.arange(len(x) - 1)
        )
        variance = _noise_variance(x[steps + 1] - x[steps])
        for d in np.flatnonzero(variance == 0):  # it moves rarely, or is rarely seen
            variance[d] = _noise_variance(np.diff(x[~np.isnan(x[:, d]), d])[:, None])[0]
        moving = variance > 0
        return np.where(moving, variance, variance[moving].mean() if moving.any() else 1.0)


def _noise_variance(jumps: np.ndarray) -> np.ndarray:
    """Return the variance of Gaussian noise whose non-zero jumps have the same median; or zero."""
    if len(jumps) == 0:
        return np.zeros(jumps.shape[1])
    squares = np.sort(np.fmax(jumps.T * jumps.T, 0.0), axis=1)
    middle = len(jumps) - 1 - np.count_nonzero(squares, axis=1) // 2
    return squares[np.arange(len(squares)), middle] / (2 * _MEDIAN_OF_CHI_SQUARED)


def _checked(pseudocount: Any) -> Any:
    array = np.asarray(pseudocount, float)
    reject(~((array >= 0) & (array < np.inf)), array, "pseudocount", "it must be finite and >= 0")
    return array if array.ndim else float(array)


def spread_over(pseudocount: Any, out: np.ndarray) -> np.ndarray:
    """Fill `out` with a pseudocount for each entry, and return it."""
    try:
        out[...] = pseudocount
    except ValueError:
        given = np.shape(pseudocount)
        raise ValueError(f"a pseudocount of shape {given} does not fit shape {out.shape}") from None
    return out


def uniform_rows(allowed: np.ndarray) -> np.ndarray:
    """Scale the last axis to sum to one."""
    return allowed / allowed.sum(axis=-1, keepdims=True)


@kernel
def normalise_rows(probs: np.ndarray, counts: np.ndarray, pseudocounts: np.ndarray) -> None:
    """Re-estimate rows of laws in place. Zeros stay zero, and a row with no counts stays."""
    for i in range(len(probs)):
        total = 0.0
        for j in range(probs.shape[1]):
            total += counts[i, j] + pseudocounts[i, j] if probs[i, j] > 0 else 0.0
        for j in range(probs.shape[1] if total > NEGLIGIBLE else 0):
            probs[i, j] = (counts[i, j] + pseudocounts[i, j]) / total if probs[i, j] > 0 else 0.0


@kernel
def total_log_prior(probs: np.ndarray, pseudocounts: np.ndarray) -> float:
    """Return the log-likelihood of the pseudocounts, which `normalise_rows` maximises too."""
    total = 0.0
    for i in range(len(probs)):
        for j in range(probs.shape[1]):
            if pseudocounts[i, j] > 0 and probs[i, j] > 0:
                total += pseudocounts[i, j] * math.log(probs[i, j])
    return total


def reestimated(probs: np.ndarray, counts: np.ndarray, pseudocount: Any) -> np.ndarray:
    """Return rows of laws (N, M), re-estimated by `normalise_rows`."""
    rows, counted = np.array(probs, float, order="C"), np.array(counts, float, order="C")
    if counted.shape != rows.shape:
        raise ValueError(f"counts of shape {counts.shape} do not fit shape {probs.shape}")
    normalise_rows(rows, counted, spread_over(pseudocount, np.empty(rows.shape)))
    return rows


def log_priors(probs: np.ndarray, pseudocount: Any) -> np.ndarray:
    """Return `total_log_prior` for each row (N, M)."""
    rows, pseudocounts = np.array(probs), spread_over(pseudocount, np.empty(probs.shape))
    return np.array(list(map(total_log_prior, rows[:, None], pseudocounts[:, None])))
