"""A matrix with labelled rows and columns."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from hmmlit.plots._common import axes, ticks
from hmmlit.plots.theme import GREY, INK, PALETTE

SHADES = LinearSegmentedColormap.from_list("hmmlit", ["#F1F0F9", "#8F8AC9", PALETTE[0]])
MOST_NUMBERED = 12


def matrix(
    values: ArrayLike,
    rows: Sequence[object] | None = None,
    columns: Sequence[object] | None = None,
    ax: Axes | None = None,
    *,
    fmt: str | None = None,
) -> Axes:
    """Shade a matrix, such as a model's transitions or a table of confusions.

    Up to 12 rows and columns, each cell shows its number; a larger matrix gets a colour bar. Exact
    zeros stay white, so that a model's structure shows. Probabilities are shaded from 0 to 1.

    Parameters
    ----------
    values : array_like of shape (R, C) or (C,)
    rows, columns : sequence, optional
        R and C labels. By default, numbers from 0.
    ax : Axes, optional
    fmt : str, optional
        The numbers' format. By default two decimals, or none for integers.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = hl.examples.diary_model()
    >>> ax = hl.plots.matrix(model.transition, model.states, model.states)
    >>> [text.get_text() for text in ax.texts]
    ['0.80', '0.20', '0.40', '0.60']
    """
    table = np.atleast_2d(np.asarray(values))
    if table.ndim != 2 or not table.size:
        raise ValueError(f"values must be a matrix with some entries, not of shape {table.shape}")
    height, width = table.shape
    rows = range(height) if rows is None else list(rows)
    columns = range(width) if columns is None else list(columns)
    if (len(rows), len(columns)) != table.shape:
        raise ValueError(
            f"{len(rows)} row and {len(columns)} column labels do not fit shape {table.shape}"
        )
    ax = axes(ax, (min(7, 1.4 + 0.55 * width), min(5.5, 0.9 + 0.42 * height)))
    finite = table[np.isfinite(table)]
    low, high = finite.min(initial=0), finite.max(initial=1)
    image = ax.imshow(np.ma.masked_equal(table, 0), cmap=SHADES, vmin=low, vmax=high, aspect="auto")
    ax.set_yticks(*ticks(rows))
    positions, texts = ticks(columns)
    ax.set_xticks(positions, texts, rotation=90 if sum(map(len, texts)) > 36 else 0)
    ax.tick_params(which="both", length=0)
    ax.spines[:].set_visible(False)
    if max(table.shape) > MOST_NUMBERED:
        ax.figure.colorbar(image, ax=ax)
        return ax
    ax.hlines(np.arange(1, height) - 0.5, -0.5, width - 0.5, color="white", lw=2)
    ax.vlines(np.arange(1, width) - 0.5, -0.5, height - 0.5, color="white", lw=2)
    fmt = fmt or (".2f" if table.dtype.kind == "f" else "d")
    for (i, j), value in np.ndenumerate(table):
        colour = GREY if value == 0 else "white" if value > low + 0.55 * (high - low) else INK
        text = format(value.item(), fmt) if value else "0"
        ax.text(j, i, text, color=colour, ha="center", va="center", size=9.5 - width / 5)
    return ax
