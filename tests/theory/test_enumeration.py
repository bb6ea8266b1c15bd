import itertools

import numpy as np
import pytest

import hmmlit as hl
from hmmlit import theory
from tests.reference import enumerate_paths

DIARY = hl.examples.diary_model()
OTHER = hl.random_model(hl.topology.ergodic(3), DIARY.emission.symbols, rng=0)


def coin(p):
    return hl.HMM([1], [[1]], hl.Categorical([[1 - p, p]]))


def test_sequence_law_matches_all_paths():
    words = itertools.product(DIARY.emission.symbols, repeat=3)
    expected = [enumerate_paths(DIARY, x).log_likelihood for x in words]
    np.testing.assert_allclose(np.log(theory.sequence_law(DIARY, 3)).ravel(), expected)


@pytest.mark.parametrize("q", [0.6, 1e-200])
def test_divergence_of_coins_adds_up_even_where_probabilities_underflow(q):
    step = 0.3 * np.log(0.3 / q) + 0.7 * np.log(0.7 / (1 - q))
    assert theory.kl_divergence(coin(0.3), coin(q), 7) == pytest.approx(7 * step)


def test_divergence_is_infinite_only_when_the_model_forbids_the_truth():
    assert theory.kl_divergence(coin(0.5), coin(0), 3) == np.inf
    assert theory.simulate_kl_divergence(coin(0.5), coin(0), 3, rng=0).value == np.inf
    assert theory.kl_divergence(coin(0), coin(0.5), 3) == pytest.approx(3 * np.log(2))


def test_simulated_divergence_matches_the_exact_one():
    value, error = theory.simulate_kl_divergence(DIARY, OTHER, 6, 20_000, rng=0)
    assert abs(value - theory.kl_divergence(DIARY, OTHER, 6)) < 4 * error < 0.1 * value


def test_simulated_divergence_of_gaussians():
    a, b = (hl.HMM([1], [[1]], hl.Gaussian([[mean]], [[1.0]])) for mean in (0.0, 1.0))
    value, error = theory.simulate_kl_divergence(a, b, 100, rng=0)
    assert abs(value - 50) < 4 * error
    assert error == pytest.approx(10 / np.sqrt(1000), rel=0.1)
    with pytest.raises(TypeError, match="use simulate_kl_divergence"):
        theory.kl_divergence(a, b, 2)


@pytest.mark.parametrize("length", [22, 10**12])
def test_enumerations_past_the_limit_are_refused(length):
    with pytest.raises(ValueError, match="limit"):
        theory.sequence_law(coin(0.5), length)
