"""dynamax's inference functions under jit and vmap, in float64, with the data already on device.

Densities and statistics are written as matrix products, which is quicker than its model classes,
and an update is its E-step alone. Ragged data is padded to the next power of √2 with steps that
only an extra, absorbing state can emit, which leaves every answer as it was.
"""

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import inference

import hmmlit as hl
from tests.benchmarks.sides import by_length, in_data_order

jax.config.update("jax_enable_x64", True)


def dynamax(model, data, smoother):
    n, emission = model.n_states, model.emission
    batches = list(by_length(data, lambda lengths: np.ceil(2 * np.log2(lengths))))
    padded = not all(real.all() for _, real in batches)
    initial, transition = model.initial, model.transition
    if padded:
        initial = np.r_[initial, 0]
        transition = np.c_[np.r_[transition, np.zeros((1, n))], np.ones(n + 1)]
    inputs = [(jnp.asarray(data.values[steps]), jnp.asarray(real)) for steps, real in batches]
    parameters = jax.device_put((initial, transition, emission.parameters))
    smooth = getattr(inference, smoother)

    def operation(infer, finish=lambda result, x, components: result):
        @jax.jit
        def run(parameters, x, real):
            table, components = _log_densities(emission, parameters[2], x)
            if padded:
                end = jnp.where(real, -jnp.inf, 0.0)[..., None]
                table = jnp.concatenate([jnp.where(real[..., None], table, -jnp.inf), end], -1)
            return finish(jax.vmap(infer, (None, None, 0))(*parameters[:2], table), x, components)

        return lambda: jax.block_until_ready([run(parameters, *batch) for batch in inputs])

    def statistics(posterior, x, components):
        weights = posterior.smoothed_probs[..., :n].reshape(-1, n)
        sums = _statistics(emission, x.reshape(len(weights), -1), weights, components)
        return posterior.trans_probs.sum(0)[:n, :n], posterior.initial_probs.sum(0), sums

    def transitions(results):
        counts = np.sum([result[0] for result in results], axis=0)
        return counts / counts.sum(axis=1, keepdims=True)

    return {
        "log-likelihood": (
            operation(lambda *a: inference.hmm_filter(*a).marginal_loglik),
            lambda results: np.concatenate(results).sum(),
        ),
        "posterior": (
            operation(lambda *a: smooth(*a).smoothed_probs),
            lambda results: in_data_order(batches, results)[:, :n],
        ),
        "Viterbi": (
            operation(inference.hmm_posterior_mode),
            lambda results: in_data_order(batches, results),
        ),
        "update": (operation(smooth, statistics), transitions),
    }


def _log_densities(emission, parameters, x):
    if isinstance(emission, hl.Categorical):
        return jnp.log(parameters["probs"]).T[x], None
    if isinstance(emission, hl.Poisson):
        rates, counts = parameters["rates"], x[..., None]
        return counts * jnp.log(rates) - rates - jax.scipy.special.gammaln(counts + 1.0), None
    means, covariances = parameters["means"], parameters["covariances"]
    if isinstance(emission, hl.Gaussian):
        return _gaussians(x, means, covariances), None
    flat = _gaussians(x, *(a.reshape(-1, *a.shape[2:]) for a in (means, covariances)))
    terms = flat.reshape(*x.shape[:-1], *means.shape[:2]) + jnp.log(parameters["weights"])
    return jax.nn.logsumexp(terms, -1), terms


def _gaussians(x, means, covariances):
    if covariances.ndim == 2:
        constant = (means**2 / covariances + jnp.log(2 * jnp.pi * covariances)).sum(1)
        return x @ (means / covariances).T - 0.5 * (x**2 @ (1 / covariances).T + constant)
    whiteners = jnp.linalg.inv(jnp.linalg.cholesky(covariances))
    z = jnp.einsum("ktd,ned->ktne", x, whiteners) - jnp.einsum("nd,ned->ne", means, whiteners)
    return -0.5 * ((z**2).sum(-1) + jnp.linalg.slogdet(2 * jnp.pi * covariances)[1])


def _statistics(emission, x, weights, components):
    if isinstance(emission, hl.Categorical):
        return jax.ops.segment_sum(weights, x[:, 0], emission.n_symbols)
    if components is not None:
        shares = jax.nn.softmax(components).reshape(*weights.shape, -1)
        weights = (weights[..., None] * shares).reshape(len(x), -1)
    sums = weights.sum(0), weights.T @ x
    if isinstance(emission, hl.Poisson):
        return sums
    if emission.covariances.ndim == emission.means.ndim:
        return *sums, weights.T @ x**2
    return *sums, (weights[:, :, None] * x[:, None, :]).reshape(len(x), -1).T @ x
