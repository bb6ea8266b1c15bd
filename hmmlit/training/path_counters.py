"""The counters of Viterbi Path Counting, and the loop that feeds them.

The loop is compiled for a categorical model, and run by Python for any other.
"""

from typing import Any, NamedTuple

import numpy as np

from hmmlit.batch import Batch
from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, inline_methods, kernel
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import Prior, normalise_row
from hmmlit.inference.sweep import POSTERIOR, SCORE
from hmmlit.model import HMM
from hmmlit.random_models import uniform_rows
from hmmlit.sequences import single
from hmmlit.training import stacked
from hmmlit.training.blank import blank_emission
from hmmlit.training.counts import Counts, expected_counts, reestimate, tally


@inline
def _take_turns(
    counters: Any, first: int, noise: np.ndarray, count: int, sequential: bool, history: np.ndarray
) -> None:
    """Step 2 of the algorithm. A turn is one sequence in one loop, and has one row of noise."""
    for turn in range(first, first + len(noise)):
        loop, k = divmod(turn, count)
        if sequential or k == 0:
            counters.refresh()
        counters.add_sequence(k, noise[turn - first])
        if k == count - 1:
            counters.refresh()
            history[loop] = counters.log_likelihood()


@kernel
def _perturb(counters: np.ndarray, n: int, noise: np.ndarray, out: np.ndarray) -> None:
    """Eq. 7. Both matrices hold the transitions in rows 1 to N; allowed counters are above zero."""
    largest, used = 0.0, 0
    for i in range(1, 1 + n):
        for j in range(n):
            largest = max(largest, counters[i, j])
    for i in range(1, 1 + n):
        total = 0.0
        for j in range(n):
            if counters[i, j] > 0:
                out[i, j] = counters[i, j] + largest * noise[used]
                total, used = total + out[i, j], used + 1
        for j in range(n):
            out[i, j] /= total


class Counters:
    """Counters for a model of any family."""

    def __init__(
        self, batch: Batch, seed: float, first_twice: bool, hard: bool, variance_floor: float
    ) -> None:
        start, x = batch.model, batch.encoded()
        self.batch, self.first_twice, self.hard = batch, first_twice, hard
        self.prior = Prior(x, 0.0, variance_floor)
        # All statistics are collected by this one emission, so that they can be added up.
        self.blank = start._trusting(emission=blank_emission(start, x, self.prior))
        self.moves = seed * (np.vstack([start.initial, start.transition]) > 0)
        if isinstance(start.emission, Categorical):
            self.statistics = seed * (start.emission.probs > 0)
        else:
            spread = np.full((len(x), start.n_states), seed / len(x))
            self.statistics = self.blank.emission.collect(x, spread)
        self.occupancy = np.zeros(start.n_states)
        self.each = list(map(single, batch.sequences))
        self.refresh()
        first = Batch(self.model, batch.sequences)
        first.require_possible(first.log_likelihoods())  # here, while sequences have their numbers

    def refresh(self) -> None:
        """Normalise the counters."""
        self.known = self.moves.copy()
        counts = Counts(self.moves[0], self.moves[1:], self.statistics, self.occupancy, 0.0)
        self.model = reestimate(self.blank, counts, self.prior)

    def add_sequence(self, k: int, noise: np.ndarray) -> None:
        """Decode sequence k with noisy transitions, and count it."""
        n, noisy = self.model.n_states, np.zeros(self.moves.shape)
        _perturb(self.known, n, noise, noisy)
        own = Batch(self.model._trusting(transition=noisy[1:]), self.each[k])
        if self.hard:
            path = own.best_paths()[0]
            tally(path, own.offsets, self.moves)
            weights = (path[:, None] == np.arange(n)).astype(float)
        else:
            counts = expected_counts(own.model, own.sequences)
            self.moves += np.vstack([counts.initial, counts.transition])
            weights = own.state_laws(POSTERIOR)
        weights[0] *= 1 + self.first_twice
        self.occupancy += weights.sum(axis=0)
        self.statistics = self.statistics + self.blank.emission.collect(own.encoded(), weights)

    def log_likelihood(self) -> float:
        """Score all the sequences."""
        return float(self.model.log_likelihood(self.batch.sequences).sum())

    take_turns = _take_turns

    def finish(self) -> tuple[HMM, np.ndarray]:
        """Return the normalised counters, and the steps counted in each state."""
        return self.model, self.occupancy


class StackedCounters:
    """Counters for a categorical model, as one matrix."""

    def __init__(self, batch: Batch, seed: float, first_twice: bool) -> None:
        self.batch, self.first_twice = batch, bool(first_twice)
        self.seeds = seed * (stacked.stack_model(batch.model) > 0)
        self.probs = uniform_rows(self.seeds)
        self.counts, self.known = np.zeros(self.seeds.shape), self.seeds.copy()
        self.paths = np.empty(batch.n_steps, np.int64)

    def take_turns(self, *turns: Any) -> None:
        """Run `_take_turns` in a kernel."""
        batch, chain = self.batch, self.batch.model._chain
        _take_stacked_turns(
            chain.starts, chain.sources, batch.encoded(), batch.model.emission.n_symbols,
            batch.offsets, self.probs, self.counts, self.seeds, self.known, self.paths,
            self.first_twice, *turns,
        )  # fmt: skip

    def finish(self) -> tuple[HMM, np.ndarray]:
        """Return the normalised counters, and the steps counted in each state."""
        start = self.batch.model
        return stacked.unstack(start, self.probs), self.counts[-start.n_states :].sum(axis=1)


@inline_methods
class _Compiled(NamedTuple):
    """What `Counters` does, inside a kernel."""

    counter: stacked.Counter
    offsets: np.ndarray
    probs: np.ndarray
    counts: np.ndarray
    seeds: np.ndarray
    known: np.ndarray
    paths: np.ndarray
    first_twice: bool

    def refresh(self) -> None:
        for row in range(len(self.probs)):
            normalise_row(self.probs, self.counts, self.seeds, row)
            for column in range(self.probs.shape[1]):
                self.known[row, column] = self.counts[row, column] + self.seeds[row, column]

    def add_sequence(self, k: int, noise: np.ndarray) -> None:
        n, first = len(self.probs) // 2, self.offsets[k]
        _perturb(self.known, n, noise, self.probs)
        self.counter.along_paths(self.probs, self.offsets[k : k + 2], self.counts, self.paths)
        self.counts[1 + n + self.paths[first], self.counter.codes[first]] += self.first_twice

    def log_likelihood(self) -> float:
        return self.counter.run(SCORE, self.probs, self.offsets)


@kernel
def _take_stacked_turns(
    starts: np.ndarray,
    sources: np.ndarray,
    codes: np.ndarray,
    n_symbols: int,
    offsets: np.ndarray,
    probs: np.ndarray,
    counts: np.ndarray,
    seeds: np.ndarray,
    known: np.ndarray,
    paths: np.ndarray,
    first_twice: bool,
    first: int,
    noise: np.ndarray,
    count: int,
    sequential: bool,
    history: np.ndarray,
) -> None:
    simd.keep_loops_short()
    counter = stacked.make_counter(starts, sources, codes, len(probs) // 2, n_symbols, count, True)
    counters = _Compiled(counter, offsets, probs, counts, seeds, known, paths, first_twice)
    _take_turns(counters, first, noise, count, sequential, history)
