"""From time stamps to steps: an HMM takes one step from each observation to the next."""

from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from hmmlit.tables.cells import place

#: A string is a pandas frequency, or "ignore".
Step = float | str | timedelta | np.timedelta64 | pd.offsets.BaseOffset | None

#: Intervals this close count as equal: months, daylight saving and rounded stamps all are.
TOLERANCE = 0.1


def count_steps(times: pd.Series, starts: np.ndarray, step: Step) -> np.ndarray:
    """Return the number of steps from the row before to each row: over 1 across a gap.

    ``times`` is sorted within each sequence, and ``starts`` marks each sequence's first row.
    """
    later = np.flatnonzero(~starts)
    steps = np.ones(len(times))
    intervals = pd.Index(times.array[later] - times.array[later - 1])

    def pair(k: int | np.integer) -> str:
        i = later[k]
        return (
            f"{times.iloc[i - 1]} (row {times.index[i - 1]}) and {times.iloc[i]} "
            f"({place(times, i)})"
        )

    if not len(later):
        return steps
    shortest, longest = intervals.min(), intervals.max()
    if not shortest:
        raise ValueError(
            f"a time is repeated within one sequence: {pair(intervals.argmin())}. Keep one row "
            "for each time, or name the column that tells the sequences apart in sequence="
        )
    if step is None and (longest - shortest) / longest >= TOLERANCE:
        raise ValueError(
            f"time steps are uneven: {pair(intervals.argmax())} are {longest} apart, and others "
            f"{shortest}. Pass step={_spell(shortest)} to fill the gaps with missing "
            "observations, or step='ignore' to use only the order of the rows"
        )
    if step is None or step == "ignore":
        return steps
    exact = _in_steps(times, later, intervals, step)
    steps[later] = np.rint(exact)
    if (off := (abs(exact - steps[later]) >= TOLERANCE) | (steps[later] < 1)).any():
        raise ValueError(
            f"{pair(off.argmax())} are not a whole number of steps of {step!r} apart. "
            "Pass a smaller step, round the times, or pass step='ignore'"
        )
    return steps


def _in_steps(times: pd.Series, later: np.ndarray, intervals: Any, step: Any) -> np.ndarray:
    """Measure the intervals in units of ``step``."""
    if times.dtype.kind not in "mM":
        if not isinstance(step, Real) or not float(step) > 0:
            raise ValueError(
                f"step must be a number above 0 for column {times.name!r}, not {step!r}"
            )
        return np.asarray(intervals / step, float)
    try:
        size = to_offset(pd.Timedelta(step) if isinstance(step, np.timedelta64) else step)
    except (ValueError, TypeError):
        size = pd.offsets.Day(0)
    is_fixed = isinstance(size, pd.offsets.Tick | pd.offsets.Day)
    if size.n < 1 or not (is_fixed or times.dtype.kind == "M"):
        raise ValueError(
            f"step must be a frequency such as '1D' or '15min' for {times.name!r}, not {step!r}"
        )
    if is_fixed:
        return np.asarray(intervals / pd.Timedelta(size.nanos), float)
    # Months and working days have no fixed length, so count the boundaries that are crossed.
    boundaries = pd.date_range(times.min().normalize(), times.max(), freq=size.base)
    period = boundaries.searchsorted(times, side="right")
    return (period[later] - period[later - 1]) / size.n


def _spell(interval: float | pd.Timedelta) -> str:
    """Write an interval as the ``step`` argument that means it."""
    if not isinstance(interval, pd.Timedelta):
        return f"{interval:.10g}"
    days, rest = divmod(interval, pd.Timedelta(days=1))
    if rest:
        return repr(to_offset(interval).freqstr)
    calendar = {"MS": range(28, 32), "QS": range(89, 93), "YS": range(365, 367)}
    return repr(next((name for name, span in calendar.items() if days in span), f"{days}D"))
