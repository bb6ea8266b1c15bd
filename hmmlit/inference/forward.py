"""The forward recursion, for every emission family and every arithmetic."""

from typing import Any

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.simd import LANES, Pointer, Vector
from hmmlit.inference.arithmetic import SAFE, Numbers
from hmmlit.inference.blocks import first_blocks, of_width, propagate_group, propagate_one
from hmmlit.inference.workspace import (
    Problem,
    Workspace,
    densities_at,
    five_bounds,
    history_start,
    lineup,
    rescale,
)


@routine
def forward(problem: Problem, work: Workspace, bounds: Pointer, size: int, keep: bool) -> bool:
    """Run a group of `size` sequences; member m has the steps from bounds[m] to bounds[m + 1].

    Leaves each member's last `alpha`, `predicted` and `total_shifts` in the workspace, and with
    `keep` every alpha and shift on the way. Returns False as soon as underflow might matter.
    """
    simd.keep_loops_short()
    # The same code twice: with up to eight states, its inner loops are compiled away.
    if work.matrix.width > LANES or work.alpha.planes() > 1:
        return _forward(problem, work, bounds, size, keep, work.matrix.width)
    return _forward(problem, work, bounds, size, keep, LANES)


@inline
def _forward(
    problem: Problem, work: Workspace, bounds: Pointer, size: int, keep: bool, width: int
) -> bool:
    matrix = of_width(work.matrix, width)
    for m in range(size):
        work.total_shifts[m] = 0.0
        for j in range(0, width, LANES):
            work.predicted.store(m * width + j, work.initial.load(j))

    leader, together, longest = lineup(bounds, size)
    a, b, c, d, e = five_bounds(bounds, size)
    run = problem, work, a, keep, width
    heads = first_blocks(work.predicted, width)
    for t in range(together):
        least = _observe(run, 0, a + t, a + t < b, heads[0])
        least = simd.minimum(least, _observe(run, 1, b + t, b + t < c, heads[1]))
        least = simd.minimum(least, _observe(run, 2, c + t, c + t < d, heads[2]))
        least = simd.minimum(least, _observe(run, 3, d + t, d + t < e, heads[3]))
        # The first step is exempt: an error in pi is no worse than one in alpha.
        if simd.any_greater(SAFE, least) and t > 0:
            return False
        propagate_group(matrix, work.alpha, work.predicted)
        heads = first_blocks(work.predicted, width)
    start, own = bounds[leader], leader * width
    head = work.predicted.load(own)
    for t in range(together, longest):
        if simd.any_greater(SAFE, _observe(run, leader, start + t, True, head)) and t > 0:
            return False
        propagate_one(matrix, work.alpha.at(own), work.predicted.at(own))
        head = work.predicted.load(own)

    exact = True
    for m in range(size):
        for j in range(0, width, LANES):
            room = work.predicted.load(m * width + j).headroom(simd.load(work.trusted_zero, j))
            exact &= not simd.any_greater(SAFE, room)
        if problem.logarithms:
            shifts = 0.0
            for step in range(bounds[m], bounds[m + 1]):
                shifts += work.row_shifts[problem.index[step] if problem.indexed else step]
            work.total_shifts[m] += shifts
    return exact


@inline
def _observe(run: Any, m: int, step: int, running: bool, head: Numbers) -> Vector:
    """Turn member m's prediction into alpha, and return the prediction's least headroom."""
    problem, work, first, keep, width = run
    least = simd.splat(1.0)
    if not running:
        return least
    predicted, densities = work.predicted.at(m * width), densities_at(problem, work, step, width)
    shift = predicted.choose_shift(densities, width)
    if shift != 0:
        densities = rescale(work, densities, shift, width)
        work.total_shifts[m] += shift
    kept = step - first if keep else 0  # one place is overwritten, which is quicker than a branch
    history = work.history.at(history_start(problem, m, kept))
    for block in range(width >> 3):
        j = block * LANES
        prediction = predicted.load(j) if block else head
        least = simd.minimum(least, prediction.headroom(simd.load(work.trusted_zero, j)))
        alpha = prediction.emit(densities.load(j))
        work.alpha.store(m * width + j, alpha)
        history.store(j, alpha)
    work.step_shifts[kept] = shift
    return least
