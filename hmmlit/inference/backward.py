"""The backward recursion, which turns the kept alphas into posteriors and expected counts."""

from typing import Any, NamedTuple

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import Numbers
from hmmlit.inference.blocks import GROUP, Blocks, add_outer_products, of_width, propagate
from hmmlit.inference.workspace import Problem, Workspace, history_start

# Rounding lets the posteriors' sum drift from one; it is put back this often.
_RENORMALISE_EVERY = 256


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
    return _backward(task, 1, LANES) if size == 1 else _backward(task, size, LANES)


@inline
def _backward(task: Any, size: int, width: int) -> float:
    problem, work, smoother, bounds, weights, counting, posteriors = task
    n = problem.n_states
    longest, drift = 0, 0.0
    for m in range(size):
        longest = max(longest, bounds[m + 1] - bounds[m])
    for j in range(0, 2 * GROUP * width, LANES):
        smoother.messages.store(j, work.alpha.zero())

    for t in range(longest - 1, -1, -1):
        sent = smoother.messages.at((t & 1) * GROUP * width)
        received = smoother.messages.at((~t & 1) * GROUP * width)
        running = last = 0
        for m in range(size):
            step = bounds[m] + t
            if size > 1 and step >= bounds[m + 1]:
                continue
            running, last = running + 1, m
            alphas = work.history.at(history_start(problem, bounds, m, step))
            betas = smoother.beta.at(m * width)
            ends = step + 1 == bounds[m + 1]
            if ends or t % _RENORMALISE_EVERY == 0:
                unscaled = smoother.ones if ends else betas
                total = dot(alphas, unscaled, width)
                if not ends:
                    drift = max(drift, abs(simd.lane_max(total.to_float()) - 1.0))
                for j in range(0, width, LANES):
                    betas.store(j, unscaled.load(j).times(total.inverse()))

            row = problem.index[step] if problem.indexed else step
            shift = work.step_shifts[step - bounds[0]]
            weight = alphas.from_float(simd.splat(weights[m]))
            for j in range(0, width, LANES):
                alpha, beta = alphas.load(j), betas.load(j)
                message = beta.emit(work.table.load(row * width + j), shift)
                # The beta of a state that cannot be reached may grow without bound.
                sent.store(m * width + j, message.where_possible(alpha))
                alpha = alpha.times(weight)
                work.alpha.store(m * width + j, alpha)
                gamma = alpha.times(beta).to_float()
                if counting and problem.indexed:
                    _add(smoother.by_row, row * width + j, gamma)
                else:
                    simd.store_first(posteriors, step * n + j, n - j, gamma)
                if t == 0:
                    _add(smoother.first, j, gamma)

        alone = last if running == 1 else -1
        if t > 0:
            propagate(of_width(smoother.transpose, width), sent, smoother.beta, alone)
        if counting:
            add_outer_products(of_width(smoother.pairs, width), work.alpha, received, alone)
    return drift


@inline
def _add(sums: Pointer, at: int, values: simd.Vector) -> None:
    simd.store(sums, at, simd.load(sums, at) + values)
