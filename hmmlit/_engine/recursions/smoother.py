"""The buffers of the backward pass, and the sums that it builds up."""

from typing import NamedTuple

from hmmlit._engine.jit import inline
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.recursions.blocks import Blocks, list_columns, padded
from hmmlit._engine.recursions.problem import Problem
from hmmlit._engine.recursions.solo import Layout
from hmmlit._engine.recursions.workspace import Workspace
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer


class Smoother(NamedTuple):
    """What the backward pass needs beside the forward pass's workspace."""

    transpose: Blocks
    pairs: Blocks  # the sum of xi_t(i, j) / a_ij, so that A is multiplied in only once
    ones: Numbers  # one for each state, zero for the padding
    beta: Numbers
    messages: Numbers  # b(x_t) * beta_t, for the steps of a tile
    gamma: Pointer
    first: Pointer  # the sum of gamma_1
    by_row: Pointer  # the sum of gamma_t for each row of the table


@inline
def mass(layout: Layout, vector: Numbers, ones: Numbers) -> Numbers:
    """Sum a state vector for each sequence."""
    total = vector.zero()
    for j in range(0, layout.width, LANES):
        total = total.plus_product(vector.load(j), layout.constant(ones, j))
    return layout.over_states(total)


@inline
def prepare_smoother(
    problem: Problem, work: Workspace, n_spare: int, n_floats: int, with_transpose: bool
) -> Smoother:
    """Lay it out in the workspace's spare room, whose sizes are those that `prepare` was given."""
    n, width = problem.n_states, padded(problem.n_states)
    starts, sources, _, columns, places = work.matrix
    # The blocks' entries are numbered on from the matrix to its transpose: they share a buffer.
    entries = work.spare.at(width)
    own_starts, own_columns = simd.advance(starts, width // LANES), simd.advance(columns, n)
    transpose = Blocks(own_starts, sources, entries, own_columns, places)
    for j in range(0, width, LANES):
        work.spare.store(j, entries.from_float(simd.first_lanes(n - j)))
        if with_transpose:
            for e in range(own_starts[j // LANES], own_starts[j // LANES + 1]):
                a = simd.gather(problem.transition, j * n + sources[e], n, n - j)
                entries.store(e * LANES, entries.from_float(a))
    if with_transpose and len(entries) > 1 and work.vector_size > width:
        list_columns(transpose, entries[0], n)
    return Smoother(
        transpose,
        Blocks(starts, sources, entries, columns, places),
        work.spare,
        work.spare.at(n_spare),
        work.spare.at(n_spare + work.vector_size),
        simd.advance(work.spare_floats, n_floats),
        work.spare_floats,
        simd.advance(work.spare_floats, width),
    )


@inline
def add_counts(
    problem: Problem,
    work: Workspace,
    smoother: Smoother,
    n_rows: int,
    chain: Pointer,
    by_row: Pointer,
) -> None:
    """Add the sums to the counts of the chain, and to those of the table's `n_rows` rows."""
    n, width, transitions = problem.n_states, padded(problem.n_states), work.matrix.weights
    for i in range(n):
        chain[i] += smoother.first[i]
    for at in range(0, problem.starts[width // LANES] * LANES, LANES):
        expected = smoother.pairs.weights.load(at).times(transitions.load(at)).to_float()
        simd.store(chain, n + at, simd.load(chain, n + at) + expected)
    for row in range(n_rows):
        for i in range(n):
            by_row[row * n + i] += smoother.by_row[row * width + i]
