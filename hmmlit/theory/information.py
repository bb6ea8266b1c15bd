"""The mutual information between observations some steps apart: exact, simulated, and from data."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmlit.checks import only_for, whole_number
from hmmlit.data.encoded import Data
from hmmlit.emissions.base import Emission
from hmmlit.model import HMM, Seed
from hmmlit.theory.arguments import categorical, require_table, whole_numbers
from hmmlit.theory.entropy import information
from hmmlit.theory.enumeration import simulate_kl_divergence
from hmmlit.theory.estimates import N_BLOCKS, Estimate, jackknife, pairs, read, stacked
from hmmlit.theory.lags import ahead, starting_law


def mutual_information(
    model: HMM, lags: ArrayLike, law: ArrayLike | None = None
) -> NDArray[np.float64]:
    """The exact mutual information I(X_t; X_{t+h}) of a categorical model, for each lag h.

    Parameters
    ----------
    model : HMM
        For other emissions there is no closed form: use `simulate_mutual_information`.
    lags : array_like, shape (L,)
        Whole numbers from 1.
    law : array_like, shape (N,), optional
        The law of the state at step t, such as a `pair_law`. By default the stationary law.

    Returns
    -------
    ndarray, shape (L,)
        Nats.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.mutual_information(hl.examples.diary_model(), [1, 2]).round(4)
    array([0.0096, 0.0015])
    """
    probs = categorical(model, "simulate_mutual_information").probs
    steps = whole_numbers(lags, "lags", 1)
    require_table(len(steps) * probs.shape[1] ** 2, "the laws of pairs")
    return information((starting_law(model, law) * probs.T) @ ahead(model, probs, steps))


def simulate_mutual_information(
    model: HMM,
    lags: ArrayLike,
    law: ArrayLike | None = None,
    n_samples: int = 10_000,
    rng: Seed = None,
) -> Estimate:
    """Estimate `mutual_information` without bias, for any emission family.

    Pairs are drawn from the model and scored with its exact densities, so nothing is binned.

    Parameters
    ----------
    model, lags, law
        As for `mutual_information`.
    n_samples : int
        Pairs drawn at each lag.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Estimate
        Nats, of shape (L,).

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = hl.HMM([0.5, 0.5], [[1, 0], [0, 1]], hl.Poisson([1, 1000]))
    >>> hl.theory.simulate_mutual_information(model, [5], law=[0.5, 0.5], rng=0).value.round(3)
    array([0.693])
    """
    weights, generator = starting_law(model, law), np.random.default_rng(rng)
    n = whole_number(n_samples, "n_samples", 2)

    def across(jump: np.ndarray) -> Estimate:
        pair = model.replace(initial=weights, transition=jump)
        independent = pair.replace(transition=np.tile(weights @ jump, (len(jump), 1)))
        return simulate_kl_divergence(pair, independent, 2, n, generator)

    jumps = ahead(model, np.eye(model.n_states), whole_numbers(lags, "lags", 1))
    return stacked([across(jump) for jump in jumps])


def estimate_mutual_information(
    data: Data, lags: ArrayLike, emission: Emission | None = None, bins: int | None = None
) -> Estimate:
    """Estimate `mutual_information` from all pairs of steps that lie in one sequence.

    A table of counts overstates the information, by about (M - 1)² / (2 × pairs) nats. The
    jackknife of `estimate_autocovariance` removes that, so an estimate can be slightly negative.
    It needs several pairs for each cell of the table; with fewer, some bias remains.

    Parameters
    ----------
    data : one sequence or many
        A pair with a missing value is left out.
    lags : array_like, shape (L,)
        Whole numbers from 1.
    emission : Emission, optional
        Read the data as this family does. By default numbers are numbers, and words symbols.
    bins : int, optional
        A numeric feature with more values than this, by default 8, is cut into bins of equal share.
        That can only lose information. Each feature is paired with itself, and they are averaged.

    Returns
    -------
    Estimate
        Nats, of shape (L,), with NaN where a feature has fewer than two pairs.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.estimate_mutual_information("aabb" * 500, [1, 2]).value.round(2) + 0
    array([0.  , 0.69])
    """
    gaps, steps = whole_numbers(lags, "lags", 1), read(data, emission)
    if steps.encoder.symbols:
        only_for("numbers, not symbols", bins=bins)
        codes = np.where(steps.seen, steps.x, -1)[:, None]
    else:
        count = whole_number(8 if bins is None else bins, "bins", 2)
        codes = np.column_stack([_binned(feature, count) for feature in steps.numbers.T])

    def at(lag: int) -> Estimate:
        first, block = pairs(steps, lag)
        return counted_information(codes.take(first, 0), codes.take(first + lag, 0), block)

    return stacked([at(lag) for lag in gaps])


def counted_information(first: np.ndarray, second: np.ndarray, block: np.ndarray) -> Estimate:
    """Estimate the mean information between like columns of codes (T, D); -1 is missing."""
    n_features = first.shape[1]
    shape = (N_BLOCKS, n_features, int(first.max(initial=0)) + 2, int(second.max(initial=0)) + 2)
    require_table(math.prod(shape), "the tables of counts")
    table = block[:, None] * n_features + np.arange(n_features)
    cells = (table * shape[2] + first + 1) * shape[3] + second + 1
    counts = np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape)[..., 1:, 1:]
    return jackknife(
        lambda sums: information(sums).mean(axis=1), counts, counts.sum(axis=(1, 2, 3))
    )


def _binned(feature: np.ndarray, bins: int) -> NDArray[np.int64]:
    """Number the values by rank, in at most `bins` groups that never split equal values."""
    seen = ~np.isnan(feature)
    _, which, counts = np.unique(feature[seen], return_inverse=True, return_counts=True)
    if len(counts) > bins:
        which = ((2 * counts.cumsum() - counts) * bins // (2 * counts.sum()))[which]
    codes = np.full(len(feature), -1)
    codes[seen] = which
    return codes
