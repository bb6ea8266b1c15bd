"""The steps of Davis and Lovell's trial: draw a model and data, train, floor, and score.

A chapter puts them together into a trial of its own. The sizes N, M and T come from a `Setting`.

Examples
--------
>>> from hmmlit.studies import paper
>>> rng, setting = np.random.default_rng(0), paper.FIG11
>>> truth, start, train, test = draw(rng, setting)
>>> for method, fit in train_all(start, train, rng, setting).items():
...     model = floored(fit.model, setting.floor, start)
...     print(method, quality(model, test) < quality(truth, test))
baum-welch True
ensemble True
path-counting True
"""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hmmlit.data.sequences import Sequences
from hmmlit.emissions.prior import uniform_rows
from hmmlit.model import HMM
from hmmlit.studies.generators import GENERATORS
from hmmlit.studies.setting import Setting
from hmmlit.topology import resolve
from hmmlit.training.baum_welch import baum_welch as pooled_baum_welch
from hmmlit.training.ensemble import ensemble_average
from hmmlit.training.path_counting import viterbi_path_counting
from hmmlit.training.random_models import random_model
from hmmlit.training.result import ConvergenceWarning, TrainingResult

__all__ = [
    "TRAINERS",
    "Draw",
    "baum_welch",
    "draw",
    "ensemble",
    "floored",
    "path_counting",
    "quality",
    "train_all",
]


class Draw(NamedTuple):
    """What the methods of one trial share, as :func:`draw` returns it.

    Attributes
    ----------
    truth, start : HMM
        The source of the data, and the random model that the trainers start from.
    train, test : Sequences of shape (T,)

    Examples
    --------
    >>> data = draw(np.random.default_rng(0), Setting(3, 4, length=5, n_train=6, n_test=2))
    >>> len(data.train), len(data.test)
    (6, 2)
    """

    truth: HMM
    start: HMM
    train: Sequences
    test: Sequences


Trainer = Callable[[HMM, Sequences, Generator, Setting], TrainingResult]


def baum_welch(
    start: HMM, train: Sequences, rng: Generator, setting: Setting, **options: Any
) -> TrainingResult:
    """Run Rabiner's method, :func:`hmmlit.baum_welch`, with the setting's stopping rule.

    Parameters
    ----------
    start, train, rng, setting
        As for :func:`train_all`. This trainer draws nothing from ``rng``.
    **options
        Keywords of :func:`hmmlit.baum_welch`. They override the setting.

    Returns
    -------
    TrainingResult

    Examples
    --------
    >>> rng, setting = np.random.default_rng(0), Setting(3, 4, length=5, n_train=6)
    >>> _, start, train, _ = draw(rng, setting)
    >>> baum_welch(start, train, rng, setting, max_iter=4, rtol=0).passes
    8
    """
    return pooled_baum_welch(start, train, **setting.stopping | options)


def ensemble(
    start: HMM, train: Sequences, rng: Generator, setting: Setting, **options: Any
) -> TrainingResult:
    """Run :func:`hmmlit.ensemble_average` with the setting's stopping rule and ``unvisited``.

    Parameters
    ----------
    start, train, rng, setting
        As for :func:`train_all`.
    **options
        Keywords of :func:`hmmlit.ensemble_average`. They override the setting.

    Returns
    -------
    TrainingResult

    Examples
    --------
    >>> rng, setting = np.random.default_rng(0), Setting(3, 4, length=5, n_train=6)
    >>> _, start, train, _ = draw(rng, setting)
    >>> ensemble(start, train, rng, setting, align=True).model.emission.probs.shape
    (3, 4)
    """
    choices: dict[str, Any] = setting.stopping | {"unvisited": setting.unvisited}
    return ensemble_average(start, train, rng=rng, **choices | options)


def path_counting(
    start: HMM, train: Sequences, rng: Generator, setting: Setting, **options: Any
) -> TrainingResult:
    """Run :func:`hmmlit.viterbi_path_counting` with the setting's ``count_first_twice``.

    Parameters
    ----------
    start, train, rng, setting
        As for :func:`train_all`.
    **options
        Keywords of :func:`hmmlit.viterbi_path_counting`. They override the setting.

    Returns
    -------
    TrainingResult

    Examples
    --------
    >>> rng, setting = np.random.default_rng(0), Setting(3, 4, length=5, n_train=6)
    >>> _, start, train, _ = draw(rng, setting)
    >>> path_counting(start, train, rng, setting, loops=3).passes
    3
    """
    choices: dict[str, Any] = {"count_first_twice": setting.count_first_twice}
    return viterbi_path_counting(start, train, rng=rng, **choices | options)


#: The paper's three trainers, under the names that ``hmmlit.plots.STYLE`` uses.
TRAINERS: dict[str, Trainer] = {
    "baum-welch": baum_welch,
    "ensemble": ensemble,
    "path-counting": path_counting,
}


def draw(rng: Generator, setting: Setting) -> Draw:
    """Draw a true model, a random start, and training and test sets.

    Parameters
    ----------
    rng : numpy.random.Generator
    setting : Setting

    Returns
    -------
    Draw
        The ``n_train`` training sequences repeat the ``n_distinct`` ones in turn. The ``n_test``
        test sequences are independent of them.

    Examples
    --------
    >>> setting = Setting(n_states=3, n_symbols=4, length=5, n_train=6, n_distinct=2)
    >>> train = draw(np.random.default_rng(0), setting).train
    >>> len(train), train[0].tolist() == train[2].tolist() == train[4].tolist()
    (6, True)
    """
    n_distinct = setting.n_distinct or setting.n_train
    n_test = setting.n_test or setting.n_train
    topology = resolve(setting.topology, setting.n_states)
    generator = setting.generator if callable(setting.generator) else GENERATORS[setting.generator]
    truth = generator(topology, setting.n_symbols, rng)
    sequences, _ = truth.sample(setting.length, n_test + n_distinct, rng)
    train = sequences[n_test + np.arange(setting.n_train) % n_distinct]
    if setting.start_topology is not None:
        topology = resolve(setting.start_topology, setting.n_states)
    return Draw(truth, random_model(topology, setting.n_symbols, rng), train, sequences[:n_test])


def train_all(
    start: HMM,
    train: Sequences,
    rng: Generator,
    setting: Setting,
    trainers: Mapping[str, Trainer] = TRAINERS,
) -> dict[str, TrainingResult]:
    """Run each trainer on the training set. The cap on iterations is part of the stopping rule.

    Parameters
    ----------
    start : HMM
    train : Sequences of shape (T,)
    rng : numpy.random.Generator
        The trainers draw from it in turn.
    setting : Setting
    trainers : dict
        Method names, each with a function of ``(start, train, rng, setting)``.

    Returns
    -------
    dict of TrainingResult
        By method. The models are not yet floored, and reaching the cap gives no warning.

    Examples
    --------
    >>> from functools import partial
    >>> rng, setting = np.random.default_rng(0), Setting(3, 4, length=5, n_train=6)
    >>> _, start, train, _ = draw(rng, setting)
    >>> trainers = TRAINERS | {"smoothed": partial(baum_welch, pseudocount=1)}
    >>> list(train_all(start, train, rng, setting, trainers))
    ['baum-welch', 'ensemble', 'path-counting', 'smoothed']
    """
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {name: fit(start, train, rng, setting) for name, fit in trainers.items()}


def floored(model: HMM, floor: float, start: HMM) -> HMM:
    """Raise each probability that ``start`` allows to at least ``floor``, then renormalise.

    Parameters
    ----------
    model : HMM
        With N states and a categorical emission of shape (N, M).
    floor : float
        At least 0 and below 1.
    start : HMM
        Of the same sizes. Its zeros are the structure, and are not raised.

    Returns
    -------
    HMM

    Examples
    --------
    >>> model = hl.HMM([1], [[1]], hl.Categorical([[1, 0]]))
    >>> floored(model, 0.25, start=hl.HMM([1], [[1]], hl.Categorical([[0.5, 0.5]]))).emission.probs
    array([[0.8, 0.2]])
    """
    if not 0 <= floor < 1:
        raise ValueError(f"floor must be at least 0 and below 1, not {floor}")

    def lift(rows: NDArray[np.float64], allowed: NDArray[np.float64]) -> NDArray[np.float64]:
        return uniform_rows(np.maximum(rows, floor * (allowed > 0)))

    return model.replace(
        initial=lift(model.initial, start.initial),
        transition=lift(model.transition, start.transition),
        emission=model.emission.replace(probs=lift(model.emission.probs, start.emission.probs)),
    )


def quality(model: HMM, test: Sequences) -> float:
    """Return the paper's model quality: the log-probability of the whole test set.

    Parameters
    ----------
    model : HMM
    test : Sequences of shape (T,)

    Returns
    -------
    float
        In nats. It is ``-inf`` if the model rules out any of the sequences.

    Examples
    --------
    >>> coin = hl.HMM([1], [[1]], hl.Categorical([[0.5, 0.5]]))
    >>> round(quality(coin, hl.Sequences([[0, 1], [1, 1]])), 2)  # 4 log(1/2)
    -2.77
    """
    return float(model.log_likelihood(test).sum())
