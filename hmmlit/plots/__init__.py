"""Figures of models, sequences and fits. Each function draws on an ``ax`` and returns it."""

from hmmlit.plots.interactive import slider
from hmmlit.plots.theme import PALETTE, STYLE, use_theme

__all__ = ["PALETTE", "STYLE", "slider", "use_theme"]
