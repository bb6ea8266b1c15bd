"""Which states may come first, and which may follow which."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.checks import Shaped, finite_array, one_of, reject, whole_number
from hmmlit.limits import MAX_STATES, require_at_most


class Topology(NamedTuple):
    """Boolean masks of the allowed first states (N,) and transitions (N, N)."""

    initial: np.ndarray
    transition: np.ndarray


TopologyName = Literal["ergodic", "left-right", "banded", "cyclic"]
# A name, a `Topology`, or a mask (N, N). `ArrayLike` would let any string through.
TopologyLike = TopologyName | Topology | Shaped | Sequence[Sequence[float]]


def _steps_ahead(n_states: int) -> np.ndarray:
    """Return j - i for each transition from i to j."""
    require_at_most(whole_number(n_states, "n_states"), MAX_STATES, "states")
    states = np.arange(n_states, dtype=np.int32)
    return states - states[:, None]


def ergodic(n_states: int) -> Topology:
    """Allow every first state and every transition.

    Examples
    --------
    >>> bool(ergodic(3).transition.all())
    True
    """
    allowed = _steps_ahead(n_states) < n_states
    return Topology(allowed[0].copy(), allowed)


def left_right(n_states: int) -> Topology:
    """Start in state 0, and never go back: A is upper triangular.

    Examples
    --------
    >>> left_right(3).transition.astype(int).tolist()
    [[1, 1, 1], [0, 1, 1], [0, 0, 1]]
    """
    return banded(n_states, width=whole_number(n_states, "n_states"))


def banded(n_states: int, width: int = 1) -> Topology:
    """Start in state 0, and stay or go forward by at most `width` states.

    Examples
    --------
    >>> banded(3).transition.astype(int).tolist()
    [[1, 1, 0], [0, 1, 1], [0, 0, 1]]
    """
    ahead = _steps_ahead(n_states)
    return Topology(ahead[0] == 0, (ahead >= 0) & (ahead <= whole_number(width, "width")))


def cyclic(n_states: int, width: int = 1) -> Topology:
    """Start anywhere on a ring, and stay or go round by at most `width` states.

    Examples
    --------
    >>> cyclic(3).transition.astype(int).tolist()
    [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    """
    allowed = _steps_ahead(n_states) % n_states <= whole_number(width, "width")
    return Topology(np.ones(n_states, bool), allowed)


def from_mask(mask: ArrayLike, initial: ArrayLike | None = None) -> Topology:
    """Allow the transitions (N, N) and first states (N,; by default all) that are not zero.

    Examples
    --------
    >>> from_mask([[0, 1], [1, 1]], initial=[1, 0]).initial
    array([ True, False])
    """
    allowed = finite_array(mask, "mask", 2)
    first = np.ones(len(allowed)) if initial is None else finite_array(initial, "initial", 1)
    if allowed.shape != (len(first), len(first)):
        raise ValueError(f"mask has shape {allowed.shape}, but must be {len(first), len(first)}")
    reject(allowed < 0, allowed, "mask", "entries cannot be negative")
    if not allowed.any(axis=1).all():
        raise ValueError(f"row {allowed.any(axis=1).argmin()} of mask allows no next state")
    if not (first > 0).any():
        raise ValueError("initial allows no first state")
    return Topology(first > 0, allowed > 0)


def resolve(topology: TopologyLike, n_states: int | None = None) -> Topology:
    """Return the topology that a name, a mask or a `Topology` stands for.

    Examples
    --------
    >>> resolve("left-right", 2).initial
    array([ True, False])
    """
    if isinstance(topology, str):
        one_of(topology, "topology", TopologyName)
        makers = dict(zip(get_args(TopologyName), (ergodic, left_right, banded, cyclic)))
        return makers[topology](whole_number(n_states, "n_states"))
    found = topology if isinstance(topology, Topology) else from_mask(topology)
    if n_states not in (None, len(found.initial)):
        raise ValueError(f"the topology has {len(found.initial)} states, not {n_states}")
    return found
