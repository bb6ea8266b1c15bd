"""Looking ahead: forecasts, and a filter that carries on as data arrives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.batch import Batch
from hmmlit.checks import whole_number
from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.inference.sweep import FILTER
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.values import as_values, is_collection

if TYPE_CHECKING:
    from hmmlit.model import HMM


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

    def __getitem__(self, key: Any) -> Predictive:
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


def forecast_from(model: HMM, last: np.ndarray, steps: int) -> Forecast:
    """Run the chain on from the law of the last observed state, (N,) or (K, N)."""
    steps = whole_number(steps, "steps")
    widest = max(model.n_states, getattr(model.emission, "n_symbols", 0))
    require_at_most(steps * widest * (last.size // model.n_states), MAX_CELLS, "forecast entries")
    laws = np.empty((*last.shape[:-1], steps, model.n_states))
    laws[..., 0, :] = last @ model.transition
    done, leap, power = 1, 1, model.transition
    while done < steps:
        count = min(leap, steps - done)
        laws[..., done : done + count, :] = laws[..., done - leap : done - leap + count, :] @ power
        done += count
        if done == 2 * leap and steps > 4 * model.n_states:  # squaring costs about N steps
            leap, power = done, power @ power
            power /= power.sum(axis=1, keepdims=True)
    if isinstance(model.emission, Categorical):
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

    def __init__(self, model: HMM) -> None:
        self.model, self.log_likelihood, self.n_steps = model, 0.0, 0
        self.state: np.ndarray | None = None
        self._next: np.ndarray | None = None  # in wide numbers, so that no state is ever lost

    def update(self, data: Any) -> np.ndarray:
        """Take the next observation, or the next T, and return their filter, of shape (T, N).

        After an error the stream is as it was before the call.
        """
        emission = self.model.emission
        if isinstance(data, str):
            data = [data] if not data or data in getattr(emission, "symbols", ()) else data
        elif not is_collection(data):
            data = [data]
        elif (emission.n_features or 1) > 1 and np.ndim(data) == 1:
            data = as_values(data)[None]
        batch = Batch(self.model, data)
        if len(batch.sequences) > 1:
            raise ValueError(f"a stream follows one sequence, not {len(batch.sequences)}")
        batch.require_room()
        laws, score = np.empty((batch.n_steps, self.model.n_states)), np.empty(1)
        densities = batch.densities(slice(0, batch.n_steps))
        carry = batch.sweep(FILTER, densities, batch.offsets, score, laws, initial=self._next)
        batch.require_possible(score, self._next)
        self._next, self.state = carry, laws[-1].copy()
        self.log_likelihood += float(score[0])
        self.n_steps += batch.n_steps
        return laws

    def forecast(self, steps: int) -> Forecast:
        """Return the laws of the next states and observations, as `HMM.forecast` does."""
        if self.state is None:
            raise ValueError("there is no data to forecast from: call update first")
        return forecast_from(self.model, self.state, steps)
