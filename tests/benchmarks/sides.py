"""The four operations, as each package does them best.

A side maps an operation to (call, read). Only `call` is timed; `read` turns its result into what
is compared: the total log-likelihood, the posteriors, the paths, or the updated transition matrix.
"""

import copy

import numpy as np

import hmmlit as hl

OPERATIONS = ("log-likelihood", "posterior", "Viterbi", "update")


def hmmlit(model, data):
    def checked(method, **options):
        def call():
            vars(data).pop("_encoded", None)  # so that every call validates the data again
            return method(data, **options)

        return call

    return {
        "log-likelihood": (checked(model.log_likelihood), np.sum),
        "posterior": (checked(model.posterior), lambda result: result.values),
        "Viterbi": (checked(model.viterbi), lambda result: result.path.values),
        "update": (
            checked(lambda data: hl.baum_welch(model, data, max_iter=1, tol=0)),
            lambda result: result.model.transition,
        ),
    }


def hmmlearn(model, data, implementation):
    peer = hl.to_hmmlearn(model)
    peer.set_params(implementation=implementation, n_iter=1, init_params="")
    x, lengths = np.array(data.values).reshape(len(data.values), -1), data.lengths

    def interpreted(function):
        function.compiles = False
        return function

    return {
        "log-likelihood": (interpreted(lambda: peer.score(x, lengths)), float),
        "posterior": (interpreted(lambda: peer.predict_proba(x, lengths)), np.asarray),
        "Viterbi": (interpreted(lambda: peer.decode(x, lengths)), lambda result: result[1]),
        "update": (interpreted(lambda: copy.copy(peer).fit(x, lengths)), lambda fit: fit.transmat_),
    }


def by_length(data, rounded=lambda lengths: lengths):
    """Yield rectangular batches: the positions (k, T) of their steps, and which are real."""
    lengths = data.lengths
    groups = rounded(lengths)
    for group in np.unique(groups):
        chosen = np.flatnonzero(groups == group)
        steps = np.arange(lengths[chosen].max())
        real = steps < lengths[chosen, None]
        yield np.where(real, data.offsets[chosen, None] + steps, 0), real


def in_data_order(batches, results):
    """Put results for the batches of `by_length` back into one flat array."""
    positions = np.concatenate([steps[real] for steps, real in batches])
    flat = np.concatenate([np.asarray(r)[real] for r, (_, real) in zip(results, batches)])
    return flat[np.argsort(positions)]
