"""Up to eight sequences side by side, one in each lane, so that each state takes a vector.

No lane is wasted on padding the states, and nothing is summed across lanes. The methods are those
of `Solo`, which describes them. A sequence that has ended repeats its last step, and a lane with no
sequence repeats the first lane. Results are written last step first, so the true ones are kept.
"""

from __future__ import annotations

from typing import NamedTuple

from hmmlit._engine.jit import inline_methods
from hmmlit._engine.recursions import products
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.recursions.blocks import Blocks, padded
from hmmlit._engine.vectors import rows as lanes_of
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.rows import COLUMNS, Rows
from hmmlit._engine.vectors.simd import LANES, Pointer, Vector


@inline_methods
class Abreast(NamedTuple):
    """The layout of a group of sequences."""

    n_states: int
    width: int
    longest: int
    lengths: Vector
    firsts: Pointer  # each lane's first step
    lasts: Pointer

    def lanes(self) -> int:
        return LANES

    def with_width(self, width: int) -> Abreast:
        return self

    def constant(self, by_state: Numbers, j: int) -> Numbers:
        return by_state.spread(j >> 3)

    def state(self, vector: Numbers, i: int) -> Numbers:
        return vector.load(i * LANES)

    def over_states(self, partial_sums: Numbers) -> Numbers:
        return partial_sums

    def largest(self, partial_maxima: Vector) -> Vector:
        return partial_maxima

    def any_largest_below(self, partial_maxima: Vector, bar: float) -> bool:
        return simd.any_greater(bar, partial_maxima)

    def steps(self, t: int) -> Rows:
        return lanes_of.stepped(self.firsts, self.lasts, t)

    def indexed_rows(self, index: Pointer, t: int) -> Rows:
        return lanes_of.take(index, self.steps(t))

    def pick(self, column: Pointer, rows: Rows) -> Vector:
        return lanes_of.pick(column, rows)

    def look_up(self, table: Numbers, rows: Rows, spare: Numbers) -> Numbers:
        stride = padded(self.n_states)
        for plane in range(len(table)):
            for i in range(0, self.n_states, COLUMNS):
                out = simd.advance(spare[plane], i * LANES)
                lanes_of.read_four(simd.advance(table[plane], i), rows, stride, COLUMNS, out, LANES)
        return spare

    def read_rows(self, table: Pointer, rows: Rows, fill: float, out: Pointer) -> None:
        lanes_of.read(table, rows, self.n_states, out, LANES)

    def write_rows(self, table: Pointer, rows: Rows, values: Pointer) -> None:
        lanes_of.write(table, rows, self.n_states, values, LANES)

    def add_to_rows(self, table: Pointer, rows: Rows, stride: int, values: Pointer) -> None:
        for i in range(0, self.n_states, COLUMNS):
            lanes_of.add_four(simd.advance(table, i), rows, stride, simd.advance(values, i * LANES))

    def write_states(self, paths: Pointer, t: int, states: Vector) -> None:
        lanes_of.write_integers(paths, self.steps(t), states)

    def propagate(self, matrix: Blocks, vector: Numbers, out: Numbers) -> None:
        # A wide sum costs a dozen instructions, so it pays to skip every zero. A plain one costs
        # less than the skipping.
        if len(out) > 1:
            products.propagate_by_columns(matrix, vector, out, self.n_states)
        else:
            products.propagate_by_blocks(matrix, vector, out, self.n_states)

    def add_outer_products(
        self, pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int
    ) -> None:
        if len(rows) > 1:
            products.add_by_columns(pairs, rows, columns, pitch, count, self.n_states)
        else:
            products.add_by_blocks(pairs, rows, columns, pitch, count, self.n_states)
