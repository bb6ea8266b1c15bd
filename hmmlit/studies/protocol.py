"""Davis and Lovell's train-and-test trial: draw a model and data, train, score on unseen data."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

import hmmlit as hl
from hmmlit.emissions.prior import uniform_rows
from hmmlit.studies.generators import GENERATORS
from hmmlit.studies.runner import run_trials
from hmmlit.studies.setting import Setting, grid

__all__ = ["TRAINERS", "Draw", "Setting", "draw", "floored", "grid", "quality", "run", "trial"]


class Draw(NamedTuple):
    """What the methods of one trial share."""

    truth: hl.HMM
    start: hl.HMM
    train: hl.Sequences
    test: hl.Sequences


Trainer = Callable[[hl.HMM, hl.Sequences, Generator, Setting], hl.TrainingResult]
Measure = Callable[[hl.HMM, Draw], Mapping[str, Any]]


def baum_welch(
    start: hl.HMM, train: hl.Sequences, rng: Generator, setting: Setting, **options: Any
) -> hl.TrainingResult:
    """Rabiner's method under the setting's choices, which ``options`` override."""
    return hl.baum_welch(start, train, **setting.stopping | options)


def ensemble(
    start: hl.HMM, train: hl.Sequences, rng: Generator, setting: Setting, **options: Any
) -> hl.TrainingResult:
    """Ensemble averaging under the setting's choices, which ``options`` override."""
    choices: dict[str, Any] = setting.stopping | {"unvisited": setting.unvisited}
    return hl.ensemble_average(start, train, rng=rng, **choices | options)


def path_counting(
    start: hl.HMM, train: hl.Sequences, rng: Generator, setting: Setting, **options: Any
) -> hl.TrainingResult:
    """Viterbi Path Counting under the setting's choices, which ``options`` override."""
    choices: dict[str, Any] = {"count_first_twice": setting.count_first_twice}
    return hl.viterbi_path_counting(start, train, rng=rng, **choices | options)


TRAINERS: dict[str, Trainer] = {
    "baum-welch": baum_welch,
    "ensemble": ensemble,
    "path-counting": path_counting,
}


def draw(rng: Generator, setting: Setting) -> Draw:
    """Draw a true model, a random start, and training and test sets.

    Examples
    --------
    >>> setting = Setting(n_states=3, n_symbols=4, length=5, n_train=6, n_distinct=2)
    >>> train = draw(np.random.default_rng(0), setting).train
    >>> len(train), train[0].tolist() == train[2].tolist() == train[4].tolist()
    (6, True)
    """
    n_distinct = setting.n_distinct or setting.n_train
    n_test = setting.n_test or setting.n_train
    topology = hl.topology.resolve(setting.topology, setting.n_states)
    generator = setting.generator if callable(setting.generator) else GENERATORS[setting.generator]
    truth = generator(topology, setting.n_symbols, rng)
    sequences, _ = truth.sample(setting.length, n_test + n_distinct, rng)
    train = sequences[n_test + np.arange(setting.n_train) % n_distinct]
    if setting.start_topology is not None:
        topology = hl.topology.resolve(setting.start_topology, setting.n_states)
    return Draw(truth, hl.random_model(topology, setting.n_symbols, rng), train, sequences[:n_test])


def train_all(
    start: hl.HMM,
    train: hl.Sequences,
    rng: Generator,
    setting: Setting,
    trainers: Mapping[str, Trainer] = TRAINERS,
) -> dict[str, hl.TrainingResult]:
    """Run each trainer on the training set. The cap on iterations is part of the stopping rule."""
    with warnings.catch_warnings(action="ignore", category=hl.ConvergenceWarning):
        return {name: fit(start, train, rng, setting) for name, fit in trainers.items()}


def floored(model: hl.HMM, floor: float, start: hl.HMM) -> hl.HMM:
    """Raise each probability that ``start`` allows to at least ``floor``, then renormalise.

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


def quality(model: hl.HMM, test: hl.Sequences) -> float:
    """Return the paper's model quality: the log-probability of the whole test set."""
    return float(model.log_likelihood(test).sum())


def trial(
    rng: Generator,
    setting: Setting,
    trainers: Mapping[str, Trainer] = TRAINERS,
    floors: Sequence[float] | None = None,
    measure: Measure | None = None,
    **changes: Any,
) -> list[dict[str, Any]]:
    """Train every method on one training set and score it on one test set.

    Parameters
    ----------
    rng : numpy.random.Generator
    setting : Setting
        With ``changes`` applied to its fields.
    trainers : dict
        Method names, each with a function ``(start, train, rng, setting) -> result``.
    floors : list of float, optional
        Score each fit at all of these floors, in place of the setting's.
    measure : callable, optional
        ``measure(model, draw)`` gives more columns, for the truth and for each floored fit.

    Returns
    -------
    list of dict
        ``method``, ``floor``, ``quality``, ``per_symbol`` and the trainers' ``passes``, for each
        floor and method. Three methods are added, and no floor touches them: ``"truth"``,
        ``"uniform"`` guessing, and ``"iid"``, the training set's symbol counts plus one.

    Examples
    --------
    >>> rows = trial(np.random.default_rng(0), Setting(6, 4, length=5, n_train=10))
    >>> {row["method"]: round(row["quality"], 1) for row in rows}["uniform"]
    -69.3
    """
    setting = setting.replace(**changes)
    data = draw(rng, setting)
    results = train_all(data.start, data.train, rng, setting, trainers)

    def scores(model: hl.HMM) -> dict[str, Any]:
        return {"quality": quality(model, data.test), **(measure(model, data) if measure else {})}

    references = {"truth": scores(data.truth)} | _baselines(data, setting.n_symbols)
    rows = []
    for floor in [setting.floor] if floors is None else floors:
        fits = {
            name: scores(floored(result.model, floor, data.start)) | {"passes": result.passes}
            for name, result in results.items()
        }
        for method, row in (fits | references).items():
            per_symbol = row["quality"] / len(data.test.values)
            rows.append({"method": method, "floor": floor, "per_symbol": per_symbol} | row)
    return rows


def run(
    setting: Setting,
    changes: Sequence[Mapping[str, Any]] = ({},),
    *,
    n_trials: int,
    rng: int | Generator | None = None,
    paired: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Repeat :func:`trial`, which takes ``options``, for each set of changes to ``setting``.

    Methods always share their data. With ``paired``, the settings share their seeds too.

    Examples
    --------
    >>> table = run(Setting(3, 4, 5, 6), grid(n_distinct=[1, 6]), n_trials=2, rng=0)
    >>> len(table), table.columns[:3].tolist()
    (24, ['n_distinct', 'trial', 'method'])
    """
    one = partial(trial, setting=setting, **options)
    return run_trials(one, changes, n_trials, rng, paired=paired)


def _baselines(data: Draw, n_symbols: int) -> dict[str, dict[str, Any]]:
    counts = np.bincount(data.train.values, minlength=n_symbols) + 1
    return {
        "uniform": {"quality": float(-len(data.test.values) * np.log(n_symbols))},
        "iid": {"quality": float(np.log(counts / counts.sum())[data.test.values].sum())},
    }
