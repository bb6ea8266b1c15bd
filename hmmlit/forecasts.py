"""Looking ahead: forecasts, and a filter that carries on as data arrives."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from hmmlit import inference
from hmmlit.checks import whole_number
from hmmlit.data.encoded import Data, Encoded
from hmmlit.data.sequences import Selection
from hmmlit.data.values import as_values, is_collection
from hmmlit.emissions.base import Emission
from hmmlit.emissions.evidence import Evidence
from hmmlit.limits import MAX_CELLS, require_at_most


class _Model(Protocol):
    """What is needed here of an `HMM`, whose methods call this module."""

    initial: np.ndarray
    transition: np.ndarray
    emission: Any

    def _encode(self, data: Data) -> Encoded: ...


class Predictive:
    """The law of future numeric observations: the states' emissions, mixed by `weights` (..., N).

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = hl.HMM([1, 0], [[0.5, 0.5], [0, 1]], hl.Poisson([2, 10]))
    >>> model.forecast([3], steps=2).observations.mean
    array([[6.],
           [8.]])
    """

    def __init__(self, weights: np.ndarray, emission: Emission) -> None:
        self.weights, self.emission = weights, emission

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, key: int | Selection) -> Predictive:
        return Predictive(self.weights[key], self.emission)

    @property
    def mean(self) -> np.ndarray:
        """The expected observation, of shape (..., D)."""
        return self.weights @ self.emission.moments()[0]

    @property
    def covariance(self) -> np.ndarray:
        """The observation's covariance, of shape (..., D, D)."""
        means, covariances = self.emission.moments()
        gaps = means - self.mean[..., None, :]
        return (
            np.tensordot(self.weights, covariances, 1) + (gaps * self.weights[..., None]).mT @ gaps
        )

    def log_density(self, values: ArrayLike) -> np.ndarray:
        """Return the log-density of each of V candidate observations, of shape (..., V)."""
        table = self.emission.log_density(self.emission.encode(as_values(values)))
        with np.errstate(divide="ignore"):
            return np.logaddexp.reduce(np.log(self.weights)[..., None, :] + table, axis=-1)


class Forecast(NamedTuple):
    """The laws of the next states (steps, N) and observations; for K sequences, K of each.

    `observations` is an array (steps, M) for a categorical model, and otherwise a `Predictive`.
    """

    states: np.ndarray
    observations: Any


def forecast_from(model: _Model, last: np.ndarray, steps: int) -> Forecast:
    """Run the chain on from the law of the last observed state, (N,) or (K, N)."""
    steps, n_states, symbols = whole_number(steps, "steps"), last.shape[-1], model.emission.symbols
    widest = max(n_states, len(symbols or ()))
    require_at_most(steps * widest * (last.size // n_states), MAX_CELLS, "forecast entries")
    laws = np.empty((*last.shape[:-1], steps, n_states))
    laws[..., 0, :] = last @ model.transition
    done, leap, power = 1, 1, model.transition
    while done < steps:
        count = min(leap, steps - done)
        laws[..., done : done + count, :] = laws[..., done - leap : done - leap + count, :] @ power
        done += count
        if done == 2 * leap and steps > 4 * n_states:  # squaring costs about N steps
            leap, power = done, power @ power
            power /= power.sum(axis=1, keepdims=True)
    if symbols is not None:
        return Forecast(laws, laws @ model.emission.probs)
    return Forecast(laws, Predictive(laws, model.emission))


class Stream:
    """A filter over one sequence that is still arriving. Make one with `HMM.stream`.

    Attributes
    ----------
    log_likelihood : float
        Of everything seen so far.
    n_steps : int
        How many steps that is.
    state : ndarray of shape (N,) or None
        The law of the state at the last step seen.

    Examples
    --------
    >>> import hmmlit as hl
    >>> stream = hl.examples.diary_model().stream()
    >>> _ = stream.update(["fine", "cough"])
    >>> stream.update(["fever"]).round(3)
    array([[0.279, 0.721]])
    """

    def __init__(self, model: _Model) -> None:
        self.model, self.log_likelihood, self.n_steps = model, 0.0, 0
        self.state: np.ndarray | None = None
        self._carry = model.initial

    def update(self, data: Any) -> np.ndarray:
        """Take the next observation, or the next T, and return their filter, of shape (T, N).

        After an error the stream is as it was before the call.
        """
        emission = self.model.emission
        if isinstance(data, str):
            data = [data] if not data or data in (emission.symbols or ()) else data
        elif not is_collection(data):
            data = [data]
        elif (emission.n_features or 1) > 1 and np.ndim(data) == 1:
            data = as_values(data)[None]
        data = self.model._encode(data)
        if len(data) > 1:
            raise ValueError(f"a stream follows one sequence, not {len(data)}")
        laws, score, self._carry = inference.carry_on(
            self._carry, self.model.transition, Evidence(emission, data), data.n_steps
        )
        self.state = laws[-1].copy()
        self.log_likelihood += score
        self.n_steps += data.n_steps
        return laws

    def forecast(self, steps: int) -> Forecast:
        """Return the laws of the next states and observations, as `HMM.forecast` does."""
        if self.state is None:
            raise ValueError("there is no data to forecast from: call update first")
        return forecast_from(self.model, self.state, steps)
