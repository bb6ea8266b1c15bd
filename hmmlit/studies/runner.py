"""Repeat a random trial over a list of settings, on any number of workers."""

import itertools
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd
from joblib.parallel import LokyBackend, get_active_backend

from hmmlit._engine.scheduler import on_workers, progress

Row = Mapping[str, Any]
Trial = Callable[..., Row | Sequence[Row]]
Task = tuple[Row, int, tuple[int, ...]]  # a setting, the trial's number, and the key of its seed

# About what it costs to start worker processes. Work that ends sooner never starts them.
HEAD_START_SECONDS = 2.0
BATCHES_PER_WORKER = 32


def run_trials(
    trial: Trial,
    settings: Sequence[Row],
    n_trials: int,
    rng: int | np.random.Generator | None = None,
    n_jobs: int = -1,
    paired: bool = False,
) -> pd.DataFrame:
    """Run ``trial`` ``n_trials`` times at each setting.

    Every trial has a seed of its own, so the numbers do not depend on the workers, and raising
    ``n_trials`` keeps the trials already run. Long runs show progress unless the variable
    ``TQDM_DISABLE`` is set.

    Parameters
    ----------
    trial : callable
        ``trial(rng, **setting)`` returns a row as a dict, or a list of rows.
    settings : list of dict
    n_trials : int
    rng : int or numpy.random.Generator, optional
    n_jobs : int
        Workers, as in joblib. With -1, short runs stay in this process and long ones spread over
        all cores. Inside ``joblib.parallel_config(backend="dask")`` all trials go to the cluster.
    paired : bool
        Give trial ``k`` the same seed at every setting, to compare settings trial by trial.

    Returns
    -------
    pandas.DataFrame
        The setting's columns, ``trial``, and the columns that the trial returned.

    Examples
    --------
    >>> def toss(rng, coins):
    ...     return {"heads": rng.binomial(coins, 0.5)}
    >>> table = run_trials(toss, [{"coins": 10}, {"coins": 100}], n_trials=500, rng=0)
    >>> table.groupby("coins")["heads"].mean().round().tolist()
    [5.0, 50.0]
    """
    if n_trials < 1:
        raise ValueError(f"n_trials must be at least 1, not {n_trials}")
    entropy = np.random.default_rng(rng).integers(2**63, size=2).tolist()
    tasks: list[Task] = [
        (setting, number, (number,) if paired else (number, index))
        for index, setting in enumerate(settings)
        for number in range(n_trials)
    ]
    outcomes = _outcomes(trial, entropy, tasks, n_jobs)
    outcomes = progress("trials", len(tasks), outcomes)
    with warnings.catch_warnings():
        # joblib takes the memory of a first compile for a leak, and replaces the worker. No trial
        # is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        return pd.DataFrame(
            {**setting, "trial": number, **row}
            for (setting, number, _), outcome in zip(tasks, outcomes, strict=True)
            for row in ([outcome] if isinstance(outcome, Mapping) else outcome)
        )


def _outcomes(trial: Trial, entropy: list[int], tasks: list[Task], n_jobs: int) -> Iterator[Any]:
    """Yield what each task's trial returns, in order."""
    done = 0
    if n_jobs == -1 and isinstance(get_active_backend()[0], LokyBackend):
        deadline = time.perf_counter() + HEAD_START_SECONDS
        while done < len(tasks) and time.perf_counter() < deadline:
            yield from _run_batch(trial, entropy, [tasks[done]])
            done += 1
    if done == len(tasks):
        return
    size = 1 + (len(tasks) - done) // (BATCHES_PER_WORKER * joblib.effective_n_jobs(n_jobs))
    jobs = (
        (trial, entropy, tasks[first : first + size]) for first in range(done, len(tasks), size)
    )
    yield from itertools.chain.from_iterable(on_workers(_run_batch, jobs, n_jobs))


def _run_batch(trial: Trial, entropy: list[int], tasks: list[Task]) -> list[Any]:
    return [
        trial(np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=key)), **setting)
        for setting, _, key in tasks
    ]
