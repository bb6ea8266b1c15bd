"""Figures of models, sequences and fits. Each function draws on an ``ax`` and returns it."""

from hmmlit.plots.checks import autocorrelation, durations, history
from hmmlit.plots.graph import state_graph
from hmmlit.plots.heatmap import matrix
from hmmlit.plots.interactive import slider
from hmmlit.plots.lattice import trellis
from hmmlit.plots.theme import PALETTE, STYLE, use_theme
from hmmlit.plots.timeline import sequence

__all__ = [
    "PALETTE",
    "STYLE",
    "autocorrelation",
    "durations",
    "history",
    "matrix",
    "sequence",
    "slider",
    "state_graph",
    "trellis",
    "use_theme",
]
