"""pomegranate's dense HMM in float64, on sequences that are already grouped by length."""

import copy

import numpy as np
import torch
from pomegranate import distributions
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM

import hmmlit as hl
from tests.benchmarks.sides import by_length, in_data_order

torch.set_default_dtype(torch.float64)

# It loops over time in Python, so past this many rounds it is far behind and only costs minutes.
_MOST_PYTHON_STEPS = 2_000


def pomegranate(model, data):
    batches = list(by_length(data))
    if sum(steps.shape[1] for steps, _ in batches) > _MOST_PYTHON_STEPS:
        return {}
    values = data.values.reshape(len(data.values), -1)
    inputs = [torch.tensor(values[steps]) for steps, _ in batches]
    n = model.n_states
    states = [_distribution(model.emission.take([i])) for i in range(n)]
    arrays = map(torch.tensor, (model.transition, model.initial, np.full(n, 1 / n)))
    peer = DenseHMM(states, *arrays, check_data=False)
    learner = copy.deepcopy(peer)

    def e_step():
        learner._reset_cache()
        for x in inputs:
            learner.summarize(x)
        return learner._xw_sum.numpy()

    def each(method):
        return lambda: [method(x) for x in inputs]

    def flat(results):
        return in_data_order(batches, results)

    return {
        # Its end probabilities, 1 / N for each state here, are taken out again.
        "log-likelihood": (
            each(peer.log_probability),
            lambda results: float(torch.cat(results).sum()) + len(data) * np.log(n),
        ),
        "posterior": (each(peer.predict_proba), flat),
        "Viterbi": (each(peer.viterbi), flat),
        "update": (e_step, lambda counts: counts / counts.sum(axis=1, keepdims=True)),
    }


def _distribution(emission):
    first = {name: torch.tensor(array[0]) for name, array in emission.parameters.items()}
    if isinstance(emission, hl.Categorical):
        return distributions.Categorical(first["probs"][None], check_data=False)
    if isinstance(emission, hl.Poisson):
        return distributions.Poisson(first["rates"].reshape(-1), check_data=False)
    if isinstance(emission, hl.Gaussian):
        return _normal(first["means"], first["covariances"])
    components = list(map(_normal, first["means"], first["covariances"]))
    return GeneralMixtureModel(components, first["weights"], check_data=False)


def _normal(mean, covariance):
    kind = "diag" if covariance.ndim == 1 else "full"
    return distributions.Normal(mean, covariance, kind, check_data=False)
