"""A converted model gives data the same probability."""

import numpy as np
import pytest
from hmmlearn import hmm

import hmmlit as hl
from tests.reference import FAMILIES, example_model


@pytest.mark.parametrize("n_features", [1, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_to_hmmlearn_and_back(family, n_features):
    model = example_model(family, hl.topology.left_right(3), np.random.default_rng(0), n_features)
    x = model.sample(30, rng=0).observations
    other = hl.to_hmmlearn(model)
    assert other.score(x.reshape(30, -1)) == pytest.approx(model.log_likelihood(x), rel=1e-10)
    assert hl.from_hmmlearn(other) == model


@pytest.mark.parametrize("kind", ["spherical", "diag", "full", "tied"])
@pytest.mark.parametrize("n_mix", [None, 2, 3])
def test_every_covariance_type_after_a_fit(kind, n_mix):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 2)) @ [[1, 0.5], [0, 2]] + 5 * rng.integers(2, size=(120, 1))
    options = {"covariance_type": kind, "n_iter": 2, "random_state": 0}
    other = (hmm.GMMHMM(2, n_mix, **options) if n_mix else hmm.GaussianHMM(2, **options)).fit(x)
    model = hl.from_hmmlearn(other)
    assert model.log_likelihood(x) == pytest.approx(other.score(x), rel=1e-10)
    np.testing.assert_allclose(model.posterior(x), other.predict_proba(x), atol=1e-9)


def test_hmmlearn_carries_on_from_the_converted_values():
    model = hl.examples.diary_model()
    x = model.sample(60, rng=0).observations
    other = hl.to_hmmlearn(model).set_params(n_iter=1).fit(model.emission.encode(x)[:, None])
    ours = hl.baum_welch(model, x, max_iter=1, tol=0).model
    np.testing.assert_allclose(other.emissionprob_, ours.emission.probs)


def test_refusals():
    with pytest.raises(ValueError, match="not fitted"):
        hl.from_hmmlearn(hmm.GaussianHMM(2))
    with pytest.raises(TypeError, match="not MultinomialHMM"):
        hl.from_hmmlearn(hmm.MultinomialHMM(2))
    with pytest.raises(ValueError, match="no symbols"):
        hl.from_hmmlearn(hmm.PoissonHMM(2), symbols="ab")
