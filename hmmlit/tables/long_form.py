"""Text with a header and one observation a row, as a table of strings."""

import csv
import io
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from hmmlit.tables.cells import warn
from hmmlit.tables.frames import matching

SEPARATORS = "\t;|,"
#: The header is looked for in this many rows.
HEADER_ROWS = 100


def split(row: str, sep: str) -> list[str]:
    """Return the cells of one row."""
    return [
        cell.strip()
        for cell in next(csv.reader([row[:100_000]], delimiter=sep, skipinitialspace=True), [])
    ]


def find_header(
    top: list[str], first: int, wanted: list[str], sep: str | None
) -> tuple[int, str, list[str]]:
    """Return the position, separator and cells of the row that names the wanted columns."""
    rows = [
        (k, mark, split(top[k], mark)) for k in range(first, len(top)) for mark in sep or SEPARATORS
    ]
    absent = [[name for name in wanted if not matching(cells, name)] for _, _, cells in rows]
    found = [row for row, names in zip(rows, absent, strict=True) if not names]
    if found:
        # A title can be a column's name, but it has nothing beyond its first cell.
        return max(found, key=lambda row: any(row[2][1:]))
    if not rows:
        raise ValueError(f"skip_rows={first} leaves nothing of the file")
    best = min(range(len(rows)), key=lambda i: (len(absent[i]), -len(rows[i][2])))
    raise ValueError(
        f"no header has the column {absent[best][0]!r}; the closest is row {rows[best][0] + 1}: "
        f"{rows[best][2][:30]}. Check the names, or pass sep= for an unusual separator"
    )


def read_long(
    body: str, first: int, sep: str, header: list[str], values: list[str]
) -> pd.DataFrame:
    """Read the rows under the header, labelled as a spreadsheet numbers them.

    ``body`` is the text from the header on, and ``first`` counts the rows above it.
    """
    too_long = (
        "row {} has more cells than the header. "
        f"Put quotes around any cell that holds the separator {sep!r}"
    )
    try:
        # An added first row makes one spare column, for rows that end in a separator.
        table = pd.read_csv(
            io.StringIO(sep.join("x" * (len(header) + 1)) + "\n" + body),
            sep=sep,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise ValueError(too_long.format(first + int(line[1]) - 1)) from None
        if line := re.search(r"string starting at row (\d+)", str(error)):
            raise ValueError(f"a quote in row {first + int(line[1])} is never closed") from None
        raise
    table = table.iloc[2:].set_axis(table.index[2:] + first)
    spare = table.iloc[:, -1]
    if "".join(spare.to_numpy()).strip():
        raise ValueError(too_long.format(spare.str.strip().ne("").idxmax()))
    used = [k for k, name in enumerate(header) if name or any(table[k])]
    header = [header[k] for k in used]
    table = table[used].set_axis(header, axis=1)
    # Files that were joined repeat their header. In a single column it may be a symbol.
    if len(header) > 1:
        table = table[~_all_equal(table, header)]
    table = _without_empty_rows(table, keep_inner=len(header) == len(values))
    if len(header) > 1 and len(table):
        refuse_total(table.index[-1], table.iloc[-1])
    return table


def refuse_total(number: int, cells: Iterable[str]) -> None:
    """Refuse a last row that begins with the word "total"."""
    first = next((cell for cell in cells if cell.strip()), "")
    if re.fullmatch(r"(?i)\s*(grand )?(totals?|sum)\W*", first):
        raise ValueError(f"row {number} is a total, not an observation: remove it")


def _without_empty_rows(table: pd.DataFrame, keep_inner: bool) -> pd.DataFrame:
    """Drop empty rows, except where an empty row is how a missing observation looks."""
    empty = _all_equal(table, [""] * table.shape[1])
    if not keep_inner or empty.all():
        return table[~empty]
    inner = slice(np.flatnonzero(~empty)[-1] + 1)
    if empty[inner].any():
        warn(
            f"the empty row {table.index[empty][0]} is read as a missing "
            "observation, since the file has only value columns. Remove it if it is not one"
        )
    return table.iloc[inner]


def _all_equal(table: pd.DataFrame, cells: list[str]) -> np.ndarray:
    """Mark the rows that hold just these cells. Most rows drop out at the first column."""
    rows = np.arange(len(table))
    for k, wanted in enumerate(cells):
        stripped = np.frompyfunc(str.strip, 1, 1)(table.iloc[:, k].to_numpy()[rows])
        rows = rows[stripped == wanted]
    return np.isin(np.arange(len(table)), rows)
