"""The covariance between observations some steps apart: of a model, and from data."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmlit.data.encoded import Data
from hmmlit.emissions.base import Emission
from hmmlit.model import HMM
from hmmlit.theory.arguments import require_table, whole_numbers
from hmmlit.theory.estimates import (
    N_BLOCKS,
    Estimate,
    centred_features,
    jackknife,
    pairs,
    read,
    stacked,
)
from hmmlit.theory.lags import ahead, starting_law


def autocovariance(
    model: HMM, lags: ArrayLike, law: ArrayLike | None = None
) -> NDArray[np.float64]:
    """The exact covariance of X_t with X_{t+h}, for each lag h.

    Parameters
    ----------
    model : HMM
        A symbol counts as a one-hot vector, so that D = M.
    lags : array_like, shape (L,)
        Whole numbers, 0 included.
    law : array_like, shape (N,), optional
        The law of the state at step t, such as a `pair_law`. By default the stationary law.

    Returns
    -------
    ndarray, shape (L, D, D)
        Entry ``[k, d, e]`` pairs feature d with feature e, ``lags[k]`` steps later.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.autocovariance(hl.examples.diary_model(), [0, 1, 2])[:, 0, 0].round(4)
    array([0.25  , 0.032 , 0.0128])
    """
    steps, weights = whole_numbers(lags, "lags", 0), starting_law(model, law)
    means, covariances = model.emission.moments()
    require_table(len(steps) * covariances[0].size, "the covariances")
    centred = means - weights @ means
    between_states = (weights * centred.T) @ ahead(model, centred, steps)
    between_states[steps == 0] += np.tensordot(weights, covariances, 1)
    return between_states


def estimate_autocovariance(
    data: Data, lags: ArrayLike, emission: Emission | None = None
) -> Estimate:
    """Estimate `autocovariance` from all pairs of steps that lie in one sequence.

    Subtracting the sample's own mean biases a covariance downwards. A jackknife over 20 blocks
    removes that bias and gives the standard error. The blocks are whole sequences if 20 or more
    outlast the lag; otherwise they are runs of steps, which must be longer than the data's memory.

    Parameters
    ----------
    data : one sequence or many
        A pair with a missing value is left out, feature by feature.
    lags : array_like, shape (L,)
    emission : Emission, optional
        Read the data as this family does. By default numbers are numbers, and words are one-hot
        symbols in sorted order.

    Returns
    -------
    Estimate
        Of shape (L, D, D), with NaN where there are fewer than two pairs.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.estimate_autocovariance([1.0, 2.0, None, 6.0], [0]).value.round(6)
    array([[[7.]]])
    """
    gaps, steps = whole_numbers(lags, "lags", 0), read(data, emission)
    x = centred_features(steps)
    d = x.shape[1]
    require_table((len(gaps) + 4 * N_BLOCKS) * d * d, "the covariances")
    # The product of two such rows holds, for each two features: x y, x, y and a count.
    rows = np.hstack([np.nan_to_num(x), ~np.isnan(x)])

    def covariance(sums: np.ndarray) -> np.ndarray:
        xy, x, y, n = sums[:, :d, :d], sums[:, :d, d:], sums[:, d:, :d], sums[:, d:, d:]
        return (xy - x * y / n) / n

    def at(lag: int) -> Estimate:
        first, block = pairs(steps, lag)
        parts = (first[block == g] for g in range(N_BLOCKS))
        sums = np.array([rows.take(part, 0).T @ rows.take(part + lag, 0) for part in parts])
        return jackknife(covariance, sums, sums[:, d:, d:])

    return stacked([at(lag) for lag in gaps])
