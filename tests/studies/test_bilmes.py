import numpy as np
import pandas as pd
import pytest
from scipy import integrate

import hmmlit as hl
from hmmlit.studies import capacity, correlation, independence, stationarity
from hmmlit.studies.claims import Verdict
from hmmlit.studies.universal import universal
from tests.reference import enumerate_paths

MODEL = hl.random_model(hl.topology.ergodic(2), 3, rng=0)


def test_a_universal_claim_has_three_outcomes():
    outcomes = [universal(True), universal(True, 2), universal(False, 2)]
    assert outcomes == [Verdict.HOLDS, Verdict.CONDITIONS, Verdict.FAILS]


def test_distances_tell_independent_from_identical():
    unlike, copies = np.outer([1, 0], [0, 1]), np.eye(2) / 2
    assert (independence.dependence(unlike), independence.distance_from_iid(unlike)) == (0, 1)
    assert independence.dependence(copies) == 0.5


def test_joint_and_viterbi_laws_match_all_paths():
    joint = independence.joint_law(MODEL, 3)
    paths = enumerate_paths(MODEL, [2, 0, 1])
    np.testing.assert_allclose(joint[..., 2, 0, 1].ravel(), np.exp(paths.log_joint))
    best = joint.max(axis=(0, 1, 2))
    np.testing.assert_allclose(independence.viterbi_law(MODEL, 3)[0], best / best.sum())


def test_the_shift_from_a_later_symbol_is_that_of_the_posterior():
    models = [MODEL.replace(initial=start) for start in np.eye(2)]
    laws = [[model.posterior([None, None, x])[1] for x in range(3)] for model in models]
    shift = independence.measure(MODEL)["future_symbol"]
    assert shift == pytest.approx(np.ptp(laws, axis=1).max())


def test_a_fast_wave_is_recovered_as_its_alias():
    sixteen_hertz = np.eye(stationarity.BAND)[15]
    found = stationarity.recover(stationarity.frames(sixteen_hertz, 20, 1e-6), 1e-6)
    np.testing.assert_allclose(found, np.eye(stationarity.BAND)[3], atol=1e-8)


def test_the_coin_law_is_its_integral():
    integral = integrate.quad(lambda bias: bias**3 * (1 - bias), 0, 1)[0]
    assert capacity.coin_law(4)[1, 0, 1, 1] == pytest.approx(integral)


def test_an_echo_flips_at_its_rate():
    bits = capacity.echo_model(3, 0.2).sample(50_000, rng=0).observations
    assert np.mean(bits[3:] != bits[:-3]) == pytest.approx(0.2, abs=0.01)


def test_errors_of_digits_combine_as_independent():
    table = pd.DataFrame({"lag": 1, "source": "speech", "bits": [1, 3], "error": [3, 4]})
    assert [part.loc[1, "speech"] for part in correlation.over_digits(table)] == [2, 2.5]
