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
    rescaled: Numbers  # the densities of a step that is being shifted
    spare: Numbers
    trusted_zero: Pointer  # for each state, 1 if a predicted zero cannot come from underflow
    row_shifts: Pointer  # the bits taken out of each row of the table
    step_shifts: Pointer  # the bits taken out at each kept step
    total_shifts: Pointer  # the sum of the shifts at its steps, for each member
    spare_floats: Pointer


@inline
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


@inline
def history_start(problem: Problem, member: int, step: int) -> int:
    """Locate the alpha of a group's step. Whole vectors are written, so members need a gap."""
    return step * problem.n_states + member * LANES


@inline
def lineup(bounds: Pointer, size: int) -> tuple[int, int, int]:
    """Return a group's longest member, the steps in which it has company, and all its steps."""
    leader = together = longest = 0
    for m in range(size):
        length = bounds[m + 1] - bounds[m]
        together = max(together, min(length, longest))
        leader, longest = (m, length) if length > longest else (leader, longest)
    return leader, together, longest


@inline
def five_bounds(bounds: Pointer, size: int) -> tuple[int, int, int, int, int]:
    """Return the bounds of a full group, in which the members past `size` have no steps."""
    return bounds[0], bounds[1], bounds[min(2, size)], bounds[min(3, size)], bounds[size]


@inline
def densities_at(problem: Problem, work: Workspace, step: int, width: int) -> Numbers:
    """Point at a step's row of the table."""
    return work.table.at((problem.index[step] if problem.indexed else step) * width)


@inline
def rescale(work: Workspace, densities: Numbers, shift: float, width: int) -> Numbers:
    """Return shifted densities. Shifting them, not the product, lets a huge pair cancel exactly."""
    for block in range(width >> 3):
        work.rescaled.store(block * LANES, densities.load(block * LANES).shifted(shift))
    return work.rescaled


@routine
def prepare(
    kind: Numbers, problem: Problem, keep: bool, n_spare: int, n_spare_floats: int
) -> tuple[Workspace, np.ndarray]:
    """Allocate and fill a workspace. Also return its memory, for the caller to keep alive."""
    simd.keep_loops_short()
    width = padded(problem.n_states)
    steps = 1
    for k in range(0, problem.n_sequences if keep else 0, GROUP):
        steps = max(
            steps, problem.offsets[min(k + GROUP, problem.n_sequences)] - problem.offsets[k]
        )

    table = problem.starts[width // LANES] * LANES
    initial = table + problem.n_rows * width
    predicted = initial + width
    alpha = predicted + GROUP * width
    rescaled = alpha + GROUP * width
    spare = rescaled + width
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
        numbers.at(rescaled),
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
    if not problem.logarithms:
        for row in range(problem.n_rows):
            for block in range(width >> 3):
                j = block * LANES
                probs = simd.load_first(problem.table, row * n + j, n - j, 0.0)
                table.store(row * width + j, table.from_float(probs))
        return
    for row in range(problem.n_rows):
        top = simd.load_first(problem.table, row * n, n, -np.inf)
        for block in range(1, width >> 3):
            j = block * LANES
            top = simd.maximum(top, simd.load_first(problem.table, row * n + j, n - j, -np.inf))
        # A whole number of bits, so that shifting and adding up the shifts round nothing.
        shift = np.rint(simd.lane_max(top) * BITS_PER_NAT) + 1.0
        work.row_shifts[row] = shift if shift > -np.inf else 0.0
    for row in range(problem.n_rows):
        for block in range(width >> 3):
            j = block * LANES
            logs = simd.load_first(problem.table, row * n + j, n - j, -np.inf)
            table.store(row * width + j, table.from_log(logs, work.row_shifts[row]))
