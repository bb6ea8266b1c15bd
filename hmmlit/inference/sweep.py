"""Forward-backward over many sequences: in scaled floats, and again in wide ones where needed."""

import math
from typing import NamedTuple

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.elementary import LOG_TWO, log2
from hmmlit.compiled.jit import inline, kernel, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Numbers, Scaled, Wide
from hmmlit.inference.backward import Smoother, backward, dot
from hmmlit.inference.blocks import GROUP, Blocks
from hmmlit.inference.forward import forward
from hmmlit.inference.workspace import Problem, Workspace, history_start, padded, pose, prepare

SCORE, FILTER, LOG_FILTER, POSTERIOR, COUNT = range(5)


class Results(NamedTuple):
    """Where a sweep writes. Counts are added to what is there."""

    scores: Pointer  # (K,) log-likelihoods
    values: Pointer  # (T, N) for each step; or, counting with an index, (n_rows, N)
    # Counting: N first states, then the transitions laid out in blocks. Scoring and filtering: the
    # law of the state after the last step, laid out like `initial`, from which to carry on.
    chain: Pointer


@kernel
def sweep(
    initial: np.ndarray,
    transition: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    table: np.ndarray,
    logarithms: bool,
    index: np.ndarray,
    offsets: np.ndarray,
    task: int,
    weights: np.ndarray,
    scores: np.ndarray,
    values: np.ndarray,
    chain: np.ndarray,
) -> float:
    """Run `solve` on arrays. Empty `weights` mean ones; `chain` takes the counts or the carry."""
    problem = pose(initial, transition, starts, sources, table, logarithms, index, offsets)
    out = Results(simd.address(scores), simd.address(values), simd.address(chain))
    return solve(problem, task, simd.address(weights), len(weights) > 0, out)


@routine
def solve(problem: Problem, task: int, weights: Pointer, weighted: bool, out: Results) -> float:
    """Do a task exactly. Return how far any sum of posteriors was from one."""
    simd.keep_loops_short()
    for k in range(problem.n_sequences):
        out.scores[k] = np.nan  # marks a sequence that is still to do
    anywhere = out.scores
    done, drift = False, 0.0
    if task != LOG_FILTER:  # the logarithm of a floored share would be far out
        done, drift = _attempt(Scaled(anywhere), problem, task, weights, weighted, out)
    if not done:
        _, drift = _attempt(Wide(anywhere, anywhere), problem, task, weights, weighted, out)
    return drift


@inline
def _attempt(
    kind: Numbers, problem: Problem, task: int, weights: Pointer, weighted: bool, out: Results
) -> tuple[bool, float]:
    width = padded(problem.n_states)
    n_entries = problem.starts[2 * width // LANES] if task >= POSTERIOR else 0
    n_rows = problem.n_rows if task == COUNT and problem.indexed else 0
    n_spare = (1 + 3 * GROUP) * width + n_entries * LANES
    work, memory = prepare(kind, problem, task != SCORE, n_spare, LANES + (1 + n_rows) * width)
    smoother = _prepare_smoother(problem, work, task >= POSTERIOR)
    unit_weights = work.spare_floats
    simd.store(unit_weights, 0, 1.0)

    failures, drift = 0, 0.0
    for k in range(0, problem.n_sequences, GROUP):
        bounds, size = simd.advance(problem.offsets, k), min(GROUP, problem.n_sequences - k)
        if not math.isnan(out.scores[k]):
            continue
        if not forward(problem, work, bounds, size, task != SCORE):
            failures += 1
            if failures > 2 + k // (2 * GROUP):  # most groups fail, so trying only wastes time
                break
            continue
        possible = True
        for m in range(size):
            mantissa, exponent = dot(work.alpha.at(m * width), smoother.ones, width).to_parts()
            bits = simd.lane_max(exponent) + work.total_shifts[m]
            out.scores[k + m] = math.log(simd.lane_max(mantissa)) + bits * LOG_TWO
            possible &= out.scores[k + m] > -np.inf
        if task >= POSTERIOR and possible:
            chosen = simd.advance(weights, k) if weighted else unit_weights
            error = backward(
                problem, work, smoother, bounds, size, chosen, task == COUNT, out.values
            )
            drift = max(drift, error)
        elif SCORE < task < POSTERIOR:
            _write_filter(problem, work, smoother, bounds, size, task == LOG_FILTER, out.values)
        if task < POSTERIOR and k + size == problem.n_sequences:
            _write_carry(problem, work.predicted.at((size - 1) * width), smoother, out.chain)
    if task == COUNT:
        _add_counts(problem, work, smoother, n_rows, out)
    simd.keep_alive(memory)
    return failures == 0, drift


@inline
def _prepare_smoother(problem: Problem, work: Workspace, with_transpose: bool) -> Smoother:
    n, (width, starts, sources, _) = problem.n_states, work.matrix
    # The blocks' entries are numbered on from the matrix to its transpose: they share a buffer.
    entries = work.spare.at((1 + 3 * GROUP) * width)
    transpose = Blocks(width, simd.advance(starts, width // LANES), sources, entries)
    for j in range(0, width, LANES):
        work.spare.store(j, entries.from_float(simd.first_lanes(n - j)))
        if with_transpose:
            for e in range(transpose.starts[j // LANES], transpose.starts[j // LANES + 1]):
                a = simd.gather(problem.transition, j * n + sources[e], n, n - j)
                entries.store(e * LANES, entries.from_float(a))
    return Smoother(
        transpose,
        Blocks(width, starts, sources, entries),
        work.spare,
        work.spare.at(width),
        work.spare.at((1 + GROUP) * width),
        simd.advance(work.spare_floats, LANES),
        simd.advance(work.spare_floats, LANES + width),
    )


@inline
def _write_filter(
    problem: Problem,
    work: Workspace,
    smoother: Smoother,
    bounds: Pointer,
    size: int,
    logarithms: bool,
    out: Pointer,
) -> None:
    n, width = problem.n_states, work.matrix.width
    for m in range(size):
        for step in range(bounds[m], bounds[m + 1]):
            alphas = work.history.at(history_start(problem, m, step - bounds[0]))
            scale = dot(alphas, smoother.ones, width).inverse()
            for j in range(0, width, LANES):
                share = alphas.load(j).times(scale)
                value = share.to_float()
                if logarithms:
                    mantissa, exponent = share.to_parts()
                    value = (log2(mantissa) + exponent) * LOG_TWO
                simd.store_first(out, step * n + j, n - j, value)


@inline
def _write_carry(problem: Problem, predicted: Numbers, smoother: Smoother, out: Pointer) -> None:
    n = problem.n_states
    scale = dot(predicted, smoother.ones, padded(n)).inverse()
    for j in range(0, n, LANES):
        mantissa, exponent = predicted.load(j).times(scale).to_parts()
        simd.store_first(out, j, n - j, mantissa)
        simd.store_first(out, n + j, n - j, exponent)


@inline
def _add_counts(
    problem: Problem, work: Workspace, smoother: Smoother, n_rows: int, out: Results
) -> None:
    n, (width, starts, _, transitions) = problem.n_states, work.matrix
    for i in range(n):
        out.chain[i] += smoother.first[i]
    for at in range(0, starts[width // LANES] * LANES, LANES):
        expected = smoother.pairs.weights.load(at).times(transitions.load(at)).to_float()
        simd.store(out.chain, n + at, simd.load(out.chain, n + at) + expected)
    for row in range(n_rows):
        for i in range(n):
            out.values[row * n + i] += smoother.by_row[row * width + i]
