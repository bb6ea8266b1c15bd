import numpy as np
import pytest

import hmmlit as hl
from hmmlit.plots import STYLE, autocorrelation, durations, history


def test_history_takes_a_trainers_style(diary):
    result = hl.baum_welch(diary, hl.examples.DIARY, max_iter=4, tol=0)
    line = history(result, **STYLE["ensemble"]).lines[0]
    assert line.get_ydata().tolist() == result.history.tolist()
    assert (line.get_marker(), line.get_label()) == ("s", "Ensemble")


def test_durations_of_a_models_own_data_are_geometric(diary):
    data = diary.sample(40, n_sequences=1000, rng=0).observations
    lines = [line.get_ydata() for line in durations(diary, data, max_duration=8, rng=1).lines]
    for stay, exact, seen in zip([0.8, 0.6], lines[::2], lines[1::2], strict=True):
        np.testing.assert_allclose(exact, stay ** np.arange(8) * (1 - stay))
        np.testing.assert_allclose(seen, exact, atol=0.025)


def test_durations_reveal_stays_that_are_not_geometric(gaussian):
    data = gaussian.emission.means[np.arange(400) // 5 % 2]
    exact, seen = durations(gaussian, data, states=[1], max_duration=6, rng=0).lines
    assert exact.get_ydata().argmax() == 0
    np.testing.assert_allclose(seen.get_ydata(), [0, 0, 0, 0, 1, 0], atol=1e-12)


def test_tied_states_make_one_curve_and_a_final_state_none(diary):
    transition = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    model = hl.HMM([1, 0, 0], transition, diary.emission.take([0, 0, 1]), tied=[0, 0, 1])
    (line,) = durations(model, max_duration=4).lines
    np.testing.assert_allclose(line.get_ydata(), [0, 1 / 4, 2 / 8, 3 / 16])
    with pytest.raises(ValueError, match="can be left"):
        durations(diary.replace(transition=np.eye(2)))


def test_autocorrelation_has_the_two_state_closed_form(gaussian):
    exact = autocorrelation(gaussian, max_lag=5, feature=1).lines[0].get_ydata()
    np.testing.assert_allclose(exact, 100 / 101 * 0.8 ** np.arange(1, 6))


def test_a_left_right_model_matches_its_own_short_sequences(diary):
    model = diary.replace(initial=[1, 0], transition=[[0.7, 0.3], [0, 1]])
    data = model.sample(6, n_sequences=5000, rng=0).observations
    exact, seen = (line.get_ydata() for line in autocorrelation(model, data).lines[:2])
    assert len(exact) == 5 and exact[0] > 0.2
    np.testing.assert_allclose(seen.astype(float), exact, atol=0.04)


def test_bad_requests_are_refused(diary):
    with pytest.raises(ValueError, match="feature=3"):
        autocorrelation(diary, feature=3)
    with pytest.raises(ValueError, match="max_lag"):
        autocorrelation(diary, max_lag=0)
    with pytest.raises(ValueError, match="constant"):
        autocorrelation(diary.replace(emission=hl.Categorical([[0, 1], [0, 1]])))


@pytest.mark.parametrize("family", ["diary", "gaussian"])
def test_the_datas_autocorrelation_is_of_the_chosen_feature_with_gaps_left_out(family, request):
    model = request.getfixturevalue(family)
    data = model.sample(300, rng=0).observations.copy()
    data[10:40] = None
    covariance = hl.theory.estimate_autocovariance(data, range(4), model.emission).value[:, 1, 1]
    seen = autocorrelation(model, data, max_lag=3, feature=1).lines[1].get_ydata()
    np.testing.assert_allclose(seen.astype(float), covariance[1:] / covariance[0])
