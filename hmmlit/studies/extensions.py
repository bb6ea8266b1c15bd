"""Variants that Davis and Lovell leave for later: aligned, weighted and Gaussian ensembles."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.generators import calibrated
from hmmlit.studies.paper import FIG11
from hmmlit.studies.runner import run_trials

ERGODIC = protocol.Setting(n_states=3, n_symbols=4, length=5, n_train=10, topology="ergodic")
WEIGHTS = ("length", "likelihood", "occupancy")
UNEQUAL_LENGTHS = (2, 2, 3, 3, 5, 5, 10, 10, 20, 40)
GAUSSIAN_LENGTH = 15


@cached
def alignment(n_trials: int = 50, rng: int = 0) -> pd.DataFrame:
    """Average ergodic members with and without aligning them, on sequences of growing length.

    Returns :func:`~hmmlit.studies.protocol.run`'s table for the methods ``"baum-welch"``,
    ``"ensemble"``, ``"aligned"`` and ``"shared start"``.

    Examples
    --------
    >>> alignment(n_trials=1)["length"].unique().tolist()
    [5, 15, 50, 150]
    """
    trainers: dict[str, protocol.Trainer] = {
        "baum-welch": protocol.baum_welch,
        "ensemble": protocol.ensemble,
        "aligned": partial(protocol.ensemble, align=True),
        "shared start": partial(protocol.ensemble, shared_start=True),
    }
    lengths = protocol.grid(length=(5, 15, 50, 150))
    return protocol.run(ERGODIC, lengths, n_trials=n_trials, rng=rng, trainers=trainers)


@cached
def weights(n_trials: int = 150, rng: int = 0) -> pd.DataFrame:
    """Average the same members with equal weights, and with each of ``WEIGHTS``.

    The ``design`` is Fig. 11's, or that with 100 distinct sequences, or with 10 distinct sequences
    of ``UNEQUAL_LENGTHS``. The last two get a third of the trials.

    Returns
    -------
    pandas.DataFrame
        ``design``, ``trial``, ``method`` and the test set's log-probability ``per_symbol``.

    Examples
    --------
    >>> weights(n_trials=1)["method"].unique().tolist()
    ['equal', 'length', 'likelihood', 'occupancy']
    """
    fewer = max(n_trials // 3, 1)
    sizes = {"Fig. 11": n_trials, "100 sequences": fewer, "unequal lengths": fewer}
    tables = [run_trials(_weights_trial, [{"design": d}], n, rng) for d, n in sizes.items()]
    return pd.concat(tables, ignore_index=True)


def _weights_trial(rng: Generator, design: str) -> list[dict[str, Any]]:
    setting = FIG11.replace(n_train=100, n_distinct=None) if design == "100 sequences" else FIG11
    truth, start, train, test = protocol.draw(rng, setting)
    if design == "unequal lengths":
        train, test = (truth.sample(np.array(UNEQUAL_LENGTHS), rng=rng)[0] for _ in range(2))
    seed = rng.integers(2**63)
    rows = []
    for scheme in (None, *WEIGHTS):
        name = scheme or "equal"
        trainer = {name: partial(protocol.ensemble, weights=scheme)}
        result = protocol.train_all(start, train, np.random.default_rng(seed), setting, trainer)
        quality = protocol.quality(protocol.floored(result[name].model, setting.floor, start), test)
        rows.append({"method": name, "per_symbol": quality / len(test.values)})
    return rows


@cached
def gaussian(n_trials: int = 60, rng: int = 0) -> pd.DataFrame:
    """Run the trainers on 2 and on 20 sequences from left-right models with Gaussian emissions.

    The three states have the calibrated generator's transitions, unit variances, and means drawn
    from N(0, 9). Baum-Welch starts, as path counting does, with every state fitted to all the data.

    Returns
    -------
    pandas.DataFrame
        ``n_train``, ``trial``, ``method`` and the ``loss``: nats a step behind the true model on
        unseen data. A number after a trainer's name is its pseudocount, and ``"iid"`` is the start.

    Examples
    --------
    >>> gaussian(n_trials=1)["method"].unique().tolist()[:3]
    ['baum-welch', 'ensemble', 'path-counting']
    """
    return run_trials(_gaussian_trial, protocol.grid(n_train=(2, 20)), n_trials, rng)


def _gaussian_trial(rng: Generator, n_train: int) -> list[dict[str, Any]]:
    topology, ones = hl.topology.left_right(3), np.ones((3, 1))
    emission = hl.Gaussian(rng.normal(0, 3, (3, 1)), ones)
    truth = calibrated(topology, 1, rng).replace(emission=emission)
    train, test = (truth.sample(GAUSSIAN_LENGTH, n, rng).observations for n in (n_train, 100))
    pooled = hl.Gaussian(train.values.mean() * ones, train.values.var() * ones)
    start = hl.uniform_model(topology, pooled)
    trainers = protocol.TRAINERS | {
        "baum-welch 0.3": partial(protocol.baum_welch, pseudocount=0.3),
        "path-counting 0.3": partial(protocol.path_counting, initial_val=0.3),
    }
    results = protocol.train_all(start, train, rng, FIG11, trainers)
    models = {name: result.model for name, result in results.items()} | {"iid": start}
    best = protocol.quality(truth, test)
    return [
        {"method": name, "loss": (best - protocol.quality(model, test)) / len(test.values)}
        for name, model in models.items()
    ]
