"""What the estimators share: reading data, pairs of steps, and the block jackknife."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmlit.data.alphabet import Alphabet
from hmmlit.data.encoded import Data, Encoded, encode
from hmmlit.data.forms import as_sequences
from hmmlit.data.values import finite_floats
from hmmlit.emissions.base import Emission
from hmmlit.theory.arguments import require_table

N_BLOCKS = 20


class Estimate(NamedTuple):
    """A value worked out from random data, and its standard error."""

    value: Any
    standard_error: Any


class _AnyNumbers:
    """The encoder of measurements for which there is no model."""

    symbols = n_features = _encoding = None
    encode = staticmethod(finite_floats)


def read(data: Data, emission: Emission | None) -> Encoded:
    """Read data as `emission` does. With none, numbers are numbers and words are symbols."""
    if emission is not None:
        return encode(data, emission)
    sequences, _ = as_sequences(data, numeric=hasattr(data, "shape"))
    if sequences.values.dtype == object:
        symbols = sorted(set(sequences.values.ravel().tolist()) - {None}, key=str)
        return Encoded(sequences, Alphabet(tuple(symbols)))
    if isinstance(data, list):
        as_sequences(data, numeric=True)  # refuses lists that could be rows or sequences
    return Encoded(sequences, _AnyNumbers())


def centred_features(data: Encoded) -> NDArray[np.float64]:
    """Return the steps as rows of numbers less their mean; symbols are made one-hot."""
    x, symbols = data.numbers, data.encoder.symbols
    if symbols:
        require_table(len(x) * len(symbols), "the one-hot symbols")
        x = np.where(np.isnan(x), np.nan, x == np.arange(len(symbols)))
    return x - np.nansum(x, axis=0) / np.maximum((~np.isnan(x)).sum(axis=0), 1)


def pairs(data: Encoded, lag: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the steps with another `lag` later in their sequence, and a block for each.

    Blocks hold whole sequences if there are enough, and otherwise runs of adjacent steps.
    """
    first = np.flatnonzero(data.lengths.repeat(data.lengths) - data.positions > lag)
    opening = data.positions[first] == 0
    if np.count_nonzero(opening) >= N_BLOCKS:
        return first, opening.cumsum() % N_BLOCKS
    return first, np.arange(len(first)) * N_BLOCKS // max(len(first), 1)


def jackknife(
    statistic: Callable[[np.ndarray], np.ndarray], sums: np.ndarray, sizes: np.ndarray
) -> Estimate:
    """Remove a statistic's bias of order 1/n, by leaving out each block of the data in turn.

    `sums` (G, ...) holds each block's additive sums, and `statistic` maps such an array to values
    (G, ...). `sizes`, shaped like those values, counts the observations in each block. The result
    is NaN where fewer than two blocks have any.
    """
    total, used = sums.sum(axis=0, keepdims=True), sizes > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        whole, share = statistic(total), sizes / sizes.sum(axis=0)
        # Each block's pull on the statistic; the factor allows for blocks of unequal size.
        pull = np.where(used, (1 - share) * (whole - statistic(total - sums)), 0.0)
        correction = pull.sum(axis=0)
        spread = np.where(used, (pull - share * correction) ** 2 / (share * (1 - share)), 0.0)
        error = np.sqrt(spread.sum(axis=0) / used.sum(axis=0))
    enough = used.sum(axis=0) > 1
    return Estimate(
        np.where(enough, whole[0] + correction, np.nan), np.where(enough, error, np.nan)
    )


def stacked(estimates: list[Estimate]) -> Estimate:
    """Return one estimate whose first axis runs over the given ones."""
    return Estimate(*map(np.array, zip(*estimates, strict=True)))
