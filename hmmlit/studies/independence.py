"""Bilmes's sections 3.1 to 3.4: which laws of an HMM factorise, found by listing them in full."""

import functools

import numpy as np
import pandas as pd

from hmmlit import theory, topology
from hmmlit.emissions.categorical import Categorical
from hmmlit.model import HMM
from hmmlit.random_models import random_model
from hmmlit.studies import foundations
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials
from hmmlit.theory.enumeration import all_sequences

ZERO = 1e-9  # distances below this are rounding


def iid_models() -> dict[str, HMM]:
    """Three models that use all their states, and yet emit i.i.d. observations."""
    coins = Categorical([[0.9, 0.1], [0.2, 0.8]])
    three_coins = Categorical([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    balanced = [[0.45, 0.1, 0.45], [0.25, 0.5, 0.25], [0.05, 0.9, 0.05]]
    return {
        "equal rows": HMM([0.6, 0.4], [[0.6, 0.4], [0.6, 0.4]], coins),
        "tied emissions": HMM([1, 0], [[0.8, 0.2], [0.4, 0.6]], coins.take([0, 0])),
        "balanced rows": HMM([0.5, 0, 0.5], balanced, three_coins),
    }


def marginals(law: np.ndarray) -> list[np.ndarray]:
    """The law of each step on its own."""
    return [np.moveaxis(law, t, 0).reshape(len(law), -1).sum(axis=1) for t in range(law.ndim)]


def distance(law: np.ndarray, factors: list[np.ndarray]) -> float:
    """The total variation distance between a law and a product with one factor a step."""
    return float(np.abs(law - functools.reduce(np.multiply.outer, factors)).sum() / 2)


def dependence(law: np.ndarray) -> float:
    """The distance from the product of the marginals: zero only for independent steps."""
    return distance(law, marginals(law))


def distance_from_iid(law: np.ndarray) -> float:
    """The distance from repeated draws of the first step: zero only for i.i.d. steps."""
    return distance(law, marginals(law)[:1] * law.ndim)


def joint_law(model: HMM, length: int) -> np.ndarray:
    """P(q, x), with `length` axes for the states and then as many for the symbols."""
    law = foundations.joint_law(model, length)
    return law.transpose(*range(0, 2 * length, 2), *range(1, 2 * length, 2))


def viterbi_law(model: HMM, length: int) -> tuple[np.ndarray, int]:
    """The Viterbi distribution, and how many different best paths the sequences have."""
    m = model.emission.n_symbols
    numbered = model.replace(emission=Categorical(model.emission.probs))
    paths, log_probs = numbered.viterbi(all_sequences(m, length))
    weights = np.exp(log_probs).reshape((m,) * length)
    return weights / weights.sum(), len(np.unique(paths.values.reshape(-1, length), axis=0))


def _shift(joint: np.ndarray, axis: int) -> float:
    """The most that changing the variable on `axis` moves a probability of Q_2, given Q_1."""
    table = np.einsum(joint, range(joint.ndim), [0, 1, axis])
    return float(np.ptp(table / table.sum(axis=1, keepdims=True), axis=2).max())


def measure(model: HMM) -> dict[str, float]:
    """Everything that `survey` records about one model, on four steps."""
    joint = joint_law(model, 4)
    viterbi, n_paths = viterbi_law(model, 4)
    one_stay, one_switch = (joint[path] / joint[path].sum() for path in [(0,) * 4, (0, 0, 1, 1)])
    return {
        "from_iid": distance_from_iid(theory.sequence_law(model, 4)),
        "dependence": dependence(theory.sequence_law(model, 4)),
        "past_symbol": _shift(joint, 4),
        "future_symbol": _shift(joint, 6),
        "future_state": _shift(joint, 3),
        "stay_from_iid": distance_from_iid(one_stay),
        "switch_from_iid": distance_from_iid(one_switch),
        "switch_dependence": dependence(one_switch),
        "viterbi_dependence": dependence(viterbi),
        "viterbi_paths": n_paths,
    }


def _trial(rng: np.random.Generator) -> dict[str, float]:
    return measure(random_model(topology.ergodic(3), 3, rng))


@cached
def survey(n_models: int = 200, rng: int = 0) -> pd.DataFrame:
    """`measure` for random models with three states and three symbols, one a row."""
    return run_trials(_trial, [{}], n_models, rng=rng, n_jobs=1)
