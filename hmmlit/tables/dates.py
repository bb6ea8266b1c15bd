"""A column of times, written as numbers, dates or clock times."""

import re
from itertools import product

import numpy as np
import pandas as pd

from hmmlit.tables.cells import Cells, is_text
from hmmlit.tables.numbers import first_misfit

DAY = pd.Timedelta(days=1)
_CLOCK = re.compile(r"(?:^|[\sT,]+)(?=\d\d?:\d\d)")
_WEEKDAY_OR_ORDINAL = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b"
_DAY_FORMATS = [
    *map("/".join, product(["%d/%m", "%m/%d", "%d/%b", "%b/%d"], ["%Y", "%y"])),
    *["%Y/%m/%d", "%y/%m/%d", "%Y/%b/%d", "%m/%Y", "%b/%Y", "%Y/%m", "%Y/%b"],
]
#: Times that pass for numbers, and how many digits they have.
_DIGITS = {"%Y%m%d%H%M%S": 14, "%Y%m%d%H%M": 12, "%Y%m%d%H": 10, "%Y%m%d": 8, "%Y%j": 7}
_DIGITS |= {"%Y%m": 6, "%G%V": 6, "%y%m%d": 6, "%H%M%S": 6, "%H%M": 4}


def read_times(
    column: pd.Series, ids: np.ndarray, date_format: str | None, decimal: str | None
) -> pd.Series:
    """Return a column as numbers, dates or durations. ``ids`` numbers each row's sequence."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object).infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype) and is_text(column) and column.cat.ordered:
        return pd.Series(column.cat.codes.where(column.notna()), name=column.name)
    if column.dtype.kind in "mM" or (column.dtype.kind in "iuf" and date_format is None):
        return column
    cells = Cells.of(column.convert_dtypes() if column.dtype.kind == "f" else column)
    if date_format is None and (numbers := cells.numbers(decimal)) is not None:
        in_range = ((numbers > 1800_00_00) & (numbers < 2200_00_00)).all()
        if not in_range or _to_dates(cells.texts, "%Y%m%d").hasnans:
            return cells.spread(numbers)
    # The first cell is tried alone because failing on a million cells is slow.
    form = date_format or "ISO8601"
    dates: pd.Index = _to_dates(cells.texts[:1], form)
    if dates.hasnans or (dates := _to_dates(cells.texts, form)).hasnans:
        if date_format and date_format not in _DAY_FORMATS:
            raise ValueError(f"{cells.cite(dates.isna().argmax())} does not fit {date_format!r}")
        dates = _spelled_dates(cells, [date_format] if date_format else _DAY_FORMATS)
    times = cells.spread(dates.array)
    is_clock = times.dtype.kind == "m" or re.fullmatch(r"(%[HIMSfp]|[^%])*", date_format or "%")
    return _past_midnight(times, ids) if is_clock else times


def digit_formats(times: pd.Series) -> list[str]:
    """List the formats in which the largest of some numbers is a likely date or clock time."""
    text = f"{times.max():.15g}" if times.dtype.kind in "iuf" else ""
    forms = (form for form, width in _DIGITS.items() if 0 <= width - len(text) <= 1)
    return [form for form in forms if 1900 <= _to_dates(pd.Index([text]), form).year[0] < 2100]


def wall_clock(column: pd.Series, times: pd.Series) -> pd.Series:
    """Return the times that were read from a column as its writer's clock showed them."""
    if times.dt.tz or column.dtype.kind == "M":
        return times.dt.tz_localize(None)
    offsets = column.astype(str).str.extract(r":\d\d[.\d\sAPM]*([+-]\d\d):?(\d\d)?\s*$")
    hours, minutes = offsets.astype(float).fillna(0).to_numpy().T
    return times + pd.to_timedelta(60 * hours + np.copysign(minutes, hours), "min")


def _to_dates(texts: np.ndarray | pd.Index, form: str) -> pd.DatetimeIndex:
    """Parse in one format. Times with an offset become UTC, and what does not fit is NaT."""
    stamps = pd.Index(texts).astype(str)
    if form in _DIGITS:  # 130 is 01:30 and not 13:00, and a week needs a day
        stamps = stamps.str.zfill(_DIGITS[form]) + "1" * (form == "%G%V")
        form = form.replace("%V", "%V%u")
    stamps = stamps.where(~stamps.isin(["now", "today"]))  # pandas would read the clock for these
    return pd.to_datetime(stamps, format=form, errors="coerce", utc=True).tz_localize(None)


def _past_midnight(clock: pd.Series, ids: np.ndarray) -> pd.Series:
    """Count days in each sequence whose rows are in order but for passing midnight."""
    moves = pd.to_timedelta(clock.groupby(ids).diff()) / DAY
    days = -moves.round().fillna(0)
    signs = pd.DataFrame({"fell": moves < 0, "up": moves + days > 0, "down": moves + days < 0})
    fell, up, down = signs.groupby(ids).transform("any").to_numpy().T
    return clock + DAY * (days * (fell & (up != down))).groupby(ids).cumsum().to_numpy()


def _spelled_dates(cells: Cells, forms: list[str]) -> pd.Index:
    """Read the day and the clock time of each cell apart, since each repeats far more."""
    parts = np.array([[*_CLOCK.split(text, 1), "0:00"][:2] for text in cells.texts], object)
    (day_codes, days), (clock_codes, clocks) = map(pd.factorize, parts.T)
    midnight = "2000-01-01 "
    clock = (_to_dates(midnight + clocks, "mixed") - pd.Timestamp(midnight))[clock_codes]
    if clock.hasnans:
        raise ValueError(f"{cells.cite(clock.isna().argmax())} has no valid time of day")
    if not any(days):
        return clock
    words = pd.Index(days).str.replace(_WEEKDAY_OR_ORDINAL, "", regex=True)
    words = words.str.replace(r"(?i)([a-z]{3})[a-z]*", r"\1", regex=True)
    words = words.str.replace(r"[-/.,\s]+", "/", regex=True).str.strip("/")
    readings = {form: _to_dates(words, form)[day_codes] for form in forms}
    form, *others = sorted(forms, key=lambda form: np.count_nonzero(readings[form].isna()))
    dates = readings[form]
    if dates.hasnans:
        odd = cells.cite(first_misfit(cells.texts, None) or dates.isna().argmax())
        fault = "is no number or date like the rest" if others else f"does not fit {form!r}"
        raise ValueError(f"{odd} {fault}. Correct it, or pass a date_format that fits")
    for other in others:
        if not readings[other].hasnans and (differs := readings[other] != dates).any():
            k = int(differs.argmax())
            raise ValueError(
                f"{cells.cite(k)} is ambiguous: {dates[k]:%d %B %Y} or "
                f"{readings[other][k]:%d %B %Y}? Pass date_format={form!r} or date_format={other!r}"
            )
    return dates + clock
