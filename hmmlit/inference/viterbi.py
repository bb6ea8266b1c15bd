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

# A state displaces a lower-numbered one only if it scores more by this margin, in bits.
_ABSOLUTE_MARGIN = 1e-10
_RELATIVE_MARGIN = 1e-13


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
    work, memory = prepare(Best(scores), problem, True, 0, 0)
    for k in range(0, problem.n_sequences, GROUP):
        bounds, size = simd.advance(problem.offsets, k), min(GROUP, problem.n_sequences - k)
        forward(problem, work, bounds, size, True)
        longest = 0
        for m in range(size):
            longest = max(longest, bounds[m + 1] - bounds[m])
            last = work.alpha.at(m * work.matrix.width).log
            state, bar = 0, -np.inf
            for i in range(problem.n_states):
                if last[i] > bar:
                    state, bar = i, _bar(last[i])
            paths[bounds[m + 1] - 1] = state
            scores[k + m] = (last[state] + work.total_shifts[m]) * LOG_TWO
        for t in range(longest - 2, -1, -1):
            for m in range(size):
                step = bounds[m] + t
                if step + 1 < bounds[m + 1]:
                    delta = work.history.at(history_start(problem, bounds, m, step)).log
                    paths[step] = _predecessor(work, delta, paths[step + 1])
    simd.keep_alive(memory)


@inline
def _bar(score: float) -> float:
    return score * (1 - _RELATIVE_MARGIN) + _ABSOLUTE_MARGIN  # scores are never positive


@inline
def _predecessor(work: Workspace, delta: Pointer, state: int) -> int:
    """Find the one back pointer that the path needs, which is cheaper than storing them all."""
    _, starts, sources, weights = work.matrix
    block, lane = state >> 3, state & (LANES - 1)
    best, bar = 0, -np.inf
    for e in range(starts[block], starts[block + 1]):
        score = delta[sources[e]] + weights.log[e * LANES + lane]
        best = sources[e] if score > bar else best
        bar = _bar(score) if score > bar else bar
    return best
