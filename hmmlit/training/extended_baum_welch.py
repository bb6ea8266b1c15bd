"""One step of extended Baum-Welch: re-estimation from counts of which some are negative.

Each row is re-estimated from ``wanted - claimed + D * own``, where ``own`` is what the model
expects of one observation. A large D gives a short step, and a short enough step goes uphill.
"""

import numpy as np

from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.emissions.mixture import GaussianMixture
from hmmlit.emissions.poisson import Poisson
from hmmlit.emissions.prior import Prior
from hmmlit.model import HMM
from hmmlit.sequences import Sequences
from hmmlit.training.counts import Counts, expected_counts, reestimate

# Sequences with less than this share of the largest weight do not steer the step.
_LEAST_WEIGHT = 1e-9


def contrast(
    model: HMM, sequences: Sequences, wanted: np.ndarray, claimed: np.ndarray
) -> tuple[Counts, Counts]:
    """Count the sequences twice: weighted as the model should claim them, and as it does."""

    def count(weights: np.ndarray) -> Counts:
        # A class that claims nothing still counts its own sequences, with weight zero.
        chosen = np.flatnonzero((weights > _LEAST_WEIGHT * weights.max()) | (wanted > 0))
        return expected_counts(model, sequences[chosen], weights[chosen])

    return count(wanted), count(claimed)


def step(model: HMM, counts: tuple[Counts, Counts], damping: float, prior: Prior) -> HMM:
    """Move towards the wanted counts and away from the claimed ones."""
    wanted, claimed = counts

    def damped(name: str, own: np.ndarray, positive: np.ndarray, size: np.ndarray) -> np.ndarray:
        difference = getattr(wanted, name) - getattr(claimed, name)
        # Twice the D at which a count or a sum of squares would reach zero.
        needed = np.divide(-difference, own, out=np.zeros(own.shape), where=positive > 0)
        return difference + (damping * size + 2 * needed.max(axis=-1).clip(0))[..., None] * own

    def rows(name: str) -> np.ndarray:
        size = (getattr(wanted, name) + getattr(claimed, name)).sum(axis=-1) / 2
        return damped(name, getattr(model, name), getattr(model, name), size)

    own, positive = own_statistics(model.emission), own_statistics(model.emission, diagonal=True)
    emission = damped("emission", own, positive, (wanted.occupancy + claimed.occupancy) / 2)
    combined = wanted._replace(
        initial=rows("initial"), transition=rows("transition"), emission=emission
    )
    return reestimate(model, combined, prior)


def own_statistics(emission: Emission, diagonal: bool = False) -> np.ndarray:
    """Return the mean of `statistics` for one observation drawn from each state, (N, S).

    With `diagonal`, products of different features are zero: the rest cannot be negative.
    """
    n = emission.n_states
    if isinstance(emission, Categorical):
        return emission.probs
    if isinstance(emission, Poisson):
        rates = emission.rates.reshape(n, -1)
        return np.hstack([np.ones_like(rates), rates])
    if not isinstance(emission, Gaussian | GaussianMixture):
        family = type(emission).__name__
        raise TypeError(f"discriminative training needs a built-in emission family, not {family}")
    ones = np.ones((*emission.means.shape, 1))
    products = emission.covariances.reshape(*emission.means.shape, -1)
    if products.shape[-1] > 1:  # a full covariance is collected as its lower triangle
        products = products * (np.eye if diagonal else np.tri)(emission.n_features)
    moments = np.concatenate([ones, 0 * ones, products], axis=-1)
    if isinstance(emission, Gaussian):
        return moments.reshape(n, -1)
    weights = emission.weights[:, :, None]
    components = weights * moments.reshape(*emission.weights.shape, -1)
    return np.concatenate([weights, components], axis=-1).reshape(n, -1)
