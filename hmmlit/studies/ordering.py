"""Path counting takes its sequences in turn: what their order changes, and whether it climbs."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.paper import FIG11
from hmmlit.studies.runner import run_trials

#: A change in a probability or a log-likelihood that rounding cannot explain.
NOTICEABLE = 1e-8


@cached
def guarantees(n_trials: int = 60, rng: int = 0) -> pd.DataFrame:
    """Look for the two things that EM never does, on Fig. 11's sizes.

    The paper's own setting is ``"left-right"``, with 5 distinct sequences and an ``initial_val`` of
    5. It is crossed with banded models, 100 distinct sequences and an ``initial_val`` of 0.3.

    Returns
    -------
    pandas.DataFrame
        One row a trial and method. ``shift`` is the largest change in a probability when the
        sequences are reversed, with path counting's noise off so that nothing else differs.
        ``fall`` is the largest drop in the training log-likelihood from one loop or update to the
        next, with the noise on. Baum-Welch is the control.

    Examples
    --------
    >>> guarantees(n_trials=1).columns.tolist()
    ['topology', 'n_distinct', 'initial_val', 'trial', 'method', 'shift', 'fall']
    """
    settings = protocol.grid(
        topology=("left-right", "banded"), n_distinct=(5, 100), initial_val=(5, 0.3)
    )
    return run_trials(_guarantees_trial, settings, n_trials, rng)


def _guarantees_trial(
    rng: Generator, topology: str, n_distinct: int, initial_val: float
) -> list[dict[str, Any]]:
    n_train = max(FIG11.n_train, n_distinct)
    setting = FIG11.replace(topology=topology, n_train=n_train, n_distinct=n_distinct)
    _, start, train, _ = protocol.draw(rng, setting)
    counting = partial(hl.viterbi_path_counting, initial_val=initial_val, rng=rng)
    trainers: dict[str, Any] = {
        "baum-welch": (partial(hl.baum_welch, max_iter=10, tol=0), {}),
        "path-counting": (counting, {"recurrent_frac": np.inf}),
    }
    rows = []
    for method, (fit, quiet) in trainers.items():
        models = [fit(start, data, **quiet).model for data in (train, train[::-1])]
        first, second = (np.hstack([m.transition, m.emission.probs]) for m in models)
        fall = -np.diff(fit(start, train).history).min(initial=0)
        rows.append({"method": method, "shift": np.abs(first - second).max(), "fall": fall})
    return rows


@cached
def sensitivity(n_trials: int = 100, rng: int = 0) -> pd.DataFrame:
    """Repeat path counting on Fig. 11's sizes with one thing changed, and see how far it moves.

    The training sets hold 10 or 100 distinct sequences, and ``initial_val`` is 5 or 0.3.

    Returns
    -------
    pandas.DataFrame
        One row a trial and ``change``, with its ``effect`` on unseen data in nats a symbol:
        ``"shuffled"`` and ``"sorted"`` reorder the sequences and keep the stream of noise,
        ``"new noise"`` does the opposite, and ``"new data"`` draws another training set.

    Examples
    --------
    >>> sensitivity(n_trials=1)["change"].unique().tolist()
    ['shuffled', 'sorted', 'new noise', 'new data']
    """
    settings = protocol.grid(n_train=(10, 100), initial_val=(5, 0.3))
    return run_trials(_sensitivity_trial, settings, n_trials, rng)


def _sensitivity_trial(rng: Generator, n_train: int, initial_val: float) -> list[dict[str, Any]]:
    setting = FIG11.replace(n_train=n_train, n_distinct=None, n_test=200)
    truth, start, train, test = protocol.draw(rng, setting)
    noise, other_noise = rng.integers(2**63, size=2).tolist()

    def score(data: hl.Sequences, seed: int = noise) -> float:
        model = hl.viterbi_path_counting(start, data, initial_val=initial_val, rng=seed).model
        return protocol.quality(model, test) / len(test.values)

    alphabetical = np.lexsort(train.values.reshape(n_train, -1).T[::-1])
    reference = score(train)
    scores = {
        "shuffled": score(train[rng.permutation(n_train)]),
        "sorted": score(train[alphabetical]),
        "new noise": score(train, other_noise),
        "new data": score(truth.sample(setting.length, n_train, rng).observations),
    }
    return [{"change": change, "effect": value - reference} for change, value in scores.items()]
