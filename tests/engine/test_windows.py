"""A long sequence cut into windows gives what it gives in one piece, forgetful chain or not."""

import numpy as np
import pytest

import hmmlit as hl
from hmmlit._engine import windows
from hmmlit.training.counts import expected_counts
from tests.reference import example_model


@pytest.fixture
def outcomes(monkeypatch):
    """Record, for each attempt with windows, whether its seams agreed."""
    found, run = [], windows.run

    def watched(*args):
        found.append(False)
        yield from run(*args)
        found[-1] = True

    monkeypatch.setattr(windows, "run", watched)
    return found


def answers(model, data):
    counts = expected_counts(model, data, np.arange(len(data)) + 0.5)
    path, log_prob = model.viterbi(data)
    laws = model.filter(data).values, model.posterior(data).values
    return model.log_likelihood(data), *laws, path.values, log_prob, *counts


def assert_same_in_one_piece(model, data, monkeypatch):
    cut = answers(model, data)
    monkeypatch.setattr(windows, "SHORTEST", np.inf)
    for a, b in zip(cut, answers(model, data), strict=True):
        # The statistics of a Gaussian are sums of deviations, which nearly cancel.
        np.testing.assert_allclose(a, b, rtol=1e-11, atol=1e-13 * np.abs(b).max())


@pytest.mark.parametrize("family", ["categorical", "poisson", "diagonal", "full mixture"])
@pytest.mark.parametrize("n_states", [2, 11])
def test_long_sequences_among_short_ones(family, n_states, outcomes, monkeypatch):
    rng = np.random.default_rng(0)
    model = example_model(family, hl.topology.ergodic(n_states), rng)
    data, _ = model.sample([3, 50_001, 43_210, *range(1, 30), 70_000], rng=rng)
    assert_same_in_one_piece(model, data, monkeypatch)
    assert outcomes == [True] * 5


def test_a_chain_that_forgets_slowly_gets_the_wider_margin(outcomes, monkeypatch):
    emission = hl.Categorical([[0.6, 0.4], [0.4, 0.6]])
    model = hl.HMM([1, 0], [[0.99, 0.01], [0.01, 0.99]], emission)
    data, _ = model.sample([100_000], rng=0)
    assert_same_in_one_piece(model, data, monkeypatch)
    assert outcomes[:2] == [False, True]


def test_windows_in_wide_numbers(outcomes, monkeypatch):
    transition = [[0.5, 0.5, 1e-250], [0.3, 0.7, 1e-250], [0.2, 0.2, 0.6]]
    model = hl.HMM(
        [1, 0, 0], transition, hl.Categorical([[0.8, 0.2, 0], [0.3, 0.7, 0], [0, 0.1, 0.9]])
    )
    x = np.random.default_rng(0).choice(3, 60_000, p=[0.5, 0.49, 0.01])
    assert_same_in_one_piece(model, hl.Sequences([np.r_[0, x]]), monkeypatch)
    assert outcomes == [True] * 5


@pytest.mark.parametrize("stretch", [slice(0, 3000), slice(20_000, 30_000), slice(-3000, None)])
def test_one_stretch_in_which_nothing_is_forgotten(stretch, outcomes, monkeypatch):
    model = hl.HMM([1, 0], [[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]], hl.Gaussian([0, 3], [1, 1]))
    x = np.random.default_rng(0).normal(3 * (np.arange(60_000) // 25_000 % 2))
    x[stretch] = np.nan
    assert_same_in_one_piece(model, hl.Sequences([x]), monkeypatch)
    assert outcomes.count(False) >= 3


def test_a_state_that_is_too_rare_to_see_at_the_seams_but_is_needed_later(outcomes, monkeypatch):
    model = hl.HMM([0, 1], [[1, 0], [0.5, 0.5]], hl.Categorical([[0.999, 0.001], [0.01, 0.99]]))
    assert_same_in_one_piece(
        model, hl.Sequences([np.repeat([0, 1], [20_000, 40_000])]), monkeypatch
    )
    assert outcomes == [False] * 5


def test_an_impossible_step_in_a_window_is_named():
    model = hl.uniform_model(hl.topology.ergodic(2), hl.Categorical([[0.5, 0.5, 0], [0.2, 0.8, 0]]))
    x = np.zeros(100_000, int)
    x[54_321] = 2
    assert model.log_likelihood(x) == -np.inf
    for call in (model.posterior, model.viterbi, lambda x: hl.baum_welch(model, x)):
        with pytest.raises(hl.ImpossibleSequenceError, match="step 54321"):
            call(x)
