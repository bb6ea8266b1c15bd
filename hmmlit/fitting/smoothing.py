"""Choosing the pseudocount by cross-validation on the training data."""

import numpy as np

from hmmlit.fitting.folds import Fold, make_folds
from hmmlit.fitting.jobs import run_jobs, update_work
from hmmlit.fitting.trainers import improve
from hmmlit.model import HMM
from hmmlit.training.families import Observed

LADDER = 0.3 * np.sqrt(10) ** np.arange(-3, 5)  # about 0.01 to 30
USUAL = 0.3  # what is believed before seeing the data...
DOUBT = 0.5  # ...give or take this many powers of ten
N_FOLDS = 5
ENOUGH_STEPS = 2000  # held-out steps, beyond which further folds are not worth their time
N_UPDATES = 10


def choose_pseudocount(
    pilot: HMM, observed: Observed, rng: np.random.Generator, n_jobs: int | None
) -> float:
    """Return the geometric mean of the ladder, each rung weighted by how well it predicts.

    The weight is a log-normal prior times the probability of the held-out data. So with little to
    hold out the answer stays near `USUAL`, and it never jumps as a best rung would.
    """
    folds = make_folds(observed, N_FOLDS, rng, ENOUGH_STEPS)
    if not folds:
        return USUAL
    jobs = [(pilot, fold, rung) for rung in LADDER.tolist() for fold in folds]
    work = update_work(observed, pilot.n_states)
    scores = run_jobs(_held_out, jobs, n_jobs, work, N_UPDATES, "smoothing")
    log_weights = np.reshape(scores, (len(LADDER), -1)).sum(axis=1)
    log_weights -= 0.5 * (np.log10(LADDER / USUAL) / DOUBT) ** 2
    if log_weights.max() == -np.inf:
        return USUAL
    return float(
        np.exp(np.average(np.log(LADDER), weights=np.exp(log_weights - log_weights.max())))
    )


def _held_out(pilot: HMM, fold: Fold, pseudocount: float) -> float:
    model = improve(pilot, fold.train.sequences, pseudocount, N_UPDATES).model
    return float(fold.score(model).sum())
