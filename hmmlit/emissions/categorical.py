"""Observations that are symbols."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.checks import distinct_labels, probability_rows
from hmmlit.compiled.jit import frozen, kernel
from hmmlit.emissions.base import Densities, Emission, Immutable, reject_observations
from hmmlit.emissions.prior import Prior, log_priors, reestimated
from hmmlit.inference.sampling import cumulative, draw_from_rows
from hmmlit.limits import MAX_CELLS, MAX_SYMBOLS, require_at_most
from hmmlit.values import is_missing


class Categorical(Immutable, Emission):
    """Each state emits one of M symbols.

    Parameters
    ----------
    probs : array_like of shape (N, M)
        Row i is the law of the symbol in state i.
    symbols : iterable of M labels, optional
        The alphabet, in the order of the columns. By default it is 0 to M - 1.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.Categorical([[0.9, 0.1], [0.2, 0.8]], symbols=["umbrella", "none"]).n_symbols
    2
    """

    parameter_names = ("probs",)
    handles_gaps = True
    probs: np.ndarray
    symbols: tuple[Any, ...]
    numbered: bool  # whether the symbols are 0 to M - 1

    def __init__(self, probs: ArrayLike, symbols: Iterable[Hashable] | None = None) -> None:
        rows = probability_rows(probs, "probs", 2)
        require_at_most(rows.shape[1], MAX_SYMBOLS, "symbols")
        alphabet = numbers = tuple(range(rows.shape[1]))
        if symbols is not None:
            alphabet = distinct_labels(symbols, "symbols", rows.shape[1])
            if any(map(is_missing, alphabet)):
                raise ValueError("symbols cannot hold None, NaN or '': those mean missing")
        vars(self).update(probs=rows, symbols=alphabet, numbered=alphabet == numbers)

    @property
    def n_symbols(self) -> int:
        """The size of the alphabet, M."""
        return len(self.symbols)

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return int(np.count_nonzero(self.probs)) - self.n_states

    @property
    def encoding(self) -> Hashable:
        """The alphabet."""
        return self.symbols

    def replace(self, **parameters: Any) -> Self:
        """Return a copy with other `probs` or `symbols`."""
        symbols = None if self.numbered and type(self.symbols[0]) is int else self.symbols
        return type(self)(**{"probs": self.probs, "symbols": symbols, **parameters})

    def encode(self, values: ArrayLike) -> np.ndarray:
        """Return each symbol's column in `probs`, of shape (T,); a missing one is coded M."""
        values, m = np.asarray(values), self.n_symbols
        if values.size != len(values):
            raise ValueError(f"a step has {values[0].size} values, but a symbol is one value")
        values = values.ravel()
        if self.numbered and values.dtype.kind in "iub":
            codes = frozen(values.astype(np.int64, copy=False))
            if _all_below(codes, m):
                return codes
            codes = np.where(codes >= m, -1, codes)
        elif values.dtype.kind in "iubf" and len(self._numbers[0]):
            numbers, columns = self._numbers
            nearest = numbers[:-1].searchsorted(values)
            codes = np.where(numbers[nearest] == values, columns[nearest], -1)
            codes[np.isnan(values)] = m
        else:
            items = values.tolist()
            codes = np.fromiter(map(self._columns.get, items, repeat(-1)), np.int64, len(items))
            if values.dtype.kind == "f":
                codes[np.isnan(values)] = m
        if codes.min() < 0:
            shown = ", ".join(map(repr, self.symbols[:8])) + (", ..." if m > 8 else "")
            reject_observations(codes < 0, values, f"is not one of the {m} symbols ({shown})")
        return frozen(codes)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Return log b_i(x_t), of shape (T, N), for codes (T,) from `encode`."""
        with np.errstate(divide="ignore"):
            return np.log(self._table[x])

    def tabulate(self, x: np.ndarray) -> Densities:
        """Hand over B itself, unless the alphabet is far larger than the data."""
        if self.n_symbols > 64 + len(x):
            return super().tabulate(x)
        return Densities(self._table, False, x)

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one symbol for each of the states (T,)."""
        rows = np.arange(self.n_states)[states]  # NumPy checks the bounds that the kernel does not
        codes = draw_from_rows(self._cumulative, rows, rng.random(len(rows)))
        return codes if self.numbered and type(self.symbols[0]) is int else self._labels[codes]

    def statistics(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the expected count of each symbol in each state, of shape (N, M)."""
        cells = (x[:, None] * self.n_states + np.arange(self.n_states)).ravel()
        counts = np.bincount(cells, weights.ravel(), self._table.size)
        return self.from_table(counts.reshape(self._table.shape))

    def from_table(self, weights: np.ndarray) -> np.ndarray:
        """Return the statistics from weights that were summed for each row of the table."""
        return weights[:-1].T

    def maximise(self, statistics: np.ndarray, prior: Prior) -> Categorical:
        """Normalise the counts and pseudocounts."""
        return self._trusting(probs=reestimated(self.probs, statistics, prior.emission))

    def average(self, members: dict[str, np.ndarray], shares: np.ndarray) -> Self:
        """Average K members' probabilities (K, N, M), with shares (K, N) that sum to one."""
        return self._trusting(probs=np.einsum("kn,knm->nm", shares, members["probs"]))

    def log_prior(self, prior: Prior) -> np.ndarray:
        """Return the log-likelihood of each state's pseudocounts, of shape (N,)."""
        return log_priors(self.probs, prior.emission)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean (N, M) and covariance (N, M, M) of the symbol as a one-hot vector."""
        require_at_most(self.probs.size * self.n_symbols, MAX_CELLS, "covariance entries")
        columns = self.probs[:, :, None]
        return self.probs, columns * (np.eye(self.n_symbols) - self.probs[:, None, :])

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.ones((self.n_symbols + 1, self.n_states))
        table[:-1] = self.probs.T
        return frozen(table)

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return cumulative(self.probs)

    @cached_property
    def _labels(self) -> np.ndarray:
        if all(isinstance(symbol, int | float) for symbol in self.symbols):
            return np.array(self.symbols)
        return np.fromiter(self.symbols, object)

    @cached_property
    def _columns(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate((*self.symbols, None))}

    @cached_property
    def _numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """The symbols in rising order with their columns, if they are all numbers."""
        order = np.argsort(self._labels) if self._labels.dtype != object else np.empty(0, int)
        return self._labels[order], order


@kernel
def _all_below(codes: np.ndarray, count: int) -> bool:
    largest = np.uint64(0)  # a negative code reads as a huge one
    for t in range(len(codes)):
        largest = max(largest, np.uint64(codes[t]))
    return bool(largest < np.uint64(count))
