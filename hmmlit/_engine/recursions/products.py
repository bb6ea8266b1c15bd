"""Products of the transition matrix with the state vectors of sequences that run abreast."""

from hmmlit._engine.jit import inline
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.recursions.blocks import Blocks
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.rows import COLUMNS
from hmmlit._engine.vectors.simd import LANES

Four = tuple[Numbers, Numbers, Numbers, Numbers]


@inline
def propagate_by_blocks(matrix: Blocks, vector: Numbers, out: Numbers, n: int) -> None:
    """Multiply by the matrix eight columns at a time, or four if no more are left."""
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
def add_by_blocks(
    pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int, n: int
) -> None:
    """Add outer products of scaled numbers, with eight sums or four held in registers."""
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
def propagate_by_columns(matrix: Blocks, vector: Numbers, out: Numbers, n: int) -> None:
    """Multiply by the weights that are not zero, one at a time."""
    _, sources, weights, columns, places = matrix
    for j in range(n):
        total = out.zero()
        for k in range(columns[j], columns[j + 1]):
            term = vector.load(sources[places[k] >> 3] * LANES).times(weights.spread(places[k]))
            total = total.plus(term) if k > columns[j] else term
        out.store(j * LANES, total)


@inline
def add_by_columns(
    pairs: Blocks, rows: Numbers, columns: Numbers, pitch: int, count: int, n: int
) -> None:
    """Add outer products at the places whose weights are not zero, one at a time."""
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
