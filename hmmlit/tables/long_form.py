"""Text with a header, as a table of strings."""

import csv
import io
import re
from itertools import chain

import numpy as np
import pandas as pd

from hmmlit.tables.cells import warn
from hmmlit.tables.frames import matching

SEPARATORS = "\t;|,"
#: The header is looked for in this many rows.
HEADER_ROWS = 100
_TOTAL = r"(?i)[\s\0]*(grand )?(totals?|sum)[^\w\0]*(\0|$)"
_VERBATIM: dict = {"dtype": object, "na_filter": False, "skip_blank_lines": False}


def split(row: str, sep: str) -> list[str]:
    """Return the cells of one row."""
    reader = csv.reader([row[:100_000]], delimiter=sep, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def find_header(
    top: list[str], first: int, wanted: list[str], sep: str | None
) -> tuple[int, str, list[str]]:
    """Return the position, separator and cells of the row that names the wanted columns."""
    rows = [
        (k, mark, split(top[k], mark)) for k in range(first, len(top)) for mark in sep or SEPARATORS
    ]
    # Under several rows of names, pandas gives the name of the index a row of its own.
    rows[:0] = [
        (j, mark, [last[0], *cells[1:]])
        for j, mark, last in rows
        if last[1:] and not any(last[1:]) and matching([*wanted, "date", "datetime"], last[0])
        for k, same, cells in rows
        if same == mark and 0 < j - k < 4 and len(cells) == len(last) and all(cells[1:])
    ]
    if not rows:
        raise ValueError(f"skip_rows={first} leaves nothing of the file")
    absent = [[name for name in wanted if not matching(cells, name)] for _, _, cells in rows]
    if found := [row for row, names in zip(rows, absent) if not names]:
        # A title can be a column's name, but it has nothing beyond its first cell.
        return max(found, key=lambda row: any(row[2][1:]))
    names, (k, _, cells) = min(zip(absent, rows), key=lambda row: (len(row[0]), -len(row[1][2])))
    raise ValueError(
        f"no header has the column {names[0]!r}; the closest is row {k + 1}: {cells[:30]}. "
        "Check the names, or pass sep= for an unusual separator"
    )


def read_table(body: str, first: int, sep: str, header: list[str], n_values: int) -> pd.DataFrame:
    """Read text that starts at its header, after ``first`` rows. Rows keep the file's numbers."""
    if len(header) == 1 and (row_name := re.match(r'.*\n"[^"\n]*"([,;| ])[^\n]', body)):
        sep = row_name[1]
    too_long = (
        "row {} has more cells than the header. Put quotes around any cell that holds the "
        f"separator {sep!r}, or if rows begin with row names, give those a name in the header"
    )
    # An added first row makes spare columns: for row names, a final separator or a wide padding.
    widest = 0 if n_values else max(line.count(sep) for line in body.split("\n"))
    file = io.StringIO(sep.join("x" * (max(len(header), widest) + 1)) + "\n" + body)
    try:
        table = pd.read_csv(file, sep=sep, header=None, skipinitialspace=True, **_VERBATIM)
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise ValueError(too_long.format(first + int(line[1]) - 1)) from None
        if line := re.search(r"string starting at row (\d+)", str(error)):
            raise ValueError(f"a quote in row {first + int(line[1])} is never closed") from None
        raise
    table = table.iloc[2:].set_axis(table.index[2:] + first)
    spare = table.iloc[:, len(header) :].sum(axis=1) if widest else table.iloc[:, -1]
    overflows = bool("".join(spare.to_numpy()).strip())
    if _has_row_names(body, sep, table.iloc[:, : len(header) + 1], overflows):
        header = ["", *header]
    elif overflows:
        raise ValueError(too_long.format(spare.str.strip().ne("").idxmax()))
    used = [k for k, name in enumerate(header) if name or any(table[k])]
    header = [header[k] for k in used]
    table = table[used].set_axis(header, axis=1)
    # Files that were joined repeat their header. In a single column it may be a symbol.
    if len(header) > 1:
        table = table.drop(_rows_of(table, header))
    empty = _rows_of(table, [""] * len(header))
    full = table.drop(empty)
    if len(header) > 1 and re.match(_TOTAL, "\0".join(full.tail(1).to_numpy().ravel())):
        raise ValueError(f"row {full.index[-1]} is a total, not an observation: remove it")
    if len(header) == n_values and len(full) and (empty < full.index[-1]).any():
        warn(
            f"the empty row {empty[0]} is read as a missing observation, since the file has "
            "only value columns. Remove it if it is not one"
        )
        return table.loc[: full.index[-1]]
    return full


def _has_row_names(body: str, sep: str, table: pd.DataFrame, overflows: bool) -> bool:
    """Tell whether each row begins with a name that the header leaves out, as R writes them."""
    lines = filter(str.strip, io.StringIO(body.partition("\n")[2]))
    line = next(lines, "")
    is_longer = (len(split(row, sep)) == table.shape[1] for row in chain([line], lines))
    if not all(is_longer) or not table[0][table[0] != ""].is_unique:
        return False
    if overflows:  # where there are no quotes, the extra comma may be a decimal one
        return sep == "\t" or line[0] == body[0] == '"'
    # The last cell is blank, or there is none. Only R quotes row numbers and not other numbers.
    numbered = bool(re.match(r'"\d+"', line))
    if line[0] == '"' and numbered != bool(re.search(r"\d", re.sub('"[^"]*"', "", line))):
        raise ValueError(
            f"row {table.index[0]} has one cell more than the header. Add {sep!r} to the start of "
            "the header if rows begin with row names, or to its end if they end in a separator"
        )
    return numbered


def _rows_of(table: pd.DataFrame, cells: list[str]) -> pd.Index:
    """Find the rows that hold just these cells. Most rows drop out at the first column."""
    for k, wanted in enumerate(cells):
        table = table[np.array([cell.strip() == wanted for cell in table.iloc[:, k].values], bool)]
    return table.index
