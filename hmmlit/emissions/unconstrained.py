"""An emission's parameters as a vector in which any values are allowed, for an optimiser."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.emissions.base import Constraint, Emission
from hmmlit.emissions.prior import uniform_rows

Family = TypeVar("Family", bound=Emission)


def to_vector(emission: Emission) -> np.ndarray:
    """Return the free parameters as one vector of real numbers, by the family's `constraints`.

    Positive numbers become logarithms, and probabilities the log-odds against the first of their
    row. A covariance matrix becomes its Cholesky factor, with the logarithm of the diagonal.
    Zeros are structure, and are left out.

    Examples
    --------
    >>> import hmmlit as hl
    >>> to_vector(hl.Categorical([[0.2, 0, 0.8]])).round(3)
    array([1.386])
    """
    return np.concatenate([real[free] for real, free in _as_real(emission).values()])


def from_vector(like: Family, vector: ArrayLike) -> Family:
    """Return the emission with the shape, zeros and constants of `like`, and these parameters.

    Examples
    --------
    >>> import hmmlit as hl
    >>> from_vector(hl.Poisson([1, 1]), np.log([2, 20])).rates
    array([ 2., 20.])
    """
    parts, left, changes = _as_real(like), np.asarray(vector, float), {}
    size = sum(np.count_nonzero(free) for _, free in parts.values())
    if left.shape != (size,):
        raise ValueError(f"vector has shape {left.shape}, but there are {size} free parameters")
    for name, (real, free) in parts.items():
        real[free], left = np.split(left, [np.count_nonzero(free)])
        changes[name] = _constrained(real, _constraint(like, name))
    return like.replace(**changes)


def _constraint(emission: Emission, name: str) -> Constraint | None:
    constraint = emission.constraints.get(name)
    means = getattr(emission, "means", ())
    are_variances = constraint == "covariances" and np.shape(means) == getattr(emission, name).shape
    return "positive" if are_variances else constraint


def _as_real(emission: Emission) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each parameter with its constraint taken away, and which of its entries are free."""
    with np.errstate(divide="ignore"):
        return {k: _real(v, _constraint(emission, k)) for k, v in emission.parameters.items()}


def _real(array: np.ndarray, constraint: Constraint | None) -> tuple[np.ndarray, Any]:
    if constraint == "positive":
        return np.log(array), array > 0
    if constraint == "probabilities":
        first = np.take_along_axis(array, (array > 0).argmax(axis=-1)[..., None], axis=-1)
        return np.log(array / first), (array > 0) & ((array > 0).cumsum(axis=-1) > 1)
    if constraint == "covariances":
        factors, d = np.linalg.cholesky(array), np.arange(array.shape[-1])
        factors[..., d, d] = np.log(factors[..., d, d])
        return factors, np.broadcast_to(d[:, None] >= d, array.shape)
    return np.array(array, float), np.ones(array.shape, bool)


def _constrained(real: np.ndarray, constraint: Constraint | None) -> np.ndarray:
    if constraint == "positive":
        return np.exp(real)
    if constraint == "probabilities":
        return uniform_rows(np.exp(real - real.max(axis=-1, keepdims=True)))
    if constraint == "covariances":
        d = np.arange(real.shape[-1])
        real[..., d, d] = np.exp(real[..., d, d])
        return real @ real.mT
    return real
