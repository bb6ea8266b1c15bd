"""Starting emissions that owe nothing to the values of `start`, for families other than symbols."""

import numpy as np

from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import Prior
from hmmlit.model import HMM, leaders
from hmmlit.random_models import random_rows, uniform_rows


def blank_emission(model: HMM, x: np.ndarray, prior: Prior) -> Emission:
    """Return the emission in which every state is alike: uniform, or fitted to all of `x`."""
    emission = model.emission
    if isinstance(emission, Categorical):
        return emission._trusting(probs=uniform_rows(emission.probs > 0))
    for _ in range(2):  # the second time about the data's own mean, wherever `start` had it
        emission = emission.update(emission.collect(x, np.ones((len(x), model.n_states))), prior)
    return emission


def random_emission(model: HMM, x: np.ndarray, prior: Prior, rng: np.random.Generator) -> Emission:
    """Return random rows of B, or else fit each state to the steps that are near a random one."""
    emission = model.emission
    if isinstance(emission, Categorical):
        emission = emission._trusting(probs=random_rows(emission.probs > 0, rng))
    else:
        steps = x.reshape(len(x), -1)
        anchors = steps[rng.choice(len(x), model.n_states, replace=len(x) < model.n_states)]
        distances = np.nansum((steps[:, None] - anchors) ** 2 / prior.variance, axis=2)
        # Never quite zero, so that no state starts out unable to emit some step.
        weights = 1e-3 + np.exp(-4 * distances / (distances.mean(axis=0) + 1e-300))
        emission = emission.update(emission.collect(x, weights), prior)
    return emission if model.tied is None else emission.take(leaders(model.tied))
