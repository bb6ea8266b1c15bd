"""Checks on the arguments that several of the theory functions share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmlit.checks import reject
from hmmlit.emissions.categorical import Categorical
from hmmlit.limits import MAX_TABLE, require_at_most
from hmmlit.model import HMM


def require_table(size: float, what: str) -> None:
    """Refuse a table of more than `MAX_TABLE` numbers."""
    require_at_most(size, MAX_TABLE, f"numbers in {what}")


def whole_numbers(values: ArrayLike, name: str, least: int) -> NDArray[np.int64]:
    """Return one or several counts as a flat array."""
    array = np.atleast_1d(values)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a whole number or a flat, non-empty list of them")
    reject(array < least, array, name, f"it must be at least {least}")
    return array.astype(np.int64)


def categorical(model: HMM, instead: str = "") -> Categorical:
    """Return the model's emission if it is categorical; the error points to `instead`."""
    if not isinstance(model.emission, Categorical):
        advice = f"; use {instead}" if instead else ""
        family = type(model.emission).__name__
        raise TypeError(f"this needs categorical emissions, not {family}{advice}")
    return model.emission


def require_comparable(first: HMM, second: HMM) -> None:
    """Refuse two models whose observations are of different kinds."""
    a, b = first.emission, second.emission
    if a._discrete != b._discrete or (a.symbols is None) != (b.symbols is None):
        raise ValueError(f"{type(a).__name__} and {type(b).__name__} emissions are not comparable")
    if a.symbols != b.symbols:
        raise ValueError(f"the models' alphabets differ: {a.symbols!r:.80} and {b.symbols!r:.80}")
    if a.n_features != b.n_features:
        raise ValueError(f"the models have {a.n_features} and {b.n_features} features")


def checked_law(law: ArrayLike, name: str) -> NDArray[np.float64]:
    """Return a joint law with one axis, all of one size, for each step."""
    table = np.asarray(law, dtype=float)
    if len(set(table.shape)) != 1:
        raise ValueError(f"{name} must have one axis of equal size a step, not shape {table.shape}")
    require_table(table.size, name)
    reject(~(table >= 0), table, name, "probabilities must be numbers of at least 0")
    if not abs(table.sum() - 1) <= 0.002:  # rounding as in a printed table is accepted
        raise ValueError(f"{name} sums to {table.sum():.6g}, not 1")
    return table / table.sum()
