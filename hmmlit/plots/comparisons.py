"""Figures that compare methods: with a paper's printed values, and with each other on a grid."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm, LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter

from hmmlit.plots.theme import INK, STYLE


def printed_and_ours(table: pd.DataFrame, ax: Axes) -> Axes:
    """Draw a row for each method: our value filled, the paper's hollow, and a range as a band.

    ``table`` is indexed by method, as ``hmmlit.studies.agreement.beside`` returns it.
    """
    for y, (method, row) in enumerate(table.iterrows()):
        style = {key: STYLE[str(method)][key] for key in ("color", "marker")}
        ax.hlines(y, row.low, row.high, color=style["color"], linewidth=11, alpha=0.22)
        ax.plot(row.ours.mean, y, **style, markersize=7)
        ax.plot(row.paper, y - 0.28, **style, markersize=7, mfc="white", mew=1.4)
    ax.set_yticks(range(len(table)), [STYLE[method]["label"] for method in table.index])
    ax.set_ylim(len(table) - 0.5, -0.7)
    return ax


def difference_map(cells: pd.DataFrame, first: str, second: str, ax: Axes, limit: float) -> Axes:
    """Draw one method minus another over a grid, white at zero and in the winner's colour.

    A dot marks each undecided cell, and a line separates cells whose means differ in sign.

    Parameters
    ----------
    cells : pandas.DataFrame
        ``mean`` and ``sign``, indexed by the vertical and the horizontal axis in whole steps, as
        ``hmmlit.studies.intervals.paired`` returns them.
    first, second : str
        The methods, as keys of ``STYLE``.
    ax : matplotlib.axes.Axes
    limit : float
        The difference that gets full colour. The scale is linear near zero, then logarithmic.
    """
    means = cells["mean"].unstack()
    x, y, ahead = means.columns.to_numpy(), means.index.to_numpy(), means.to_numpy() > 0
    colours = [STYLE[second]["color"], "white", STYLE[first]["color"]]
    cmap = LinearSegmentedColormap.from_list("difference", colours, N=255)
    mesh = ax.pcolormesh(x, y, means, cmap=cmap, norm=AsinhNorm(limit / 30, -limit, limit))
    ticks = limit * np.array([-1, -0.25, -0.05, 0, 0.05, 0.25, 1])
    labels = FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−"))
    ax.figure.colorbar(mesh, ax=ax, ticks=ticks, format=labels, pad=0.02).minorticks_off()

    rows, columns = np.nonzero(cells["sign"].unstack().to_numpy() == 0)
    ax.plot(x[columns], y[rows], ".", color=INK, markersize=4)
    rows, columns = np.nonzero(np.diff(ahead, axis=1))
    ax.vlines(x[columns] + 0.5, y[rows] - 0.5, y[rows] + 0.5, color=INK, linewidth=1.4)
    rows, columns = np.nonzero(np.diff(ahead, axis=0))
    ax.hlines(y[rows] + 0.5, x[columns] - 0.5, x[columns] + 0.5, color=INK, linewidth=1.4)
    ax.set(xticks=x, yticks=y)
    return ax
