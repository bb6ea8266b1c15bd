"""Whether our versions of section 2.4's two other diagnostics do what the paper says they do."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.random_models import uniform_rows
from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.generators import dirichlet
from hmmlit.studies.runner import run_trials

N_STATES, N_SYMBOLS, LENGTH = 4, 4, 10


def _random_model(rng: Generator) -> hl.HMM:
    return dirichlet(hl.topology.ergodic(N_STATES), N_SYMBOLS, rng, concentration=0.5)


@cached
def pruning(n_trials: int = 400, rng: int = 0) -> pd.DataFrame:
    """Remove one state from a random ergodic model, re-estimate the rest, and measure the damage.

    Returns
    -------
    pandas.DataFrame
        ``trial``, the ``method`` that picks the state, and the ``loss`` on unseen data in nats a
        symbol. ``"random"`` is the mean over the states, and ``"best"`` the least, in hindsight.

    Examples
    --------
    >>> pruning(n_trials=1)["method"].tolist()
    ['smallest residual', 'least used', 'random', 'best']
    """
    return run_trials(_pruning_trial, [{}], n_trials, rng)


def _pruning_trial(rng: Generator) -> list[dict[str, Any]]:
    model = _random_model(rng)
    train, test = (model.sample(LENGTH, 100, rng).observations for _ in range(2))
    scores = []
    for state in range(N_STATES):
        kept = np.delete(np.arange(N_STATES), state)
        rows = uniform_rows(np.vstack([model.initial, model.transition[kept]])[:, kept])
        start = hl.HMM(rows[0], rows[1:], model.emission.take(kept))
        refitted = hl.baum_welch(start, train, max_iter=10, tol=0, pseudocount=0.3).model
        scores.append(protocol.quality(refitted, test))
    losses = (protocol.quality(model, test) - np.array(scores)) / len(test.values)
    picks = {
        "smallest residual": losses[hl.theory.state_residuals(model).argmin()],
        "least used": losses[hl.theory.state_marginals(model, LENGTH).sum(axis=0).argmin()],
        "random": losses.mean(),
        "best": losses.min(),
    }
    return [{"method": method, "loss": loss} for method, loss in picks.items()]


@cached
def context(n_trials: int = 300, rng: int = 0) -> pd.DataFrame:
    """Guess the states of random ergodic models by filtering, and from the present symbol alone.

    Returns
    -------
    pandas.DataFrame
        One row a model: its mean context ``information``, its ``icn``, and the ``gain`` that
        filtering brings in the expected share of states guessed correctly.

    Examples
    --------
    >>> context(n_trials=1).columns.tolist()
    ['trial', 'information', 'icn', 'gain']
    """
    return run_trials(_context_trial, [{}], n_trials, rng)


def _context_trial(rng: Generator) -> dict[str, Any]:
    model = _random_model(rng)
    data = model.sample(LENGTH, 500, rng).observations
    joint = hl.theory.state_marginals(model, LENGTH)[:, :, None] * model.emission.probs
    guesses = joint.argmax(axis=1)[np.arange(LENGTH), data.values.reshape(-1, LENGTH)].ravel()
    # Given the symbols so far, a guess is right with the probability that the filter gives it.
    filtered = model.filter(data).values
    return {
        "information": hl.theory.context_information(model, LENGTH).mean(),
        "icn": hl.theory.inverse_condition_number(model),
        "gain": np.mean(filtered.max(axis=1) - filtered[np.arange(len(guesses)), guesses]),
    }
