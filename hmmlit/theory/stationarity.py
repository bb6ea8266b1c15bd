"""The law of the hidden state over time, and whether a model is stationary."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import connected_components

from hmmlit.checks import whole_number
from hmmlit.model import HMM
from hmmlit.theory.arguments import require_table, whole_numbers
from hmmlit.theory.equivalence import TOLERANCE, same_process


def stationary_law(model: HMM) -> NDArray[np.float64]:
    """The law of the state that a transition leaves unchanged.

    Parameters
    ----------
    model : HMM
        Its chain may be periodic and may have transient states.

    Returns
    -------
    ndarray, shape (N,)

    Raises
    ------
    ValueError
        If the chain has several closed classes, so that the law is not unique.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.stationary_law(hl.examples.diary_model()).round(4)
    array([0.6667, 0.3333])
    """
    allowed = model.transition > 0
    _, label = connected_components(allowed, connection="strong")
    leaves_its_class = (allowed & (label[:, None] != label)).any(axis=1)
    closed = np.setdiff1d(label, label[leaves_its_class])
    if len(closed) > 1:
        first, second = (model.states[i] for i in sorted(np.argmax(label == c) for c in closed[:2]))
        raise ValueError(
            f"the stationary law is not unique: the chain has {len(closed)} closed classes "
            f"(states {first!r} and {second!r} can never reach each other)"
        )
    recurrent = label == closed[0]
    law = np.zeros(model.n_states)
    law[recurrent] = _eliminate(model.transition[np.ix_(recurrent, recurrent)])
    return law


def _eliminate(chain: NDArray[np.float64]) -> NDArray[np.float64]:
    """Solve an irreducible chain by removing states one by one, overwriting `chain`.

    Nothing is ever subtracted, so switching probabilities of 1e-100 lose no accuracy.
    """
    leaving = np.ones(len(chain))
    for k in range(len(chain) - 1, 0, -1):
        chain[k, :k] += chain[k, k + 1 :] @ chain[k + 1 :, :k]
        chain[:k, k] += chain[:k, k + 1 :] @ chain[k + 1 :, k]
        leaving[k] = chain[k, :k].sum()
        chain[k, :k] /= leaving[k]
    law = np.ones(len(chain))
    for k in range(1, len(chain)):
        entering = law[:k] @ chain[:k, k]
        law[:k] *= leaving[k] / (entering + leaving[k])
        law[k] = entering / (entering + leaving[k])
    return law


def state_marginals(model: HMM, length: int) -> NDArray[np.float64]:
    """The law of the state at each step, before any data is seen.

    Parameters
    ----------
    model : HMM
    length : int

    Returns
    -------
    ndarray, shape (length, N)
        Row t is ``initial @ transition ** t``.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.state_marginals(hl.examples.diary_model(), 3)[:, 1].round(3)
    array([0.2  , 0.28 , 0.312])
    """
    length = whole_number(length, "length")
    require_table(length * model.n_states, "the state marginals")
    marginals, jump = model.initial[None], model.transition
    while len(marginals) < length:
        marginals = np.vstack([marginals, marginals[: length - len(marginals)] @ jump])
        jump = jump @ jump
    return marginals / marginals.sum(axis=1, keepdims=True)


def pair_law(model: HMM, lengths: ArrayLike, lag: int) -> NDArray[np.float64]:
    """The law of the earlier state, over all pairs of steps `lag` apart.

    Estimates from data pool such pairs. Pass this as ``law=`` to `autocovariance` or
    `mutual_information` to get what they estimate when the chain is not stationary.

    Parameters
    ----------
    model : HMM
    lengths : int or array_like, shape (K,)
        The lengths of the sequences, each started from ``model.initial``.
    lag : int

    Returns
    -------
    ndarray, shape (N,)

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.pair_law(hl.examples.diary_model(), [3], lag=1).round(2)
    array([0.76, 0.24])
    """
    n_pairs = whole_numbers(lengths, "lengths", 1) - whole_number(lag, "lag", 0)
    if n_pairs.max() < 1:
        raise ValueError(f"no sequence is longer than the lag, {lag}")
    marginals = state_marginals(model, n_pairs.max())
    pairs_from_step = np.bincount(n_pairs[n_pairs > 0])[:0:-1].cumsum()[::-1]
    return pairs_from_step @ marginals / pairs_from_step.sum()


def is_chain_stationary(model: HMM) -> bool:
    """Whether the hidden chain starts in a stationary law, to within 1e-9.

    Parameters
    ----------
    model : HMM

    Returns
    -------
    bool

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.is_chain_stationary(hl.examples.diary_model())
    False
    """
    return bool(np.abs(model.initial @ model.transition - model.initial).max() <= TOLERANCE)


def is_stationary(model: HMM) -> bool:
    """Whether the observations are stationary, which they can be when the chain is not.

    They are if starting one step later gives the same process: see `same_process`.

    Parameters
    ----------
    model : HMM

    Returns
    -------
    bool

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.is_stationary(hl.examples.diary_model().replace(initial=[2 / 3, 1 / 3]))
    True
    """
    later = model.replace(initial=model.initial @ model.transition)
    return is_chain_stationary(model) or same_process(model, later)
