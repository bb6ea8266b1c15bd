"""Text with one sequence a row, as a table of strings with one observation a row."""

import csv
import io
import re
from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd

from hmmlit.tables.cells import tidy, warn
from hmmlit.tables.frames import find_column
from hmmlit.tables.numbers import LOOKS_NUMERIC

_TIME_WORDS = (
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?|oct|nov"
    r"|dec|(septem|octo|novem|decem)ber|mon|tues?|wed|thu(rs?)?|fri|sat|sun|first|second"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|third|(four|fif|six|seven|eigh|nin|ten)th)(?![a-z])"
)


def read_bare(body: str, first: int, sep: str, sure: bool) -> pd.DataFrame:
    """Unfold text that has no header, and ``first`` rows above it that the user may be sure of."""
    lines = io.StringIO(body)
    letters = (list(line.strip()) for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True) if sep else letters
    try:
        rows = {number: row for number, row in enumerate(map(_trim, reader), first + 1) if row}
    except csv.Error as error:
        raise ValueError(f"a cell is too long: close its quote, or pass sep= ({error})") from None
    if rows and not sure:
        _refuse_labels(rows)
    return _stack(pd.DataFrame({"sequence": range(len(rows))}, list(rows)), [*rows.values()], None)


def unfold(grid: pd.DataFrame, sequence: list[str], columns: list[str] | None) -> pd.DataFrame:
    """Unfold a table that has a header."""
    names, times = pd.DataFrame({"sequence": range(len(grid))}, grid.index), None
    if sequence:
        names = pd.concat([find_column(grid, name) for name in sequence], axis=1)
        texts = names.map(tidy)
        if (repeated := texts[texts != ""].dropna().duplicated()).any():
            raise ValueError(
                f"row {repeated.idxmax()} repeats the name of a sequence, "
                "so it may be an observation. Pass value= if the file has one observation a row"
            )
    if columns:
        grid = pd.concat([find_column(grid, name) for name in columns], axis=1)
    else:
        grid = grid.iloc[:, 1:] if grid.columns[0] in ("", "Unnamed: 0") else grid  # row names
        grid, times = _in_order(grid.drop(columns=list(names), errors="ignore"))
    if not grid.shape[1]:
        raise ValueError("the file has no columns but the names of the sequences")
    table = list(map(_trim, grid.to_numpy().tolist()))
    if [] in table:
        warn(f"row {names.index[table.index([])]} has no observation: it is one missing step")
    return _stack(names, table, times)


def _stack(names: pd.DataFrame, table: list[list[str]], times: np.ndarray | None) -> pd.DataFrame:
    """Return the columns that name the sequence, then ``step`` and ``value``."""
    values = pd.Series(table, names.index, object, "value").explode().astype(object)
    step = values.groupby(level=0).cumcount().rename("step")
    step = step if times is None else step.map(pd.Series(times))
    return pd.concat([names.loc[values.index], step, values], axis=1)


def _trim(cells: list[str]) -> list[str]:
    """Drop the blanks that pad a short sequence to the width of the table."""
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _in_order(grid: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Sort columns such as ``day1``, ``day2`` by their numbers, and return those as the times."""
    header = list(grid.columns)
    plain = [re.sub(r"[0-9]+", "0", name.casefold()) for name in header]
    stems = [re.sub(_TIME_WORDS, "@", stem) for stem in plain]
    if timed := Counter(stem for stem in stems if {"0", "@"} & set(stem)):
        is_step = [stem == timed.most_common(1)[0][0] for stem in stems]
    else:
        # The names say nothing, so the cells must: steps draw on one stock of words.
        words = [{tidy(cell).casefold() for cell in set(cells)} - {""} for cells in grid.T.values]
        uses = Counter(word for own in words for word in own if not re.match(LOOKS_NUMERIC, word))
        is_step = [len(words) == 1 or not own or any(uses[w] > 1 for w in own) for own in words]
    if odd := [name for name, fits in zip(header, is_step) if not fits]:
        steps = [name for name in header if name not in odd] or header
        raise ValueError(
            f"the column {odd[0]!r} may not be a step. List the steps, as in columns={steps}, or "
            "pass value= if the file has one observation a row"
        )
    if len(set(plain)) != 1 or plain[0].count("0") != 1 or "-0" in plain[0]:
        return grid, None
    times = np.array([int(re.findall(r"[0-9]+", name)[0]) for name in header])
    return grid.iloc[:, times.argsort()], np.sort(times)


def _refuse_labels(rows: dict[int, list[str]]) -> None:
    """Refuse a first row or column that seems to label the data and not to be part of it."""
    top, table = min(rows), list(rows.values())
    if all(len(cells) == 1 for cells in table):
        raise ValueError(
            "each row has a single cell. Pass value= if a header names it, sep=' ' to split "
            "it into words, or sep='' to split it into characters"
        )
    fix = "pass skip_rows=0 if it is data"
    if len(table) > 1 and _are_labels(table[0], list(chain(*table[1:1000]))):
        raise ValueError(
            f"row {top} looks like a title or a header: {table[0][:8]}. Name its columns in "
            f"value= or sequence=, pass skip_rows={top} to leave it out, or {fix}"
        )
    names, rest = [row[0] for row in table[:1000]], chain(*(row[1:] for row in table[:1000]))
    if len(names) > 2 and _are_labels(names, list(rest)):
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
