"""Text with one sequence a row, as a table of strings with one observation a row."""

import csv
import io
import re
from itertools import chain

import numpy as np
import pandas as pd

from hmmlit.tables.cells import tidy, warn
from hmmlit.tables.frames import find_column
from hmmlit.tables.long_form import refuse_total
from hmmlit.tables.numbers import LOOKS_NUMERIC


def read_wide(
    body: str, first: int, sep: str, sequence: list[str], columns: list[str] | None, sure: bool
) -> pd.DataFrame:
    """Return the columns that name the sequence, then ``step`` and ``value``.

    ``first`` counts the rows above ``body``, which starts with a header if any columns are
    named. ``sure`` says that the user has stated where the data begin.
    """
    rows = _split_rows(body, first, sep)
    header = rows.pop(first + 1) if sequence or columns else []
    if not rows:
        raise ValueError("the table has no rows")
    names = pd.DataFrame({"sequence": range(len(rows))}, list(rows))
    table, times = list(rows.values()), None
    if header:
        if long := [number for number, cells in rows.items() if len(cells) > len(header)]:
            raise ValueError(f"row {long[0]} has more cells than the header")
        refuse_total(max(rows), table[-1])
        padded = [cells + [""] * (len(header) - len(cells)) for cells in table]
        grid = pd.DataFrame(padded, list(rows), header, object)
        if sequence:
            names = pd.concat([find_column(grid, name) for name in sequence], axis=1)
            _refuse_repeats(names)
        if columns:
            grid = pd.concat([find_column(grid, name) for name in columns], axis=1)
        else:
            grid, times = _in_order(grid.drop(columns=names.columns))
        table = list(map(_trim, grid.to_numpy().tolist()))
        if [] in table:
            warn(f"row {names.index[table.index([])]} has no observation: it is one missing step")
            table = [cells or [""] for cells in table]
    elif not sure:
        _refuse_labels(rows)
    lengths = np.array(list(map(len, table)))
    frame = names.iloc[np.repeat(np.arange(len(rows)), lengths)]
    step = np.arange(len(frame)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    values = pd.Series(list(chain.from_iterable(table)), frame.index, object, "value")
    steps = pd.Series(step if times is None else times[step], frame.index, name="step")
    return pd.concat([frame, steps, values], axis=1)


def _split_rows(body: str, first: int, sep: str) -> dict[int, list[str]]:
    """Return the rows that are not empty, by their number in the file."""
    lines = io.StringIO(body)
    reader = (
        csv.reader(lines, delimiter=sep, skipinitialspace=True)
        if sep
        else (list(line.strip()) for line in lines)
    )
    try:
        return {
            number: cells for number, row in enumerate(reader, first + 1) if (cells := _trim(row))
        }
    except csv.Error as error:
        raise ValueError(f"a cell is too long: close its quote, or pass sep= ({error})") from None


def _trim(cells: list[str]) -> list[str]:
    """Drop the blanks that pad a short sequence to the width of the table."""
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _in_order(grid: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Sort columns such as ``day1``, ``day2`` by their numbers, and return those as the times."""
    header = list(grid.columns)
    stems = [re.sub(r"[0-9]+", "0", name.casefold()) for name in header]
    if not header or (len(set(stems)) > 1 and "0" in "".join(stems)):
        odd = min(header, key=lambda name: stems.count(stems[header.index(name)]), default="")
        raise ValueError(
            f"the column {odd!r} does not look like the other steps. List the steps in "
            "columns=[...], or pass value= if the file has one observation a row"
        )
    if stems[0].count("0") != 1 or "-0" in stems[0]:
        return grid, None
    times = np.array([int(re.findall(r"[0-9]+", name)[0]) for name in header])
    return grid.iloc[:, times.argsort()], np.sort(times)


def _refuse_repeats(names: pd.DataFrame) -> None:
    repeated = names.map(tidy).duplicated()
    if repeated.any():
        raise ValueError(
            f"row {repeated.idxmax()} repeats the name of a sequence, "
            f"{', '.join(names[repeated].iloc[0])!r}. Pass value= if the file has one "
            "observation a row"
        )


def _refuse_labels(rows: dict[int, list[str]]) -> None:
    """Refuse a first row or column that seems to label the data and not to be part of it."""
    table = list(rows.values())
    top = next(iter(rows))
    if all(len(cells) == 1 for cells in table):
        raise ValueError(
            "each row has a single cell. Pass value= if a header names it, sep=' ' to split "
            "it into words, or sep='' to split it into characters"
        )
    if len(table) == 1:
        return
    fix = "pass skip_rows=0 if it is data"
    if _are_labels(table[0], [cell for cells in table[1:1000] for cell in cells]):
        raise ValueError(
            f"row {top} looks like a title or a header: {table[0][:8]}. Name its columns in "
            f"value= or sequence=, pass skip_rows={top} to leave it out, or {fix}"
        )
    names = [cells[0] for cells in table[:1000]]
    if len(names) > 2 and _are_labels(
        names, [cell for cells in table[:1000] for cell in cells[1:]]
    ):
        raise ValueError(
            f"the first column looks like names: {names[:4]}. Give it a header and name it in "
            f"sequence=, or {fix}"
        )


def _are_labels(edge: list[str], rest: list[str]) -> bool:
    """Tell whether cells count 0, 1, 2, ... or are words that occur nowhere else."""
    labels = [text for cell in edge if (text := tidy(cell).casefold())]
    others = {tidy(cell).casefold() for cell in set(rest)}
    if 2 * sum(bool(re.fullmatch(LOOKS_NUMERIC, label)) for label in labels) > len(labels):
        counting = [[str(k + start) for k in range(len(labels))] for start in (0, 1)]
        return len(labels) > 2 and labels in counting and not others.issuperset(labels)
    return len(set(labels)) == len(labels) and others.isdisjoint(labels)
