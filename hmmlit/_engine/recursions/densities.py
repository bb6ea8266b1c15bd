"""The emission's table, converted into the arithmetic and the layout in which a sweep runs.

An indexed table is converted once. One that has a row for each step is converted a group at a time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.recursions.arithmetic import Numbers, Scaled
from hmmlit._engine.recursions.problem import Problem
from hmmlit._engine.recursions.solo import Layout
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.elementary import BITS_PER_NAT
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector

if TYPE_CHECKING:
    from hmmlit._engine.recursions.workspace import Workspace


@routine
def convert(
    layout: Layout, table: Pointer, logarithms: bool, out: Numbers, shifts: Pointer
) -> None:
    """Convert the rows of a layout's steps, and write the bits taken out of each to `shifts`."""
    simd.keep_loops_short()
    for t in range(layout.longest):
        row = out.at(t * layout.width)
        layout.read_rows(table, layout.steps(t), -np.inf if logarithms else 0.0, row[0])
        if not logarithms:
            for j in range(0, layout.width, LANES):
                row.store(j, row.from_float(simd.load(row[0], j)))
            continue
        top = simd.load(row[0], 0)
        for j in range(LANES, layout.width, LANES):
            top = simd.maximum(top, simd.load(row[0], j))
        # A whole number of bits, so that shifting and adding up the shifts round nothing.
        shift = simd.nearest_integer(layout.largest(top) * BITS_PER_NAT) + 1.0
        shift = simd.where_greater(shift, -np.inf, shift, 0.0)
        simd.store(shifts, t * layout.lanes(), shift)
        for j in range(0, layout.width, LANES):
            row.store(j, row.from_log(simd.load(row[0], j), shift))


@inline
def densities_at(problem: Problem, work: Workspace, layout: Layout, t: int) -> Numbers:
    """Point at the densities of step t, as a state vector."""
    if problem.indexed:
        return layout.look_up(work.table, layout.indexed_rows(problem.index, t), work.looked_up)
    return work.table.at(t * layout.width)


@inline
def row_shifts_at(problem: Problem, work: Workspace, layout: Layout, t: int) -> Vector:
    """Return the bits that were taken out of the densities of step t."""
    if problem.indexed:
        return layout.pick(work.row_shifts, layout.indexed_rows(problem.index, t))
    return layout.state(Scaled(work.row_shifts), t).value
