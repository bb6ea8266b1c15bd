"""The backward recursion, which turns the kept alphas into posteriors and expected counts."""

from typing import Any, NamedTuple

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Numbers
from hmmlit.inference.blocks import (
    GROUP,
    Blocks,
    add_outer_product,
    add_outer_products,
    of_width,
    propagate_group,
    propagate_one,
)
from hmmlit.inference.workspace import (
    Problem,
    Workspace,
    densities_at,
    five_bounds,
    history_start,
    lineup,
    rescale,
)

# Rounding lets the posteriors' sum drift from one; it is put back this often (a power of two).
_RENORMALISE_EVERY = 256
_LEAST_WEIGHT = 2.0**-300  # stands in for zero, which could not be renormalised


class Smoother(NamedTuple):
    """What the backward pass needs beside the forward pass's workspace."""

    transpose: Blocks
    pairs: Blocks  # the sum of xi_t(i, j) / a_ij, so that A is multiplied in only once
    ones: Numbers  # one for each state, zero for the padding
    beta: Numbers
    messages: Numbers  # b(x_t) * beta_t of the group, for even t and then for odd t
    first: Pointer  # the sum of gamma_1
    by_row: Pointer  # the sum of gamma_t for each row of the table


@inline
def dot(a: Numbers, b: Numbers, width: int) -> Numbers:
    """Return the inner product of two state vectors, in every lane."""
    total = a.zero()
    for j in range(0, width, LANES):
        total = total.plus_product(a.load(j), b.load(j))
    return total.summed()


@routine
def backward(
    problem: Problem,
    work: Workspace,
    smoother: Smoother,
    bounds: Pointer,
    size: int,
    weights: Pointer,
    counting: bool,
    posteriors: Pointer,
) -> float:
    """Smooth the group that `forward` has just run, with member m weighted by weights[m].

    With `counting`, adds to the smoother's sums. Writes gamma_t to `posteriors` unless it was
    added to a shared row of the table. Returns how far any sum of posteriors was from one.
    """
    simd.keep_loops_short()
    task = problem, work, smoother, bounds, weights, counting, posteriors
    if work.matrix.width > LANES or work.alpha.planes() > 1:  # as in `forward`
        return _backward(task, size, work.matrix.width)
    return _backward(task, size, LANES)


@inline
def _backward(task: Any, size: int, width: int) -> float:
    problem, work, smoother, bounds, _, counting, posteriors = task
    transpose, pairs = of_width(smoother.transpose, width), of_width(smoother.pairs, width)
    for j in range(0, 2 * GROUP * width, LANES):
        smoother.messages.store(j, work.alpha.zero())
    leader, together, longest = lineup(bounds, size)
    a, b, c, d, e = five_bounds(bounds, size)
    run = problem, work, smoother, a, counting and problem.indexed, posteriors, width
    own, drift = leader * width, 0.0

    for t in range(longest - 1, -1, -1):
        sent = smoother.messages.at((t & 1) * GROUP * width)
        received = smoother.messages.at((~t & 1) * GROUP * width)
        due = t & (_RENORMALISE_EVERY - 1) == 0
        if due | (t + 1 == b - a) | (t + 1 == c - b) | (t + 1 == d - c) | (t + 1 == e - d):
            drift = max(drift, _normalise(task, size, t, due, width))
        if t >= together:
            _smooth(run, sent, leader, bounds[leader] + t, True)
            if t > 0:
                propagate_one(transpose, sent.at(own), smoother.beta.at(own))
            if counting:
                add_outer_product(pairs, work.alpha.at(own), received.at(own))
            continue
        _smooth(run, sent, 0, a + t, a + t < b)
        _smooth(run, sent, 1, b + t, b + t < c)
        _smooth(run, sent, 2, c + t, c + t < d)
        _smooth(run, sent, 3, d + t, d + t < e)
        if t > 0:
            propagate_group(transpose, sent, smoother.beta)
        if counting:
            add_outer_products(pairs, work.alpha, received)

    for m in range(size):
        for j in range(0, width, LANES):
            gamma = work.alpha.load(m * width + j).times(smoother.beta.load(m * width + j))
            _add(smoother.first, j, gamma.to_float())
    return drift


@inline
def _normalise(task: Any, size: int, t: int, due: bool, width: int) -> float:
    """Scale betas so that posteriors sum to the member's weight: at its last step, or if `due`."""
    problem, work, smoother, bounds, weights, _, _ = task
    drift = 0.0
    for m in range(size):
        left = bounds[m + 1] - bounds[m] - t
        if left == 1 or (due and left > 1):
            alphas = work.history.at(history_start(problem, m, bounds[m] + t - bounds[0]))
            betas, weight = smoother.beta.at(m * width), max(weights[m], _LEAST_WEIGHT)
            unscaled = smoother.ones if left == 1 else betas
            factor = (
                dot(alphas, unscaled, width).inverse().times(betas.from_float(simd.splat(weight)))
            )
            if left > 1:
                drift = max(drift, abs(simd.lane_max(factor.to_float()) - 1.0))
            for j in range(0, width, LANES):
                betas.store(j, unscaled.load(j).times(factor))
    return drift


@inline
def _smooth(run: Any, sent: Numbers, m: int, step: int, running: bool) -> None:
    """Put out member m's posterior at a step, and make its message to the step before."""
    problem, work, smoother, first, by_row, posteriors, width = run
    if not running:
        return
    n, shift = problem.n_states, work.step_shifts[step - first]
    alphas = work.history.at(history_start(problem, m, step - first))
    densities = densities_at(problem, work, step, width)
    if shift != 0:
        densities = rescale(work, densities, shift, width)
    for block in range(width >> 3):
        j = block * LANES
        alpha, beta = alphas.load(j), smoother.beta.load(m * width + j)
        # The beta of a state that cannot be reached may grow without bound.
        sent.store(m * width + j, beta.emit(densities.load(j)).where_possible(alpha))
        work.alpha.store(m * width + j, alpha)
        gamma = alpha.times(beta).to_float()
        if by_row:
            _add(smoother.by_row, problem.index[step] * width + j, gamma)
        else:
            simd.store_first(posteriors, step * n + j, n - j, gamma)


@inline
def _add(sums: Pointer, at: int, values: simd.Vector) -> None:
    simd.store(sums, at, simd.load(sums, at) + values)
