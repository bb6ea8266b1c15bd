"""A user's data bound to a model: it feeds the kernels densities, one chunk at a time."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hmmlit.compiled.jit import frozen
from hmmlit.compiled.simd import LANES
from hmmlit.emissions.base import Collector, Densities, ObservationError
from hmmlit.inference import sweep as tasks
from hmmlit.inference import windows
from hmmlit.inference.chain import CHUNK_STEPS, Chunk
from hmmlit.inference.viterbi import viterbi
from hmmlit.inputs import as_sequences, with_features
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.sequences import Sequences

if TYPE_CHECKING:
    from hmmlit.model import HMM

Result = TypeVar("Result")

NO_WEIGHTS = frozen(np.empty(0))
NO_SEAMS = np.empty((0, 0, 0, 0))
_NO_VALUES = np.empty((0, 0))
_LARGEST_DRIFT = 1e-6


class ImpossibleSequenceError(ValueError):
    """The model gives a sequence probability zero, so it has no path and no posterior.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.HMM([1], [[1]], hl.Categorical([[1, 0]])).posterior([0, 1])
    Traceback (most recent call last):
    hmmlit.batch.ImpossibleSequenceError: sequence 0, step 1: the model cannot produce 1 here
    """


class Batch:
    """Sequences, checked and encoded for a model's emission family.

    Large numeric data is encoded a chunk at a time, so that scoring it needs no second copy.
    """

    def __init__(self, model: HMM, data: Any) -> None:
        if not hasattr(model, "emission"):
            raise TypeError(
                f"expected an HMM, such as a result's .model, not {type(model).__name__}"
            )
        self.model = model
        self.sequences, self.many = as_sequences(data, model.emission)
        if model.features is not None:
            self.sequences = with_features(self.sequences, model.features)
        self.offsets, self.n_steps = self.sequences.offsets, len(self.sequences.values)
        key, x = self.sequences.memo.get("encoded", (None, None))
        self._x = x if key is not None and key == model.emission.encoding else None
        if self.n_steps <= CHUNK_STEPS or self.sequences.values.dtype == object:
            self.encoded()

    def encoded(self) -> np.ndarray:
        """Return all the steps, encoded; they are kept for the next call on the same sequences."""
        if self._x is None:
            self._x = self.steps(slice(0, self.n_steps))
            self.sequences.memo["encoded"] = self.model.emission.encoding, self._x
        return self._x

    def steps(self, steps: slice) -> np.ndarray:
        """Return some of the steps, encoded."""
        if self._x is not None:
            return self._x[steps]
        return self._placing_errors(self.model.emission.encode, self.sequences.values[steps], steps)

    def densities(self, steps: slice) -> Densities:
        """Return the densities of some of the steps."""
        return self._placing_errors(self.model.emission.tabulate, self.steps(steps), steps)

    def densities_to_count(self, steps: slice) -> tuple[Densities, Collector]:
        """Also return what turns the posteriors of those steps into the emission's statistics."""
        return self._placing_errors(self.model.emission.tabulate_to_count, self.steps(steps), steps)

    def _placing_errors(self, read: Callable[[Any], Result], x: np.ndarray, steps: slice) -> Result:
        try:
            return read(x)
        except ObservationError as error:
            place = self.sequences.place(steps.start + error.position)
            raise ValueError(f"{place}: {error.problem}") from None

    def map_chunks(self, function: Callable[[Chunk], Result]) -> Iterator[Result]:
        """Apply a function to each chunk in parallel, and yield the results in order."""
        return self.model._chain.map_chunks(function, self.offsets, self.model._density_work)

    def infer(
        self, job: windows.Job, lookahead: bool = True, decoding: bool = False
    ) -> tuple[np.ndarray, Any]:
        """Run a job on all the data. Return each sequence's score, and the job's results added up.

        Without `lookahead` the job needs no later step, and with `decoding` it is Viterbi's.
        """
        chain, scores = self.model._chain, np.empty(len(self.offsets) - 1)
        if self.n_steps >= windows.SHORTEST and not chain.is_left_right:
            extra = self.model._density_work
            for margin in windows.MARGINS:
                if not (chunks := windows.cut(chain, self.offsets, extra, margin, lookahead)):
                    break
                with contextlib.suppress(windows.SeamError):
                    work = chain.step_work + extra
                    results = windows.run(job, chunks, work, chain.n_states, decoding, scores)
                    return scores, add_up(results)
        return scores, add_up(
            self.map_chunks(lambda chunk: job(chunk, scores[chunk.sequences], NO_SEAMS))
        )

    def sweep(
        self,
        task: int,
        densities: Densities,
        offsets: np.ndarray,
        scores: np.ndarray,
        values: np.ndarray = _NO_VALUES,
        weights: np.ndarray = NO_WEIGHTS,
        initial: np.ndarray | None = None,
        seams: np.ndarray = NO_SEAMS,
    ) -> np.ndarray:
        """Call the forward-backward kernel; return the chain's counts, or else its next law."""
        chain = self.model._chain
        n = chain.n_states
        out = np.zeros(n + LANES * chain.n_entries if task == tasks.COUNT else 2 * n)
        start = chain.initial if initial is None else initial.reshape(2, n)
        job = (
            start, chain.transition, chain.starts, chain.sources,
            *densities, offsets, seams, task, weights, scores, values, out,
        )  # fmt: skip
        drift = tasks.sweep(*job, True, None)
        if drift == tasks.UNFINISHED:  # wide numbers take seconds to compile, and few need them
            drift = tasks.sweep(*job, None, True)
        if not drift <= _LARGEST_DRIFT:
            raise ValueError(
                "some observations lie so far from every state (1e15 nats or more) that their "
                "log-densities have no digits left for a posterior; mark them as missing"
            )
        return out

    def log_likelihoods(self) -> np.ndarray:
        """Return each sequence's log-likelihood."""
        # A chunk of more steps holds sequences too long for a table, so they are taken in pieces.
        at_once = (9 if self.model._density_work else 24) * CHUNK_STEPS

        def score(chunk: Chunk, scores: np.ndarray, seams: np.ndarray) -> None:
            if chunk.steps.stop - chunk.steps.start <= at_once or chunk.offsets[0] > 0:
                densities = self.densities(chunk.steps)
                self.sweep(tasks.SCORE, densities, chunk.offsets, scores, seams=seams)
                return
            for k, (start, stop) in enumerate(pairwise(chunk.offsets + chunk.steps.start)):
                scores[k] = self._score_in_pieces(start, stop)

        return self.infer(score, lookahead=False)[0]

    def _score_in_pieces(self, start: int, stop: int) -> float:
        pieces, carry, score = [], None, np.zeros(1)
        for first in range(start, stop, CHUNK_STEPS):
            steps = slice(first, min(first + CHUNK_STEPS, stop))
            densities = self.densities(steps)  # even after a zero, so that bad values are reported
            if score[0] > -np.inf:
                offsets = frozen(np.array((0, steps.stop - first)))
                carry = self.sweep(tasks.SCORE, densities, offsets, score, initial=carry)
                pieces.append(score[0])
        return math.fsum(pieces)

    def state_laws(self, task: int) -> np.ndarray:
        """Return the filter, its logarithm or the posterior for all steps, of shape (T, N)."""
        require_at_most(self.n_steps * self.model.n_states, MAX_CELLS, "steps times states")
        laws = np.empty((self.n_steps, self.model.n_states))

        def run(chunk: Chunk, scores: np.ndarray, seams: np.ndarray) -> None:
            densities = self.densities(chunk.steps)
            self.sweep(task, densities, chunk.offsets, scores, laws[chunk.steps], seams=seams)

        self.require_possible(self.infer(run, lookahead=task == tasks.POSTERIOR)[0])
        return laws

    def best_paths(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the Viterbi paths end to end, and each one's log-probability."""
        self.require_room()
        chain, paths = self.model._chain, np.empty(self.n_steps, np.int64)

        def run(chunk: Chunk, scores: np.ndarray, seams: np.ndarray) -> None:
            viterbi(
                chain.initial, chain.transition, chain.starts, chain.sources,
                *self.densities(chunk.steps), chunk.offsets, seams, scores, paths[chunk.steps],
            )  # fmt: skip

        scores, _ = self.infer(run, decoding=True)
        self.require_possible(scores)
        return paths, scores

    def require_room(self) -> None:
        """Refuse a sequence whose trellis would not fit in memory."""
        if self.n_steps * self.model.n_states > MAX_CELLS:
            cells = self.sequences.lengths.max() * self.model.n_states
            require_at_most(cells, MAX_CELLS, "steps times states in one sequence")

    def require_possible(self, scores: np.ndarray, initial: np.ndarray | None = None) -> None:
        """Raise an error that names the first step at which a sequence became impossible."""
        k = scores.argmin()
        if scores[k] > -np.inf:
            return
        start, stop = self.offsets[k : k + 2]
        laws = np.empty((stop - start, self.model.n_states))
        offsets = frozen(np.array((0, stop - start)))
        densities = self.densities(slice(start, stop))
        self.sweep(tasks.FILTER, densities, offsets, np.empty(1), laws, initial=initial)
        step = start + np.argmin(laws.sum(axis=1) > 0.5)
        value = np.asarray(self.sequences.values[step]).tolist()
        raise ImpossibleSequenceError(
            f"{self.sequences.place(step)}: the model cannot produce {value!r:.80} here"
        )

    def like_data(self, values: np.ndarray) -> Any:
        """Return values for all steps as they were given: one array, or one for each sequence."""
        if not self.many:
            return values
        result = Sequences.wrap(values, self.offsets)
        result.names, result.rows = self.sequences.names, self.sequences.rows
        return result


def add_up(parts: Iterator[Any]) -> Any:
    """Add up lists of arrays, place by place and in order. Parts that are None give None."""
    totals = next(parts)
    for part in parts:
        totals = totals and list(map(np.add, totals, part))
    return totals
