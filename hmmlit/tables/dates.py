"""A column of times, written as numbers, dates or clock times."""

import re
from itertools import product

import numpy as np
import pandas as pd

from hmmlit.tables.cells import Cells, is_text
from hmmlit.tables.numbers import first_misfit

_CLOCK = re.compile(r"(?:^|[\sT,]+)(?=\d\d?:\d\d)")
_WEEKDAY_OR_ORDINAL = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b"
_DAY_FORMATS = [
    *map(" ".join, product(["%d %m", "%m %d", "%d %b", "%b %d"], ["%Y", "%y"])),
    *["%Y %m %d", "%y %m %d", "%Y %b %d", "%m %Y", "%b %Y", "%Y %m", "%Y %b"],
]


def read_times(column: pd.Series, date_format: str | None, decimal: str | None) -> pd.Series:
    """Return a column as numbers, dates or durations, with blanks left missing."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype) and is_text(column) and column.cat.ordered:
        return pd.Series(column.cat.codes.where(column.notna()), name=column.name)
    if column.dtype.kind in "mM" or (column.dtype.kind in "iuf" and date_format is None):
        return column
    cells = Cells.of(column)
    if date_format is not None:
        dates = _to_dates(cells.texts, date_format)
        if dates.hasnans:
            raise ValueError(f"{cells.cite(dates.isna().argmax())} does not fit {date_format!r}")
        return cells.spread(dates.array)
    numbers = cells.numbers(decimal)
    if numbers is not None and not _are_compact_dates(cells.texts, numbers):
        return cells.spread(numbers)
    # The first cell is tried alone because failing on a million cells is slow.
    if not _to_dates(cells.texts[:1], "ISO8601").hasnans:
        dates = _to_dates(cells.texts, "ISO8601")
        if not dates.hasnans:
            return cells.spread(dates.array)
    return cells.spread(_spelled_dates(cells).array)


def _to_dates(texts: np.ndarray | pd.Index, form: str) -> pd.DatetimeIndex:
    """Parse in one format. Times with an offset become UTC, and what does not fit is NaT."""
    stamps = pd.Index(texts)
    stamps = stamps.where(~stamps.isin(["now", "today"]))  # pandas would read the clock for these
    return pd.to_datetime(stamps, format=form, errors="coerce", utc=True).tz_localize(None)


def _are_compact_dates(texts: np.ndarray, numbers: np.ndarray) -> bool:
    """Tell whether all numbers are dates such as 20240131, which 20240201 follows."""
    in_range = ((numbers > 1800_00_00) & (numbers < 2200_00_00)).all()
    return bool(in_range) and not _to_dates(texts, "%Y%m%d").hasnans


def _spelled_dates(cells: Cells) -> pd.Index:
    """Read the day and the clock time of each cell apart, since each repeats far more."""
    parts = np.array(
        [[*_CLOCK.split(text, maxsplit=1), "0:00"][:2] for text in cells.texts], object
    )
    (day_codes, days), (clock_codes, clocks) = map(pd.factorize, parts.T)
    midnight = "2000-01-01 "
    clock = (_to_dates(midnight + clocks, "mixed") - pd.Timestamp(midnight))[clock_codes]
    if clock.hasnans:
        raise ValueError(f"{cells.cite(clock.isna().argmax())} has no valid time of day")
    if not any(days):
        return clock
    words = pd.Index(days).str.replace(_WEEKDAY_OR_ORDINAL, "", regex=True)
    words = words.str.replace(r"(?i)([a-z]{3})[a-z]*", r"\1", regex=True)
    words = words.str.replace(r"[-/.,\s]+", " ", regex=True).str.strip()
    readings = {form: _to_dates(words, form) for form in _DAY_FORMATS}
    fitting = [dates[day_codes] for dates in readings.values() if not dates.hasnans]
    if not fitting:
        closest = min(readings.values(), key=lambda dates: np.count_nonzero(dates.isna())).isna()[
            day_codes
        ]
        odd = first_misfit(cells.texts, None) or np.argmax(closest)
        raise ValueError(
            f"{cells.cite(odd)} is not a number or a date like the "
            "rest of its column. Correct it, or pass a date_format such as '%d/%m/%Y'"
        )
    for other in fitting[1:]:
        if (differs := other != fitting[0]).any():
            k = int(differs.argmax())
            raise ValueError(
                f"{cells.cite(k)} is ambiguous: {fitting[0][k]:%d %B %Y} or {other[k]:%d %B %Y}? "
                "Pass a date_format, such as '%d/%m/%Y' or '%m/%d/%y %H:%M'"
            )
    return fitting[0] + clock
