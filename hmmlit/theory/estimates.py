"""What the estimators share: data laid out step by step, and the block jackknife."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmlit.emissions.base import Emission, ObservationError, as_floats, reject_observations
from hmmlit.emissions.categorical import Categorical
from hmmlit.inputs import as_sequences
from hmmlit.theory.arguments import require_table

N_BLOCKS = 20


class Estimate(NamedTuple):
    """A value worked out from random data, and its standard error."""

    value: Any
    standard_error: Any


class Steps(NamedTuple):
    """All T steps of a data set, end to end."""

    values: np.ndarray  # (T, D) floats with NaN for missing, or (T, 1) symbol codes with -1
    n_symbols: int  # 0 for numbers
    sequence: np.ndarray  # (T,) which sequence a step is in
    position: np.ndarray  # (T,) where in it
    length: np.ndarray  # (T,) and how long that sequence is

    @classmethod
    def read(cls, data: Any, emission: Emission | None) -> Steps:
        """Read data as `emission` does. With none, numbers are numbers and words are symbols."""
        sequences, _ = as_sequences(data, emission, numeric=hasattr(data, "shape"))
        if emission is None and sequences.values.dtype == object:
            symbols = sorted(set(sequences.values.ravel().tolist()) - {None}, key=str)
            emission = Categorical(np.full((1, len(symbols)), 1 / len(symbols)), symbols)
        elif emission is None and isinstance(data, list):
            as_sequences(data, numeric=True)  # refuses lists that could be rows or sequences
        encode = as_floats if emission is None else emission.encode
        try:
            values = encode(sequences.values)
            reject_observations(np.isinf(values), values, "is not finite")
        except ObservationError as error:
            raise ValueError(f"{sequences.place(error.position)}: {error.problem}") from None
        n_symbols = emission.n_symbols if isinstance(emission, Categorical) else 0
        if n_symbols:
            values = np.where(values == n_symbols, -1, values)
        sequence = np.repeat(np.arange(len(sequences)), sequences.lengths)
        position = np.arange(len(values)) - sequences.offsets[sequence]
        rows = values.reshape(len(values), -1)
        return cls(rows, n_symbols, sequence, position, sequences.lengths[sequence])

    @property
    def n_sequences(self) -> int:
        """The number of sequences, K."""
        return int(self.sequence[-1]) + 1

    def centred_features(self) -> NDArray[np.float64]:
        """Return the steps as rows of numbers less their mean; symbols are made one-hot."""
        x = self.values
        if self.n_symbols:
            require_table(len(x) * self.n_symbols, "the one-hot symbols")
            x = np.where(x < 0, np.nan, x == np.arange(self.n_symbols))
        return x - np.nansum(x, axis=0) / np.maximum((~np.isnan(x)).sum(axis=0), 1)

    def pairs(self, lag: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the steps with another `lag` later in their sequence, and a block for each.

        Blocks hold whole sequences if there are enough, and otherwise runs of adjacent steps.
        """
        first = np.flatnonzero(self.length - self.position > lag)
        if np.count_nonzero(self.position[first] == 0) >= N_BLOCKS:
            return first, (self.position[first] == 0).cumsum() % N_BLOCKS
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
