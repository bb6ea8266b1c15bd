"""The most probable path: the forward recursion on maxima, then a walk back."""

from typing import Any

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.elementary import LOG_TWO
from hmmlit.compiled.jit import inline, kernel, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Best
from hmmlit.inference.blocks import GROUP
from hmmlit.inference.forward import forward
from hmmlit.inference.workspace import (
    Problem,
    Workspace,
    densities_at,
    history_start,
    lineup,
    pose,
    prepare,
)

# The lowest-numbered state wins among those within this margin of the best, in bits.
_ABSOLUTE_MARGIN = 1e-10
_RELATIVE_MARGIN = 1e-14


@kernel
def viterbi(
    initial: np.ndarray,
    transition: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    table: np.ndarray,
    logarithms: bool,
    index: np.ndarray,
    offsets: np.ndarray,
    scores: np.ndarray,
    paths: np.ndarray,
) -> None:
    """Run `best_paths` on arrays."""
    problem = pose(initial, transition, starts, sources, table, logarithms, index, offsets)
    best_paths(problem, simd.address(scores), simd.address(paths))


@routine
def best_paths(problem: Problem, scores: Pointer, paths: Pointer) -> None:
    """Write each sequence's best path, and the log of its joint probability with the data."""
    simd.keep_loops_short()
    work, memory = prepare(Best(scores), problem, True, 0, LANES)
    for k in range(0, problem.n_sequences, GROUP):
        bounds, size = simd.advance(problem.offsets, k), min(GROUP, problem.n_sequences - k)
        forward(problem, work, bounds, size, True)
        for m in range(size):
            last, best = work.alpha.at(m * work.matrix.width).log, -np.inf
            for i in range(problem.n_states):
                best = max(best, last[i])
            for i in range(problem.n_states - 1, -1, -1):
                if last[i] >= best - _ABSOLUTE_MARGIN + _RELATIVE_MARGIN * best:
                    paths[bounds[m + 1] - 1] = i
            scores[k + m] = (best + work.total_shifts[m]) * LOG_TWO
        if work.matrix.width == LANES:  # with one block, no step waits for the one after it
            _walk_back(problem, work, bounds, size, paths, LANES)
        else:
            _walk_back(problem, work, bounds, size, paths, work.matrix.width)
    simd.keep_alive(memory)


@inline
def _walk_back(
    problem: Problem, work: Workspace, bounds: Pointer, size: int, paths: Pointer, width: int
) -> None:
    leader, together, longest = lineup(bounds, size)
    run = problem, work, bounds[0], width
    state = paths[bounds[leader + 1] - 1]
    for step in range(bounds[leader] + longest - 1, bounds[leader] + max(together - 1, 0), -1):
        state = paths[step - 1] = _predecessor(run, leader, step, state)
    for t in range(together - 1, 0, -1):
        for m in range(size):
            step = bounds[m] + t
            if step < bounds[m + 1]:
                paths[step - 1] = _predecessor(run, m, step, paths[step])


@inline
def _predecessor(run: Any, m: int, step: int, state: int) -> int:
    """Find the first state from which this state's known score can be reached.

    Working back pointers out for one block, where they are needed, is cheaper than storing them.
    """
    problem, work, first, width = run
    _, starts, sources, weights = work.matrix
    block = state >> 3 if width > LANES else 0
    before = work.history.at(history_start(problem, m, step - first - 1)).log
    delta = simd.load(before, problem.n_states + block * LANES)
    density = densities_at(problem, work, step, width).load(block * LANES)
    emitted = density.shifted(work.step_shifts[step - first]).log
    rounding = _RELATIVE_MARGIN * (simd.maximum(emitted, 0.0 - emitted) - delta)
    bar = delta - emitted - (rounding + _ABSOLUTE_MARGIN)
    found, e = simd.splat(0.0), starts[block + 1]
    while e > starts[block]:
        e -= 1
        score = weights.load(e * LANES).log + before[sources[e]]
        found = simd.where_greater(score, bar, simd.spread_bits(sources[e]), found)
    simd.store(work.spare_floats, 0, found)
    return int(np.float64(work.spare_floats[state & (LANES - 1)]).view(np.int64))
