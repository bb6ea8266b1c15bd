"""A categorical model as one matrix, so that a whole training loop can run inside a kernel.

Row 0 is pi, the next N rows are A, and the last N are B. Counts and pseudocounts have the same
shape. Column M of B stands for a missing symbol: it is counted, but its probability stays zero.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, inline_methods
from hmmlit.compiled.simd import LANES
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import normalise_row, row_log_prior, spread_over
from hmmlit.inference.blocks import unpack
from hmmlit.inference.problem import Problem, pose
from hmmlit.inference.sweep import COUNT, Results, solve
from hmmlit.inference.viterbi import best_paths
from hmmlit.model import HMM
from hmmlit.training.counts import tally


def can_stack(model: HMM) -> bool:
    """Say whether the model is plain enough for the compiled loops."""
    return type(model.emission) is Categorical and model.tied is None


def stack(like: HMM, initial: Any, transition: Any, emission: Any) -> np.ndarray:
    """Stack values for the parts of a model, each a number or an array that broadcasts."""
    n, m = like.emission.probs.shape
    matrix = np.zeros((1 + 2 * n, max(n, m + 1)))
    spread_over(initial, matrix[0, :n])
    spread_over(transition, matrix[1 : 1 + n, :n])
    spread_over(emission, matrix[1 + n :, :m])
    return matrix


def stack_model(model: HMM) -> np.ndarray:
    """Stack a model's probabilities."""
    return stack(model, model.initial, model.transition, model.emission.probs)


def unstack(like: HMM, matrix: np.ndarray) -> HMM:
    """Return the model whose probabilities are stacked in `matrix`."""
    n, m = like.emission.probs.shape
    emission = like.emission._trusting(probs=matrix[1 + n :, :m])
    return like._trusting(
        initial=matrix[0, :n], transition=matrix[1 : 1 + n, :n], emission=emission
    )


@inline_methods
class Counter(NamedTuple):
    """The buffers with which a kernel runs inference on a stacked model."""

    starts: np.ndarray
    sources: np.ndarray
    codes: np.ndarray
    initial: np.ndarray
    transition: np.ndarray
    table: np.ndarray
    by_symbol: np.ndarray
    moves: np.ndarray
    scores: np.ndarray
    wide: Any  # as in `solve`; if it is None, a sweep that needs wide numbers scores NaN

    def posed(self, probs: np.ndarray, offsets: np.ndarray) -> Problem:
        """Copy the model into the layout that inference reads."""
        n = len(self.transition)
        for i in range(n):
            self.initial[0, i] = probs[0, i]
            for j in range(n):
                self.transition[i, j] = probs[1 + i, j]
            for m in range(len(self.table)):
                self.table[m, i] = probs[1 + n + i, m] if m + 1 < len(self.table) else 1.0
        return pose(
            self.initial, self.transition, self.starts, self.sources,
            self.table, False, self.codes, offsets, self.scores[:0],
        )  # fmt: skip

    def run(self, task: int, probs: np.ndarray, offsets: np.ndarray) -> float:
        """Sweep over some sequences, and return their log-likelihood."""
        scores = simd.address(self.scores)
        out = Results(scores, simd.address(self.by_symbol), simd.address(self.moves))
        solve(self.posed(probs, offsets), task, scores, False, out, True, self.wide)
        return self.total_score(offsets)

    def total_score(self, offsets: np.ndarray) -> float:
        """Add up the scores of the last sweep."""
        total = 0.0
        for k in range(len(offsets) - 1):
            total += self.scores[k]
        return total

    def expected(self, probs: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> float:
        """Write the expected counts, and return the log-likelihood."""
        n = len(self.transition)
        clear(self.by_symbol)
        clear(self.moves)
        total = self.run(COUNT, probs, offsets)
        unpack(self.starts, self.sources, self.moves[n:], self.transition)
        for i in range(n):
            counts[0, i] = self.moves[i]
            for j in range(n):
                counts[1 + i, j] = self.transition[i, j]
            for m in range(len(self.table)):
                counts[1 + n + i, m] = self.by_symbol[m, i]
        return total

    def along_paths(
        self, probs: np.ndarray, offsets: np.ndarray, counts: np.ndarray, paths: np.ndarray
    ) -> float:
        """Add the counts along the Viterbi paths, and return those paths' log-probability."""
        best_paths(self.posed(probs, offsets), simd.address(self.scores), simd.address(paths))
        tally(paths, offsets, counts)
        for t in range(offsets[0], offsets[-1]):
            counts[1 + len(self.transition) + paths[t], self.codes[t]] += 1.0
        return self.total_score(offsets)


@inline
def make_counter(
    starts: np.ndarray,
    sources: np.ndarray,
    codes: np.ndarray,
    n: int,
    m: int,
    n_sequences: int,
    wide: Any,
) -> Counter:
    """Allocate a counter for N states and M symbols."""
    initial = np.empty((2, n))
    clear(initial)
    table, by_symbol = np.empty((m + 1, n)), np.empty((m + 1, n))
    moves = np.empty(2 * n + LANES * len(sources))
    return Counter(
        starts,
        sources,
        codes,
        initial,
        np.empty((n, n)),
        table,
        by_symbol,
        moves,
        np.empty(n_sequences),
        wide,
    )


@inline
def clear(array: np.ndarray) -> None:
    """Fill with zeros."""
    cells = simd.address(array)
    for k in range(array.size):
        cells[k] = 0.0


@inline_methods
class StackedLearner(NamedTuple):
    """The compiled counterpart of `em.Learner`."""

    counter: Counter
    offsets: np.ndarray
    probs: np.ndarray
    counts: np.ndarray
    pseudocounts: np.ndarray
    learned: np.ndarray  # for each row, whether it is re-estimated
    paths: Any  # room for Viterbi paths, or None to count expectations

    def expect(self) -> float:
        """Count, and return the objective."""
        total = _count(self.counter, self.probs, self.offsets, self.counts, self.paths)
        for row in range(len(self.probs)):
            total += row_log_prior(self.probs, self.pseudocounts, row) if self.learned[row] else 0.0
        return total

    def maximise(self) -> None:
        """Re-estimate."""
        for row in range(len(self.probs)):
            if self.learned[row]:
                normalise_row(self.probs, self.counts, self.pseudocounts, row)


@inline
def _count(
    counter: Counter, probs: np.ndarray, offsets: np.ndarray, counts: np.ndarray, paths: Any
) -> float:
    clear(counts)
    if paths is None:
        return counter.expected(probs, offsets, counts)
    return counter.along_paths(probs, offsets, counts, paths)
