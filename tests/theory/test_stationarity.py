import mpmath
import numpy as np
import pytest

import hmmlit as hl
from hmmlit import theory

DIARY = hl.examples.diary_model()


def chain(transition):
    n = len(transition)
    return hl.HMM(np.eye(n)[0], transition, hl.Categorical(np.eye(n)))


@pytest.mark.parametrize("n", [1, 2, 3, 7, 40])
def test_stationary_law_is_the_limit_of_the_powers(n):
    model = hl.random_model(hl.topology.ergodic(n), 2, rng=n)
    limit = np.linalg.matrix_power(model.transition, 2000)[0]
    np.testing.assert_allclose(theory.stationary_law(model), limit, rtol=1e-10)


def test_stationary_law_of_periodic_and_transient_states():
    model = chain([[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]])
    assert theory.stationary_law(model).tolist() == [0, 0.5, 0.5]


def test_stationary_law_of_a_chain_that_hardly_moves():
    rates = np.random.default_rng(0).random((4, 4)) * 10.0 ** -np.arange(20, 100, 5).reshape(4, 4)
    np.fill_diagonal(rates, 0)
    with mpmath.workdps(300):
        system = mpmath.matrix(rates.T.tolist())
        for i in range(4):
            system[i, i] = -mpmath.fsum(rates[i])
        system[0, :] = mpmath.ones(1, 4)
        exact = [float(p) for p in mpmath.lu_solve(system, [1, 0, 0, 0])]
    np.testing.assert_allclose(theory.stationary_law(chain(rates + np.eye(4))), exact, rtol=1e-12)


def test_stationary_law_survives_ratios_past_the_largest_float():
    transition = np.eye(9, k=1) + 1e-100 * np.eye(9, k=-1)
    transition[-1, -1] = 1
    np.testing.assert_allclose(theory.stationary_law(chain(transition))[-2:], [1e-100, 1])


@pytest.mark.parametrize("transition", [np.eye(2), [[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]]])
def test_stationary_law_must_be_unique(transition):
    with pytest.raises(ValueError, match="not unique: the chain has 2 closed classes"):
        theory.stationary_law(chain(transition))


@pytest.mark.parametrize("length", [1, 2, 5, 8, 33])
def test_state_marginals_match_the_closed_form(length):
    ill = 1 / 3 + (0.2 - 1 / 3) * 0.4 ** np.arange(length)
    np.testing.assert_allclose(theory.state_marginals(DIARY, length), np.c_[1 - ill, ill])


def test_pair_law_averages_over_every_pair():
    lengths, marginals = [1, 2, 3, 6, 6, 9], theory.state_marginals(DIARY, 9)
    starts = [t for length in lengths for t in range(length - 2)]
    np.testing.assert_allclose(theory.pair_law(DIARY, lengths, 2), marginals[starts].mean(axis=0))
    with pytest.raises(ValueError, match="no sequence is longer"):
        theory.pair_law(DIARY, lengths, 9)


@pytest.mark.parametrize(
    ("length", "message"), [(0, "at least 1"), (2.5, "whole"), (10**9, "limit")]
)
def test_bad_lengths_are_refused(length, message):
    with pytest.raises(ValueError, match=message):
        theory.state_marginals(DIARY, length)


def test_stationarity_of_chain_and_of_observations():
    settled = DIARY.replace(initial=[2 / 3, 1 / 3])
    tied = DIARY.replace(emission=hl.Gaussian([[1.0], [1.0]], [[2.0], [2.0]]))
    answers = [
        (theory.is_chain_stationary(m), theory.is_stationary(m)) for m in (DIARY, settled, tied)
    ]
    assert answers == [(False, False), (True, True), (False, True)]


def test_constant_marginals_are_not_enough():
    emission = hl.Categorical([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    model = hl.HMM([0, 1, 0], 0.7 * np.eye(3) + 0.1, emission)
    np.testing.assert_allclose(theory.state_marginals(model, 5) @ emission.probs, 0.5)
    assert not theory.is_stationary(model)
