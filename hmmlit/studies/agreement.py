"""How far our runs agree with what Davis and Lovell print from a handful of trials."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from hmmlit.checks import one_of
from hmmlit.studies.intervals import Interval, mean_interval, paired_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Statistic = Literal["mean", "std"]

__all__ = ["NAMES", "beside", "printed_and_ours", "same_order"]

#: The paper's three trainers, as a sentence names them.
NAMES = {"baum-welch": "Baum-Welch", "ensemble": "the ensemble", "path-counting": "path counting"}


def beside(
    frame: pd.DataFrame,
    printed: pd.Series,
    n: int,
    value: str = "quality",
    statistic: Statistic = "mean",
) -> pd.DataFrame:
    """Set printed values beside the central 95% of what ``n`` of our trials would print.

    Parameters
    ----------
    frame : pandas.DataFrame
        A study of one setting, with a row for each ``trial`` and ``method``.
    printed : pandas.Series
        The paper's value of ``statistic`` for each method.
    n : int
        The number of trials behind each printed value.
    value : str
        The column of ``frame`` to compare.
    statistic : {"mean", "std"}

    Returns
    -------
    pandas.DataFrame
        By method: ``paper``; ``ours``, an :class:`Interval` from all the trials; the range from
        ``low`` to ``high`` for ``n`` trials; whether the paper's value is ``inside`` it; and ``n``.

    Examples
    --------
    >>> frame = pd.DataFrame({"trial": range(100), "method": "ensemble", "quality": range(100)})
    >>> beside(frame, pd.Series({"ensemble": 90}), n=5)["inside"].item()
    False
    """
    one_of(statistic, "statistic", Statistic)
    trials = frame.pivot(index="trial", columns="method", values=value)[printed.index]
    # Always the same resamples, so that the result depends on the arguments alone.
    studies = trials.to_numpy()[np.random.default_rng(0).integers(len(trials), size=(20_000, n))]
    values = studies.mean(axis=1) if statistic == "mean" else studies.std(axis=1, ddof=1)
    low, high = np.quantile(values, [0.025, 0.975], axis=0)
    interval = mean_interval if statistic == "mean" else _spread_interval
    table = pd.DataFrame({"paper": printed, "ours": [interval(trials[m]) for m in trials]})
    return table.assign(low=low, high=high, inside=printed.between(low, high), n=n)


def printed_and_ours(
    table: pd.DataFrame, ax: "Axes", baselines: Mapping[str, float] | None = None
) -> "Axes":
    """Draw a row for each method: our value filled, the range as a band, and the paper's hollow.

    The paper's marker sits just above the band, so that neither marker hides the other. The first
    call on a figure puts a legend above its panels.

    Parameters
    ----------
    table : pandas.DataFrame
        From :func:`beside`, with methods that are keys of ``hmmlit.plots.STYLE``.
    ax : matplotlib.axes.Axes
    baselines : dict, optional
        The values of ``"uniform"`` and ``"iid"``, to draw as vertical lines.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> frame = pd.DataFrame({"trial": range(100), "method": "ensemble", "quality": range(100)})
    >>> ax = printed_and_ours(beside(frame, pd.Series({"ensemble": 90}), n=5), Figure().subplots())
    >>> [text.get_text() for text in ax.figure.legends[0].texts]
    ['Ours', "The paper's", '95% of our 5-trial studies']
    """
    from hmmlit.plots.theme import STYLE  # late, so that a worker need not load matplotlib

    filled: dict[str, Any] = {"linestyle": "", "markersize": 7}
    hollow: dict[str, Any] = filled | {"markerfacecolor": "white", "markeredgewidth": 1.4}
    band: dict[str, Any] = {"linewidth": 10, "alpha": 0.25, "solid_capstyle": "butt"}
    for y, (method, row) in enumerate(table.iterrows()):
        colour, marker = STYLE[str(method)]["color"], STYLE[str(method)]["marker"]
        ax.plot([row.low, row.high], [y, y], color=colour, **band)
        ax.plot(row.ours.mean, y, color=colour, marker=marker, **filled)
        ax.plot(row.paper, y - 0.3, color=colour, marker=marker, **hollow)
    ax.plot([], [], "o", color="0.3", label="Ours", markersize=7)
    ax.plot([], [], color="0.3", marker="o", label="The paper's", **hollow)
    ax.plot([], [], color="0.3", label=f"95% of our {table['n'].iloc[0]}-trial studies", **band)
    for method, x in (baselines or {}).items():
        dashes = (1, 1.5) if method == "iid" else (4, 2)
        style: dict[str, Any] = STYLE[method] | {"marker": "", "dashes": dashes}
        ax.axvline(x, **style, linewidth=1.2, zorder=0)
    ax.set_yticks(range(len(table)), [STYLE[method]["label"] for method in table.index])
    ax.set_ylim(len(table) - 0.5, -0.7)
    if not ax.figure.legends:
        ax.figure.legend(loc="outside upper center", ncols=5, columnspacing=1.2, handletextpad=0.5)
    return ax


def same_order(frame: pd.DataFrame, printed: pd.Series, value: str = "quality") -> bool:
    """Say whether every paired difference between trainers is decided, with the printed sign.

    Parameters
    ----------
    frame, printed, value
        As for :func:`beside`. Only the three trainers are compared.

    Returns
    -------
    bool

    Examples
    --------
    >>> frame = pd.DataFrame({"trial": [0, 0, 0, 1, 1, 1], "method": list(NAMES) * 2})
    >>> frame["quality"] = [-9.0, -6.0, -3.0, -8.0, -5.1, -2.2]
    >>> same_order(frame, pd.Series([-90, -55, -48], list(NAMES)))
    True
    """
    return all(
        paired_interval(frame, a, b, value).sign == np.sign(printed[a] - printed[b])
        for a, b in itertools.combinations(NAMES, 2)
    )


def _spread_interval(values: pd.Series) -> Interval:
    """A variance is a mean of squares, so it has a mean's interval, whatever the values' law."""
    squares = (values - values.mean()) ** 2 * len(values) / (len(values) - 1)
    return Interval(*np.sqrt(np.maximum(mean_interval(squares), 0)).tolist())
