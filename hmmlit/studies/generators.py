"""Ways to draw the true model of a trial, which Davis and Lovell describe only as random."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import uniform_rows
from hmmlit.model import HMM
from hmmlit.topology import Topology
from hmmlit.training.random_models import random_model

__all__ = ["CONCENTRATION", "EMIT", "GENERATORS", "STAY", "calibrated", "dirichlet", "uniform"]

#: The bonus for staying in a state. With ``EMIT``, it is fitted to the true-model row of Fig. 8 and
#: to nothing else. The chapter on model quality solves for both.
STAY = 2.4
#: The bonus on a state's favourite symbol.
EMIT = 27.0
#: The Dirichlet concentration at which true models have the quality that Fig. 8 prints.
CONCENTRATION = 0.175


def uniform(topology: Topology, n_symbols: int, rng: np.random.Generator) -> HMM:
    """Draw each allowed entry uniformly and normalise the rows: the plainest reading.

    Parameters
    ----------
    topology, n_symbols, rng
        As for :func:`calibrated`.

    Returns
    -------
    HMM

    Examples
    --------
    >>> import hmmlit as hl
    >>> uniform(hl.topology.left_right(5), 3, np.random.default_rng(0)).emission.probs.shape
    (5, 3)
    """
    return random_model(topology, n_symbols, rng)


def dirichlet(
    topology: Topology,
    n_symbols: int,
    rng: np.random.Generator,
    concentration: float = CONCENTRATION,
) -> HMM:
    """Draw peaked rows whose peaks fall anywhere. The default matches Fig. 8's true quality.

    Parameters
    ----------
    topology, n_symbols, rng
        As for :func:`calibrated`.
    concentration : float
        Of the symmetric Dirichlet law of each row. The smaller, the more peaked.

    Returns
    -------
    HMM

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = dirichlet(hl.topology.left_right(5), 3, np.random.default_rng(0), 0.001)
    >>> model.emission.probs.max(axis=1).round(2)
    array([1., 1., 1., 1., 1.])
    """
    return random_model(topology, n_symbols, rng, concentration)


def calibrated(
    topology: Topology,
    n_symbols: int,
    rng: np.random.Generator,
    stay: float = STAY,
    emit: float = EMIT,
) -> HMM:
    """Draw a model in which state ``i`` tends to stay put and to emit symbol ``i mod M``.

    Entries are uniform draws, with a bonus added to the favoured entry before rows are normalised.
    The defaults match both the quality and the inverse condition number of Fig. 8's true models.

    Parameters
    ----------
    topology : Topology
        The allowed first states, of shape (N,), and transitions, of shape (N, N).
    n_symbols : int
        The size ``M`` of the alphabet.
    rng : numpy.random.Generator
        The source of the draws.
    stay, emit : float
        The bonuses on the diagonal of ``A`` and on each state's favourite symbol.

    Returns
    -------
    HMM
        With a categorical emission of shape (N, M).

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = calibrated(hl.topology.left_right(5), 3, np.random.default_rng(0))
    >>> model.emission.probs.argmax(axis=1).tolist()
    [0, 1, 2, 0, 1]
    """
    n_states = len(topology.initial)
    states = np.arange(n_states)
    initial = rng.random(n_states) * topology.initial
    transition = rng.random((n_states, n_states))
    transition[states, states] += stay
    transition *= topology.transition
    probs = rng.random((n_states, n_symbols))
    probs[states, states % n_symbols] += emit
    return HMM(uniform_rows(initial), uniform_rows(transition), Categorical(uniform_rows(probs)))


GeneratorName = Literal["calibrated", "uniform", "dirichlet"]
#: The generators, under the names that a ``Setting`` accepts.
GENERATORS: dict[GeneratorName, Callable[..., HMM]] = {
    "calibrated": calibrated,
    "uniform": uniform,
    "dirichlet": dirichlet,
}
