"""The two halves of an update for any model: counting, and re-estimating from the counts."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.batch import NO_WEIGHTS, Batch, add_up
from hmmlit.checks import reject
from hmmlit.compiled.jit import frozen, kernel
from hmmlit.emissions.prior import Prior, log_priors, reestimated
from hmmlit.inference.blocks import unpack
from hmmlit.inference.chain import Chunk
from hmmlit.inference.sweep import COUNT
from hmmlit.inputs import as_sequences
from hmmlit.model import HMM, leaders


class Counts(NamedTuple):
    """Counts of first states (N,) and transitions (N, N), the emission's statistics (N, S),
    the steps spent in each state (N,), and the log-likelihood of what was counted.
    """

    initial: np.ndarray
    transition: np.ndarray
    emission: np.ndarray
    occupancy: np.ndarray
    log_likelihood: float


def sequence_weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    """Check one weight for each sequence; None gives the empty array that stands for ones."""
    if weights is None:
        return NO_WEIGHTS
    array = np.array(weights, float)
    if array.shape != (count,):
        raise ValueError(f"weights has shape {array.shape}, but there are {count} sequences")
    reject(~((array >= 0) & (array < np.inf)), array, "weights", "it must be finite and >= 0")
    return frozen(array)


def expected_counts(model: HMM, data: Any, weights: ArrayLike | None = None) -> Counts:
    """Return the counts expected under the posterior, with sequence k counted weights[k] times."""
    batch, n, chain = Batch(model, data), model.n_states, model._chain
    batch.require_room()
    chosen = sequence_weights(weights, len(batch.sequences))

    def count(chunk: Chunk, scores: np.ndarray, seams: np.ndarray) -> list[np.ndarray]:
        densities, collect = batch.densities_to_count(chunk.steps)
        posteriors = np.zeros(densities.table.shape)
        own = chosen[chunk.sequences]
        if len(own) and len(seams):  # each window has its sequence's weight
            own = frozen(own.repeat(len(seams)))
        moves = batch.sweep(COUNT, densities, chunk.offsets, scores, posteriors, own, seams=seams)
        return [moves, collect(posteriors)]

    scores, (moves, statistics) = batch.infer(count)
    batch.require_possible(scores)
    transitions = np.zeros((n, n))
    unpack(chain.starts, chain.sources, moves[n:], transitions)
    total = scores.sum() if weights is None else scores @ chosen
    return Counts(moves[:n], transitions, statistics, moves[:n] + transitions.sum(axis=0), total)


def path_counts(model: HMM, data: Any, paths: Any = None) -> Counts:
    """Return the counts along given state paths, or else along the Viterbi paths.

    The log-likelihood is that of the Viterbi paths with the data, and NaN for given paths.
    """
    batch, n = Batch(model, data), model.n_states
    if paths is None:
        states, scores = batch.best_paths()
    else:
        states, scores = _checked_paths(paths, batch), np.array(np.nan)

    def count(chunk: Chunk) -> list[np.ndarray]:
        chosen = states[chunk.steps, None] == np.arange(n)
        return [model.emission.collect(batch.steps(chunk.steps), chosen.astype(float))]

    (statistics,) = add_up(batch.map_chunks(count))
    moves = np.zeros((1 + n, n))
    tally(states, batch.offsets, moves)
    return Counts(moves[0], moves[1:], statistics, moves.sum(axis=0), scores.sum())


@kernel
def tally(states: np.ndarray, offsets: np.ndarray, moves: np.ndarray) -> None:
    """Count first states in row 0 of `moves`, and transitions from state i in row 1 + i."""
    for k in range(len(offsets) - 1):
        row = 0
        for t in range(offsets[k], offsets[k + 1]):
            moves[row, states[t]] += 1.0
            row = 1 + states[t]


def reestimate(model: HMM, counts: Counts, prior: Prior, frozen: Collection[str] = ()) -> HMM:
    """Return the model that is best for the counts and the prior, but for the `frozen` parts."""
    changes: dict[str, Any] = {
        name: reestimated(getattr(model, name), getattr(counts, name), getattr(prior, name))
        for name in ("initial", "transition")
        if name not in frozen
    }
    if "emission" not in frozen:
        emission = model.emission.update(pooled(model, counts.emission), prior)
        changes["emission"] = emission if model.tied is None else emission.take(leaders(model.tied))
    return model._trusting(**changes)


def log_prior(model: HMM, prior: Prior, frozen: Collection[str] = ()) -> float:
    """Return what `reestimate` maximises beside the log-likelihood."""
    total = 0.0
    for name in ("initial", "transition"):
        if name not in frozen:
            total += log_priors(getattr(model, name), getattr(prior, name)).sum()
    if "emission" not in frozen:
        by_state = model.emission.log_prior(prior)
        total += (
            by_state if model.tied is None else by_state[np.unique(leaders(model.tied))]
        ).sum()
    return total


def pooled(model: HMM, by_state: np.ndarray) -> np.ndarray:
    """Give each state the sum, along the first axis, over the states tied with it."""
    if model.tied is None:
        return by_state
    sums, first = np.zeros(by_state.shape), leaders(model.tied)
    np.add.at(sums, first, by_state)
    return sums[first]


def _checked_paths(paths: Any, batch: Batch) -> np.ndarray:
    given, _ = as_sequences(paths)
    states = given.values
    if not np.array_equal(given.offsets, batch.offsets) or states.ndim != 1:
        raise ValueError("paths must give one state for each step of each sequence")
    if states.dtype.kind not in "iu":
        raise ValueError(f"paths must hold state numbers, not {states.dtype}")
    bad = (states < 0) | (states >= batch.model.n_states)
    if bad.any():
        step = int(bad.argmax())
        raise ValueError(f"{given.place(step)}: the model has no state {states[step]}")
    return states.astype(np.int64)
