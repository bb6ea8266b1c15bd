"""Observations that are real vectors, with one Gaussian for each state."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.checks import finite_array, reject
from hmmlit.compiled.jit import frozen
from hmmlit.compiled.simd import LANES
from hmmlit.emissions import gaussian_diagonal, gaussian_full
from hmmlit.emissions.base import NEGLIGIBLE
from hmmlit.emissions.gaussian_gaps import fill_gaps
from hmmlit.emissions.prior import Prior
from hmmlit.emissions.vectors import NO_WEIGHTS, VectorEmission

# The least eigenvalue of a correlation matrix; far enough from rounding for Cholesky to succeed.
_LEAST_CORRELATION_EIGENVALUE = 1e-12


class Gaussian(VectorEmission):
    """Each state emits a Gaussian vector of D features. Any feature may be missing at any step.

    Parameters
    ----------
    means : array_like of shape (N, D)
        Shape (N,) stands for one feature.
    covariances : array_like of shape (N, D) or (N, D, D)
        Variances of independent features, or full positive definite matrices.

    Examples
    --------
    >>> import hmmlit as hl
    >>> emission = hl.Gaussian([[0.0], [5.0]], [[1.0], [1.0]])
    >>> hl.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], emission).viterbi([0.3, 4.1, 5.2]).path
    array([0, 1, 1])
    """

    parameter_names = ("means", "covariances")
    means: np.ndarray
    covariances: np.ndarray

    def __init__(self, means: ArrayLike, covariances: ArrayLike) -> None:
        centres = finite_array(means, "means", 1, 2)
        spreads = finite_array(covariances, "covariances", 1, 2, 3)
        centres, spreads = (a[:, None] if a.ndim == 1 else a for a in (centres, spreads))
        check_covariances(centres, spreads)
        vars(self).update(means=centres, covariances=spreads)

    @property
    def n_features(self) -> int:
        """The number of features, D."""
        return self.means.shape[1]

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        per_feature = (self.n_features + 3) / 2 if self._is_full else 2
        return round(self.means.size * per_feature)

    @property
    def _is_full(self) -> bool:
        return self.covariances.size > self.means.size

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Return log b_i(x_t), of shape (T, N), with missing features integrated out."""
        x = self._rows(x)
        table = np.empty((len(x), self.n_states))
        if not self._is_full:
            gaussian_diagonal.log_densities(x, *self._by_state_last, table)
            return table
        whiteners, log_scales = self._whitening
        at_mean = -0.5 * log_scales.sum(axis=1)
        gaussian_full.log_densities(x, self.means, whiteners, at_mean, table)
        if (gaps := np.flatnonzero(np.isnan(table[:, 0]))).size:
            fill_gaps(x, gaps, *self._by_state_last, NO_WEIGHTS, table)
            table[gaps] += at_mean
        return table

    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw observations of shape (T, D)."""
        noise = rng.standard_normal((len(states), self.n_features))
        if not self._is_full:
            return (
                self.means[states]
                + noise * np.sqrt(self.covariances).reshape(self.means.shape)[states]
            )
        for state, factor in enumerate(np.linalg.cholesky(self.covariances)):
            steps = np.flatnonzero(states == state)
            noise[steps] = noise[steps] @ factor.T
        return self.means[states] + noise

    def statistics(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return weights, deviations from the means and their products, of shape (N, S)."""
        x = self._rows(x)
        weights = self._weights(x, weights)
        means = self._by_state_last[0]
        by_state_last = np.zeros(
            (self.n_features * (2 + self._whitening[0].shape[2]), means.shape[1])
        )
        if not self._is_full:
            gaussian_diagonal.moments(x, means, weights, by_state_last)
            return by_state_last.T[: self.n_states]
        if np.isnan(x.max(initial=0.0)):
            incomplete = np.isnan(x).any(axis=1)
            fill_gaps(x, np.flatnonzero(incomplete), *self._by_state_last, weights, by_state_last)
            x, weights = frozen(x[~incomplete]), frozen(weights[~incomplete])
        sums = by_state_last.T[: self.n_states].copy()
        gaussian_full.add_moments(x, self.means, weights, sums.reshape(*self.means.shape, -1))
        return sums

    def maximise(self, statistics: np.ndarray, prior: Prior) -> Gaussian:
        """Return the weighted means and covariances, the latter smoothed and floored."""
        sums = statistics.reshape(*self.means.shape, -1)
        used = sums[:, :, 0] > NEGLIGIBLE
        weight = np.where(used, sums[:, :, 0], 1.0)
        move = np.where(used, sums[:, :, 1] / weight, 0.0)
        imaginary, floor = self._pseudocount(prior), prior.variance_floor * prior.variance
        if self._is_full:
            scatter = np.tril(sums[:, :, 2:]) + np.tril(sums[:, :, 2:], -1).mT
            weight, used = weight[:, :1, None], used[:, :1, None]
            scatter -= weight * (move[:, :, None] * move[:, None, :])
            smoothed = (scatter + np.diag(imaginary * prior.variance)) / (weight + imaginary)
            spreads = _floored(smoothed, floor)
        else:
            scatter = sums[:, :, 2] - weight * move * move
            spreads = np.maximum(
                (scatter + imaginary * prior.variance) / (weight + imaginary), floor
            )
        spreads = np.where(used, spreads, self.covariances.reshape(spreads.shape))
        return self._trusting(
            means=self.means + move, covariances=spreads.reshape(self.covariances.shape)
        )

    def log_prior(self, prior: Prior) -> np.ndarray:
        """Return the expected log-density of each state's imaginary observations, of shape (N,)."""
        if not self._pseudocount(prior):
            return np.zeros(self.n_states)
        whiteners, log_scales = self._whitening
        precisions = (whiteners**2).sum(axis=1 if self._is_full else 2)
        return -0.5 * prior.emission * (log_scales + precisions * prior.variance).sum(axis=1)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each state's mean (N, D) and covariance (N, D, D)."""
        if self.covariances.ndim == 3:
            return self.means, self.covariances
        return self.means, self.covariances[:, :, None] * np.eye(self.n_features)

    def average(self, members: dict[str, np.ndarray], shares: np.ndarray) -> Self:
        """Match the moments of the averaged densities, so that the members' disagreement counts."""
        gaps = members["means"] - np.einsum("kn,knd->nd", shares, members["means"])
        between = (
            gaps * gaps if self.covariances.ndim == 2 else gaps[..., None] * gaps[..., None, :]
        )
        return super().average({**members, "covariances": members["covariances"] + between}, shares)

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        if self._is_full:
            factors = np.linalg.cholesky(self.covariances)
            scales = np.diagonal(factors, axis1=1, axis2=2)
            units = np.linalg.norm(factors, axis=2)  # divided out, so that pivoting ignores them
            whiteners = np.tril(np.linalg.inv(factors / units[:, :, None])) / units[:, None, :]
        else:
            scales = np.sqrt(self.covariances).reshape(self.means.shape)
            whiteners = 1 / scales[:, :, None]
        log_scales = math.log(2 * math.pi) + 2 * np.log(scales)
        return frozen(np.ascontiguousarray(whiteners)), frozen(np.ascontiguousarray(log_scales))

    @cached_property
    def _by_state_last(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The parameters as `fill_gaps` or the diagonal kernels read them."""
        whiteners, log_scales = self._whitening
        rest = (
            (whiteners, whiteners.mT @ whiteners) if self._is_full else (whiteners**2, log_scales)
        )
        padded = np.arange(self.n_states + -self.n_states % LANES) % self.n_states
        a, b, c = (
            array.reshape(self.n_states, -1)[padded].T.copy() for array in (self.means, *rest)
        )
        return a, b, c


def check_covariances(means: np.ndarray, covariances: np.ndarray) -> None:
    """Require positive variances shaped like the means, or positive definite matrices."""
    full = (*means.shape, means.shape[-1])
    if covariances.shape == means.shape:
        reject(covariances <= 0, covariances, "covariances", "a variance must be positive")
        return
    if covariances.shape != full:
        raise ValueError(
            f"covariances has shape {covariances.shape}, but the means need {means.shape} or {full}"
        )
    scales = np.sqrt(np.abs(np.diagonal(covariances, axis1=-2, axis2=-1)))
    uneven = np.abs(covariances - covariances.mT) > 1e-8 * scales[..., None] * scales[..., None, :]
    reject(uneven, covariances, "covariances", "the matrix must be symmetric")
    for place in np.ndindex(means.shape[:-1]):
        try:
            np.linalg.cholesky(covariances[place])
        except np.linalg.LinAlgError:
            raise ValueError(f"covariances{list(place)} is not positive definite") from None


def _floored(covariances: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Return the likeliest matrices that exceed diag(floor): eigenvalues clipped in its units."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    least = np.maximum(floor, _LEAST_CORRELATION_EIGENVALUE * variances.shape[1] * variances)
    units = np.sqrt(least[:, :, None]) * np.sqrt(least[:, None, :])
    scaled = covariances / units
    try:
        np.linalg.cholesky(scaled - np.eye(len(floor)))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(scaled)
        lift = (vectors * np.maximum(1 - values, 0)[:, None, :]) @ vectors.mT
        return covariances + (lift + lift.mT) / 2 * units
    return covariances
