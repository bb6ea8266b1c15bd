"""A race between starting values, in which the worse half drop out after every round."""

import numpy as np

from hmmlit._engine.scheduler import run_jobs
from hmmlit.data.encoded import Encoded
from hmmlit.emissions.prior import Pseudocounts
from hmmlit.fitting.trainers import improve, sweep_work
from hmmlit.model import HMM

NEAR_TIE = 1e-6  # nats an observation; within it the earlier start wins, so rounding cannot decide


def round_length(work: float) -> int:
    """Return how many updates make a round: more where they are cheap, so slow starters can win."""
    return int(np.clip(4e7 / work, 25, 100))


def race(
    starts: list[HMM], observed: Encoded, pseudocount: Pseudocounts, n_jobs: int | None
) -> tuple[HMM, HMM]:
    """Return the start that wins, and the partly trained model that it has become."""
    models, work = starts, sweep_work(observed, starts[0].transition)
    length = round_length(work)
    while len(models) > 1:
        jobs = [(model, observed, pseudocount, length) for model in models]
        results = run_jobs(improve, jobs, work, length, n_jobs, "restarts")
        scores = np.array([result.history[-1] for result in results]) / observed.seen.sum()
        kept = leaders(scores, (len(models) + 1) // 2)
        starts, models = [starts[k] for k in kept], [results[k].model for k in kept]
    return starts[0], models[0]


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
