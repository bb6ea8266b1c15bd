"""What path counting owes to its seed counts, and what to the rest of the algorithm."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hmmlit as hl
from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.generators import GENERATORS
from hmmlit.studies.paper import FIG2, FIG11

PSEUDOCOUNTS = (0.001, 0.01, 0.03, 0.1, 0.3, 1, 2, 5, 15, 50)

#: The four corners of the paper's grid over states and distinct sequences, then of its other grid.
CORNERS = [
    {"n_states": 5, "n_distinct": 4, "n_symbols": 6, "length": 5} | corner
    for corner in protocol.grid(n_states=(3, 12), n_distinct=(1, 8))
    + protocol.grid(n_symbols=(3, 12), length=(4, 15))
]

_EACH_GENERATOR = protocol.grid(generator=GENERATORS)


def _viterbi_training(
    start: hl.HMM, train: hl.Sequences, rng: Any, setting: protocol.Setting, **options: Any
) -> hl.TrainingResult:
    return hl.viterbi_training(start, train, **setting.stopping | options)


@cached
def pseudocounts(n_trials: int = 200, rng: int = 0) -> pd.DataFrame:
    """Run Fig. 11's trial with each of ``PSEUDOCOUNTS``, for Baum-Welch and as ``initial_val``.

    Returns :func:`~hmmlit.studies.protocol.run`'s table for each generator, with a column
    ``pseudocount``. That is NaN for the ensemble and the baselines, which do not depend on it.

    Examples
    --------
    >>> int(pseudocounts(n_trials=1).groupby("method").size()["path-counting"])
    30
    """
    trainers: dict[str, protocol.Trainer] = {"ensemble": protocol.ensemble}
    for c in PSEUDOCOUNTS:
        trainers[f"baum-welch {c}"] = partial(protocol.baum_welch, pseudocount=c)
        trainers[f"path-counting {c}"] = partial(protocol.path_counting, initial_val=c)
    table = protocol.run(FIG11, _EACH_GENERATOR, n_trials=n_trials, rng=rng, trainers=trainers)
    names = table["method"].str.split(expand=True)
    return table.assign(method=names[0], pseudocount=names[1].astype(float))


@cached
def corners(n_trials: int = 40, rng: int = 0) -> pd.DataFrame:
    """Run path counting, and Baum-Welch with and without its pseudocount, at each of ``CORNERS``.

    Each corner is tried with every generator, on triangular and on banded models.

    Examples
    --------
    >>> corners(n_trials=1)["method"].unique().tolist()[:3]
    ['path-counting', 'baum-welch', 'baum-welch 5']
    """
    trainers: dict[str, protocol.Trainer] = {
        "path-counting": protocol.path_counting,
        "baum-welch": protocol.baum_welch,
        "baum-welch 5": partial(protocol.baum_welch, pseudocount=5),
    }
    worlds = protocol.grid(generator=GENERATORS, topology=("left-right", "banded"))
    changes = [world | corner for world in worlds for corner in CORNERS]
    return protocol.run(FIG2, changes, n_trials=n_trials, rng=rng, trainers=trainers)


@cached
def parts(n_trials: int = 200, rng: int = 0) -> pd.DataFrame:
    """Run Fig. 11's trial with one part of path counting switched off at a time.

    Plain Viterbi training and Baum-Welch are run too, with and without a pseudocount of 5.
    Soft counting is not compiled, so it gets only the first eighth of the trials.

    Examples
    --------
    >>> parts(n_trials=1)["method"].unique().tolist()[:4]
    ['path-counting', 'no seeds', 'no noise', 'no turns']
    """
    trainers: dict[str, protocol.Trainer] = {
        "path-counting": protocol.path_counting,
        "no seeds": partial(protocol.path_counting, initial_val=1e-6),
        "no noise": partial(protocol.path_counting, recurrent_frac=np.inf),
        "no turns": partial(protocol.path_counting, sequential=False),
        "viterbi": _viterbi_training,
        "viterbi 5": partial(_viterbi_training, pseudocount=5),
        "baum-welch": protocol.baum_welch,
        "baum-welch 5": partial(protocol.baum_welch, pseudocount=5),
    }
    run = partial(protocol.run, FIG11, _EACH_GENERATOR, rng=rng)
    soft = run(
        n_trials=max(n_trials // 8, 1),
        trainers={"soft": partial(protocol.path_counting, hard=False)},
    )
    tables = [run(n_trials=n_trials, trainers=trainers), soft[soft["method"] == "soft"]]
    return pd.concat(tables, ignore_index=True)
