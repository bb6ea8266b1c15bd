"""The book's trainers behind one signature, each finishing what the restarts began."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from hmmlit.batch import Batch
from hmmlit.emissions.prior import Pseudocounts
from hmmlit.fitting.jobs import LONGEST_IN_A_THREAD, PATIENCE, update_work
from hmmlit.model import HMM
from hmmlit.sequences import Sequences
from hmmlit.training.em import Rules, train
from hmmlit.training.ensemble import ensemble_average
from hmmlit.training.families import Observed
from hmmlit.training.path_counting import viterbi_path_counting
from hmmlit.training.result import TrainingResult

TRAINERS = ("baum-welch", "ensemble", "path-counting", "viterbi")
VARIANCE_FLOOR = 1e-6  # as a share of the data's noise variance, so units play no part


def alike(pseudocount: float) -> Pseudocounts:
    """Return the same pseudocount for every part."""
    return Pseudocounts(pseudocount, pseudocount, pseudocount)


def scaled(pseudocounts: Pseudocounts, factor: float) -> Pseudocounts:
    """Multiply every part's pseudocount."""
    return Pseudocounts(*(factor * count for count in pseudocounts))


def improve(
    model: HMM,
    sequences: Sequences,
    pseudocount: Pseudocounts,
    max_iter: int,
    tol: float = 1e-5,
    hard: bool = False,
) -> TrainingResult:
    """Run EM for a while. Stopping at `max_iter` is expected here, and gives no warning."""
    batch = Batch(model, sequences)
    return train(batch, Rules(batch, max_iter, tol, 0.0, pseudocount, (), VARIANCE_FLOOR, hard))


def finish(
    trainer: str,
    pilot: HMM,
    observed: Observed,
    pseudocount: Pseudocounts,
    max_iter: int,
    tol: float,
    rng: np.random.Generator,
) -> TrainingResult:
    """Train to the end, with the same total of imaginary counts whichever the trainer."""
    sequences = observed.sequences
    if trainer == "path-counting":
        return viterbi_path_counting(pilot, sequences, initial_val=pseudocount.transition, rng=rng)
    if trainer == "ensemble":
        return ensemble_average(
            pilot,
            sequences,
            unvisited="skip",
            shared_start=True,  # which keeps the members' states in one order
            max_iter=max_iter,
            tol=tol,
            pseudocount=scaled(pseudocount, 1 / len(sequences)),
        )

    leg = max(int(LONGEST_IN_A_THREAD / update_work(observed, pilot.n_states)), 5)
    legs = [improve(pilot, sequences, pseudocount, min(leg, max_iter), tol, trainer == "viterbi")]
    if not legs[0].converged and leg < max_iter:
        with tqdm(
            desc="training", unit=" updates", initial=leg, delay=PATIENCE, leave=False
        ) as bar:
            while not legs[-1].converged and (left := min(leg, max_iter - leg * len(legs))) > 0:
                model = legs[-1].model
                legs.append(improve(model, sequences, pseudocount, left, tol, trainer == "viterbi"))
                bar.update(left)
    history = np.concatenate([part.history for part in legs])
    return replace(legs[-1], history=history, passes=sum(part.passes for part in legs))
