"""The inputs of a sweep, and their conversion into the arithmetic in which it runs."""

from typing import NamedTuple

import numpy as np

from hmmlit.compiled import simd
from hmmlit.compiled.elementary import BITS_PER_NAT
from hmmlit.compiled.jit import inline, routine
from hmmlit.compiled.memory import allocate
from hmmlit.compiled.simd import LANES, Pointer
from hmmlit.inference.arithmetic import FRAGILE_TRANSITION, Numbers
from hmmlit.inference.blocks import GROUP, Blocks


class Problem(NamedTuple):
    """A chain and some sequences. Step t has the densities in row `index[t]` of the table."""

    n_states: int
    initial: Pointer  # (2, N): mantissas, then exponents
    transition: Pointer  # (N, N)
    starts: Pointer
    sources: Pointer
    table: Pointer  # (n_rows, N)
    n_rows: int
    indexed: bool  # if not, step t has row t
    logarithms: bool  # if not, the table holds probabilities
    index: Pointer
    offsets: Pointer  # sequence k has the steps from offsets[k] to offsets[k + 1]
    n_sequences: int


@inline
def pose(
    initial: np.ndarray,
    transition: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    table: np.ndarray,
    logarithms: bool,
    index: np.ndarray,
    offsets: np.ndarray,
) -> Problem:
    """Describe a problem by pointers into arrays. An empty index gives each step its own row."""
    return Problem(
        len(transition),
        simd.address(initial),
        simd.address(transition),
        simd.address(starts),
        simd.address(sources),
        simd.address(table),
        len(table),
        len(index) > 0,
        bool(logarithms),
        simd.address(index),
        simd.address(offsets),
        len(offsets) - 1,
    )


class Workspace(NamedTuple):
    """Buffers for one group of sequences at a time. State vectors are `matrix.width` apart."""

    matrix: Blocks
    initial: Numbers
    table: Numbers
    predicted: Numbers  # for each member, P(x_1..x_t, Q_t+1)
    alpha: Numbers  # for each member, P(x_1..x_t, Q_t)
    history: Numbers  # every alpha, N apart, if they are kept
    spare: Numbers
    trusted_zero: Pointer  # for each state, 1 if a predicted zero cannot come from underflow
    row_shifts: Pointer  # the bits taken out of each row of the table
    step_shifts: Pointer  # the bits taken out at each kept step
    total_shifts: Pointer  # the sum of both, for each member
    spare_floats: Pointer


@inline
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


@inline
def history_start(problem: Problem, bounds: Pointer, member: int, step: int) -> int:
    """Locate a step's alpha. Whole vectors are written, so members need a gap between them."""
    return (step - bounds[0]) * problem.n_states + member * LANES


@routine
def prepare(
    kind: Numbers, problem: Problem, keep: bool, n_spare: int, n_spare_floats: int
) -> tuple[Workspace, np.ndarray]:
    """Allocate and fill a workspace. Also return its memory, for the caller to keep alive."""
    simd.keep_loops_short()
    width = padded(problem.n_states)
    steps = 0
    for k in range(0, problem.n_sequences if keep else 0, GROUP):
        steps = max(
            steps, problem.offsets[min(k + GROUP, problem.n_sequences)] - problem.offsets[k]
        )

    table = problem.starts[width // LANES] * LANES
    initial = table + problem.n_rows * width
    predicted = initial + width
    alpha = predicted + GROUP * width
    spare = alpha + GROUP * width
    history = spare + n_spare
    size = history + padded(steps * problem.n_states) + GROUP * LANES
    row_shifts = width + n_spare_floats
    step_shifts = row_shifts + problem.n_rows
    aligned, memory = allocate(kind.planes() * size + step_shifts + steps + GROUP)
    numbers = kind.over(aligned, size)
    floats = simd.advance(aligned, kind.planes() * size)
    work = Workspace(
        Blocks(width, problem.starts, problem.sources, numbers),
        numbers.at(initial),
        numbers.at(table),
        numbers.at(predicted),
        numbers.at(alpha),
        numbers.at(history),
        numbers.at(spare),
        floats,
        simd.advance(floats, row_shifts),
        simd.advance(floats, step_shifts),
        simd.advance(floats, step_shifts + steps),
        simd.advance(floats, width),
    )
    for j in range(predicted, history, LANES):
        numbers.store(j, numbers.zero())
    for j in range(n_spare_floats):
        work.spare_floats[j] = 0.0
    _convert_chain(problem, work)
    _convert_table(problem, work)
    return work, memory


@inline
def _convert_chain(problem: Problem, work: Workspace) -> None:
    n, (width, starts, sources, weights) = problem.n_states, work.matrix
    for j in range(0, width, LANES):
        mantissa = simd.load_first(problem.initial, j, n - j, 0.0)
        exponent = simd.load_first(problem.initial, n + j, n - j, 0.0)
        work.initial.store(j, weights.from_parts(mantissa, exponent))
        least = simd.splat(1.0)
        for e in range(starts[j // LANES], starts[j // LANES + 1]):
            a = simd.load_first(problem.transition, sources[e] * n + j, n - j, 0.0)
            weights.store(e * LANES, weights.from_float(a))
            least = simd.minimum(least, simd.where_greater(a, 0.0, a, 1.0))
        simd.store(work.trusted_zero, j, simd.where_greater(least, FRAGILE_TRANSITION, 1.0, 0.0))


@inline
def _convert_table(problem: Problem, work: Workspace) -> None:
    n, width, table = problem.n_states, work.matrix.width, work.table
    for row in range(problem.n_rows):
        given = simd.advance(problem.table, row * n)
        shift = 0.0
        if problem.logarithms:
            top = simd.splat(-np.inf)
            for j in range(0, width, LANES):
                top = simd.maximum(top, simd.load_first(given, j, n - j, -np.inf))
            # A whole number of bits, so that shifting and adding up the shifts round nothing.
            shift = np.rint(simd.lane_max(top) * BITS_PER_NAT) + 1.0
            shift = shift if shift > -np.inf else 0.0
            for j in range(0, width, LANES):
                logs = simd.load_first(given, j, n - j, -np.inf)
                table.store(row * width + j, table.from_log(logs, shift))
        else:
            for j in range(0, width, LANES):
                probs = simd.load_first(given, j, n - j, 0.0)
                table.store(row * width + j, table.from_float(probs))
        work.row_shifts[row] = shift
