"""The maps of which trainer wins where: Davis and Lovell's Figs. 4, 5 and 6."""

import numpy as np
import pandas as pd

from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.intervals import Interval, paired

#: Each grid's fixed setting and its cells.
GRIDS = {"Fig. 2": (paper.FIG2, paper.FIG2_GRID), "Fig. 3": (paper.FIG3, paper.FIG3_GRID)}

#: The paper's panels: the grid, and the two methods whose difference is drawn.
PANELS = {
    "a": ("Fig. 2", "ensemble", "baum-welch"),
    "b": ("Fig. 3", "ensemble", "baum-welch"),
    "c": ("Fig. 2", "path-counting", "ensemble"),
    "d": ("Fig. 2", "path-counting", "baum-welch"),
    "e": ("Fig. 3", "path-counting", "ensemble"),
    "f": ("Fig. 3", "path-counting", "baum-welch"),
}


@cached
def study(grid: str, n_trials: int = 200, rng: int = 0) -> pd.DataFrame:
    """Run the trials of every cell of the grid that ``"Fig. 2"`` or ``"Fig. 3"`` lists."""
    setting, cells = GRIDS[grid]
    return protocol.run(setting, cells, n_trials=n_trials, rng=rng)


@cached
def panel(letter: str, **options: int) -> pd.DataFrame:
    """Return one panel: the paired per-symbol difference, with its interval, indexed by cell.

    ``options`` go to :func:`study`.
    """
    grid, a, b = PANELS[letter]
    axes = list(GRIDS[grid][1][0])
    return paired(study(grid, **options), a, b, "per_symbol", by=axes)


def slope(cells: pd.DataFrame, axis: str) -> Interval:
    """Return the least-squares slope of a panel's means along one axis of its full grid.

    The slope is a weighted sum of independent cell means, so the half-widths of their intervals
    combine in quadrature. That holds whether or not the trend is a straight line.
    """
    x = cells.index.get_level_values(axis).to_numpy()
    weights = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
    mean = float(weights @ cells["mean"])
    margin = float(np.linalg.norm(weights * (cells["high"] - cells["mean"])))
    return Interval(mean, mean - margin, mean + margin)
