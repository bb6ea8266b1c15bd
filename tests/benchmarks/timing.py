"""One way of timing a call, for every side."""

import time


def measure(call, budget=0.4):
    """Return the call's answer and its best time in seconds over about `budget` seconds.

    The first call, which may compile, is not counted unless it is the only one that is affordable.
    """
    time.sleep(0.05)  # the previous side's worker threads spin for a while
    answer, first = _timed(call)
    if first > 10 * budget and not getattr(call, "compiles", True):
        return answer, first
    times, deadline = [], time.perf_counter() + budget
    while time.perf_counter() < deadline or (len(times) < 3 and sum(times) < 4 * budget):
        times.append(_timed(call)[1])
    return answer, min(times)


def _timed(call):
    start = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start
