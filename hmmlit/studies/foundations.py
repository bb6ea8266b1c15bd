"""Checks of what both papers take for granted: the model's independences, and EM's ascent."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import hmmlit as hl
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials
from hmmlit.theory.entropy import entropy

TOPOLOGIES = ("ergodic", "left-right", "banded", "cyclic")
LENGTH = 4


def joint_law(model: hl.HMM, length: int) -> NDArray[np.float64]:
    """Tabulate p(q, x) for a categorical model, from the factorisation alone.

    The axes are Q_1, X_1, Q_2, X_2 and so on, so the table has (N M) ** length entries.

    Examples
    --------
    >>> joint_law(hl.examples.diary_model(), 2).shape
    (2, 3, 2, 3)
    """
    probs = model.emission.probs
    joint = model.initial[:, None] * probs
    for _ in range(length - 1):
        joint = joint[..., None, None] * model.transition[:, None, :, None] * probs
    return joint


def conditional_information(
    joint: NDArray[np.float64], first: Iterable[int], second: Iterable[int], given: Iterable[int]
) -> float:
    """Give I(first; second | given) in nats, for three sets of axes of a joint table.

    Examples
    --------
    >>> round(conditional_information(np.eye(2) / 2, [0], [1], []), 3)
    0.693
    """

    def uncertainty(axes: set[int]) -> float:
        return float(entropy(joint.sum(axis=tuple(set(range(joint.ndim)) - axes))))

    u, v, w = set(first), set(second), set(given)
    gain = uncertainty(u | w) + uncertainty(v | w) - uncertainty(u | v | w) - uncertainty(w)
    return max(0.0, gain)


@cached
def independence(n_trials: int = 20, rng: int = 0) -> pd.DataFrame:
    """Measure Bilmes's equations (1) to (3) on four steps of random models of four topologies.

    Returns one row a model. ``past_future`` and ``observation`` are the largest conditional
    informations, over t, that (1) and (2) say are zero. ``marginal`` is the largest gap between
    (3) and the package's likelihood. ``control`` is I(X_2; X_4 | X_3), in which a symbol is given
    in place of a state, and which nothing says is zero.

    Examples
    --------
    >>> len(independence(n_trials=2))
    8
    """
    settings = [{"topology": topology} for topology in TOPOLOGIES]
    return run_trials(_independence_trial, settings, n_trials, rng=rng)


def _independence_trial(rng: np.random.Generator, topology: str) -> dict[str, Any]:
    n_states, n_symbols = rng.integers(2, 4, size=2).tolist()
    model = hl.random_model(hl.topology.resolve(topology, n_states), n_symbols, rng)
    joint = joint_law(model, LENGTH)
    every = set(range(joint.ndim))
    states = range(0, joint.ndim, 2)
    words = hl.Sequences(map(np.array, itertools.product(range(n_symbols), repeat=LENGTH)))
    marginal = joint.sum(axis=tuple(states)).ravel()
    return {
        "past_future": max(
            conditional_information(joint, range(q + 2, joint.ndim), {*range(q), q + 1}, [q])
            for q in states[:-1]
        ),
        "observation": max(
            conditional_information(joint, [q + 1], every - {q, q + 1}, [q]) for q in states
        ),
        "marginal": np.abs(marginal - np.exp(model.log_likelihood(words))).max(),
        "control": conditional_information(joint, [3], [7], [5]),
    }


@cached
def ascent(n_trials: int = 50, n_updates: int = 20, rng: int = 0) -> pd.DataFrame:
    """Re-estimate random models of four topologies, and score the data after each update.

    A run has 2 to 6 states, 2 to 6 symbols, and 2 to 10 sequences of 2 to 20 steps. Returns one row
    an update: its ``gain`` in log-likelihood, and how many of the start's ``zeros`` it ``filled``.

    Examples
    --------
    >>> len(ascent(n_trials=2, n_updates=3))
    24
    """
    settings = [{"topology": topology, "n_updates": n_updates} for topology in TOPOLOGIES]
    return run_trials(_ascent_trial, settings, n_trials, rng=rng)


def _ascent_trial(rng: np.random.Generator, topology: str, n_updates: int) -> list[dict[str, Any]]:
    n_states, n_symbols = rng.integers(2, 7, size=2).tolist()
    structure = hl.topology.resolve(topology, n_states)
    truth, model = (hl.random_model(structure, n_symbols, rng) for _ in range(2))
    lengths = rng.integers(2, 21, size=rng.integers(2, 11))
    data = truth.sample(lengths, rng=rng).observations
    forbidden = ~np.append(structure.initial, structure.transition)
    score, rows = np.sum(model.log_likelihood(data)), []
    for update in range(1, n_updates + 1):
        model = hl.baum_welch(model, data, max_iter=1, tol=0).model
        before, score = score, np.sum(model.log_likelihood(data))
        filled = np.count_nonzero(np.append(model.initial, model.transition)[forbidden])
        rows.append(
            {"update": update, "gain": score - before, "zeros": forbidden.sum(), "filled": filled}
        )
    return rows
