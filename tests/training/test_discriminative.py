"""Maximum mutual information: the objective, its ascent, and where it ends."""

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

import hmmlit as hl
from hmmlit.training.counts import expected_counts
from hmmlit.training.extended_baum_welch import contrast, step
from tests.reference import FAMILIES, enumerate_paths, example_model

pytestmark = pytest.mark.filterwarnings("error")


def problem(family, count=40):
    """Three models, and short sequences with gaps whose labels have nothing to do with them."""
    rng = np.random.default_rng(0)
    models = [example_model(family, hl.topology.left_right(2), rng, 2) for _ in range(3)]
    values = models[0].sample(4, count, rng).observations.values.astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    return models, hl.Sequences(values, [4] * count), np.arange(count) % 3


@pytest.mark.parametrize("family", FAMILIES)
def test_the_history_is_the_objective_and_never_falls(family):
    models, data, labels = problem(family, 12)
    options = {"scale": 0.5, "priors": [0.2, 0.3, 0.5], "likelihood_weight": 0.1}
    result = hl.maximum_mutual_information(models, data, labels, 10, tol=0, **options)
    scores = 0.5 * np.array(
        [[enumerate_paths(m, x).log_likelihood for m in result.models.values()] for x in data]
    )
    terms = log_softmax(scores + np.log(options["priors"]), axis=1) + 0.1 * scores
    assert result.history[-1] == pytest.approx(terms[np.arange(12), labels].sum())
    assert len(result.history) == 11 and (np.diff(result.history) > 0).all()
    for model in result.models.values():
        assert model.transition[1, 0] == 0
        assert model.replace(emission=model.emission.replace()).n_states == 2  # passes every check


@pytest.mark.parametrize("family", FAMILIES)
def test_own_statistics_are_the_mean_over_draws(family):
    model = example_model(family, hl.topology.ergodic(1), np.random.default_rng(0))
    counts = expected_counts(model, model.sample(50_000, rng=0).observations)
    own = model.emission._own_statistics()
    np.testing.assert_allclose(counts.emission / 50_000, own, atol=0.02 * own.max())


@pytest.mark.parametrize("family", FAMILIES)
def test_equal_counts_move_nothing(family):
    (model, *_), data, _ = problem(family)
    counts = contrast(model, data, np.ones(40), np.ones(40))
    moved = step(model, counts, 2.0, hl.Prior(data.values))
    np.testing.assert_allclose(moved.log_likelihood(data), model.log_likelihood(data))


@pytest.mark.parametrize("emission", [hl.Gaussian([0.0], [1.0]), hl.Categorical([[0.25] * 4])])
def test_one_state_models_reach_logistic_regression(emission):
    """Their log-odds are linear in these features, so the two have the same maximum."""
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 2
    if isinstance(emission, hl.Gaussian):
        x = rng.laplace(labels, 1 + labels)
        features = np.column_stack([x, x * x])
    else:
        x = rng.binomial(3, 0.4 + 0.2 * labels)
        features = np.eye(4)[x]
    start = [hl.HMM([1], [[1]], emission)] * 2
    result = hl.maximum_mutual_information(start, hl.Sequences(x, [1] * 300), labels, 500, 1e-9)
    fitted = LogisticRegression(C=1e9, tol=1e-10).fit(features, labels).predict_log_proba(features)
    assert result.converged
    assert result.history[-1] == pytest.approx(fitted[np.arange(300), labels].sum(), abs=0.01)


def test_classes_that_differ_only_in_their_transitions_with_tied_states():
    emission = hl.Categorical([[0.9, 0.1], [0.1, 0.9]])
    truths = [hl.HMM([0.5, 0.5], [[a, 1 - a], [1 - a, a]], emission) for a in (0.9, 0.1)]
    data = [x for k, truth in enumerate(truths) for x in truth.sample(20, 30, rng=k).observations]
    start = hl.HMM(np.ones(3) / 3, np.ones((3, 3)) / 3, emission.take([0, 1, 1]), tied=[0, 1, 1])
    labels = ["slow"] * 30 + ["fast"] * 30
    models = hl.maximum_mutual_information(
        {"slow": start, "fast": start}, data, labels, 15, 0
    ).models
    margin = models["slow"].log_likelihood(data) - models["fast"].log_likelihood(data)
    assert ((margin > 0) == (np.arange(60) < 30)).mean() > 0.9
    assert (models["slow"].emission.probs[1] == models["slow"].emission.probs[2]).all()


def test_the_same_training_in_other_units():
    models, data, labels = problem("full")
    e = [model.emission for model in models]
    scaled = [
        m.replace(emission=hl.Gaussian(g.means * 1e6, g.covariances * 1e12))
        for m, g in zip(models, e)
    ]
    first = hl.maximum_mutual_information(models, data, labels, 5, 0)
    larger = hl.Sequences(data.values * 1e6, data.lengths)
    np.testing.assert_allclose(
        hl.maximum_mutual_information(scaled, larger, labels, 5, 0).history, first.history
    )


def test_zeros():
    heads, fair = (hl.HMM([1], [[1]], hl.Categorical([[p, 1 - p]], "HT")) for p in (1, 0.5))
    data = ["HH", "HT", "HH"]
    assert hl.maximum_mutual_information([heads, fair], data, [0, 1, 1], 3, 0).models[0] == heads
    with pytest.raises(ValueError, match="sequence 1 is impossible"):
        hl.maximum_mutual_information([heads, fair], data, [0, 0, 1])


def test_the_cap_is_reported():
    with pytest.warns(hl.ConvergenceWarning):
        assert not hl.maximum_mutual_information(*problem("poisson"), max_iter=1).converged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": [0, 1]}, "4 sequences"),
        ({"labels": [0, 1, 2, 7]}, r"labels\[3\] is 7"),
        ({"labels": [0, 1, 1, 1]}, "no sequence has the label 2"),
        ({"start": []}, "two classes"),
        ({"scale": 0}, "scale"),
        ({"priors": [0.5, 0.5]}, "priors"),
    ],
)
def test_refusals(change, message):
    arguments = dict(zip(["start", "data", "labels"], problem("poisson", 4)))
    with pytest.raises(ValueError, match=message):
        hl.maximum_mutual_information(**arguments | change)
