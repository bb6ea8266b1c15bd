"""Section 5.1's recognition trial on public data, and what is left of it when order is removed."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

import hmmlit as hl
from hmmlit import datasets
from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.intervals import Interval, t_interval
from hmmlit.studies.runner import run_trials

#: The size of each data set's alphabet, and the most sequences that a split takes from a class.
DATA = {"libras": (18, 24), "splice": (4, 150)}

#: Test sequences for each training sequence: the paper has 10 and 20 a gesture.
TEST_RATIO = 0.5


@functools.cache
def load(dataset: str) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """Return symbols of shape (K, T), as numbers with NaN where missing, and K labels."""
    if dataset not in DATA:
        raise ValueError(f"dataset must be one of {list(DATA)}, not {dataset!r}")
    if dataset == "libras":
        positions, labels = datasets.libras()
        values = datasets.directions(positions, n_directions=18, n_frames=25).values
    else:
        bases, labels = datasets.splice()
        values = pd.Series(bases.values).map({"A": 0, "C": 1, "G": 2, "T": 3}).to_numpy(float)
    return values.reshape(len(labels), -1), labels


def split(labels: NDArray[Any], per_class: int, rng: Generator) -> tuple[list[Any], list[Any]]:
    """Return the training rows and the test rows of each class, at random and two to one."""
    rows = [rng.permutation(np.flatnonzero(labels == c))[:per_class] for c in np.unique(labels)]
    cuts = [round(len(members) / (1 + TEST_RATIO)) for members in rows]
    pairs = list(zip(rows, cuts, strict=True))
    return [members[:cut] for members, cut in pairs], [members[cut:] for members, cut in pairs]


def trial(
    rng: Generator,
    dataset: str,
    trainers: dict[str, protocol.Trainer] = protocol.TRAINERS,
    conditions: tuple[str, ...] = ("recorded", "shuffled"),
    **changes: Any,
) -> list[dict[str, Any]]:
    """Classify one random split, with Fig. 10's six-state left-right models unless changed.

    Returns
    -------
    list of dict
        ``condition``, ``method``, ``label`` and ``predicted`` for each test sequence. The
        conditions are ``"recorded"``; ``"shuffled"``, with the frames of every sequence in random
        order before training; and ``"flat A"``, the recorded fits with uniform transitions.
    """
    (symbols, labels), (n_symbols, per_class) = load(dataset), DATA[dataset]
    setting = paper.FIG11.replace(n_symbols=n_symbols, length=symbols.shape[1], **changes)
    train_rows, test_rows = split(labels, per_class, rng)
    tested, rows = np.concatenate(test_rows), []
    for condition in conditions:
        data = rng.permuted(symbols, axis=1) if condition == "shuffled" else symbols
        test = _sequences(data[tested])
        scores: dict[tuple[str, str], list[NDArray[np.float64]]] = {}
        for members in train_rows:
            for key, model in _models(_sequences(data[members]), rng, setting, trainers, condition):
                scores.setdefault(key, []).append(model.log_likelihood(test))
        for (name, method), by_class in scores.items():
            # Rounded, so that a tie goes to the first class on every CPU.
            predicted = np.unique(labels)[np.round(by_class, 9).argmax(axis=0)]
            rows += [
                {"condition": name, "method": method, "label": label, "predicted": guess}
                for label, guess in zip(labels[tested], predicted, strict=True)
            ]
    return rows


@cached
def study(dataset: str, n_splits: int = 20, rng: int = 0) -> pd.DataFrame:
    """Repeat :func:`trial` on ``"libras"`` or ``"splice"``."""
    return run_trials(trial, [{"dataset": dataset}], n_splits, rng)


def accuracies(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the percentage correct in each split, with a column per (condition, method)."""
    frame = frame.assign(correct=100.0 * (frame["label"] == frame["predicted"]))
    return frame.pivot_table("correct", "trial", ["condition", "method"])


def split_interval(values: pd.Series) -> Interval:
    """Return the mean over splits, with an interval widened because the splits share data.

    The variance of the mean is taken as ``1 / n + TEST_RATIO`` times that of one split, so the
    interval does not shrink to nothing however often the same data is dealt again.

    Examples
    --------
    >>> f"{split_interval(pd.Series([70, 80] * 500)):.0f}"
    '75 [68, 82]'
    """
    n = len(values)
    return t_interval(values.mean(), values.std() * np.sqrt(1 / n + TEST_RATIO), n)


def _sequences(symbols: NDArray[np.float64]) -> hl.Sequences:
    return hl.Sequences(symbols.ravel(), np.full(len(symbols), symbols.shape[1]))


def _models(
    train: hl.Sequences,
    rng: Generator,
    setting: protocol.Setting,
    trainers: dict[str, protocol.Trainer],
    condition: str,
) -> Iterator[tuple[tuple[str, str], hl.HMM]]:
    """Yield one class's models, each under its (condition, method)."""
    topology = hl.topology.resolve(setting.topology, setting.n_states)
    start = hl.random_model(topology, setting.n_symbols, rng)
    flat = hl.uniform_model(topology, setting.n_symbols).transition
    for method, result in protocol.train_all(start, train, rng, setting, trainers).items():
        model = protocol.floored(result.model, setting.floor, start)
        yield (condition, method), model
        if condition == "recorded":
            yield ("flat A", method), model.replace(transition=flat)
    yield (condition, "iid"), _counted(train, 1, setting.n_symbols)
    yield (condition, "positions"), _counted(train, setting.length, setting.n_symbols)


def _counted(train: hl.Sequences, n_states: int, n_symbols: int) -> hl.HMM:
    """Count symbols, plus one, along a chain that advances at every step until its last state."""
    advance = np.eye(n_states)[np.minimum(np.arange(n_states) + 1, n_states - 1)]
    probs = np.full((n_states, n_symbols), 1 / n_symbols)
    start = hl.HMM(np.eye(n_states)[0], advance, hl.Categorical(probs))
    return hl.baum_welch(start, train, max_iter=1, tol=0, pseudocount=1).model
