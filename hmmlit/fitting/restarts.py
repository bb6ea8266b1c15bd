"""A race between starting values, in which the worse half drop out after every round."""

import numpy as np

from hmmlit.fitting.jobs import run_jobs, update_work
from hmmlit.fitting.trainers import improve
from hmmlit.model import HMM
from hmmlit.training.families import Observed

ROUND = 25  # updates
NEAR_TIE = 1e-6  # nats an observation; within it the earlier start wins, so rounding cannot decide


def race(starts: list[HMM], observed: Observed, pseudocount: float, n_jobs: int | None) -> HMM:
    """Return the last model left, partly trained."""
    models, work = starts, update_work(observed, starts[0].n_states)
    while True:
        jobs = [(model, observed.sequences, pseudocount, ROUND) for model in models]
        results = run_jobs(improve, jobs, n_jobs, work, ROUND, "restarts")
        scores = np.array([result.history[-1] for result in results]) / observed.seen.sum()
        models = [results[k].model for k in leaders(scores, (len(models) + 1) // 2)]
        if len(models) == 1:
            return models[0]


def leaders(scores: np.ndarray, count: int) -> list[int]:
    """Return, in their own order, the places of the `count` highest scores.

    Examples
    --------
    >>> leaders(np.array([-3.0, -1.0, -2.0, -2.0 + 1e-9]), 2)
    [1, 2]
    """
    waiting, chosen = np.ones(len(scores), bool), []
    for _ in range(count):
        chosen.append(int(np.argmax(waiting & (scores >= scores[waiting].max() - NEAR_TIE))))
        waiting[chosen[-1]] = False
    return sorted(chosen)
