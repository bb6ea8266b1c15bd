"""The model quality study: Davis and Lovell's Figs. 11 and 12."""

import pandas as pd

from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached

FLOORS = (0.0, 1e-8, 1e-5, 1e-3, 1e-2, 1e-1)

#: Each figure's setting and printed results.
FIGURES = {
    "Fig. 11": (paper.FIG11, paper.FIG11_RESULTS),
    "Fig. 12": (paper.FIG12, paper.FIG12_RESULTS),
}


@cached
def at_every_floor(figure: str, n_trials: int = 1000, rng: int = 0) -> pd.DataFrame:
    """Run one figure's trials, and score every fit at each of ``FLOORS``."""
    return protocol.run(FIGURES[figure][0], n_trials=n_trials, rng=rng, floors=FLOORS)


def study(figure: str, n_trials: int = 1000, rng: int = 0) -> pd.DataFrame:
    """Return the trials of ``"Fig. 11"`` or ``"Fig. 12"`` at the default floor.

    Examples
    --------
    >>> study("Fig. 11", n_trials=3).pivot(index="trial", columns="method", values="quality").shape
    (3, 6)
    """
    frame = at_every_floor(figure, n_trials, rng)
    return frame[frame["floor"] == FIGURES[figure][0].floor]
