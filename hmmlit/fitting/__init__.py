"""The front door: fit a model, compare models, classify sequences.

Each name is loaded on first use, so that `fit` brings in neither pandas nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hmmlit.fitting.classifier import HMMClassifier
    from hmmlit.fitting.comparison import Comparison, compare
    from hmmlit.fitting.front_door import fit
    from hmmlit.fitting.summary import Fit

__all__ = ["Comparison", "Fit", "HMMClassifier", "compare", "fit"]

_MODULES = {
    "Comparison": "comparison",
    "Fit": "summary",
    "HMMClassifier": "classifier",
    "compare": "comparison",
    "fit": "front_door",
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
