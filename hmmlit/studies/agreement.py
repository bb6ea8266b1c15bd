"""How far our runs agree with what Davis and Lovell print from a handful of trials."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hmmlit.studies.intervals import Interval, mean_interval, paired_interval

NAMES = {"baum-welch": "Baum-Welch", "ensemble": "the ensemble", "path-counting": "path counting"}


def beside(
    frame: pd.DataFrame, printed: pd.Series, n: int, value: str = "quality", statistic: str = "mean"
) -> pd.DataFrame:
    """Set printed values beside the central 95% of what ``n`` of our trials would print.

    Parameters
    ----------
    frame : pandas.DataFrame
        A study of one setting.
    printed : pandas.Series
        The paper's value of ``statistic``, ``"mean"`` or ``"std"``, for each method.
    n : int
        The number of trials behind each printed value.
    value : str
        The column of ``frame`` to compare.

    Returns
    -------
    pandas.DataFrame
        By method: ``paper``; ``ours``, an :class:`Interval` from all the trials; the range from
        ``low`` to ``high`` for ``n`` trials; and whether the paper's value is ``inside`` it.

    Examples
    --------
    >>> frame = pd.DataFrame({"trial": range(100), "method": "ensemble", "quality": range(100)})
    >>> beside(frame, pd.Series({"ensemble": 90}), n=5)["inside"].item()
    False
    """
    trials = frame.pivot(index="trial", columns="method", values=value)[printed.index]
    # Always the same resamples, so that the result depends on the arguments alone.
    studies = trials.to_numpy()[np.random.default_rng(0).integers(len(trials), size=(20_000, n))]
    values = studies.mean(axis=1) if statistic == "mean" else studies.std(axis=1, ddof=1)
    low, high = np.quantile(values, [0.025, 0.975], axis=0)
    interval = mean_interval if statistic == "mean" else _spread_interval
    table = pd.DataFrame({"paper": printed, "ours": [interval(trials[m]) for m in trials]})
    return table.assign(low=low, high=high, inside=printed.between(low, high))


def formatted(table: pd.DataFrame, spec: str) -> pd.DataFrame:
    """Write out a table from :func:`beside` for a reader, with numbers in the format ``spec``."""
    columns = {
        "Paper": table["paper"].map(lambda x: format(x, spec)),
        "Ours": table["ours"].map(lambda x: format(x, spec)),
        "Plausible range": [f"{row.low:{spec}} to {row.high:{spec}}" for row in table.itertuples()],
        "In range": table["inside"].map({True: "yes", False: "no"}),
    }
    # No-break spaces keep each pair of limits on one line.
    tidy = {"-": "−", ", ": ",\u00a0", " to ": "\u00a0to\u00a0"}
    return pd.DataFrame(columns).replace(tidy, regex=True)


def same_order(frame: pd.DataFrame, printed: pd.Series, value: str = "quality") -> bool:
    """Whether every paired difference between trainers is decided, and has the printed sign."""
    return all(
        paired_interval(frame, a, b, value).sign == np.sign(printed[a] - printed[b])
        for a, b in itertools.combinations(NAMES, 2)
    )


def listed(values: Mapping[str, Any] | pd.Series, spec: str) -> str:
    """Write out one value for each of the paper's trainers, for the sentence of a verdict."""
    numbers = (format(values[method], spec).replace("-", "−") for method in NAMES)
    words = [f"{number} for {name}" for number, name in zip(numbers, NAMES.values(), strict=True)]
    return "{}, {} and {}".format(*words)


def _spread_interval(values: pd.Series) -> Interval:
    """A variance is a mean of squares, so it has a mean's interval, whatever the values' law."""
    squares = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
    return Interval(*np.sqrt(np.maximum(mean_interval(squares), 0)).tolist())
