"""The forward recursion, for every emission family, every arithmetic and both layouts."""

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.elementary import LOG_TWO, log2
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.simd import LANES, Vector
from hmmlit.inference.arithmetic import SAFE, Numbers, Scaled
from hmmlit.inference.densities import convert, densities_at, row_shifts_at
from hmmlit.inference.problem import Problem
from hmmlit.inference.seams import FORWARD_END, FORWARD_START, keep_seam
from hmmlit.inference.solo import Layout
from hmmlit.inference.workspace import Workspace


@routine
def forward(problem: Problem, work: Workspace, layout: Layout, keep: bool, lenient: bool) -> bool:
    """Run a group of sequences. Return False as soon as underflow might matter.

    Leaves the `scores` and the last `predicted` in the workspace, and with `keep` every alpha and
    shift on the way. If `lenient`, a small prediction is left for the backward pass to judge.
    """
    simd.keep_loops_short()
    if not problem.indexed:
        convert(layout, problem.table, problem.logarithms, work.table, work.row_shifts)
    up_to = SAFE if lenient else 0.0
    # The same code twice: with one vector of states, its inner loops are compiled away.
    if layout.lanes() == 1 and len(work.table) == 1 and layout.width == LANES:
        return _forward(problem, work, layout.with_width(LANES), keep, up_to)
    return _forward(problem, work, layout, keep, up_to)


@inline
def _forward(problem: Problem, work: Workspace, layout: Layout, keep: bool, up_to: float) -> bool:
    predicted, width, stride = work.predicted, layout.width, layout.n_states * layout.lanes()
    for j in range(0, width, LANES):
        predicted.store(j, layout.constant(work.initial, j))
    alpha, own_end = work.history, layout.longest - problem.trail
    head = predicted.load(0)  # carried from step to step, so that it never waits on memory
    step_bits = row_bits = score = margin_score = simd.splat(0.0)
    t = 0
    while t < layout.longest:  # from one sequence's or margin's end to the next
        ended = simd.where_greater(layout.lengths, t, 0.0, np.inf)  # added, it hides a lane
        stop = int(-simd.lane_max(0.0 - layout.lengths - ended))
        stop = min(stop, problem.lead if t < problem.lead else own_end if t < own_end else stop)
        while t < stop:
            densities = densities_at(problem, work, layout, t)
            shift = _choose_shift(layout, head, predicted, densities, ended)
            kept = t if keep else 0  # one place is overwritten, which is quicker than a branch
            alpha, least = work.history.at(kept * stride), simd.splat(1.0)
            for j in range(0, width, LANES):
                prediction = predicted.load(j) if j or layout.lanes() > 1 else head
                least = simd.minimum(least, _headroom(work, layout, prediction, j, up_to))
                # Shifting the densities, not the product, lets a huge pair cancel exactly.
                alpha.store(j, prediction.emit(densities.load(j).shifted(shift)))
            # The first step is exempt: an error in pi is no worse than one in alpha.
            if simd.any_greater(SAFE, least + ended) and t > 0:
                return False
            layout.propagate(work.matrix, alpha, predicted)
            head = predicted.load(0)
            simd.store(work.step_shifts, kept * layout.lanes(), shift)
            step_bits = step_bits + shift
            if problem.logarithms:
                bits = row_shifts_at(problem, work, layout, t)
                row_bits = row_bits + simd.where_greater(ended, 0.0, 0.0, bits)
            t += 1
        total, least = predicted.zero(), simd.splat(1.0)
        for j in range(0, width, LANES):
            total = total.plus(alpha.load(j))
            least = simd.minimum(least, _headroom(work, layout, predicted.load(j), j, up_to))
        total = layout.over_states(total)
        least = simd.minimum(least, total.headroom(simd.splat(1.0), 0.0))
        if simd.any_greater(SAFE, least + ended):
            return False
        mantissa, exponent = total.to_parts()
        bits = log2(mantissa) + (exponent + (step_bits + row_bits))
        score = simd.where_greater(ended, 0.0, score, bits * LOG_TWO)
        if t == problem.lead:
            margin_score = score
        if t == own_end:
            simd.store(work.scores, 0, score - margin_score)
        if problem.joined and t <= own_end:
            keep_seam(work.seams, FORWARD_END if t == own_end else FORWARD_START, predicted, width)
    return True


@inline
def _headroom(work: Workspace, layout: Layout, prediction: Numbers, j: int, up_to: float) -> Vector:
    return prediction.headroom(layout.constant(Scaled(work.trusted_zero), j).value, up_to)


@inline
def _choose_shift(
    layout: Layout, head: Numbers, predicted: Numbers, densities: Numbers, ended: Vector
) -> Vector:
    """Rescale only once some sequence needs it, and then all of them, so that it stays rare."""
    peak = head.peak(densities.load(0))
    for j in range(LANES, layout.width, LANES):
        peak = simd.maximum(peak, predicted.load(j).peak(densities.load(j)))
    watched = simd.where_greater(ended, 0.0, 1.0, peak)
    if not layout.any_largest_below(watched, predicted.lowest_peak()):
        return simd.splat(0.0)
    simd.keep_as_branch()
    return simd.where_greater(ended, 0.0, 0.0, predicted.shift_for(layout.largest(peak)))
