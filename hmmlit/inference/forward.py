"""The forward recursion, for every emission family and every arithmetic."""

from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.blocks import of_width, propagate
from hmmlit.inference.workspace import Problem, Workspace, history_start


@routine
def forward(problem: Problem, work: Workspace, bounds: Pointer, size: int, keep: bool) -> bool:
    """Run a group of `size` sequences; member m has the steps from bounds[m] to bounds[m + 1].

    Leaves each member's last `alpha`, `predicted` and `total_shifts` in the workspace, and with
    `keep` every alpha and shift on the way. Returns False as soon as underflow might matter.
    """
    simd.keep_loops_short()
    # The same code three times over: up to eight states, its inner loops are compiled away.
    if work.matrix.width > LANES or work.alpha.planes() > 1:
        return _forward(problem, work, bounds, size, keep, work.matrix.width)
    if size == 1:
        return _forward(problem, work, bounds, 1, keep, LANES)
    return _forward(problem, work, bounds, size, keep, LANES)


@inline
def _forward(
    problem: Problem, work: Workspace, bounds: Pointer, size: int, keep: bool, width: int
) -> bool:
    matrix = of_width(work.matrix, width)
    longest = 0
    for m in range(size):
        longest = max(longest, bounds[m + 1] - bounds[m])
        work.total_shifts[m] = 0.0
        for j in range(0, width, LANES):
            work.predicted.store(m * width + j, work.initial.load(j))

    for t in range(longest):
        running = last = 0
        for m in range(size):
            step = bounds[m] + t
            if size > 1 and step >= bounds[m + 1]:
                continue
            running, last = running + 1, m
            predicted = work.predicted.at(m * width)
            if not predicted.is_exact(work.trusted_zero, width) and t > 0:
                return False
            row = problem.index[step] if problem.indexed else step
            densities = work.table.at(row * width)
            shift = predicted.choose_shift(densities, width)
            kept = work.history.at(history_start(problem, bounds, m, step))
            for j in range(0, width, LANES):
                alpha = predicted.load(j).emit(densities.load(j), shift)
                work.alpha.store(m * width + j, alpha)
                if keep:
                    kept.store(j, alpha)
            work.total_shifts[m] += shift + work.row_shifts[row]
            if keep:
                work.step_shifts[step - bounds[0]] = shift
        propagate(matrix, work.alpha, work.predicted, last if running == 1 else -1)

    exact = True
    for m in range(size):
        exact &= work.predicted.at(m * width).is_exact(work.trusted_zero, width)
    return exact
