"""Drawing sequences from a model, and paths from its posterior."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hmmlit.batch import Batch
from hmmlit.checks import whole_number
from hmmlit.compiled.jit import frozen
from hmmlit.inference.chain import Chunk
from hmmlit.inference.sampling import walk, walk_back
from hmmlit.inference.sweep import LOG_FILTER
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.sequences import Sequences, offsets_of

if TYPE_CHECKING:
    from hmmlit.model import HMM, Seed


class Sample(NamedTuple):
    """Observations and the states that emitted them: arrays, or `Sequences` for many."""

    observations: Any
    states: Any


def draw_sequences(model: HMM, length: Any, n_sequences: int | None, rng: Seed) -> Sample:
    """Do the work of `HMM.sample`."""
    one_length = isinstance(length, int) or np.ndim(length) == 0
    size = model.emission.n_features or 1
    offsets = (_equal_offsets if one_length else _given_offsets)(length, n_sequences, size)
    generator = np.random.default_rng(rng)
    uniforms = generator.random(offsets.item(-1))
    states = np.empty(len(uniforms), np.int64)

    def run(chunk: Chunk) -> None:
        walk(model._cumulative, chunk.offsets, uniforms[chunk.steps], states[chunk.steps])

    model._chain.run_chunks(run, offsets)
    observations = np.asarray(model.emission.sample(states, generator))
    if n_sequences is None and one_length:
        return Sample(observations, states)
    return Sample(Sequences.wrap(observations, offsets), Sequences.wrap(states, offsets))


def draw_paths(model: HMM, data: Any, n: int, rng: Seed) -> Any:
    """Do the work of `HMM.sample_paths`: filter forwards, then sample backwards."""
    batch, n = Batch(model, data), whole_number(n, "n")
    require_at_most(batch.n_steps * n, MAX_CELLS, "sampled states")
    log_filter = batch.state_laws(LOG_FILTER)
    uniforms = np.random.default_rng(rng).random((batch.n_steps, n))
    paths = np.empty((batch.n_steps, n), np.int64)
    with np.errstate(divide="ignore"):
        log_transpose = np.log(model.transition.T.copy())

    def run(chunk: Chunk) -> None:
        steps = chunk.steps
        walk_back(log_filter[steps], log_transpose, chunk.offsets, uniforms[steps], paths[steps])

    model._chain.run_chunks(run, batch.offsets, 20 * (n + model.n_states))
    return np.split(paths.T, batch.offsets[1:-1], axis=1) if batch.many else paths.T


def _equal_offsets(length: Any, n_sequences: int | None, n_features: int) -> np.ndarray:
    count = 1 if n_sequences is None else whole_number(n_sequences, "n_sequences")
    length = whole_number(length, "length")
    require_at_most(length * count * n_features, MAX_CELLS, "sampled values")
    return frozen(np.arange(0, length * count + 1, length))


def _given_offsets(length: Any, n_sequences: int | None, n_features: int) -> np.ndarray:
    if n_sequences not in (None, len(length)):
        raise ValueError(f"there are {len(length)} lengths, but n_sequences is {n_sequences}")
    require_at_most(np.sum(length, dtype=float) * n_features, MAX_CELLS, "sampled values")
    return frozen(offsets_of(length))
