import numpy as np
import pytest

import hmmlit as hl
from hmmlit import theory

DIARY = hl.examples.diary_model()
CYCLE = [[0.6, 0.4, 0], [0, 0.7, 0.3], [0.5, 0, 0.5]]
MEANS = np.array([[0.0, 3.0], [2.0, 1.0], [5.0, 4.0]])
EMISSIONS = [
    hl.Gaussian(MEANS, [[[1, 0.5], [0.5, 2]]] * 3),
    hl.Poisson(MEANS),
    hl.GaussianMixture([[0.3, 0.7]] * 3, np.stack([MEANS, MEANS**2 / 4], 1), np.ones((3, 2, 2))),
    hl.Categorical([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]], ["z", "y", "x"]),
]


def test_autocovariance_matches_enumeration_from_any_law():
    model = hl.HMM([0.7, 0.1, 0.2], CYCLE, EMISSIONS[3])
    law, lags = theory.sequence_law(model, 5), [4, 0, 1, 4, 2]
    for lag, ours in zip(lags, theory.autocovariance(model, lags, model.initial)):
        pair = np.einsum(law, range(5), [0, lag]) if lag else np.diag(law.sum(axis=(1, 2, 3, 4)))
        np.testing.assert_allclose(ours, pair - np.outer(pair.sum(1), pair.sum(0)), atol=1e-14)


@pytest.mark.parametrize("emission", EMISSIONS, ids=lambda e: type(e).__name__)
def test_estimate_and_formula_agree_on_ragged_data_with_gaps(emission):
    model, rng = hl.HMM([1, 0, 0], CYCLE, emission), np.random.default_rng(0)
    lengths = rng.integers(1, 12, 4000)
    values = model.sample(lengths, rng=rng).observations.values
    data = hl.Sequences(np.ma.array(values, mask=rng.random(values.shape) < 0.2), lengths)
    value, error = theory.estimate_autocovariance(data, [0, 1, 3], emission)
    exact = [
        theory.autocovariance(model, h, theory.pair_law(model, lengths, h))[0] for h in (0, 1, 3)
    ]
    assert np.all(np.abs(value - exact) < 4.5 * error)
    assert error.max() < 0.03 * np.abs(exact).max()


def test_a_large_offset_and_a_huge_lag_lose_nothing():
    near, far = (
        hl.HMM([1, 0, 0], CYCLE, hl.Gaussian(MEANS + c, np.ones((3, 2)))) for c in (0, 1e8)
    )
    lags = [0, 1, 10**15]
    np.testing.assert_allclose(*(theory.autocovariance(m, lags) for m in (near, far)), atol=1e-9)
    x = near.sample(200, rng=0).observations
    estimates = (theory.estimate_autocovariance(x + c, [0, 1]).value for c in (0, 1e8))
    np.testing.assert_allclose(*estimates, atol=1e-6)


@pytest.mark.parametrize(("length", "n_sequences"), [(8, 20), (200, 1)])
def test_the_estimate_is_unbiased_and_its_error_is_honest(length, n_sequences):
    model = hl.HMM([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], hl.Gaussian([[-1.0], [1.0]], [[0.1]] * 2))
    samples = [model.sample(length, n_sequences, rng=k).observations for k in range(600)]
    value, error = np.squeeze([theory.estimate_autocovariance(x, 1) for x in samples]).T
    rows = (x.values.reshape(n_sequences, length) for x in samples)
    plain = [np.cov(x[:, :-1].ravel(), x[:, 1:].ravel(), bias=True)[0, 1] for x in rows]
    margin = 3 * value.std() / np.sqrt(len(value))
    assert abs(value.mean() - 0.6) < margin < 0.6 - np.mean(plain)
    assert error.mean() == pytest.approx(value.std(), rel=0.2)


def test_pairs_never_cross_sequences():
    value = theory.estimate_autocovariance(hl.Sequences([[0, 0], [4, 4]]), [1, 2]).value
    np.testing.assert_allclose(value.ravel(), [8, np.nan])


def test_words_are_one_hot_in_sorted_order():
    value = theory.estimate_autocovariance([["b", "a", None, "c", "a"]], 0).value[0]
    np.testing.assert_allclose(value, np.cov(np.eye(3)[[1, 0, 2, 0]].T))


@pytest.mark.parametrize("lags", [[-1], [0.5], [], [[1]]])
def test_bad_lags_are_refused(lags):
    with pytest.raises(ValueError, match="lags"):
        theory.autocovariance(DIARY, lags)


@pytest.mark.parametrize(
    ("data", "emission", "message"),
    [
        ([["fine"], ["fine", "rash"]], DIARY.emission, "sequence 1, step 1: 'rash'"),
        ([1.0, np.inf], None, "step 1: inf is not finite"),
        ([[1.0, 2.0], [3.0, 4.0]], None, "rows of features or sequences"),
    ],
)
def test_bad_data_is_refused(data, emission, message):
    with pytest.raises(ValueError, match=message):
        theory.estimate_autocovariance(data, 1, emission)


def test_a_law_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="3 entries for 2 states"):
        theory.autocovariance(DIARY, 1, [0.2, 0.3, 0.5])
