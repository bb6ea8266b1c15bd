"""The loop of counting and re-estimating, which Baum-Welch, Viterbi training and ensembles share.

It is written once, in `climb`. For a small categorical model it is compiled together with
`StackedLearner`; for everything else Python runs it with `Learner`, whose steps are parallel.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.batch import Batch
from hmmlit.checks import non_negative, one_of, whole_number
from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, kernel
from hmmlit.emissions.prior import Prior, Pseudocounts
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.model import HMM
from hmmlit.sequences import Sequences
from hmmlit.training import counts, stacked
from hmmlit.training.result import TrainingResult

PARTS = ("initial", "transition", "emission")
# A model that learns its data by heart has an objective of zero, of which any share is rounding.
_LEAST_SIZE = 1e-6
_IMPOSSIBLE, _NEEDS_WIDE = -1, -2
_LONGEST_KERNEL = 1e9  # in units of `Chain.step_work`: Ctrl-C waits for a kernel to return


class Rules:
    """The checked settings of a run of EM."""

    # Wide numbers are compiled into the loop only once a run has needed them. No result changes.
    wide: ClassVar[bool | None] = None

    def __init__(
        self,
        batch: Batch,
        max_iter: int,
        tol: float,
        rtol: float,
        pseudocount: float | Pseudocounts,
        frozen: Collection[str],
        variance_floor: float,
        hard: bool = False,
    ) -> None:
        self.max_iter = whole_number(max_iter, "max_iter")
        require_at_most(self.max_iter, MAX_CELLS, "updates")
        self.tol, self.rtol = non_negative(tol, "tol"), non_negative(rtol, "rtol")
        names = [frozen] if isinstance(frozen, str) else frozen
        self.frozen = [one_of(name, "each frozen part", PARTS) for name in names]
        self.prior = Prior(batch.encoded(), pseudocount, variance_floor)
        self.hard = hard

    @property
    def has_stopping_rule(self) -> bool:
        """Whether anything but `max_iter` can end the run."""
        return self.tol > 0 or self.rtol > 0

    def fit_in_a_kernel(self, model: HMM, n_steps: int) -> bool:
        """Say whether a run is too short to need threads, or a chance to interrupt it."""
        if not stacked.can_stack(model):
            return False
        work = n_steps * model._chain.step_work + 10 * model.emission.probs.size
        return work * max(self.max_iter, 500) < _LONGEST_KERNEL

    def learned_rows(self, n_states: int) -> np.ndarray:
        """Mark the rows of a stacked model that are not frozen."""
        return np.array([name not in self.frozen for name in PARTS]).repeat((1, n_states, n_states))

    def climb_stacks(
        self, batch: Batch, stacks: np.ndarray, codes: np.ndarray, offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Train stacked models in place, each on its equal share of the sequences.

        Returns their summed history, and for each a row that holds its number of updates, whether
        it converged, its last objective, and the total of each row of its last counts.
        """
        model, prior, chain = batch.model, self.prior, batch.model._chain
        history, before = np.zeros(self.max_iter), stacks.copy()
        outcomes = np.empty((len(stacks), 3 + stacks.shape[1]))
        longest = _climb_stacks(
            stacks,
            stacked.stack(model, prior.initial, prior.transition, prior.emission),
            self.learned_rows(model.n_states),
            chain.starts, chain.sources, codes, offsets, model.emission.n_symbols,
            np.empty(len(codes), np.int64) if self.hard else None,
            self.tol, self.rtol, history, outcomes, Rules.wide,
        )  # fmt: skip
        if longest == _NEEDS_WIDE:
            Rules.wide, stacks[:] = True, before
            return self.climb_stacks(batch, stacks, codes, offsets)
        if longest == _IMPOSSIBLE:
            batch.require_possible(batch.log_likelihoods())
        return history[:longest], outcomes


@inline
def climb(
    learner: Any, n_steps: int, tol: float, rtol: float, history: np.ndarray
) -> tuple[int, bool]:
    """Update until the gain is small or `history` is full; return the count, and which it was."""
    for k in range(len(history)):
        history[k] = learner.expect()
        learner.maximise()
        least_gain = max(tol * n_steps, rtol * max(abs(history[k]), _LEAST_SIZE))
        if k > 0 and (tol > 0 or rtol > 0) and not history[k] - history[k - 1] > least_gain:
            return k + 1, True
    return len(history), False


@dataclass
class Learner:
    """A model of any family, which learns from its sequences one update at a time."""

    model: HMM
    sequences: Sequences
    rules: Rules
    weights: ArrayLike | None = None

    def expect(self) -> float:
        """Count, and return the objective."""
        if self.rules.hard:
            self.counts = counts.path_counts(self.model, self.sequences)
        else:
            self.counts = counts.expected_counts(self.model, self.sequences, self.weights)
        smoothing = counts.log_prior(self.model, self.rules.prior, self.rules.frozen)
        return self.counts.log_likelihood + smoothing

    def maximise(self) -> None:
        """Re-estimate."""
        self.model = counts.reestimate(self.model, self.counts, self.rules.prior, self.rules.frozen)

    def train(self) -> TrainingResult:
        """Run the loop."""
        rules, history = self.rules, np.empty(self.rules.max_iter)
        n_steps = len(self.sequences.values)
        if self.weights is not None:
            n_steps = (
                counts.sequence_weights(self.weights, len(self.sequences)) @ self.sequences.lengths
            )
        n, converged = climb(self, n_steps, rules.tol, rules.rtol, history)
        passes = n * (2 - rules.hard)
        return TrainingResult(
            self.model, history[:n].copy(), converged, passes, self.counts.occupancy
        )


def train(batch: Batch, rules: Rules, weights: ArrayLike | None = None) -> TrainingResult:
    """Run EM from the batch's model."""
    start = batch.model
    if weights is not None or not rules.fit_in_a_kernel(start, batch.n_steps):
        return Learner(start, batch.sequences, rules, weights).train()
    matrix = stacked.stack_model(start)
    history, outcomes = rules.climb_stacks(batch, matrix[None], batch.encoded(), batch.offsets)
    passes = len(history) * (2 - rules.hard)
    occupancy = outcomes[0, -start.n_states :]
    return TrainingResult(
        stacked.unstack(start, matrix), history, bool(outcomes[0, 1]), passes, occupancy
    )


@kernel
def _climb_stacks(
    stacks: np.ndarray,
    pseudocounts: np.ndarray,
    learned: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    n_symbols: int,
    paths: Any,
    tol: float,
    rtol: float,
    summed: np.ndarray,
    outcomes: np.ndarray,
    wide: Any,
) -> int:
    """Return the most updates that a model took, or `_IMPOSSIBLE` or `_NEEDS_WIDE`."""
    simd.keep_loops_short()
    n_models, n_rows, n_columns = stacks.shape
    share = (len(offsets) - 1) // n_models
    counter = stacked.make_counter(starts, sources, codes, n_rows // 2, n_symbols, share, wide)
    tallies, history = np.empty((n_rows, n_columns)), np.empty(len(summed))
    longest = 0
    for k in range(n_models):
        own = offsets[k * share : (k + 1) * share + 1]
        learner = stacked.StackedLearner(
            counter, own, stacks[k], tallies, pseudocounts, learned, paths
        )
        n, converged = climb(learner, own[-1] - own[0], tol, rtol, history)
        if history[0] == -np.inf:
            return _IMPOSSIBLE
        for update in range(n if wide is None else 0):
            if math.isnan(history[update]):
                return _NEEDS_WIDE
        for update in range(max(longest, 1), n):  # a model that has stopped keeps its objective
            summed[update] = summed[update - 1]
        longest = max(longest, n)
        for update in range(longest):
            summed[update] += history[min(update, n - 1)]
        outcomes[k, 0], outcomes[k, 1], outcomes[k, 2] = n, converged, history[n - 1]
        for row in range(n_rows):
            outcomes[k, 3 + row] = 0.0
            for column in range(n_columns):
                outcomes[k, 3 + row] += tallies[row, column]
    return longest
