import numpy as np
import pytest
from scipy import stats

import hmmlit as hl
from hmmlit import theory
from hmmlit.theory.entropy import information

DIARY = hl.examples.diary_model()


def test_information_of_tables():
    tables = [np.eye(2), np.ones((2, 2)), [[1, 0], [0, 1e-200]], np.zeros((2, 2))]
    np.testing.assert_allclose(information(tables), [np.log(2), 0, 200e-200 * np.log(10), np.nan])


def test_mutual_information_matches_enumeration():
    law = theory.sequence_law(DIARY, 4)
    pairs = [np.einsum(law, range(4), [0, lag]) for lag in (3, 1)]
    expected = [stats.entropy(p.ravel(), np.outer(p.sum(1), p.sum(0)).ravel()) for p in pairs]
    np.testing.assert_allclose(theory.mutual_information(DIARY, [3, 1], DIARY.initial), expected)


def test_simulation_matches_numerical_integration():
    model = DIARY.replace(emission=hl.Gaussian([[0.0], [2.0]], [[1.0], [0.5]]))
    cells = np.diff(stats.norm.cdf(np.linspace(-8, 8, 400), [[0], [2]], [[1], [0.5**0.5]]))
    exact = theory.mutual_information(DIARY.replace(emission=hl.Categorical(cells)), [1, 2])
    value, error = theory.simulate_mutual_information(model, [1, 2], n_samples=100_000, rng=0)
    assert np.all(np.abs(value - exact) < 4 * error)
    assert np.all(error < 0.1 * exact)
    with pytest.raises(TypeError, match="use simulate_mutual_information"):
        theory.mutual_information(model, 1)


@pytest.mark.parametrize(("length", "n_sequences"), [(6, 40), (200, 1)])
def test_the_estimate_loses_the_bias_of_counting(length, n_sequences):
    model = DIARY.replace(initial=[2 / 3, 1 / 3], emission=hl.Categorical(DIARY.emission.probs))
    samples = [model.sample(length, n_sequences, rng=k).observations for k in range(400)]
    ours = np.array([theory.estimate_mutual_information(x, 1).value[0] for x in samples])
    rows = (x.values.reshape(n_sequences, length) for x in samples)
    tables = [np.bincount((3 * x[:, :-1] + x[:, 1:]).ravel(), minlength=9) for x in rows]
    counted = information(np.reshape(tables, (-1, 3, 3)))
    exact, margin = theory.mutual_information(model, 1)[0], 3 * ours.std() / np.sqrt(len(ours))
    assert abs(ours.mean() - exact) < margin < (counted.mean() - exact) / 3


def test_missing_symbols_and_ragged_lengths():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 20, 5000)
    words = DIARY.sample(lengths, rng=rng).observations.values
    data = hl.Sequences(np.where(rng.random(len(words)) < 0.3, None, words), lengths)
    value, error = theory.estimate_mutual_information(data, [1, 50])
    exact = theory.mutual_information(DIARY, 1, theory.pair_law(DIARY, lengths, 1))[0]
    assert abs(value[0] - exact) < 4 * error[0] < exact / 2
    assert np.isnan(value[1])


def test_binning_approaches_the_gaussian_value_from_below_in_any_units():
    noise = np.random.default_rng(0).normal(size=(100_001, 2))
    x = noise[1:] + noise[:-1]
    coarse, fine = (theory.estimate_mutual_information(x, 1, bins=b).value[0] for b in (4, 32))
    assert coarse < fine == pytest.approx(-np.log(1 - 0.5**2) / 2, rel=0.04)
    assert theory.estimate_mutual_information(np.exp(x), 1, bins=4).value[0] == coarse


def test_lag_zero_and_huge_alphabets_are_refused():
    with pytest.raises(ValueError, match="at least 1"):
        theory.mutual_information(DIARY, [0, 1])
    with pytest.raises(ValueError, match="limit"):
        theory.estimate_mutual_information([[f"id{k}" for k in range(5000)]], 1)
