"""Exact, fast hidden Markov models: the package behind the hmmlit book."""

from importlib import import_module
from typing import TYPE_CHECKING

from hmmlit import emissions, examples, inference, limits, topology
from hmmlit.data.sequences import Sequences
from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.emissions.mixture import GaussianMixture
from hmmlit.emissions.poisson import Poisson
from hmmlit.emissions.prior import Prior, Pseudocounts
from hmmlit.inference import ImpossibleSequenceError
from hmmlit.model import HMM
from hmmlit.training.baum_welch import baum_welch, viterbi_training
from hmmlit.training.ensemble import ensemble_average
from hmmlit.training.path_counting import viterbi_path_counting
from hmmlit.training.random_models import random_model, uniform_model
from hmmlit.training.result import ConvergenceWarning, TrainingResult

if TYPE_CHECKING:
    from hmmlit import chains, datasets, plots, studies, tables, theory
    from hmmlit.fitting import HMMClassifier, compare, fit
    from hmmlit.formats.convert import from_hmmlearn, to_hmmlearn
    from hmmlit.formats.storage import load
    from hmmlit.tables import read_csv
    from hmmlit.training.discriminative import maximum_mutual_information
    from hmmlit.training.supervised import supervised

# Loaded on first use, so that scoring a sequence does not wait for pandas or matplotlib.
_LAZY_MODULES = ("chains", "datasets", "plots", "studies", "tables", "theory")
_LAZY_NAMES = {
    "HMMClassifier": "fitting",
    "compare": "fitting",
    "fit": "fitting",
    "from_hmmlearn": "formats.convert",
    "load": "formats.storage",
    "maximum_mutual_information": "training.discriminative",
    "read_csv": "tables",
    "supervised": "training.supervised",
    "to_hmmlearn": "formats.convert",
}

__all__ = [
    "HMM",
    "Categorical",
    "ConvergenceWarning",
    "Emission",
    "Gaussian",
    "GaussianMixture",
    "HMMClassifier",
    "ImpossibleSequenceError",
    "Poisson",
    "Prior",
    "Pseudocounts",
    "Sequences",
    "TrainingResult",
    "baum_welch",
    "chains",
    "compare",
    "datasets",
    "emissions",
    "ensemble_average",
    "examples",
    "fit",
    "from_hmmlearn",
    "inference",
    "limits",
    "load",
    "maximum_mutual_information",
    "plots",
    "random_model",
    "read_csv",
    "studies",
    "supervised",
    "tables",
    "theory",
    "to_hmmlearn",
    "topology",
    "uniform_model",
    "viterbi_path_counting",
    "viterbi_training",
]


if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return import_module(f"hmmlit.{name}")
        if name in _LAZY_NAMES:
            return getattr(import_module(f"hmmlit.{_LAZY_NAMES[name]}"), name)
        raise AttributeError(f"module 'hmmlit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
