"""First-order HMMs that equal a higher-order model, or any law of fixed length."""

from collections.abc import Hashable, Iterable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.checks import distinct_labels, probability_rows
from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.limits import MAX_STATES, require_at_most
from hmmlit.model import HMM
from hmmlit.theory.arguments import checked_law


def first_order(
    initial: ArrayLike,
    transition: ArrayLike,
    emission: Emission,
    states: Iterable[Hashable] | None = None,
) -> HMM:
    """Rewrite an HMM whose chain is of order n as a first-order HMM on N ** n states.

    The new state at step t is the window (Q_t, ..., Q_{t+n-1}), and it emits as Q_t does.

    Parameters
    ----------
    initial : array_like, shape (N,) * n
        The joint law of the first n states.
    transition : array_like, shape (N,) * (n + 1)
        The law of the next state along the last axis, given the n before it, oldest first.
    emission : Emission
        With N states.
    states : iterable of N labels, optional

    Returns
    -------
    HMM
        Its states are named by their windows, and `tied` gives the original state of each.

    Examples
    --------
    Each state repeats the one two steps back.

    >>> import hmmlit as hl, numpy as np
    >>> repeat = [[[1, 0], [1, 0]], [[0, 1], [0, 1]]]
    >>> model = hl.theory.first_order([[0, 1], [0, 0]], repeat, hl.Categorical(np.eye(2)))
    >>> model.sample(6, rng=0).observations
    array([0, 1, 0, 1, 0, 1])
    """
    start = checked_law(initial, "initial")
    n, order, size = len(start), start.ndim, start.size
    require_at_most(size, MAX_STATES, "first-order states")
    if np.shape(transition) != (*start.shape, n) or emission.n_states != n:
        raise ValueError(
            f"initial has shape {start.shape}, so transition needs shape {(*start.shape, n)} and "
            f"emission {n} states, not {np.shape(transition)} and {emission.n_states}"
        )
    windows = np.arange(size)[:, None]
    chain = np.zeros((size, size))
    rows = probability_rows(np.reshape(transition, (size, n)), "transition", 2)
    chain[windows, windows * n % size + np.arange(n)] = rows
    names = range(n) if states is None else distinct_labels(states, "states", n)
    oldest = np.arange(size) * n // size
    return HMM(start.ravel(), chain, emission.take(oldest), product(names, repeat=order), oldest)


def from_law(law: ArrayLike, symbols: Iterable[Hashable] | None = None) -> HMM:
    """Build an HMM whose first T observations have exactly a given law.

    It has a state for each possible prefix, which emits that prefix's last symbol: up to
    M + M² + ... + M^T states. After step T it repeats its last symbol.

    Parameters
    ----------
    law : array_like, shape (M,) * T
    symbols : iterable of M labels, optional

    Returns
    -------
    HMM
        Its states are named by their prefixes.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.from_law([[0.5, 0], [0.25, 0.25]], "ab").states
    (('a',), ('b',), ('a', 'a'), ('b', 'a'), ('b', 'b'))
    """
    table = checked_law(law, "law")
    m, length = len(table), table.ndim
    # The full tree by levels: node 0 is the empty prefix, and node k's parent is (k - 1) // m.
    mass = np.concatenate([table.reshape(m**t, -1).sum(axis=1) for t in range(length + 1)])
    nodes = np.flatnonzero(mass)
    require_at_most(len(nodes) - 1, MAX_STATES, "prefixes, one state each,")
    parents, last = np.divmod(nodes[1:] - 1, m)
    above = nodes.searchsorted(parents)
    chain = np.diag(1.0 * (nodes >= len(mass) - table.size))
    chain[above, np.arange(1, len(nodes))] = mass[nodes[1:]] / mass[parents]
    emission = Categorical(np.eye(m)[last], symbols)
    names: list[tuple[Hashable, ...]] = [()]
    for parent, symbol in zip(above, last, strict=True):
        names.append((*names[parent], emission.symbols[symbol]))
    return HMM(chain[0, 1:], chain[1:, 1:], emission, names[1:])
