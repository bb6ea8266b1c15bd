"""Random and uniform models on a topology."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np

from hmmlit.checks import non_negative, whole_number
from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import uniform_rows
from hmmlit.limits import MAX_CELLS, MAX_SYMBOLS, require_at_most
from hmmlit.model import HMM, Seed
from hmmlit.topology import Topology, TopologyLike, resolve

Symbols = int | Iterable[Hashable] | Emission


def random_rows(
    allowed: np.ndarray, rng: np.random.Generator, concentration: float | None = None
) -> np.ndarray:
    """Draw a law on the allowed entries along the last axis. No allowed entry is zero."""
    draws = 1 - rng.random(allowed.shape)
    if concentration is not None:
        # A gamma draw by way of its logarithm, which a small concentration cannot underflow.
        logs = (
            np.log(rng.gamma(concentration + 1, size=allowed.shape)) + np.log(draws) / concentration
        )
        logs = np.where(allowed, logs, -np.inf)
        draws = np.maximum(np.exp(logs - logs.max(axis=-1, keepdims=True)), 1e-300)
    return uniform_rows(draws * allowed)


def random_model(
    topology: TopologyLike,
    symbols: Symbols,
    rng: Seed = None,
    concentration: float | None = None,
    *,
    n_states: int | None = None,
) -> HMM:
    """Draw a model whose zeros are those of a topology.

    Parameters
    ----------
    topology : {"ergodic", "left-right", "banded", "cyclic"}, Topology or mask of shape (N, N)
    symbols : int, iterable of labels, or Emission
        The alphabet or its size, for a random categorical emission; or an emission to keep.
    rng : int or numpy.random.Generator, optional
    concentration : float, optional
        Draw each row from a symmetric Dirichlet law. By default, normalise uniform draws.
    n_states : int, optional
        Needed for a topology that is given by name.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.random_model("left-right", "ACGT", n_states=3, rng=0).transition[2]
    array([0., 0., 1.])
    """
    if concentration is not None and not non_negative(concentration, "concentration"):
        raise ValueError("concentration must be above 0")
    generator = np.random.default_rng(rng)
    masks = resolve(topology, n_states)
    return _model(masks, symbols, lambda allowed: random_rows(allowed, generator, concentration))


def uniform_model(topology: TopologyLike, symbols: Symbols, *, n_states: int | None = None) -> HMM:
    """Return the model in which all that is allowed is equally likely; see `random_model`.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.uniform_model("banded", 4, n_states=3).transition[0]
    array([0.5, 0.5, 0. ])
    """
    return _model(resolve(topology, n_states), symbols, uniform_rows)


def _model(masks: Topology, symbols: Symbols, fill: Callable[[np.ndarray], np.ndarray]) -> HMM:
    initial, transition = fill(masks.initial), fill(masks.transition)
    if isinstance(symbols, Emission):
        return HMM(initial, transition, symbols)
    names = list(symbols) if isinstance(symbols, Iterable) else None
    count = whole_number(symbols if names is None else len(names), "the number of symbols")
    require_at_most(count, MAX_SYMBOLS, "symbols")
    require_at_most(count * len(initial), MAX_CELLS, "states times symbols")
    return HMM(initial, transition, Categorical(fill(np.ones((len(initial), count), bool)), names))
