"""Running independent fits through joblib, with progress once the work has proved long."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import joblib
import numba
from tqdm import tqdm

from hmmlit.emissions.categorical import Categorical
from hmmlit.training.families import Observed

Outcome = TypeVar("Outcome")

# Work is counted in rough clock cycles.
WORTH_A_WORKER = 2e6  # one update; a smaller one is mostly Python, which threads cannot share
LONGEST_IN_A_THREAD = 2e9  # one job; a thread cannot be interrupted, so it must end soon by itself
OVER_IN_A_MOMENT = 1e9  # all the jobs together
PATIENCE = 2.0  # seconds before progress is shown


def update_work(observed: Observed, n_states: int) -> float:
    """Estimate the work of one Baum-Welch update."""
    chain = len(observed.x) * (50 + n_states * (4 + n_states))
    if isinstance(observed.template, Categorical):
        return chain + 1e4
    density = (20 + observed.template.n_parameters) * max(observed.n_components, 1)
    return chain + len(observed.x) * n_states * density + 4e5


def run_jobs(
    function: Callable[..., Outcome],
    jobs: Sequence[Iterable[Any]],
    n_jobs: int | None,
    work: float,
    n_updates: int,
    what: str,
) -> list[Outcome]:
    """Return `function(*job)` for each job, which makes about `n_updates` updates of size `work`.

    Small jobs start no workers. By default nor do long ones, whose kernels share out the cores.
    """
    if work < WORTH_A_WORKER and work * n_updates * len(jobs) < OVER_IN_A_MOMENT:
        return [function(*job) for job in jobs]
    if work < WORTH_A_WORKER and n_jobs is None:
        n_jobs = 1
    elif n_jobs is None and work * n_updates < LONGEST_IN_A_THREAD:
        n_jobs = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    parallel = joblib.Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    outcomes = parallel(joblib.delayed(function)(*job) for job in jobs)
    return list(tqdm(outcomes, desc=what, total=len(jobs), delay=PATIENCE, leave=False))
