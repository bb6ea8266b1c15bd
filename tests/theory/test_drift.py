import numpy as np
import pytest

import hmmlit as hl
from hmmlit import theory

STICKY = hl.HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], hl.Gaussian([[0.0], [3.0]], [[1.0], [1.0]]))


@pytest.mark.parametrize(("length", "n_sequences"), [(11, 40), (4000, 1), (500, 4)])
def test_dependent_stationary_data_is_rejected_at_the_nominal_rate(length, n_sequences):
    samples = (STICKY.sample(length, n_sequences, rng=k).observations for k in range(300))
    rejected = np.mean([theory.stationarity_test(data).p_value < 0.1 for data in samples])
    assert 0.03 < rejected < 0.14


def test_a_chain_that_starts_off_its_stationary_law_is_caught():
    model = hl.examples.diary_model().replace(initial=[0, 1])
    data = model.sample(6, 500, rng=0).observations
    assert theory.stationarity_test(data).p_value < 1e-6


def test_a_change_of_spread_is_caught_through_gaps():
    x = np.random.default_rng(0).normal(size=2000) * np.repeat([1, 2], 1000)
    x[::3] = np.nan
    assert theory.stationarity_test(x).p_value < 0.001


def test_constant_data_has_no_drift():
    assert theory.stationarity_test(np.full(1001, 0.1)) == (0, 1)


def test_too_little_data_is_refused():
    with pytest.raises(ValueError, match="too little data"):
        theory.stationarity_test(np.arange(249.0))
