"""The forward recursion, for every emission family and every arithmetic."""

from hmmlit.compiled.jit import routine
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.blocks import propagate
from hmmlit.inference.workspace import Problem, Workspace, history_start


@routine
def forward(problem: Problem, work: Workspace, bounds: Pointer, size: int, keep: bool) -> bool:
    """Run a group of `size` sequences; member m has the steps from bounds[m] to bounds[m + 1].

    Leaves each member's last `alpha`, `predicted` and `total_shifts` in the workspace, and with
    `keep` every alpha and shift on the way. Returns False as soon as underflow might matter.
    """
    width = work.matrix.width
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
            if step >= bounds[m + 1]:
                continue
            running, last = running + 1, m
            row = problem.index[step] if problem.indexed else step
            predicted, densities = work.predicted.at(m * width), work.table.at(row * width)
            if t > 0 and not predicted.is_exact(work.trusted_zero, width):
                return False
            shift = predicted.choose_shift(densities, width)
            work.total_shifts[m] += shift + work.row_shifts[row]
            kept = work.history.at(history_start(problem, bounds, m, step))
            for j in range(0, width, LANES):
                alpha = predicted.load(j).emit(densities.load(j), shift)
                work.alpha.store(m * width + j, alpha)
                if keep:
                    kept.store(j, alpha)
            if keep:
                work.step_shifts[step - bounds[0]] = shift
        propagate(work.matrix, work.alpha, work.predicted, last if running == 1 else -1)

    exact = True
    for m in range(size):
        exact &= work.predicted.at(m * width).is_exact(work.trusted_zero, width)
    return exact
