"""Viterbi Path Counting: decode the sequences in turn, and add each path to running counters."""

from typing import Any

import numpy as np

from hmmlit.batch import Batch
from hmmlit.checks import non_negative, whole_number
from hmmlit.inference.chain import WORTH_AN_INTERRUPT
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.model import HMM, Seed
from hmmlit.training.path_counters import Counters, StackedCounters
from hmmlit.training.result import TrainingResult
from hmmlit.training.stacked import can_stack


def viterbi_path_counting(
    start: HMM,
    data: Any,
    loops: int = 10,
    initial_val: float = 5,
    recurrent_frac: float = 1.25,
    rng: Seed = None,
    *,
    sequential: bool = True,
    hard: bool = True,
    count_first_twice: bool = False,
    variance_floor: float = 1e-6,
) -> TrainingResult:
    """Train by Davis and Lovell's Algorithm 3.1, with their eqs. 6 to 9.

    For families other than `Categorical`, the emission counters are the family's statistics, and
    each state's seed is ``initial_val * loops`` observations that are spread like all the data.

    Parameters
    ----------
    start : HMM
        Gives the structure and the alphabet; its values are not used.
    data : one sequence or many
        The sequences are taken in the order given.
    loops : int
        How many times to go through them.
    initial_val : float
        Each allowed counter starts at ``initial_val * loops``. It must be above zero.
    recurrent_frac : float
        Before a sequence is decoded, each allowed transition counter gains, for that sequence
        only, uniform noise up to the largest counter divided by this. Infinity turns it off.
    rng : int or numpy.random.Generator, optional
    sequential : bool
        If false, every sequence of a loop is decoded with the counters that the loop began with.
    hard : bool
        If false, expected counts take the place of the counts along the best path.
    count_first_twice : bool
        Read steps 2.4 and 2.5 of the algorithm as both counting the first symbol.
    variance_floor : float
        As in `baum_welch`.

    Returns
    -------
    TrainingResult
        Its history is the log-likelihood after each loop; `passes` leaves out that bookkeeping.

    Examples
    --------
    >>> import hmmlit as hl
    >>> start = hl.uniform_model(hl.topology.left_right(2), "ab")
    >>> hl.viterbi_path_counting(start, ["aab", "abb", "aabb"], rng=0).history.shape
    (10,)
    """
    batch, loops = Batch(start, data), whole_number(loops, "loops")
    batch.require_room()
    require_at_most(loops, MAX_CELLS, "loops")
    seed = non_negative(initial_val, "initial_val") * loops
    if not seed or (
        recurrent_frac != np.inf and not non_negative(recurrent_frac, "recurrent_frac")
    ):
        raise ValueError("initial_val and recurrent_frac must both be above 0")
    counters: Counters | StackedCounters
    if hard and can_stack(start):
        counters = StackedCounters(batch, seed, count_first_twice)
    else:
        counters = Counters(batch, seed, count_first_twice, hard, variance_floor)

    generator, count = np.random.default_rng(rng), len(batch.sequences)
    n_allowed = np.count_nonzero(start.transition)
    work = start._chain.step_work * batch.n_steps // count + 100 * start.transition.size
    turns_at_once = max(WORTH_AN_INTERRUPT // (10 * work), 1)
    history = np.empty(loops)
    for first in range(0, loops * count, turns_at_once):
        noise = generator.random((min(turns_at_once, loops * count - first), n_allowed))
        counters.take_turns(first, noise / recurrent_frac, count, bool(sequential), history)
    model, occupancy = counters.finish()
    if history[0] == -np.inf:
        batch.require_possible(batch.log_likelihoods())
    return TrainingResult(model, history, None, loops * (2 - hard), occupancy / loops)
