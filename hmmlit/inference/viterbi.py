"""The most probable path: the forward recursion on maxima, then a walk back."""

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.elementary import LOG_TWO
from hmmlit.compiled.jit import inline, kernel, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Best
from hmmlit.inference.blocks import GROUP
from hmmlit.inference.forward import forward
from hmmlit.inference.workspace import Problem, Workspace, history_start, pose, prepare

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
    work, memory = prepare(Best(scores), problem, True, 0, 0)
    for k in range(0, problem.n_sequences, GROUP):
        bounds, size = simd.advance(problem.offsets, k), min(GROUP, problem.n_sequences - k)
        forward(problem, work, bounds, size, True)
        longest = 0
        for m in range(size):
            longest = max(longest, bounds[m + 1] - bounds[m])
            last, best = work.alpha.at(m * work.matrix.width).log, -np.inf
            for i in range(problem.n_states):
                best = max(best, last[i])
            for i in range(problem.n_states - 1, -1, -1):
                if last[i] >= _near(best, best):
                    paths[bounds[m + 1] - 1] = i
            scores[k + m] = (best + work.total_shifts[m]) * LOG_TWO
        for t in range(longest - 1, 0, -1):
            for m in range(size):
                step = bounds[m] + t
                if step < bounds[m + 1]:
                    paths[step - 1] = _predecessor(problem, work, bounds, m, step, paths[step])
    simd.keep_alive(memory)


@inline
def _near(best: float, rounded: float) -> float:
    """Return the least score that ties with the best, which was worked out from `rounded`."""
    return best - (_ABSOLUTE_MARGIN + _RELATIVE_MARGIN * abs(rounded))


@inline
def _predecessor(
    problem: Problem, work: Workspace, bounds: Pointer, member: int, step: int, state: int
) -> int:
    """Find the one back pointer that the path needs, which is cheaper than storing them all."""
    width, starts, sources, weights = work.matrix
    before = work.history.at(history_start(problem, bounds, member, step - 1)).log
    row = problem.index[step] if problem.indexed else step
    emitted = work.table.log[row * width + state] - work.step_shifts[step - bounds[0]]
    delta = before[problem.n_states + state]
    bar = _near(delta - emitted, abs(delta) + abs(emitted))
    block, lane, found = state >> 3, state & (LANES - 1), 0
    for e in range(starts[block + 1] - 1, starts[block] - 1, -1):
        score = before[sources[e]] + weights.log[e * LANES + lane]
        found = sources[e] if score >= bar else found
    return found
