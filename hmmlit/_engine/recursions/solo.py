"""One sequence, with eight of its states in each vector.

`Solo` and `Abreast` are the two layouts in which the one recursion runs, and have the same methods.
A state vector is `width` floats. Whatever belongs to a sequence rather than to a state, such as a
shift, is a vector too: here it holds eight copies.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from hmmlit._engine.jit import inline, inline_methods
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.recursions.blocks import Blocks, padded
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector

Layout: TypeAlias = Any


@inline
def solo(n_states: int, first: int, length: int) -> Solo:
    """Lay out the `length` steps from step `first`."""
    return Solo(n_states, padded(n_states), length, simd.splat(length), first)


@inline
def longest_up_to(layout: Layout, limit: int) -> int:
    """Find the greatest length in either layout that is at most `limit`; zero if there is none."""
    return int(simd.lane_max(simd.where_greater(layout.lengths, limit, 0.0, layout.lengths)))


@inline_methods
class Solo(NamedTuple):
    """The layout of one sequence."""

    n_states: int
    width: int
    longest: int
    lengths: Vector
    first: int

    def lanes(self) -> int:
        """Count the lanes that one state takes."""
        return 1

    def with_width(self, width: int) -> Solo:
        """Restate the width, so that the compiler sees it where the caller has it as a constant."""
        return Solo(self.n_states, width, self.longest, self.lengths, self.first)

    def constant(self, by_state: Numbers, j: int) -> Numbers:
        """Read the vector at j of a state vector that is the same for every sequence."""
        return by_state.load(j)

    def state(self, vector: Numbers, i: int) -> Numbers:
        """Read state i of each sequence."""
        return vector.spread(i)

    def over_states(self, partial_sums: Numbers) -> Numbers:
        """Finish a sum over the states, whose vectors have been added up."""
        return partial_sums.summed()

    def largest(self, partial_maxima: Vector) -> Vector:
        """Finish a maximum over the states."""
        return simd.splat(simd.lane_max(partial_maxima))

    def any_largest_below(self, partial_maxima: Vector, bar: float) -> bool:
        """Say, without finishing the maxima, whether that of some sequence is below a bar."""
        return not simd.any_greater(partial_maxima, bar)

    def steps(self, t: int) -> int:
        """Locate each sequence's step t in the data."""
        return self.first + t

    def indexed_rows(self, index: Pointer, t: int) -> int:
        """Locate each sequence's step t in an indexed table."""
        return index[self.first + t]

    def pick(self, column: Pointer, rows: int) -> Vector:
        """Read one number for each sequence."""
        return simd.splat(column[rows])

    def look_up(self, table: Numbers, rows: int, spare: Numbers) -> Numbers:
        """Point at rows of a table that is padded to whole vectors, as a state vector."""
        return table.at(rows * self.width)

    def read_rows(self, table: Pointer, rows: int, fill: float, out: Pointer) -> None:
        """Copy rows of a table of N columns to a state vector, padded with `fill`."""
        n = self.n_states
        for j in range(0, self.width, LANES):
            simd.store(out, j, simd.load_first(table, rows * n + j, n - j, fill))

    def write_rows(self, table: Pointer, rows: int, values: Pointer) -> None:
        """Copy a state vector to rows of a table of N columns."""
        n = self.n_states
        for j in range(0, self.width, LANES):
            simd.store_first(table, rows * n + j, n - j, simd.load(values, j))

    def add_to_rows(self, table: Pointer, rows: int, stride: int, values: Pointer) -> None:
        """Add a state vector to rows of a table that is padded to whole vectors."""
        for j in range(0, self.width, LANES):
            at = rows * stride + j
            simd.store(table, at, simd.load(table, at) + simd.load(values, j))

    def write_states(self, paths: Pointer, t: int, states: Vector) -> None:
        """Write each sequence's state at step t."""
        paths[self.first + t] = int(simd.first_lane(states))

    def propagate(self, matrix: Blocks, vector: Numbers, out: Numbers) -> None:
        """Multiply a state vector by the matrix, in four sums that do not wait for one another."""
        starts, sources, weights, _, _ = matrix
        for block in range(self.width >> 3):
            a = b = c = d = out.zero()
            e, stop = starts[block], starts[block + 1]
            while len(out) == 1 and e + 4 <= stop:
                a = a.plus_product(vector.spread(sources[e]), weights.load(e * LANES))
                b = b.plus_product(vector.spread(sources[e + 1]), weights.load((e + 1) * LANES))
                c = c.plus_product(vector.spread(sources[e + 2]), weights.load((e + 2) * LANES))
                d = d.plus_product(vector.spread(sources[e + 3]), weights.load((e + 3) * LANES))
                e += 4
            if len(out) == 1:
                a = a.plus(b).plus(c.plus(d))
            while e < stop:
                a = a.plus_product(vector.spread(sources[e]), weights.load(e * LANES))
                e += 1
            out.store(block * LANES, a)

    def add_outer_products(
        self, pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int
    ) -> None:
        """Add rows[k][i] * columns[k][j] to each stored (i, j), for `count` values of k.

        The rows lie end to end, and the columns are `pitch` apart.
        """
        starts, sources, sums, _, _ = pairs
        for block in range(self.width >> 3):
            stop = starts[block + 1]
            for e in range(starts[block], stop, 2):
                f = min(e + 1, stop - 1)  # two at once; an odd one out pairs with itself
                a, b = sums.load(e * LANES), sums.load(f * LANES)
                for k in range(count):
                    row, column = (
                        rows.at(k * self.n_states),
                        columns.load(k * pitch + block * LANES),
                    )
                    a = a.plus_product(row.spread(sources[e]), column)
                    b = b.plus_product(row.spread(sources[f]), column)
                sums.store(e * LANES, a)
                sums.store(f * LANES, b)
