"""Slow, plain routes to the right answers, which share no code with the package's kernels."""

import itertools
from typing import NamedTuple

import mpmath
import numpy as np
from scipy import special, stats

import hmmlit as hl


def log_densities(emission, x):
    """log b_i(x_t) from SciPy, of shape (T, N). Missing values are integrated out."""
    if isinstance(emission, hl.Categorical):
        with np.errstate(divide="ignore"):
            logs = dict(zip(emission.symbols, np.log(emission.probs.T), strict=True))
        return np.array([logs.get(value, np.zeros(emission.n_states)) for value in x])
    x = np.array(x, float).reshape(len(x), -1)
    if isinstance(emission, hl.Poisson):
        rates = emission.rates.reshape(emission.n_states, -1)
        return np.nansum(stats.poisson.logpmf(x[:, None], rates), axis=2)
    if isinstance(emission, hl.GaussianMixture):
        return special.logsumexp(component_log_densities(emission, x), axis=2)
    return np.array(
        [
            [
                _gaussian(row, *state)
                for state in zip(emission.means, emission.covariances, strict=True)
            ]
            for row in x
        ]
    )


def component_log_densities(mixture, x):
    """log(weight * density) of each component, of shape (T, N, C)."""
    states = zip(mixture.means, mixture.covariances, strict=True)
    by_state = [log_densities(hl.Gaussian(*state), x) for state in states]
    return np.stack(by_state, axis=1) + np.log(mixture.weights)


def _gaussian(row, mean, covariance):
    seen = ~np.isnan(row)
    if not seen.any():
        return 0.0
    matrix = np.diag(covariance) if covariance.ndim == 1 else covariance
    return stats.multivariate_normal.logpdf(row[seen], mean[seen], matrix[np.ix_(seen, seen)])


class Enumeration(NamedTuple):
    paths: np.ndarray  # (N ** T, T)
    log_joint: np.ndarray  # log P(path, x) of each
    log_likelihood: float
    posterior: np.ndarray  # (T, N)
    transitions: np.ndarray  # (N, N) expected counts


def enumerate_paths(model, x):
    """Answer every question about one short sequence by listing all its state paths."""
    table, n = log_densities(model.emission, x), model.n_states
    paths = np.array(list(itertools.product(range(n), repeat=len(table))))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_joint = (
            np.log(model.initial[paths[:, 0]])
            + np.log(model.transition[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
            + table[np.arange(len(table)), paths].sum(axis=1)
        )
        total = special.logsumexp(log_joint)
        shares = np.exp(log_joint - total)
    posterior = np.array([np.bincount(states, shares, n) for states in paths.T])
    transitions = np.zeros((n, n))
    np.add.at(transitions, (paths[:, :-1], paths[:, 1:]), shares[:, None])
    return Enumeration(paths, log_joint, total, posterior, transitions)


def high_precision(model, x):
    """Unscaled forward-backward in 40 digits: log P, filter, posterior and expected transitions."""
    with mpmath.workdps(40):
        exact, exp = np.frompyfunc(mpmath.mpf, 1, 1), np.frompyfunc(mpmath.exp, 1, 1)
        a, b = exact(model.transition), exp(log_densities(model.emission, x))
        alphas, betas = [exact(model.initial) * b[0]], [exact(np.ones(model.n_states))]
        for ahead, behind in zip(b[1:], b[:0:-1], strict=True):
            alphas.append((alphas[-1] @ a) * ahead)
            betas.append(a @ (behind * betas[-1]))
        alpha, beta = np.array(alphas), np.array(betas[::-1])
        total = alpha[-1].sum()
        return (
            float(mpmath.log(total)),
            (alpha / alpha.sum(axis=1, keepdims=True)).astype(float),
            (alpha * beta / total).astype(float),
            (alpha[:-1].T @ (b * beta)[1:] * a / total).astype(float),
        )


def example_model(family, topology, rng, n_features=3):
    """A random model of a family: categorical, poisson, diagonal, full, or a mixture of either."""
    n = len(topology.initial)
    if family == "categorical":
        return hl.random_model(topology, 4, rng)
    if family == "poisson":
        return hl.random_model(topology, hl.Poisson(rng.uniform(0.5, 12, n)), rng)
    shape = (n, 2, n_features) if "mixture" in family else (n, n_features)
    means, covariances = rng.normal(0, 2, shape), rng.uniform(0.5, 2, shape)
    if "full" in family:
        factors = rng.normal(size=(*shape, n_features))
        covariances = factors @ factors.mT + np.eye(n_features) / 2
    if "mixture" in family:
        weights = rng.dirichlet([3, 3], n)
        return hl.random_model(topology, hl.GaussianMixture(weights, means, covariances), rng)
    return hl.random_model(topology, hl.Gaussian(means, covariances), rng)


FAMILIES = ["categorical", "poisson", "diagonal", "full", "mixture", "full mixture"]


class Exponential(hl.Emission):
    """A family as a user would write one."""

    parameter_names = ("rates",)

    def __init__(self, rates):
        self.rates = np.asarray(rates, float)

    def log_density(self, x):
        return np.log(self.rates) - np.outer(x, self.rates)

    def sample(self, states, rng):
        return rng.exponential(1 / self.rates[states])

    def statistics(self, x, weights):
        return np.column_stack([weights.sum(axis=0), x @ weights])

    def maximise(self, statistics, prior):
        return Exponential(statistics[:, 0] / statistics[:, 1])
