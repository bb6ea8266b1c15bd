"""The first half of an update: three ways to count first states, moves and observations."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmlit import inference
from hmmlit._engine.jit import inline, inline_methods, kernel
from hmmlit.checks import frozen, reject
from hmmlit.data.encoded import Data
from hmmlit.emissions.evidence import Evidence
from hmmlit.emissions.prior import total_log_prior
from hmmlit.model import HMM

EQUAL = frozen(np.empty(0))  # weights that are all one


class Counts(NamedTuple):
    """First states and then transitions (1 + N, N), the emission's statistics (N, S), and the
    log-likelihood of what was counted.
    """

    moves: np.ndarray
    emission: np.ndarray
    log_likelihood: float

    @property
    def initial(self) -> np.ndarray:
        """The first states, (N,)."""
        return self.moves[0]

    @property
    def transition(self) -> np.ndarray:
        """The moves from each state to each, (N, N)."""
        return self.moves[1:]

    @property
    def occupancy(self) -> np.ndarray:
        """The steps spent in each state, (N,)."""
        return self.moves.sum(axis=0)


@inline_methods
class Expectations(NamedTuple):
    """Count what is expected under the posterior, with sequence k counted `weights[k]` times."""

    weights: np.ndarray = EQUAL

    def counts(
        self, inference: Any, chain: Any, emission: Any, collector: Any, data: Any
    ) -> Counts:
        """Count under `chain` and `emission`, with the statistics taken by `collector`."""
        evidence = emission.evidence(data, collector)
        found = inference.expect(chain[0], chain[1:], evidence, data.offsets, self.weights)
        return Counts(found.moves, found.statistics, total(found.scores, self.weights))


@inline_methods
class BestPaths(NamedTuple):
    """Count along the Viterbi paths. The log-likelihood is that of the paths with the data."""

    weights: np.ndarray = EQUAL

    def counts(
        self, inference: Any, chain: Any, emission: Any, collector: Any, data: Any
    ) -> Counts:
        """Count under `chain` and `emission`, with the statistics taken by `collector`."""
        evidence = emission.evidence(data, collector)
        paths, scores = inference.viterbi(chain[0], chain[1:], evidence, data.offsets)
        return _along(paths, chain, collector, data, total(scores, self.weights))


class Labels:
    """Count along the data's own labels, passing over a step that is labelled -1."""

    def counts(
        self, inference: Any, chain: Any, emission: Any, collector: Any, data: Any
    ) -> Counts:
        """Count as the others do. The log-likelihood is that of the labels with the data."""
        states = data.columns["label"]
        emitted = emission.evidence(data, collector).along(states).sum()
        moves, statistics, _ = _along(states, chain, collector, data, emitted)
        return Counts(moves, statistics, emitted + total_log_prior(chain, moves))


@inline
def _along(states: Any, chain: Any, collector: Any, data: Any, log_likelihood: float) -> Counts:
    moves = np.zeros(chain.shape)
    _tally(states, data.offsets, moves)
    return Counts(moves, collector.along(data, states, chain.shape[1]), log_likelihood)


@kernel
def _tally(states: np.ndarray, offsets: np.ndarray, moves: np.ndarray) -> None:
    for k in range(len(offsets) - 1):
        row = 0
        for t in range(offsets[k], offsets[k + 1]):
            if states[t] >= 0 and row >= 0:
                moves[row, states[t]] += 1.0
            row = 1 + states[t] if states[t] >= 0 else -1


@kernel
def total(values: np.ndarray, weights: np.ndarray) -> float:
    """Add up a value for each sequence, weighted unless the weights are `EQUAL`."""
    result = lost = 0.0
    for k in range(len(values)):  # with what rounding loses carried along, as Kahan does
        term = values[k] * (weights[k] if len(weights) else 1.0) - lost
        grown = result + term
        result, lost = grown, (grown - result) - term if abs(grown) < np.inf else 0.0
    return result


def sequence_weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    """Check one weight for each sequence; None gives `EQUAL`."""
    if weights is None:
        return EQUAL
    array = np.array(weights, float)
    if array.shape != (count,):
        raise ValueError(f"weights has shape {array.shape}, but there are {count} sequences")
    reject(~((array >= 0) & (array < np.inf)), array, "weights", "it must be finite and >= 0")
    return frozen(array)


def expected_counts(model: HMM, data: Data, weights: ArrayLike | None = None) -> Counts:
    """Return a model's expected counts, with sequence k counted weights[k] times."""
    data = model._encode(data)
    chosen, evidence = sequence_weights(weights, len(data)), Evidence(model.emission, data)
    found = inference.expect(model.initial, model.transition, evidence, data.offsets, chosen)
    return Counts(found.moves, found.statistics, total(found.scores, chosen))
