"""The one estimate of work, and the one scheduler that acts on it.

Work is counted in rough clock cycles. Kernels release the GIL, so they run on ordinary threads,
which survive a fork as OpenMP's do not.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numba

from hmmlit._engine.sparsity import Sparsity

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_A_THREAD = 400_000
WORTH_SHARING = 2 * WORTH_A_THREAD  # less than this is mostly Python, which threads cannot share
WORTH_AN_INTERRUPT = 200_000_000
LONGEST_WAIT = 1_000_000_000  # Ctrl-C waits for a kernel, and for another thread's job
PATIENCE = 2.0  # seconds before progress is shown
_WAVE = 32  # results held at once, so that memory does not grow with the data


def step_work(sparsity: Sparsity, density_size: int) -> int:
    """Estimate one step of a sweep, whose densities read so many parameters; none to look up."""
    densities = 30 + density_size // 16 if density_size else 0
    return sparsity.n_entries + 12 * len(sparsity.starts) + densities


def run_jobs(
    function: Callable[..., Result],
    jobs: Sequence[Iterable[Any]],
    work: float,
    n_sweeps: int,
    n_jobs: int | None,
    what: str,
) -> list[Result]:
    """Return `function(*job)` for each job, which makes about `n_sweeps` sweeps of size `work`.

    Small jobs start no workers. By default nor do long ones, whose kernels share out the cores.
    """
    if work < WORTH_SHARING and work * n_sweeps * len(jobs) < 2 * WORTH_AN_INTERRUPT:
        return [function(*job) for job in jobs]
    with progress(what, len(jobs)) as bar:

        def counted(result: Result) -> Result:
            bar.update()
            return result

        if n_jobs is not None:
            return list(map(counted, on_workers(function, jobs, n_jobs, prefer="threads")))
        threaded = work >= WORTH_SHARING and work * n_sweeps < LONGEST_WAIT
        each: Any = map_in_order if threaded else map
        return list(each(lambda job: counted(function(*job)), jobs))


def progress(what: str, total: int | None = None, items: Iterable[Any] | None = None) -> Any:
    """Return a progress bar that shows only once the work has proved long."""
    from tqdm import tqdm

    return tqdm(items, desc=what, total=total, delay=PATIENCE, leave=False)


def on_workers(
    function: Callable[..., Result], jobs: Iterable[Iterable[Any]], n_jobs: int, **hints: Any
) -> Iterable[Result]:
    """Run jobs on the workers that the user has asked joblib for, and give the results in order."""
    import joblib

    streams = joblib.parallel.get_active_backend(**hints)[0].supports_return_generator
    run = joblib.Parallel(
        n_jobs, return_as="generator" if streams else "list", batch_size=1, **hints
    )
    return run(joblib.delayed(function)(*job) for job in jobs)


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="hmmlit")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # the child has none of the threads


def map_in_order(
    function: Callable[[Item], Result], items: Sequence[Item], slow: bool = False
) -> Iterator[Result]:
    """Apply a function on `NUMBA_NUM_THREADS` threads, and yield the results in order.

    The caller's thread takes a share, unless the items are `slow`: then it only waits, as a
    thread that is inside a kernel cannot hear Ctrl-C.
    """
    threads: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    slow = slow and threading.current_thread() is threading.main_thread()  # no other hears it
    alone = min(threads, len(items)) == 1 and not slow
    if alone or not threading.main_thread().is_alive():  # the pool closes with the main thread
        yield from map(function, items)
        return
    wave = max(_WAVE, 4 * threads)
    for start in range(0, len(items), wave):
        yield from _run_wave(function, items[start : start + wave], threads, slow)


def _run_wave(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int, slow: bool
) -> list[Result]:
    waiting = list(range(len(items)))[::-1]
    results: list[Any] = [None] * len(items)
    errors: dict[int, Exception] = {}

    def work() -> None:
        while True:
            try:
                k = waiting.pop()
            except IndexError:
                return
            try:
                results[k] = function(items[k])
            except Exception as error:
                errors[k] = error
                waiting.clear()

    helpers = [_pool(threads).submit(work) for _ in range(min(threads, len(items)) - (not slow))]
    try:
        if not slow:
            work()
        for helper in helpers:
            if slow or not helper.cancel():
                helper.result()
    finally:
        waiting.clear()
    if errors:
        raise errors[min(errors)]  # the one that a single thread would have met
    return results
