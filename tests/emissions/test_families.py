import mpmath
import numpy as np
import pytest
from scipy import optimize, special

import hmmlit as hl
from tests.reference import (
    FAMILIES,
    Exponential,
    component_log_densities,
    enumerate_paths,
    example_model,
    log_densities,
)

TRAINERS = [hl.baum_welch, hl.viterbi_training, hl.ensemble_average, hl.viterbi_path_counting]


def gaussian_start(means, covariances):
    return hl.uniform_model(hl.topology.ergodic(len(means)), hl.Gaussian(means, covariances))


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_have_the_stated_moments(family):
    rng = np.random.default_rng(0)
    emission = example_model(family, hl.topology.ergodic(2), rng).emission
    x = emission.sample(np.tile([0, 1], 50_000), rng)[1::2]
    x = np.eye(4)[x] if family == "categorical" else x.reshape(len(x), -1)
    mean, covariance = (moment[1] for moment in emission.moments())
    scale = np.sqrt(np.diag(covariance))
    assert np.abs((x.mean(axis=0) - mean) / scale).max() < 0.02
    assert np.abs((np.cov(x.T) - covariance) / np.outer(scale, scale)).max() < 0.05


@pytest.mark.parametrize("family", FAMILIES[2:])
@pytest.mark.parametrize(("n_states", "n_features"), [(1, 1), (9, 11)])
def test_densities_across_tiles_agree_with_scipy(family, n_states, n_features):
    rng = np.random.default_rng(1)
    model = example_model(family, hl.topology.ergodic(n_states), rng, n_features)
    x = model.sample(37, rng=rng).observations
    x[rng.random(x.shape) < 0.1] = np.nan
    np.testing.assert_allclose(
        model.emission.log_density(x), log_densities(model.emission, x), atol=1e-10
    )


@pytest.mark.parametrize("count", [0, 1023, 1024, 10**6, 10**12])
def test_poisson_masses_stay_exact_for_huge_counts(count):
    rates = [0.5, count + 3.5 * count**0.5 + 1, 7 * count + 1]
    with mpmath.workdps(40):
        exact = [float(count * mpmath.log(r) - r - mpmath.loggamma(count + 1)) for r in rates]
    assert hl.Poisson(rates).log_density(np.array([count]))[0] == pytest.approx(exact, rel=1e-10)
    assert hl.Poisson([0]).log_density(np.array([count]))[0, 0] == (-np.inf if count else 0)


@pytest.mark.parametrize("family", ["mixture", "full mixture"])
def test_a_mixture_update_agrees_with_enumeration(family):
    rng = np.random.default_rng(2)
    model = example_model(family, hl.topology.ergodic(2), rng, n_features=2)
    data, _ = model.sample(6, 12, rng=rng)
    x, gamma = data.values, np.vstack([enumerate_paths(model, s).posterior for s in data])
    shares = np.exp(
        component_log_densities(model.emission, x) - log_densities(model.emission, x)[..., None]
    )
    weights = gamma[..., None] * shares
    totals = weights.sum(axis=0)
    means = np.einsum("tnc,td->ncd", weights, x) / totals[..., None]
    gaps = x[:, None, None] - means
    spreads = np.einsum("tnc,tncd,tnce->ncde", weights, gaps, gaps) / totals[..., None, None]
    found = hl.baum_welch(model, data, max_iter=1, tol=0).model.emission
    np.testing.assert_allclose(found.weights, totals / totals.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(found.means, means)
    np.testing.assert_allclose(
        found.covariances, spreads if "full" in family else np.einsum("ncdd->ncd", spreads)
    )


def test_missing_features_train_to_the_maximum_of_the_observed_likelihood():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(200, 3)) @ [[1, 0.8, 0], [0, 0.6, -1], [0, 0, 0.5]] + [3, -1, 0]
    x[rng.random(x.shape) < 0.3] = np.nan
    trained = hl.baum_welch(gaussian_start([[0] * 3], [np.eye(3)]), x, tol=1e-13).model

    def loss(p):
        factor = np.zeros((3, 3))
        factor[np.tril_indices(3)] = p[3:]
        return -gaussian_start([p[:3]], [factor @ factor.T]).log_likelihood(x)

    best = optimize.minimize(loss, [3, -1, 0, 1, 0, 1, 0, 0, 1])
    assert trained.log_likelihood(x) == pytest.approx(-best.fun, abs=1e-6)
    diagonal = hl.baum_welch(gaussian_start([[0] * 3], [[1] * 3]), x, 1, 0).model.emission
    np.testing.assert_allclose(diagonal.means[0], np.nanmean(x, axis=0))
    np.testing.assert_allclose(diagonal.covariances[0], np.nanvar(x, axis=0))


@pytest.mark.parametrize("train", TRAINERS)
def test_equal_values_and_an_outlier_leave_a_model_that_decodes(train):
    x = np.r_[np.full(30, 2.0), 900.0]
    model = train(gaussian_start([0, 1, 2], [1, 1, 1]), x).model.replace()
    hl.Gaussian(**model.emission.parameters)
    assert np.isfinite(model.viterbi(x).log_prob)


def test_a_state_far_from_the_data_is_kept_and_reported():
    x = np.random.default_rng(4).normal(np.repeat([0, 5], 40))
    result = hl.baum_welch(gaussian_start([0, 5, 1e6], [1, 1, 1]), x)
    assert result.unused_states == (2,)
    assert "unused states [2]" in repr(result)
    assert result.model.emission.means[:, 0] == pytest.approx([0, 5, 1e6], abs=0.5)


@pytest.mark.parametrize("defect", ["constant", "duplicate", "few rows"])
def test_full_covariances_stay_positive_definite(defect):
    x = np.random.default_rng(5).normal(size=(3 if defect == "few rows" else 40, 5)) * [
        1,
        1e6,
        1,
        1e-6,
        1,
    ]
    x[:, 4] = {"constant": 7.0, "duplicate": x[:, 1]}.get(defect, x[:, 4])
    model, history = gaussian_start(x[:2], [np.diag([1, 1e12, 1, 1e-12, 1e12])] * 2), []
    for _ in range(8):
        result = hl.baum_welch(model, x, max_iter=1, tol=0)
        model = result.model
        history.append(result.history[0])
        assert np.isfinite(np.linalg.cholesky(model.emission.covariances)).all()
    assert np.diff(history).min() > -1e-6


@pytest.mark.parametrize("full", [False, True])
def test_other_units_give_the_same_fit(full):
    x = np.random.default_rng(6).normal(np.repeat([[0, 0], [4, 1]], 30, axis=0))
    x[:30, 1] = 0.0  # so that the floor binds
    fits = []
    for unit, shift in [(np.ones(2), 0), (np.array([1e-9, 1e5]), np.array([1e-6, -1e9]))]:
        spread = np.diag(unit**2) if full else unit**2
        start = gaussian_start(x[[0, -1]] * unit + shift, [spread] * 2)
        means, covariances = hl.baum_welch(start, x * unit + shift, 10, 0).model.emission.moments()
        fits.append(
            np.c_[(means - shift) / unit, (covariances / np.outer(unit, unit)).reshape(2, -1)]
        )
    np.testing.assert_allclose(*fits, rtol=1e-6, atol=1e-10)


def test_the_floor_spares_tight_states_that_lie_far_apart():
    x = np.random.default_rng(7).normal(np.repeat([0, 1e7], 500))
    found = hl.baum_welch(gaussian_start([0, 1e7], [9, 9]), x).model.emission
    np.testing.assert_allclose(found.covariances[:, 0], [x[:500].var(), x[500:].var()])


def test_a_users_family_works_everywhere_with_missing_values():
    truth = hl.HMM([1, 0], [[0.9, 0.1], [0, 1]], Exponential([5.0, 0.2]))
    values = truth.sample(30, 100, rng=0).observations.values.copy()
    values[::7] = np.nan
    data, start = hl.Sequences(values, [30] * 100), truth.replace(emission=Exponential([2, 1]))
    assert hl.baum_welch(start, data).model.emission.rates == pytest.approx([5, 0.2], rel=0.1)
    for train in TRAINERS[1:]:
        result = train(start, data[:10], **({} if train is hl.viterbi_training else {"rng": 0}))
        assert np.isfinite(result.model.log_likelihood(data)).all()
    assert truth.forecast([0.1], 1).observations.log_density([0.0])[0, 0] == pytest.approx(
        np.log(4.52)
    )
    with pytest.raises(ValueError, match=r"sequence 0, step 0: 1\.0 has a log-density that is NaN"):
        truth.replace(emission=Exponential([np.nan, 1])).log_likelihood([1.0])


@pytest.mark.parametrize(
    "largest", [30, 10**7], ids=["a row for each count", "a row for each step"]
)
def test_long_runs_of_counts_with_gaps(largest):
    x = np.random.default_rng(8).poisson(6, 2000).astype(float)
    x[::9], x[5] = np.nan, largest
    model = hl.HMM([0.3, 0.7], [[0.3, 0.7]] * 2, hl.Poisson([3, 9]))  # independent steps
    joint = log_densities(model.emission, x) + np.log(model.initial)
    gamma = special.softmax(joint, axis=1)[~np.isnan(x)]
    assert model.log_likelihood(x) == pytest.approx(special.logsumexp(joint, axis=1).sum())
    rates = hl.baum_welch(model, x, 1, 0).model.emission.rates
    np.testing.assert_allclose(rates, x[~np.isnan(x)] @ gamma / gamma.sum(axis=0))
