"""Moving eight rows of a table into the lanes of vectors and back, four columns at a time.

`Rows` is a tuple of eight row numbers. Column j of those rows makes one vector, and those
vectors lie `pitch` floats apart. A buffer for them has room for a multiple of four.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from hmmlit._engine.jit import inline
from hmmlit._engine.vectors.instructions import (
    FLOATS,
    INT32,
    LANES,
    VECTOR,
    call,
    instruction,
    nothing,
    place,
    shuffle,
)
from hmmlit._engine.vectors.simd import Pointer, address, advance

Rows: TypeAlias = Any
COLUMNS = LANES // 2
TILE = 4 * LANES  # the rows in a tile, which holds them column after column

_ROWS = types.UniTuple(types.int64, LANES)
_HALF = ir.VectorType(ir.DoubleType(), COLUMNS)
_INT64 = ir.IntType(64)
_LOW, _HIGH = list(range(COLUMNS)), list(range(COLUMNS, LANES))


def _element(builder: Any, pointer: Any, at: Any) -> Any:
    return builder.load(builder.gep(pointer, [at]))


def _at_most(builder: Any, row: Any, last: Any) -> Any:
    return builder.select(builder.icmp_signed("<", row, last), row, last)


@instruction(_ROWS, spread_from=2)
def consecutive(builder: Any, first: Any, last: Any) -> Any:
    """Count eight rows from `first`, but not past `last`."""
    rows = [_at_most(builder, builder.add(first, _INT64(k)), last) for k in range(LANES)]
    return cgutils.pack_array(builder, rows)


@instruction(_ROWS, spread_from=3)
def stepped(builder: Any, firsts: Any, lasts: Any, t: Any) -> Any:
    """Count `t` rows on from each of eight `firsts`, but not past its `lasts`."""
    rows = []
    for lane in map(_INT64, range(LANES)):
        row, last = builder.add(_element(builder, firsts, lane), t), _element(builder, lasts, lane)
        rows.append(_at_most(builder, row, last))
    return cgutils.pack_array(builder, rows)


@instruction(_ROWS, spread_from=2)
def take(builder: Any, index: Any, rows: Any) -> Any:
    """Look each row number up in an index."""
    found = [_element(builder, index, row) for row in cgutils.unpack_tuple(builder, rows)]
    return cgutils.pack_array(builder, found)


@instruction(VECTOR, spread_from=2)
def pick(builder: Any, column: Any, rows: Any) -> Any:
    """Read one float from each row of a column."""
    value = FLOATS(None)
    for lane, row in enumerate(cgutils.unpack_tuple(builder, rows)):
        value = builder.insert_element(value, _element(builder, column, row), INT32(lane))
    return value


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose the 4 × 4 matrix in the vectors' low halves, and that in their high halves."""
    evens, odds = [0, 8, 2, 10, 4, 12, 6, 14], [1, 9, 3, 11, 5, 13, 7, 15]
    fronts, backs = [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]
    a, b, c, d = vectors
    pairs = [
        (shuffle(builder, a, b, lanes), shuffle(builder, c, d, lanes)) for lanes in (evens, odds)
    ]
    return [shuffle(builder, p, q, lanes) for lanes in (fronts, backs) for p, q in pairs]


def _places(builder: Any, table: Any, rows: Any, stride: Any) -> list[Any]:
    starts = (builder.mul(row, stride) for row in cgutils.unpack_tuple(builder, rows))
    return [builder.bitcast(builder.gep(table, [at]), _HALF.as_pointer()) for at in starts]


def _within(builder: Any, count: Any) -> Any:
    counts = builder.insert_element(ir.VectorType(_INT64, COLUMNS)(None), count, INT32(0))
    return builder.icmp_signed("<", counts.type(_LOW), shuffle(builder, counts, counts, [0] * 4))


def _columns(builder: Any, values: Any, pitch: Any) -> list[Any]:
    return [place(builder, values, builder.mul(pitch, _INT64(j))) for j in range(COLUMNS)]


def _halves(builder: Any, values: Any, pitch: Any) -> list[Any]:
    """Read four columns, and return the eight rows that they make."""
    columns = [builder.load(at, align=8) for at in _columns(builder, values, pitch)]
    pairs = _transposed(builder, columns)
    return [shuffle(builder, pair, pair, half) for half in (_LOW, _HIGH) for pair in pairs]


@instruction(types.none, spread_from=6)
def read_four(
    builder: Any, table: Any, rows: Any, stride: Any, count: Any, out: Any, pitch: Any
) -> Any:
    """Write four columns to `out`. Those past `count` are not read, and come out as zeros."""
    mask = _within(builder, count)
    halves = [
        call(builder, "llvm.masked.load.v4f64.p0", _HALF, at, INT32(8), mask, _HALF(0.0))
        for at in _places(builder, table, rows, stride)
    ]
    pairs = [shuffle(builder, halves[k], halves[k + COLUMNS], _LOW + _HIGH) for k in _LOW]
    for column, at in zip(_transposed(builder, pairs), _columns(builder, out, pitch), strict=True):
        builder.store(column, at, align=8)
    return nothing()


@instruction(types.none, spread_from=6)
def _write_four(
    builder: Any, table: Any, rows: Any, stride: Any, count: Any, values: Any, pitch: Any
) -> Any:
    """Write at most `count` of four columns. If a row comes twice, its first lane is kept."""
    mask, places = _within(builder, count), _places(builder, table, rows, stride)
    for at, half in reversed(list(zip(places, _halves(builder, values, pitch), strict=True))):
        call(builder, "llvm.masked.store.v4f64.p0", ir.VoidType(), half, at, INT32(8), mask)
    return nothing()


@instruction(types.none, spread_from=4)
def add_four(builder: Any, table: Any, rows: Any, stride: Any, values: Any) -> Any:
    """Add four columns to the table. A row may come twice."""
    places = _places(builder, table, rows, stride)
    for at, half in zip(places, _halves(builder, values, _INT64(LANES)), strict=True):
        builder.store(builder.fadd(builder.load(at, align=8), half), at, align=8)
    return nothing()


@instruction(types.none, spread_from=3)
def write_integers(builder: Any, column: Any, rows: Any, values: Any) -> Any:
    """Write a vector of whole numbers to integers. If a row comes twice, its first lane is kept."""
    integers = builder.fptosi(values, ir.VectorType(_INT64, LANES))
    for lane, row in reversed(list(enumerate(cgutils.unpack_tuple(builder, rows)))):
        builder.store(builder.extract_element(integers, INT32(lane)), builder.gep(column, [row]))
    return nothing()


@inline
def read(table: Pointer, rows: Rows, n_columns: int, out: Pointer, pitch: int) -> None:
    """Write all the columns of some rows to `out`."""
    for j in range(0, n_columns, COLUMNS):
        read_four(advance(table, j), rows, n_columns, n_columns - j, advance(out, j * pitch), pitch)


@inline
def write(table: Pointer, rows: Rows, n_columns: int, values: Pointer, pitch: int) -> None:
    """Write all the columns of some rows. If a row comes twice, its first lane is kept."""
    for j in range(0, n_columns, COLUMNS):
        _write_four(
            advance(table, j), rows, n_columns, n_columns - j, advance(values, j * pitch), pitch
        )


@inline
def read_tile(table: np.ndarray, start: int, tile: Pointer) -> None:
    """Copy rows from `start` into a tile; the table's last row fills it up."""
    for t in range(0, TILE, LANES):
        rows = consecutive(start + t, len(table) - 1)
        read(address(table), rows, table.shape[1], advance(tile, t), TILE)


@inline
def write_tile(table: np.ndarray, start: int, tile: Pointer) -> None:
    """Copy a tile to the rows from `start`, as far as the table has them."""
    for t in range(0, min(TILE, len(table) - start), LANES):
        rows = consecutive(start + t, len(table) - 1)
        write(address(table), rows, table.shape[1], advance(tile, t), TILE)
