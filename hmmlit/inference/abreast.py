"""Up to eight sequences side by side, one in each lane, so that each state takes a vector.

No lane is wasted on padding the states, and nothing is summed across lanes. The methods are those
of `Solo`, which describes them. A sequence that has ended repeats its last step, and a lane with no
sequence repeats the first lane. Results are written last step first, so the true ones are kept.
"""

from __future__ import annotations

from typing import NamedTuple

from hmmlit.compiled import rows as lanes_of
from hmmlit.compiled import simd
from hmmlit.compiled.jit import inline, inline_methods
from hmmlit.compiled.rows import COLUMNS, Rows
from hmmlit.compiled.simd import LANES, Pointer, Vector
from hmmlit.inference.arithmetic import Numbers
from hmmlit.inference.blocks import Blocks, padded

Four = tuple[Numbers, Numbers, Numbers, Numbers]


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
        return lanes_of.take(index, lanes_of.stepped(self.firsts, self.lasts, t))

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
        lanes_of.write_integers(paths, lanes_of.stepped(self.firsts, self.lasts, t), states)

    def propagate(self, matrix: Blocks, vector: Numbers, out: Numbers) -> None:
        # A wide sum costs a dozen instructions, so it pays to skip every zero. A plain one costs
        # less than the skipping.
        if len(out) > 1:
            _propagate_by_columns(matrix, vector, out, self.n_states)
        else:
            _propagate_by_blocks(matrix, vector, out, self.n_states)

    def add_outer_products(
        self, pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int
    ) -> None:
        if len(rows) > 1:
            _add_by_columns(pairs, rows, columns, pitch, count, self.n_states)
        else:
            _add_by_blocks(pairs, rows, columns, pitch, count, self.n_states)


@inline
def _propagate_by_blocks(matrix: Blocks, vector: Numbers, out: Numbers, n: int) -> None:
    starts, sources, weights, _, _ = matrix
    for j in range(0, n, LANES):
        low = high = out.zero(), out.zero(), out.zero(), out.zero()
        e, stop = starts[j >> 3], starts[(j >> 3) + 1]
        if n - j > COLUMNS:
            while e < stop:
                source = vector.load(sources[e] * LANES)
                low = _plus_products(low, _spread_four(weights, e * LANES), source)
                high = _plus_products(high, _spread_four(weights, e * LANES + COLUMNS), source)
                e += 1
            _store_four(out, (j + COLUMNS) * LANES, high)
        while e < stop:
            source = vector.load(sources[e] * LANES)
            low = _plus_products(low, _spread_four(weights, e * LANES), source)
            e += 1
        _store_four(out, j * LANES, low)


@inline
def _add_by_blocks(
    pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int, n: int
) -> None:
    starts, sources, sums, _, _ = pairs
    for j in range(0, n, LANES):
        for e in range(starts[j >> 3], starts[(j >> 3) + 1]):
            low = high = sums.zero(), sums.zero(), sums.zero(), sums.zero()
            row, k = rows.at(sources[e] * LANES), 0
            while n - j > COLUMNS and k < count:
                source, at = row.load(k * n * LANES), k * pitch + j * LANES
                low = _plus_products(low, _load_four(columns, at), source)
                high = _plus_products(high, _load_four(columns, at + COLUMNS * LANES), source)
                k += 1
            while k < count:
                source, at = row.load(k * n * LANES), k * pitch + j * LANES
                low = _plus_products(low, _load_four(columns, at), source)
                k += 1
            # Columns past the last state hold whatever was there, and are left out.
            totals = simd.where_greater(
                simd.first_lanes(n - j), 0.0, simd.lane_sums(low + high), 0.0
            )
            simd.store(sums.value, e * LANES, simd.load(sums.value, e * LANES) + totals)


@inline
def _spread_four(weights: Numbers, at: int) -> Four:
    a, b = weights.spread(at), weights.spread(at + 1)
    return a, b, weights.spread(at + 2), weights.spread(at + 3)


@inline
def _load_four(vectors: Numbers, at: int) -> Four:
    a, b = vectors.load(at), vectors.load(at + LANES)
    return a, b, vectors.load(at + 2 * LANES), vectors.load(at + 3 * LANES)


@inline
def _store_four(out: Numbers, at: int, sums: Four) -> None:
    out.store(at, sums[0])
    out.store(at + LANES, sums[1])
    out.store(at + 2 * LANES, sums[2])
    out.store(at + 3 * LANES, sums[3])


@inline
def _plus_products(sums: Four, factors: Four, shared: Numbers) -> Four:
    a, b = sums[0].plus_product(factors[0], shared), sums[1].plus_product(factors[1], shared)
    return a, b, sums[2].plus_product(factors[2], shared), sums[3].plus_product(factors[3], shared)


@inline
def _propagate_by_columns(matrix: Blocks, vector: Numbers, out: Numbers, n: int) -> None:
    _, sources, weights, columns, places = matrix
    for j in range(n):
        total = out.zero()
        for k in range(columns[j], columns[j + 1]):
            term = vector.load(sources[places[k] >> 3] * LANES).times(weights.spread(places[k]))
            total = total.plus(term) if k > columns[j] else term
        out.store(j * LANES, total)


@inline
def _add_by_columns(
    pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int, n: int
) -> None:
    for j in range(n):
        for p in range(pairs.columns[j], pairs.columns[j + 1]):
            place, total = pairs.places[p], rows.zero()
            row = rows.at(pairs.sources[place >> 3] * LANES)
            for k in range(count):
                total = total.plus_product(
                    row.load(k * n * LANES), columns.load(k * pitch + j * LANES)
                )
            total = total.summed().plus(pairs.weights.spread(place))
            for plane in range(len(total)):
                pairs.weights[plane][place] = simd.first_lane(total[plane])
