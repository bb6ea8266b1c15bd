"""Ordinary threads for kernels that release the GIL. Unlike OpenMP's, they survive a fork."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAVE = 32  # results held at once, so that memory does not grow with the data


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
    if min(threads, len(items)) == 1 and not slow:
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
